tilewright_library(bundle USES array LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
