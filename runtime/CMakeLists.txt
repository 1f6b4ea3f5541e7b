tilewright_library(runtime SUBFOLDERS counting simulated emulated xrt USES simulator validator kernels)

# The program in which kernels run. It shares a few sources with the library, but cannot link it: whatever
# links the library depends on the worker.
file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.cpp)
add_executable(tilewright_worker ${worker_sources} call_arguments.cpp simulated/message.cpp simulated/shared_memory.cpp)
tilewright_unity(tilewright_worker)
target_link_libraries(tilewright_worker PRIVATE tilewright_simulator tilewright_kernels)
# Checked kernels call back into it.
set_target_properties(tilewright_worker PROPERTIES
  OUTPUT_NAME tilewright-worker RUNTIME_OUTPUT_DIRECTORY ${TILEWRIGHT_RESOURCES} ENABLE_EXPORTS ON)
add_dependencies(tilewright_runtime tilewright_worker)
install(TARGETS tilewright_worker RUNTIME DESTINATION ${TILEWRIGHT_INSTALL_RESOURCES})

# The XRT module is built on first use, against the XRT that is there, so its source is a resource.
foreach(file device_memory.h xrt/driver.h xrt/module/module.cpp)
  configure_file(${file} ${TILEWRIGHT_RESOURCES}/xrt/runtime/${file} COPYONLY)
endforeach()
install(DIRECTORY ${TILEWRIGHT_RESOURCES}/xrt DESTINATION ${TILEWRIGHT_INSTALL_RESOURCES})
