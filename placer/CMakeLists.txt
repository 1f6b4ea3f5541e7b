tilewright_library(placer SUBFOLDERS ir lowering passes passes/sharing layout layout/model USES graph device LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
