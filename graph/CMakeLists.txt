tilewright_library(graph SUBFOLDERS rules USES support LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
