# One GoogleTest program for each folder, linked to that folder's library alone.
foreach(folder ${TILEWRIGHT_FOLDERS})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/layout/*.cpp ${folder}/passes/*.cpp)
  if(sources)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE tilewright_${folder} GTest::gmock GTest::gtest_main)
    # Tests spend their time in the libraries, and unoptimised they compile three times as fast.
    target_compile_options(test_${folder} PRIVATE -O0)
    add_test(NAME ${folder} COMMAND test_${folder})
    # They expect the simulator and npu1, whatever this machine has.
    set_tests_properties(${folder} PROPERTIES ENVIRONMENT TILEWRIGHT_SYSFS=${CMAKE_CURRENT_BINARY_DIR})
  endif()
endforeach()
target_link_libraries(test_runtime PRIVATE xtensor)
# A design's result also depends on what the runner copies.
target_link_libraries(test_codegen PRIVATE tilewright_runtime)
# The table by which tiles are chosen is compared with counted cycles.
target_link_libraries(test_tensor PRIVATE tilewright_codegen)

# Needs Clang, and -fsanitize=fuzzer-no-link in CMAKE_CXX_FLAGS. See docs/validation.md.
add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz/fuzz_readers.cpp)
target_link_libraries(fuzz_readers PRIVATE tilewright_validator tilewright_kernels tilewright_placer)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)

# XRT is the second reader of our xclbins. Without it, that test skips.
if(XRT_FOUND)
  target_include_directories(test_bundle SYSTEM PRIVATE ${XRT_INCLUDE_DIR})
  target_link_libraries(test_bundle PRIVATE ${XRT_COREUTIL} uuid)
endif()

add_subdirectory(hardware)
