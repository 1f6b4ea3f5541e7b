# Also a project of its own, to build against an installed Tilewright.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(Edges LANGUAGES CXX)
  find_package(Tilewright REQUIRED)
  find_package(xtensor REQUIRED)
endif()

add_executable(example_edges edges.cpp)
target_link_libraries(example_edges PRIVATE Tilewright::Tilewright)
add_test(NAME example_edges COMMAND example_edges)
