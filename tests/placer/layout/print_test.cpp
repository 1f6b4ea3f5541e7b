#include "placer/layout/print.h"

#include "tests/placer/layout/test_netlist.h"

namespace tilewright {
namespace {

// The example of docs/placement.md.
TestNetlist example() {
  TestNetlist design;
  design.chain({design.fifo(), design.kernel("a", Tile{0, 2}), design.kernel("b")});
  return design;
}

TEST(LayoutText, OfANetlist) {
  EXPECT_EQ(to_text(example().netlist), R"(node0 'fifo': memory
node1 'a': compute, pinned to (0, 2)
  reserve 'stack': 1,024 bytes, own tile
node2 'b': compute
  reserve 'stack': 1,024 bytes, own tile
fifo0 'fifo': node0, lanes of [256] bytes, depth 1..2
net0 'net': 256 bytes a slot, 25,600 a call
  from node0 'fifo', fifo0
  to node1 'a', depth 1..2
net1 'net': 256 bytes a slot, 25,600 a call
  from node1 'a', depth 1..2
  to node2 'b', depth 1..2, or 1..2 if shared
)");
}

TEST(LayoutText, OfALayout) {
  const TestNetlist design = example();
  EXPECT_EQ(to_text(design.netlist, design.laid_out(1)), R"(1 column, 1 stream hop
node0 'fifo': (0, 1)
node1 'a': (0, 2)
  reserve 0x0 of (0, 2)
node2 'b': (0, 3)
  reserve 0x0 of (0, 3)
ring0: 256 bytes at [0x0, 0x200] of (0, 1)
ring1: 256 bytes at [0x500, 0x700] of (0, 2)
ring2: 256 bytes at [0x900, 0xb00] of (0, 2)
fifo0 'fifo':
  lane ring0, locks [0, 1]
net0 'net':
  from MM2S 0 of (0, 1), descriptors [0, 1]
  via (0, 1): DMA 0 -> North 0
  via (0, 2): South 0 -> DMA 0
  to ring1, locks [0, 1], S2MM 0 of (0, 2), descriptors [0, 1]
net1 'net':
  from ring2
  to ring2, locks [2, 3]
tile (0, 1): 512 bytes, 0 channels in and 1 out, 2 descriptors, 2 locks
tile (0, 2): 2,048 bytes, 1 channel in and 0 out, 2 descriptors, 4 locks
tile (0, 3): 1,024 bytes, 0 channels in and 0 out, 0 descriptors, 0 locks
)");
}

}  // namespace
}  // namespace tilewright
