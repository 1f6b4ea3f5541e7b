tilewright_library(kernels SUBFOLDERS source signature build analysis USES support graph LIBRARIES nlohmann_json::nlohmann_json)
