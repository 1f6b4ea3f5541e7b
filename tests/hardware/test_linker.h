// Out: while it lives, Clang and lld for another 32-bit target take Peano's place (test_linker/bin/clang++).
#pragma once

#include "kernels/build/toolchain.h"
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {

class TestLinker {
  Setting clang_{"TILEWRIGHT_TEST_CLANG", Toolchain::current()->clang()};
  Setting peano_{"PEANO_INSTALL_DIR", TEST_LINKER};
  Setting api_{"TILEWRIGHT_AIE_API", TEST_LINKER "/include"};
};

// `body` sees `arguments`.
inline SourceTree bare_kernel(const std::string& body, const std::string& declarations = "") {
  return {"bare.cpp",
          {{"bare.cpp", declarations +
                            "\nextern \"C\" __attribute__((visibility(\"default\")))\n"
                            "void tilewright_entry(void* const* arguments) {" +
                            body + "}\n"}}};
}

// For HandBuilt: adds `amount`, and 1000 for each earlier firing.
inline SourceTree counting_kernel() {
  return bare_kernel(R"(
    static int firings = 0;
    for (int i = 0; i < *(const int*)arguments[2]; ++i)
      ((int*)arguments[1])[i] = ((const int*)arguments[0])[i] + *(const int*)arguments[3] + 1000 * firings;
    ++firings;)");
}

}  // namespace tilewright
