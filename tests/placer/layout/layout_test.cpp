// Designs whose right layout is known.
#include <set>

#include "tests/placer/layout/sketch.h"

namespace tilewright {
namespace {

NetEnd with_depth(NetEnd end, Depth depth) {
  end.depth = depth;
  end.shared_depth = depth;
  return end;
}

const Ring& ring_of(const Layout& layout, const EndLayout& end) { return layout.rings.at(end.ring); }

Sketch chain_of(int kernels, int64_t bytes = 256) {
  Sketch sketch;
  std::vector<NetEnd> ends;
  ends.reserve(kernels + 2);
  for (int i = 0; i < kernels; ++i) ends.push_back(sketch.kernel());
  ends.insert(ends.begin(), sketch.host());
  ends.push_back(sketch.host());
  sketch.chain(ends, bytes);
  return sketch;
}

TEST(Layout, AnEmptyNetlistUsesNothing) { EXPECT_TRUE(Sketch().laid_out(2).use.empty()); }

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
  Sketch sketch;
  sketch.chain(
      {sketch.host(), sketch.kernel("a", Tile{0, 3}), sketch.kernel("b", Tile{2, 3}), sketch.host()});
  EXPECT_EQ(sketch.laid_out(3).stream_hops, 3 + 2 + 3);
  sketch.kernel("idle");
  EXPECT_EQ(sketch.laid_out(3).stream_hops, 3 + 2 + 3);
}

TEST(Layout, CoresShareAThirdTilesMemory) {
  Sketch sketch;
  sketch.join(sketch.kernel("a", Tile{0, 2}),
              {sketch.kernel("b", Tile{0, 4}), sketch.kernel("c", Tile{1, 3})});
  const Layout layout = sketch.laid_out(2);
  EXPECT_EQ(ring_of(layout, layout.nets[NetId(0)].source).tile, (Tile{0, 3}));
  EXPECT_EQ(layout.stream_hops, 0);
}

TEST(Layout, OneRingServesALoopANeighbourAndAStream) {
  Sketch sketch;
  const NetEnd source = sketch.kernel();
  sketch.join(source, {source, with_depth(sketch.kernel(), {5, 5}), sketch.host()});
  const Layout layout = sketch.laid_out(1);
  ASSERT_EQ(layout.rings.size(), 1);
  EXPECT_EQ(layout.rings.front().slots.size(), 5);
}

TEST(Layout, TwelveMemoryInputsSplitSixAndSix) {
  Sketch sketch;
  const std::vector<NetEnd> concats = {sketch.stage(4), sketch.stage(4)};
  for (const NetEnd& concat : concats) sketch.join(sketch.wide(concat), {sketch.host()});
  for (int i = 0; i < 4; ++i) {
    const NetEnd pass = sketch.stage();
    const std::vector<NetEnd> kernels = {sketch.kernel(), sketch.kernel()};
    sketch.join(sketch.host(), {pass});
    sketch.join(pass, kernels);
    for (int j = 0; j < 2; ++j) sketch.join(kernels[j], {concats[j]});
  }
  for (int seed = 0; seed < 5; ++seed) {
    for (const TileUse& use : sketch.laid_out(2, "npu1", seed).use) {
      EXPECT_TRUE(use.tile.row != 1 || use.input_channels == 6);
    }
  }
}

TEST(Layout, AFifthStreamIntoAMemoryTileComesFromBelow) {
  Sketch sketch;
  const NetEnd concat = sketch.stage(5);
  sketch.netlist.nodes[concat.node].pin = Tile{0, 1};
  for (int i = 0; i < 5; ++i) sketch.join(sketch.kernel(), {concat});
  sketch.join(sketch.wide(concat), {sketch.host()});
  int from_below = 0;
  for (const NetLayout& net : sketch.laid_out(2).nets) {
    from_below += net.route.back().tile.row == 1 && net.route.back().input.kind == PortKind::South ? 1 : 0;
  }
  EXPECT_EQ(from_below, 1);
}

TEST(Layout, AThirdInputArrivesThroughANeighbour) {
  Sketch sketch;
  const NetEnd fma = sketch.kernel();
  for (int i = 0; i < 3; ++i) sketch.join(sketch.host(), {fma});
  sketch.join(fma, {sketch.host()});
  const Layout layout = sketch.laid_out(2);
  int borrowed = 0;
  for (const Ring& ring : layout.rings) borrowed += ring.tile == layout.nodes[NetlistNodeId(0)].tile ? 0 : 1;
  EXPECT_EQ(borrowed, 1);
}

TEST(Layout, EightInputsUseEveryChannelInReach) {
  Sketch sketch;
  const NetEnd kernel = sketch.kernel();
  for (int i = 0; i < 8; ++i) sketch.join(sketch.host(), {kernel});
  EXPECT_GT(sketch.laid_out(4).nodes[NetlistNodeId(0)].tile.column, 0);
}

TEST(Layout, IndependentChainsTakeAColumnEach) {
  Sketch sketch;
  for (int i = 0; i < 4; ++i) sketch.chain({sketch.host(), sketch.stage(), sketch.host()});
  const Layout layout = sketch.laid_out(4);
  std::set<int> columns;
  for (int i = 0; i < 4; ++i) columns.insert(layout.nodes[NetlistNodeId(3 * i + 1)].tile.column);
  EXPECT_EQ(columns.size(), 4);
  EXPECT_EQ(layout.stream_hops, 8);
}

TEST(Layout, DeepStagesDrawOnBothDescriptorPools) {
  Sketch sketch;
  for (int i = 0; i < 2; ++i) sketch.chain({sketch.host(), sketch.stage(1, 256, {8, 12}), sketch.host()});
  EXPECT_EQ(sketch.laid_out(1).use.at(1).descriptors, 48);
}

TEST(Layout, MemoryNodesStreamToEachOther) {
  Sketch sketch;
  sketch.chain({sketch.host(), sketch.stage(), sketch.stage(), sketch.host()});
  EXPECT_EQ(sketch.laid_out(1).stream_hops, 2);
  sketch.netlist.nodes[NetlistNodeId(1)].exclusive = true;
  EXPECT_EQ(sketch.laid_out(2).stream_hops, 5);
}

TEST(Layout, AStreamWithinAMemoryTileKeepsToOnePool) {
  Sketch sketch;
  sketch.chain(
      {sketch.host(), sketch.stage(1, 256, {10, 10}), sketch.stage(1, 256, {10, 10}), sketch.host()});
  EXPECT_EQ(sketch.laid_out(1).stream_hops, 2);
}

TEST(Layout, ALargeRingBorrowsAWholeMemory) {
  Sketch sketch;
  const NetEnd kernel = sketch.kernel();
  sketch.join(sketch.host(), {kernel}, 32768);
  sketch.join(kernel, {sketch.host()}, 512);
  const Layout layout = sketch.laid_out(1);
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
  Sketch sketch = chain_of(1, 36);
  sketch.netlist.nodes[NetlistNodeId(0)].reservations = {{"stack", 1028, true}, {"parameters", 4, true}};
  EXPECT_EQ(sketch.laid_out(1, "npu2").use.back().memory_bytes, 1088 + 64 + 4 * 64);
}

TEST(Layout, LargeConstantsSpreadOverTheMemoriesInReach) {
  Sketch sketch = chain_of(1);
  for (int i = 0; i < 4; ++i)
    sketch.netlist.nodes[NetlistNodeId(0)].reservations.push_back({"weights", 60000});
  const Layout layout = sketch.laid_out(2);
  std::set<Tile> tiles;
  for (const Location& location : layout.nodes[NetlistNodeId(0)].reservations) tiles.insert(location.tile);
  EXPECT_EQ(tiles.size(), 4);
}

TEST(Layout, ASlotTooLongForADescriptorIsShared) {
  Sketch sketch;
  sketch.join(sketch.kernel(), {sketch.kernel()}, 65536);
  EXPECT_EQ(sketch.laid_out(1).rings.size(), 1);
}

TEST(Layout, ARingTooDeepToShareBecomesAStream) {
  Sketch sketch;
  NetEnd sink = with_depth(sketch.kernel(), {2, 2});
  sink.shared_depth = {3, 3};
  sketch.join(sketch.kernel(), {sink}, 30000);
  EXPECT_EQ(sketch.laid_out(1).stream_hops, 1);
}

TEST(Layout, WantedDepthStopsAtTheRangeOfALock) {
  Sketch sketch;
  sketch.join(sketch.kernel(), {with_depth(sketch.kernel(), {2, 1000})}, 4);
  EXPECT_EQ(sketch.laid_out(1).rings.front().slots.size(), 63);
}

TEST(Layout, AMulticastTakesTheLeastTree) {
  Sketch sketch;
  const NetEnd source = sketch.kernel("source", Tile{0, 2});
  sketch.join(source, {sketch.kernel("a", Tile{4, 5}), sketch.kernel("b", Tile{7, 2}),
                       sketch.kernel("c", Tile{7, 5})});
  EXPECT_EQ(sketch.laid_out(8, "npu2").stream_hops, 13);
}

}  // namespace
}  // namespace tilewright
