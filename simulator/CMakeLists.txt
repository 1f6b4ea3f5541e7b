tilewright_library(simulator SUBFOLDERS engine cores timing replay USES bundle array
  LIBRARIES nlohmann_json::nlohmann_json)
