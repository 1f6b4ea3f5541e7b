tilewright_library(validator SUBFOLDERS chip conventions USES bundle simulator)
