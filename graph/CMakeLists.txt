tilewright_library(graph SUBFOLDERS rules listing USES support LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
