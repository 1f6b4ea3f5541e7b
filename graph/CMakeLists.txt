tilewright_library(graph SUBFOLDERS rules USES support LIBRARIES nlohmann_json::nlohmann_json)
