tilewright_library(bundle SUBFOLDERS host xclbin instructions records USES array LIBRARIES Boost::headers nlohmann_json::nlohmann_json)
