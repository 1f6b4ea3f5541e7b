tilewright_library(placer SUBFOLDERS ir passes layout layout/model USES graph device LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
