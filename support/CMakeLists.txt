include(${PROJECT_SOURCE_DIR}/cmake/location.cmake)
tilewright_location_library(tilewright_location ${TILEWRIGHT_RESOURCES})
tilewright_library(support SUBFOLDERS system patterns LIBRARIES tilewright_location Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(tilewright_support PRIVATE $<BUILD_INTERFACE:Boost::headers>)

# fmt, spdlog and xxHash are compiled in from their headers, once, so that the wheel needs no shared library.
target_include_directories(tilewright_support SYSTEM
  PUBLIC $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES> ${XXHASH_INCLUDE_DIR})
set_source_files_properties(format.cpp log.cpp PROPERTIES COMPILE_DEFINITIONS "FMT_HEADER_ONLY;SPDLOG_FMT_EXTERNAL")
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS "TILEWRIGHT_VERSION=\"${PROJECT_VERSION}\"")
