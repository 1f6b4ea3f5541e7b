#include "runtime/runner.h"

#include <gmock/gmock.h>

#include "runtime/arrays.h"
#include "runtime/kernel_process.h"
#include "runtime/simulated/shared_memory.h"
#include "support/random.h"
#include "tests/simulator/hand_built.h"
#include "tests/support/expect_error.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Adds `amount`, and how often it has fired before if that is negative. It crashes on the input -1.
constexpr const char* kAdd = R"(
extern "C" __attribute__((visibility("default"))) void tilewright_entry(void* const* arguments) {
  static int firings = 0;
  const int* in = (const int*)arguments[0];
  const int amount = *(const int*)arguments[3];
  if (in[0] == -1) *(volatile int*)nullptr = 0;
  for (int i = 0; i < *(const int*)arguments[2]; ++i) ((int*)arguments[1])[i] = in[i] + (amount < 0 ? firings : amount);
  ++firings;
})";

SourceTree add_kernel() { return {"add.cpp", {{"add.cpp", kAdd}}}; }

std::string xclbin(int rows, int words) {
  Bundle bundle = HandBuilt(rows, words).bundle();
  bundle.sources = {add_kernel()};
  return write_xclbin(bundle);
}

TEST(Runner, CallsOnSharedAndOrdinaryArrays) {
  Runner runner(xclbin(2, 2));
  auto shared = allocate<int32_t>(runner, {2, 2});
  const xt::xarray<int32_t> x = {{1, 2}, {3, 4}};
  xt::xarray<int32_t> y = xt::zeros<int32_t>({3, 4});
  call(runner, x, shared);
  runner.instructions().set_parameter("add_0", "amount", int64_t{7});
  call(runner, shared, xt::view(y, 1));
  EXPECT_THAT(y, ElementsAre(0, 0, 0, 0, 108, 109, 110, 111, 0, 0, 0, 0));

  EXPECT_EQ(error_of<GraphError>([&] { call(runner, shared, x); }).id, "output-read-only");
  EXPECT_EQ(error_of<GraphError>([&] { call(runner, xt::view(y, xt::all(), 0), shared); }).id,
            "buffer-layout");
}

TEST(Runner, NeedsNamesWhereTheCallgraphHasAnotherOrder) {
  Bundle bundle = read_xclbin(xclbin(2, 1));
  bundle.manifest.buffers[0].position = 1;
  bundle.manifest.buffers[1].position = 0;
  Runner runner(write_xclbin(bundle));
  xt::xarray<int32_t> x = {1, 2};
  xt::xarray<int32_t> y = {0, 0};
  EXPECT_THAT(error_of<GraphError>([&] { call(runner, y, x); }).hint,
              HasSubstr(R"(call(runner, named("y", y), named("x", x)))"));
  call(runner, named("y", y), named("x", x));
  EXPECT_THAT(x, ElementsAre(1, 2));
  EXPECT_THAT(y, ElementsAre(101, 102));
}

TEST(Runner, TakesTheTracedTypeOrRawBytes) {
  Bundle bundle = read_xclbin(xclbin(2, 3));
  bundle.manifest.buffers[0].type.shape = {2, 3};
  Runner runner(write_xclbin(bundle));
  xt::xarray<int32_t> y = xt::zeros<int32_t>({6});
  const auto fault_with = [&](auto x) { return error_of<GraphError>([&] { call(runner, x, y); }).id; };
  EXPECT_EQ(fault_with(xt::xarray<float>(xt::zeros<float>({2, 3}))), "buffer-dtype");
  EXPECT_EQ(fault_with(xt::xarray<int32_t>(xt::zeros<int32_t>({3, 3}))), "buffer-too-long");
  EXPECT_EQ(fault_with(xt::xarray<int32_t>(xt::zeros<int32_t>({3, 2}))), "buffer-axes");
  const std::array<int32_t, 6> x = {1, 2, 3, 4, 5, 6};
  call(runner, HostMemory::of(as_bytes(std::span<const int32_t>(x))), y);
  EXPECT_THAT(y, ElementsAre(101, 102, 103, 104, 105, 106));
}

TEST(Runner, KeepsASizeAtItsTracedValue) {
  Bundle bundle = read_xclbin(xclbin(2, 1));
  RuntimeParameter& amount = *bundle.manifest.instances[0].parameters[3].runtime;
  amount.is_size = true;
  amount.bits = 100;
  Runner runner(write_xclbin(bundle));
  InstructionStream& stream = runner.instructions();
  stream.set_parameter("add_0", "amount", int64_t{100});
  EXPECT_EQ(error_of<GraphError>([&] { stream.set_parameter("add_0", "amount", int64_t{7}); }).id,
            "size-parameter");
  std::vector<uint32_t> words = stream.words();
  std::ranges::replace(words, 100, 7);
  EXPECT_EQ(error_of<BundleError>([&] { stream.replace(words); }).id, "size-parameter");
}

TEST(Runner, StartsAfreshAfterAFault) {
  Runner runner(xclbin(2, 1));
  runner.instructions().set_parameter("add_0", "amount", int64_t{-1});
  xt::xarray<int32_t> x = {0, 0};
  xt::xarray<int32_t> y = {0, 0};
  call(runner, x, y);
  call(runner, x, y);
  EXPECT_THAT(y, ElementsAre(2, 3));

  x(1) = -1;
  EXPECT_THAT(error_of<KernelFault>([&] { call(runner, x, y); }).message,
              HasSubstr("kernel 'add_0' on tile (0, 2), in firing 1, crashed"));
  x(1) = 0;
  call(runner, x, y);
  EXPECT_THAT(y, ElementsAre(0, 1));
}

TEST(Runner, IsListedWhileItIsLoaded) {
  Runner runner(xclbin(2, 1));
  ASSERT_EQ(loaded_applications().size(), 1);
  EXPECT_EQ(loaded_applications()[0].name, "HandBuilt");
  runner.close();
  EXPECT_TRUE(loaded_applications().empty());
  EXPECT_EQ(error_of<GraphError>([&] { runner.call({}); }).id, "runner-closed");
}

TEST(KernelProcess, TakesBuffersLargerThanAnyTile) {
  KernelProcess kernel("add", {"in", "out", "words", "amount"}, add_kernel(), 20);
  std::vector<int32_t> in(1 << 20, 5);
  std::vector<int32_t> out(in.size());
  std::array<int32_t, 2> scalars = {1 << 20, -1};
  const std::array<FunctionArgument, 4> arguments = {
      {{ParameterRole::Input, as_writable_bytes(std::span(in))},
       {ParameterRole::Output, as_writable_bytes(std::span(out))},
       {ParameterRole::Scalar, as_writable_bytes(std::span(scalars).first(1))},
       {ParameterRole::Scalar, as_writable_bytes(std::span(scalars).last(1))}}};
  kernel.call(arguments);
  kernel.call(arguments);
  EXPECT_EQ(out, std::vector<int32_t>(in.size(), 6));
  scalars[0] += 1;
  EXPECT_THAT(error_of<KernelFault>([&] { kernel.call(arguments); }).str(),
              HasSubstr("at byte 4,194,304 of 'in'"));
}

TEST(Arena, ReusesFreedRangesZeroedAndApart) {
  const auto arena = std::make_shared<Arena>();
  Random random(3);
  std::array<std::unique_ptr<Arena::Allocation>, 8> blocks;
  for (int step = 0; step < 500; ++step) {
    const int index = random.below(blocks.size());
    const auto fill = static_cast<std::byte>(index + 1);
    std::unique_ptr<Arena::Allocation>& block = blocks[index];
    if (block) {
      ASSERT_EQ(std::ranges::count(block->bytes(), fill), block->bytes().size());
    }
    block.reset();
    block = arena->allocate(random.below(20'000));
    ASSERT_EQ(std::ranges::count(block->bytes(), std::byte{0}), block->bytes().size());
    std::ranges::fill(block->bytes(), fill);
  }
  EXPECT_LT(arena->size(), 3 * 8 * 20'000);
}

}  // namespace
}  // namespace tilewright
