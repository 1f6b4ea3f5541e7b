// Each count, at the limit and one past it. refusal_test.cpp has the messages.
#include "placer/layout/counting.h"

#include <functional>

#include "tests/placer/layout/test_netlist.h"

namespace tilewright::layout {
namespace {

using Grow = std::function<void(TestNetlist&, int amount)>;

// In one column of npu1.
void expect_limit(int limit, LayoutFailure reason, const Grow& grow) {
  const auto shortfall = [&](int amount) -> std::optional<LayoutFailure> {
    TestNetlist design;
    grow(design, amount);
    const std::optional<Shortfall> found = find_shortfall(Claims(design.netlist, Device::named("npu1")), 1);
    return found ? std::optional(found->reason) : std::nullopt;
  };
  EXPECT_EQ(shortfall(limit), std::nullopt);
  EXPECT_EQ(shortfall(limit + 1), reason);
}

TEST(Counting, Pins) {
  expect_limit(5, LayoutFailure::BadPin,
               [](TestNetlist& design, int row) { design.kernel("k", Tile{0, row}); });
  expect_limit(1, LayoutFailure::BadPin, [](TestNetlist& design, int kernels) {
    for (int i = 0; i < kernels; ++i) design.kernel("k", Tile{0, 2});
  });
}

TEST(Counting, Tiles) {
  expect_limit(4, LayoutFailure::Tiles, [](TestNetlist& design, int kernels) {
    for (int i = 0; i < kernels; ++i) design.kernel();
  });
}

TEST(Counting, ChannelsOfTheInterfaceTile) {
  expect_limit(2, LayoutFailure::DmaChannels, [](TestNetlist& design, int streams) {
    for (int i = 0; i < streams; ++i) design.chain({design.host(), design.kernel()});
  });
}

TEST(Counting, ChannelsOfTheThreeTilesThatACoreReaches) {
  expect_limit(6, LayoutFailure::DmaChannels, [](TestNetlist& design, int streams) {
    const NetEnd kernel = design.kernel();
    for (int i = 0; i < streams; ++i) design.join(design.fifo(), {kernel});
  });
}

TEST(Counting, StreamsDownFromTheCores) {
  expect_limit(4, LayoutFailure::SwitchPorts, [](TestNetlist& design, int streams) {
    const NetEnd kernel = design.kernel();
    for (int i = 0; i < streams; ++i) design.join(kernel, {design.fifo()});
  });
}

TEST(Counting, MemoryAtTheLeastDepth) {
  expect_limit(8, LayoutFailure::Memory,
               [](TestNetlist& design, int depth) { design.fifo(1, 64 << 10, {depth, 20}); });
}

TEST(Counting, Locks) {
  expect_limit(32, LayoutFailure::Locks, [](TestNetlist& design, int lanes) { design.fifo(lanes); });
}

TEST(Counting, DescriptorsOfOnePool) {
  expect_limit(24, LayoutFailure::Descriptors, [](TestNetlist& design, int depth) {
    design.chain({design.host(), design.fifo(1, 4, {depth, depth})});
  });
}

TEST(Counting, TheRangeOfALock) {
  expect_limit(63, LayoutFailure::RegisterField,
               [](TestNetlist& design, int depth) { design.fifo(1, 4, {depth, depth}); });
}

}  // namespace
}  // namespace tilewright::layout
