// The annealer alone: where nodes and rings go, before anything is routed.
#include "placer/layout/search.h"

#include "tests/placer/layout/test_netlist.h"

namespace tilewright::layout {
namespace {

struct AnnealerBench {
  AnnealerBench(const TestNetlist& design, int columns, uint64_t seed = 0)
      : grid(Device::named("npu1"), columns),
        claims(design.netlist, grid.device()),
        annealer(grid, claims, LayoutStyle::Compiled, seed) {}

  const Placement& placement() { return annealer.floorplan().placement(); }
  Cost cost() { return annealer.floorplan().cost(); }
  Tile tile_of(const NetEnd& end) { return grid.tile(placement().tiles[end.node]); }

  TileGrid grid;
  Claims claims;
  Annealer annealer;
};

// Each kernel feeds its neighbours to the east and the north.
TestNetlist mesh(int side) {
  TestNetlist design;
  std::vector<NetEnd> kernels;
  for (int i = 0; i < side * side; ++i) {
    kernels.push_back(design.kernel());
    if (i % side > 0) design.join(kernels[i - 1], {kernels[i]});
    if (i >= side) design.join(kernels[i - side], {kernels[i]});
  }
  return design;
}

TEST(Annealer, NeighboursShareARing) {
  TestNetlist design;
  const NetEnd a = design.kernel("a");
  const NetEnd b = design.kernel("b");
  design.chain({design.host(), a, b, design.host()});
  AnnealerBench bench(design, 1);
  ASSERT_TRUE(bench.annealer.run(4));
  EXPECT_EQ(bench.tile_of(a), (Tile{0, 2}));
  EXPECT_EQ(bench.tile_of(b), (Tile{0, 3}));
  EXPECT_EQ(bench.placement().homes[bench.claims.source_of(NetId(1)) + 1], kShared);
  EXPECT_EQ(bench.cost(), (Cost{0, 5 * kHop}));
}

TEST(Annealer, TheStartFollowsTheFlowAndNotTheOrderOfTheNodes) {
  TestNetlist design;
  const std::vector<NetEnd> kernels = {design.kernel(), design.kernel(), design.kernel(), design.kernel()};
  const std::vector<NetEnd> flow = {kernels[2], kernels[0], kernels[3], kernels[1]};
  design.chain(flow);
  AnnealerBench bench(design, 1);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(bench.tile_of(flow[i]), (Tile{0, 2 + i}));
}

TEST(Annealer, ImprovesOnTheStartUntilAMeshNeedsNoStream) {
  const TestNetlist design = mesh(3);
  AnnealerBench bench(design, 3);
  EXPECT_GT(bench.cost().preference, 0);
  ASSERT_TRUE(bench.annealer.run(16));
  EXPECT_EQ(bench.cost(), Cost{});
}

TEST(Annealer, PinnedNodesStay) {
  TestNetlist design = mesh(3);
  design.netlist.nodes[NetlistNodeId(4)].pin = Tile{2, 5};
  AnnealerBench bench(design, 3);
  ASSERT_TRUE(bench.annealer.run(4));
  EXPECT_EQ(bench.tile_of({NetlistNodeId(4)}), (Tile{2, 5}));
}

TEST(Annealer, SaysWhenNothingFits) {
  TestNetlist design;
  design.kernel();
  design.netlist.nodes.front().reservations.resize(5, {"table", 40000});
  AnnealerBench bench(design, 1);
  EXPECT_FALSE(bench.annealer.run(1));
  EXPECT_GT(bench.cost().violation, 0);
}

TEST(Floorplan, TheIncrementalCostIsThatOfAFreshCount) {
  TestNetlist design = mesh(3);
  for (int i = 0; i < 3; ++i) design.chain({design.host(), design.fifo(), {NetlistNodeId(i)}}, 20000);
  AnnealerBench bench(design, 3);
  Floorplan& floorplan = bench.annealer.floorplan();
  Random random(5);
  for (int step = 0; step < 200; ++step) {
    const std::span<const int> tiles = bench.grid.tiles(TileKind::Compute);
    const NodeMove move{NetlistNodeId(random.below(9)), tiles[random.below(static_cast<int>(tiles.size()))]};
    if (floorplan.attempt({.moves = {move}}, random.below(8) * kHop) && step % 3 == 0) floorplan.undo();

    Floorplan fresh(bench.grid, bench.claims, LayoutStyle::Compiled, random);
    fresh.restore(floorplan.placement());
    ASSERT_EQ(floorplan.cost(), fresh.cost()) << "step " << step;
  }
}

}  // namespace
}  // namespace tilewright::layout
