tilewright_library(array USES device)
