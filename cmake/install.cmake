# The C++ installation: the libraries, their headers, and the files behind find_package(Tilewright).
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Tilewright)
list(TRANSFORM TILEWRIGHT_FOLDERS PREPEND tilewright_ OUTPUT_VARIABLE libraries)
set_target_properties(tilewright PROPERTIES EXPORT_NAME Tilewright)
target_compile_features(tilewright INTERFACE cxx_std_20)

install(TARGETS tilewright ${libraries} EXPORT TilewrightTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tilewright)
install(DIRECTORY ${TILEWRIGHT_FOLDERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tilewright
        FILES_MATCHING PATTERN *.h REGEX "/kernels/(include|library)$" EXCLUDE)
# The compiler of operators shares this one with its kernel.
install(FILES kernels/library/tensor/instructions.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tilewright/kernels/library/tensor)
install(EXPORT TilewrightTargets NAMESPACE Tilewright:: DESTINATION ${package_directory})

configure_package_config_file(cmake/TilewrightConfig.cmake.in TilewrightConfig.cmake
  INSTALL_DESTINATION ${package_directory} PATH_VARS TILEWRIGHT_INSTALL_RESOURCES)
write_basic_package_version_file(TilewrightConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TilewrightConfig.cmake ${PROJECT_BINARY_DIR}/TilewrightConfigVersion.cmake
              cmake/location.cmake third_party/xtensor.cmake
        DESTINATION ${package_directory})
