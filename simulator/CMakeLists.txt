tilewright_library(simulator SUBFOLDERS memory engine cores machine stretches timing replay USES bundle array isa
  LIBRARIES nlohmann_json::nlohmann_json)
