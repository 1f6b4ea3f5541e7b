tilewright_library(placer SUBFOLDERS ir passes layout USES graph device LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
