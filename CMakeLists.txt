cmake_minimum_required(VERSION 3.25)
project(Tilewright VERSION 0.1.0 LANGUAGES CXX)

option(TILEWRIGHT_PYTHON "Build the Python extension" OFF)
option(TILEWRIGHT_TESTS "Build the C++ tests and examples" OFF)
option(TILEWRIGHT_UNITY "Compile each library as one file: quicker from nothing, slower after an edit" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Diagnostics and options are aggregates that name only the fields they need.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
# Clang reports libstdc++ 12's own use of get_temporary_buffer in every stable sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

include(third_party/dependencies.cmake)
include(cmake/targets.cmake)

# What is read at run time: the kernel headers, the stock kernels and the simulator's worker.
set(TILEWRIGHT_RESOURCES ${PROJECT_BINARY_DIR}/resources)
file(MAKE_DIRECTORY ${TILEWRIGHT_RESOURCES})
foreach(folder include library)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/kernels/${folder} ${TILEWRIGHT_RESOURCES}/${folder} SYMBOLIC)
endforeach()

include(GNUInstallDirs)
if(SKBUILD)
  set(TILEWRIGHT_INSTALL_RESOURCES tilewright/resources)
else()
  set(TILEWRIGHT_INSTALL_RESOURCES ${CMAKE_INSTALL_LIBEXECDIR}/tilewright)
endif()
install(DIRECTORY kernels/include kernels/library DESTINATION ${TILEWRIGHT_INSTALL_RESOURCES})

set(TILEWRIGHT_FOLDERS support device isa array graph kernels tensor placer bundle simulator validator runtime codegen)
foreach(folder ${TILEWRIGHT_FOLDERS})
  add_subdirectory(${folder})
endforeach()

add_library(tilewright INTERFACE)
target_link_libraries(tilewright INTERFACE tilewright_codegen tilewright_runtime
  $<BUILD_INTERFACE:$<TARGET_NAME_IF_EXISTS:xtensor>>)
add_library(Tilewright::Tilewright ALIAS tilewright)

if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(TILEWRIGHT_PYTHON)
  add_subdirectory(python)
endif()

if(TILEWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
