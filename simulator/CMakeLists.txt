tilewright_library(simulator SUBFOLDERS memory engine cores timing replay USES bundle array
  LIBRARIES nlohmann_json::nlohmann_json)
