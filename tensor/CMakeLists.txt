tilewright_library(tensor SUBFOLDERS ir operators stages code USES support device graph kernels)
