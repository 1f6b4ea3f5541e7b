tilewright_library(kernels SUBFOLDERS source signature build analysis counting stock USES support device graph LIBRARIES nlohmann_json::nlohmann_json)
