tilewright_library(codegen SUBFOLDERS generate mlir native USES placer kernels bundle validator runtime LIBRARIES nlohmann_json::nlohmann_json)
