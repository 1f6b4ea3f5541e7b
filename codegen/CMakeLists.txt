tilewright_library(codegen SUBFOLDERS generate mlir native USES placer kernels bundle validator LIBRARIES nlohmann_json::nlohmann_json)
