file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp bindings/tracing/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
tilewright_unity(_core)
target_link_libraries(_core PRIVATE tilewright_support tilewright_tensor tilewright_codegen tilewright_runtime)
add_custom_target(python DEPENDS _core)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION tilewright)
endif()
