// An edit between the trace and the build takes effect, or is refused.
#include "codegen/compile.h"
#include "graph/tracer.h"
#include "tests/graph/toy_kernel.h"
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {
namespace {

using EditedKernel = KernelFixture;

TEST_F(EditedKernel, IsBuiltAsItsFileIsNow) {
  const Kernel kernel(read_kernel_file(write("k.cpp", "extern \"C\" void k(char* x, char* y) { *y = 1; }")));
  Tracer trace("edited");
  const std::vector<Argument> arguments = {trace.argument(bytes_of_shape({64})), bytes_of_shape({64})};
  trace.result(trace.call(trace.add_kernel({.type = kernel.type()}), arguments)[0]);
  const auto graph = std::make_shared<const Graph>(std::move(trace).finish());

  write("k.cpp", "extern \"C\" void k(char* x, char* y) { *y = 2; }");
  EXPECT_THAT(compile(graph).bundle.sources.at(0).files.at("k.cpp"), testing::HasSubstr("*y = 2"));
  write("k.cpp", "extern \"C\" void k(char* x, char* y, int n) { *y = n; }");
  EXPECT_EQ(error_of<KernelError>([&] { compile(graph); }).id, "kernel-changed");
}

}  // namespace
}  // namespace tilewright
