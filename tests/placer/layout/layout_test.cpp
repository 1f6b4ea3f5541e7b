// Designs whose right layout is known.
#include <set>

#include "tests/placer/layout/test_netlist.h"

namespace tilewright {
namespace {

NetEnd with_depth(NetEnd end, Depth depth) {
  end.depth = depth;
  end.shared_depth = depth;
  return end;
}

const Ring& ring_of(const Layout& layout, const EndLayout& end) { return layout.rings.at(end.ring); }

TestNetlist chain_of(int kernels, int64_t bytes = 256) {
  TestNetlist design;
  std::vector<NetEnd> ends;
  ends.reserve(kernels + 2);
  for (int i = 0; i < kernels; ++i) ends.push_back(design.kernel());
  ends.insert(ends.begin(), design.host());
  ends.push_back(design.host());
  design.chain(ends, bytes);
  return design;
}

TEST(Layout, AnEmptyNetlistUsesNothing) { EXPECT_TRUE(TestNetlist().laid_out(2).use.empty()); }

TEST(Layout, ALoneKernelTakesTheFirstCore) {
  for (int columns = 1; columns <= 4; ++columns) {
    const Layout layout = chain_of(1).laid_out(columns, "npu1", columns);
    EXPECT_EQ(layout.nodes[NetlistNodeId(0)].tile, (Tile{0, 2}));
    EXPECT_EQ(layout.stream_hops, 4);
  }
}

TEST(Layout, AChainClimbsOneColumnThroughSharedMemory) {
  for (int seed = 0; seed < 5; ++seed) {
    const Layout layout = chain_of(4).laid_out(1, "npu1", seed);
    for (int i = 0; i < 4; ++i) EXPECT_EQ(layout.nodes[NetlistNodeId(i)].tile, (Tile{0, 2 + i}));
    for (int net = 1; net <= 3; ++net) EXPECT_TRUE(layout.nets[NetId(net)].route.empty());
    for (const Ring& ring : layout.rings) EXPECT_EQ(ring.slots.size(), 2);
  }
}

TEST(Layout, AChainFillsTheWholeArrayWithoutStreamsBetweenCores) {
  const Layout layout = chain_of(32).laid_out(8, "npu2");
  for (int net = 1; net < 32; ++net) EXPECT_TRUE(layout.nets[NetId(net)].route.empty());
  EXPECT_LE(layout.stream_hops, 7);
}

TEST(Layout, IdleColumnsCarryStreams) {
  TestNetlist design;
  design.chain(
      {design.host(), design.kernel("a", Tile{0, 3}), design.kernel("b", Tile{2, 3}), design.host()});
  EXPECT_EQ(design.laid_out(3).stream_hops, 3 + 2 + 3);
  design.kernel("idle");
  EXPECT_EQ(design.laid_out(3).stream_hops, 3 + 2 + 3);
}

TEST(Layout, CoresShareAThirdTilesMemory) {
  TestNetlist design;
  design.join(design.kernel("a", Tile{0, 2}),
              {design.kernel("b", Tile{0, 4}), design.kernel("c", Tile{1, 3})});
  const Layout layout = design.laid_out(2);
  EXPECT_EQ(ring_of(layout, layout.nets[NetId(0)].source).tile, (Tile{0, 3}));
  EXPECT_EQ(layout.stream_hops, 0);
}

TEST(Layout, OneRingServesALoopANeighbourAndAStream) {
  TestNetlist design;
  const NetEnd source = design.kernel();
  design.join(source, {source, with_depth(design.kernel(), {5, 5}), design.host()});
  const Layout layout = design.laid_out(1);
  ASSERT_EQ(layout.rings.size(), 1);
  EXPECT_EQ(layout.rings.front().slots.size(), 5);
}

TEST(Layout, TwelveMemoryInputsSplitSixAndSix) {
  TestNetlist design;
  const std::vector<NetEnd> concats = {design.fifo(4), design.fifo(4)};
  for (const NetEnd& concat : concats) design.join(design.wide(concat), {design.host()});
  for (int i = 0; i < 4; ++i) {
    const NetEnd pass = design.fifo();
    const std::vector<NetEnd> kernels = {design.kernel(), design.kernel()};
    design.join(design.host(), {pass});
    design.join(pass, kernels);
    for (int j = 0; j < 2; ++j) design.join(kernels[j], {concats[j]});
  }
  for (int seed = 0; seed < 5; ++seed) {
    for (const TileUse& use : design.laid_out(2, "npu1", seed).use) {
      EXPECT_TRUE(use.tile.row != 1 || use.input_channels == 6);
    }
  }
}

TEST(Layout, AFifthStreamIntoAMemoryTileComesFromBelow) {
  TestNetlist design;
  const NetEnd concat = design.fifo(5);
  design.netlist.nodes[concat.node].pin = Tile{0, 1};
  for (int i = 0; i < 5; ++i) design.join(design.kernel(), {concat});
  design.join(design.wide(concat), {design.host()});
  int from_below = 0;
  for (const NetLayout& net : design.laid_out(2).nets) {
    from_below += net.route.back().tile.row == 1 && net.route.back().input.kind == PortKind::South ? 1 : 0;
  }
  EXPECT_EQ(from_below, 1);
}

TEST(Layout, AThirdInputArrivesThroughANeighbour) {
  TestNetlist design;
  const NetEnd fma = design.kernel();
  for (int i = 0; i < 3; ++i) design.join(design.host(), {fma});
  design.join(fma, {design.host()});
  const Layout layout = design.laid_out(2);
  int borrowed = 0;
  for (const Ring& ring : layout.rings) borrowed += ring.tile == layout.nodes[NetlistNodeId(0)].tile ? 0 : 1;
  EXPECT_EQ(borrowed, 1);
}

TEST(Layout, EightInputsUseEveryChannelInReach) {
  TestNetlist design;
  const NetEnd kernel = design.kernel();
  for (int i = 0; i < 8; ++i) design.join(design.host(), {kernel});
  EXPECT_GT(design.laid_out(4).nodes[NetlistNodeId(0)].tile.column, 0);
}

TEST(Layout, IndependentChainsTakeAColumnEach) {
  TestNetlist design;
  for (int i = 0; i < 4; ++i) design.chain({design.host(), design.fifo(), design.host()});
  const Layout layout = design.laid_out(4);
  std::set<int> columns;
  for (int i = 0; i < 4; ++i) columns.insert(layout.nodes[NetlistNodeId(3 * i + 1)].tile.column);
  EXPECT_EQ(columns.size(), 4);
  EXPECT_EQ(layout.stream_hops, 8);
}

TEST(Layout, DeepFifosDrawOnBothDescriptorPools) {
  TestNetlist design;
  for (int i = 0; i < 2; ++i) design.chain({design.host(), design.fifo(1, 256, {8, 12}), design.host()});
  EXPECT_EQ(design.laid_out(1).use.at(1).descriptors, 48);
}

TEST(Layout, MemoryNodesStreamToEachOther) {
  TestNetlist design;
  design.chain({design.host(), design.fifo(), design.fifo(), design.host()});
  EXPECT_EQ(design.laid_out(1).stream_hops, 2);
  design.netlist.nodes[NetlistNodeId(1)].exclusive = true;
  EXPECT_EQ(design.laid_out(2).stream_hops, 5);
}

TEST(Layout, AStreamWithinAMemoryTileKeepsToOnePool) {
  TestNetlist design;
  design.chain({design.host(), design.fifo(1, 256, {10, 10}), design.fifo(1, 256, {10, 10}), design.host()});
  EXPECT_EQ(design.laid_out(1).stream_hops, 2);
}

TEST(Layout, ALargeRingBorrowsAWholeMemory) {
  TestNetlist design;
  const NetEnd kernel = design.kernel();
  design.join(design.host(), {kernel}, 32768);
  design.join(kernel, {design.host()}, 512);
  const Layout layout = design.laid_out(1);
  const Ring& input = ring_of(layout, layout.nets[NetId(0)].sinks[0]);
  EXPECT_NE(input.tile, layout.nodes[NetlistNodeId(0)].tile);
  EXPECT_EQ(input.slots, (std::vector<uint32_t>{0, 32768}));
}

TEST(Layout, DepthDropsWhereThereIsNothingToBorrow) {
  const Layout layout = chain_of(4, 30720).laid_out(1);
  size_t slots = 0;
  for (const Ring& ring : layout.rings) slots += ring.slots.size();
  EXPECT_EQ(slots, 8);
}

TEST(Layout, TwoRingsOfFullHdRowsAndAStackFitOneTileWithGaps) {
  const Layout layout = chain_of(1, 15360).laid_out(1);
  uint32_t end = 1024;
  for (const Ring& ring : layout.rings) {
    EXPECT_EQ(ring.tile, (Tile{0, 2}));
    ASSERT_EQ(ring.slots.size(), 2);
    for (const uint32_t slot : ring.slots) {
      EXPECT_GT(slot, end);
      end = slot + 15360;
    }
  }
}

TEST(Layout, AnExactFitIsNotLostToGaps) {
  EXPECT_EQ(chain_of(1, 16128).laid_out(1).use.back().memory_bytes, 65536);
}

TEST(Layout, BuffersAfterAnOddStackAreAligned) {
  TestNetlist design = chain_of(1, 36);
  design.netlist.nodes[NetlistNodeId(0)].reservations = {{"stack", 1028, true}, {"parameters", 4, true}};
  EXPECT_EQ(design.laid_out(1, "npu2").use.back().memory_bytes, 1088 + 64 + 4 * 64);
}

TEST(Layout, LargeConstantsSpreadOverTheMemoriesInReach) {
  TestNetlist design = chain_of(1);
  for (int i = 0; i < 4; ++i)
    design.netlist.nodes[NetlistNodeId(0)].reservations.push_back({"weights", 60000});
  const Layout layout = design.laid_out(2);
  std::set<Tile> tiles;
  for (const Location& location : layout.nodes[NetlistNodeId(0)].reservations) tiles.insert(location.tile);
  EXPECT_EQ(tiles.size(), 4);
}

TEST(Layout, ASlotTooLongForADescriptorIsShared) {
  TestNetlist design;
  design.join(design.kernel(), {design.kernel()}, 65536);
  EXPECT_EQ(design.laid_out(1).rings.size(), 1);
}

TEST(Layout, ARingTooDeepToShareBecomesAStream) {
  TestNetlist design;
  NetEnd sink = with_depth(design.kernel(), {2, 2});
  sink.shared_depth = {3, 3};
  design.join(design.kernel(), {sink}, 30000);
  EXPECT_EQ(design.laid_out(1).stream_hops, 1);
}

TEST(Layout, WantedDepthStopsAtTheRangeOfALock) {
  TestNetlist design;
  design.join(design.kernel(), {with_depth(design.kernel(), {2, 1000})}, 4);
  EXPECT_EQ(design.laid_out(1).rings.front().slots.size(), 63);
}

TEST(Layout, AMulticastTakesTheLeastTree) {
  TestNetlist design;
  const NetEnd source = design.kernel("source", Tile{0, 2});
  design.join(source, {design.kernel("a", Tile{4, 5}), design.kernel("b", Tile{7, 2}),
                       design.kernel("c", Tile{7, 5})});
  EXPECT_EQ(design.laid_out(8, "npu2").stream_hops, 13);
}

}  // namespace
}  // namespace tilewright
