# tilewright_library(<folder> [SUBFOLDERS ...] [USES folders...] [LIBRARIES targets...])
#
# One static library from a folder's sources. It links only the folders that it names, so its tests fail to
# link if it reaches into another.
function(tilewright_library folder)
  cmake_parse_arguments(ARG "" "" "SUBFOLDERS;USES;LIBRARIES" ${ARGN})
  list(TRANSFORM ARG_SUBFOLDERS APPEND /*.cpp)
  list(TRANSFORM ARG_USES PREPEND tilewright_)
  # An installation names the few libraries that its users need itself, in TilewrightConfig.cmake.
  list(TRANSFORM ARG_LIBRARIES REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_SUBFOLDERS})
  add_library(tilewright_${folder} STATIC ${sources})
  tilewright_unity(tilewright_${folder})
  target_include_directories(tilewright_${folder} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(tilewright_${folder} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
endfunction()

# tilewright_unity(<target>)
#
# With TILEWRIGHT_UNITY, a target's sources are compiled as one, so that their headers are read and their templates
# instantiated once. Names that are private to a file must therefore differ within its library.
function(tilewright_unity target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TILEWRIGHT_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()
