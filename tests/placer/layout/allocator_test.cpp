// The allocator alone, on placements that are written out here.
#include "placer/layout/allocator.h"

#include <gmock/gmock.h>

#include "tests/placer/layout/test_netlist.h"

namespace tilewright::layout {
namespace {

using testing::ElementsAre;

// In one column, where a tile's number is its row.
struct AllocatorBench {
  AllocatorBench(const TestNetlist& design, Placement given)
      : grid(Device::named("npu1"), 1),
        claims(design.netlist, grid.device()),
        placement(std::move(given)),
        allocator(grid, claims, placement) {}

  Layout finish() {
    Layout layout = allocator.finish(route(grid, allocator.streams(), 0).routes);
    EXPECT_THAT(find_faults(claims.netlist(), grid.device(), layout), testing::IsEmpty());
    return layout;
  }

  TileGrid grid;
  Claims claims;
  Placement placement;
  Allocator allocator;
};

TEST(Allocator, PutsTheStackFirstAndGapsBetweenBuffers) {
  TestNetlist design;
  design.chain({design.host(), design.kernel()});
  const Layout layout = AllocatorBench(design, {.tiles = {0, 2}, .homes = {0, 2}}).finish();
  const EndLayout& input = layout.nets.front().sinks[0];
  EXPECT_EQ(layout.nodes.back().reservations[0].address, 0);
  EXPECT_THAT(layout.rings[input.ring].slots, ElementsAre(0x500, 0x700));
  EXPECT_THAT(*input.locks, testing::FieldsAre(0, 1));
  EXPECT_THAT(input.channel->descriptors, ElementsAre(0, 1));
}

TEST(Allocator, ASharedRingNeedsNoStream) {
  TestNetlist design;
  design.chain({design.kernel(), design.kernel(), design.host()});
  AllocatorBench bench(design, {.tiles = {3, 2, 0}, .homes = {3, kShared, 2, 0}});
  ASSERT_EQ(bench.allocator.streams().size(), 1);
  EXPECT_EQ(bench.allocator.streams()[0].net, NetId(1));
  const NetLayout shared = bench.finish().nets.front();
  EXPECT_EQ(shared.sinks[0].ring, shared.source.ring);
}

TEST(Allocator, GivesEveryRingASecondSlotBeforeAnyAThird) {
  TestNetlist design;
  NetEnd kernel = design.kernel();
  kernel.depth = {1, 4};
  design.chain({design.host(), kernel, design.host()}, 12000);  // five slots fit beside the stack
  const Layout layout = AllocatorBench(design, {.tiles = {2, 0, 0}, .homes = {0, 2, 2, 0}}).finish();
  EXPECT_EQ(layout.rings.front().slots.size(), 3);
  EXPECT_EQ(layout.rings.back().slots.size(), 2);
}

TEST(Allocator, ChoosesPoolsOnlyWhereOneWouldNotDo) {
  for (const int depth : {12, 13}) {
    TestNetlist design;
    design.chain({design.host(), design.fifo(1, 256, {depth, depth}), design.host()});
    AllocatorBench bench(design, {.tiles = {0, 1, 0}, .homes = {0, 1, 1, 0}});
    const std::vector<RouteRequest>& streams = bench.allocator.streams();
    EXPECT_EQ(streams[0].sinks[0].pool.has_value(), depth == 13);
    EXPECT_EQ(streams[0].sinks[0].pool != streams[1].source.pool, depth == 13);
    bench.finish();
  }
}

TEST(Allocator, RefusesAPlacementThatDoesNotFit) {
  TestNetlist design;
  design.chain({design.host(), design.kernel()}, 65000);
  EXPECT_THROW(AllocatorBench(design, {.tiles = {0, 2}, .homes = {0, 2}}), InternalError);
}

}  // namespace
}  // namespace tilewright::layout
