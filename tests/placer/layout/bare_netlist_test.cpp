#include "placer/layout/bare_netlist.h"

#include <gmock/gmock.h>

#include "placer/layout/layout.h"
#include "placer/layout/verify.h"

namespace tilewright {
namespace {

constexpr std::string_view kSplit = R"({
  "nodes": [{"name": "host", "kind": "interface"}, {"name": "split", "kind": "memory"},
            {"name": "a", "kind": "compute"}, {"name": "b", "kind": "compute"}],
  "nets": [{"id": 0, "source": "host", "sinks": ["split"], "depths": [2, 3], "bytes": 300},
           {"id": 1, "source": "split", "sinks": ["a"], "depths": [2, 2], "bytes": 100},
           {"id": 2, "source": "split", "sinks": ["b"], "depths": [2, 2], "bytes": 200},
           {"id": 3, "source": "a", "sinks": ["b", "a"], "depths": [2, 5, 1], "bytes": 65536},
           {"id": 4, "source": "b", "sinks": ["split"], "depths": [1, 4], "bytes": 8}],
  "links": [{"from": [0], "to": [1, 2]}]})";

TEST(BareNetlist, LinksBecomeFifosWithALaneForEachLeg) {
  const Netlist netlist = parse_netlist(kSplit, "split.json", Device::named("npu2"));
  ASSERT_EQ(netlist.fifos.size(), 2);
  EXPECT_EQ(netlist.fifos[NetlistFifoId(0)].lane_bytes, (std::vector<int64_t>{100, 200}));
  EXPECT_EQ(netlist.fifos[NetlistFifoId(0)].depth.least, 3);
  EXPECT_EQ(netlist.nets[NetId(0)].sinks[0].descriptors_per_slot, 2);
  EXPECT_EQ(netlist.nets[NetId(2)].source.descriptors_per_slot, 1);
  EXPECT_EQ(netlist.nets[NetId(3)].source.descriptors_per_slot, 2);
  EXPECT_EQ(netlist.nets[NetId(3)].sinks[0].shared_depth.least, 5);
  EXPECT_EQ(netlist.nets[NetId(4)].sinks[0].fifo, NetlistFifoId(1));
  EXPECT_EQ(netlist.fifos[NetlistFifoId(1)].depth.wanted, 4);
}

TEST(BareNetlist, IsPlacedFromText) {
  std::string text(kSplit);
  text.replace(text.find("65536"), 5, "4096");
  const Device& device = Device::named("npu1");
  const Netlist netlist = parse_netlist(text, "split.json", device);
  EXPECT_THAT(find_faults(netlist, device, lay_out(netlist, device, {.style = LayoutStyle::Bare})),
              testing::IsEmpty());
  // Each of the four streams takes a hop: both cores reach the memory of row 2.
  EXPECT_THAT(place(text, {.device = "npu1", .columns = 1}),
              testing::AllOf(testing::HasSubstr(R"("host":{"column":0,"row":0})"),
                             testing::HasSubstr(R"("0":{"kind":"stream","hops":[[[0,0],[0,1]]]})"),
                             testing::HasSubstr(R"("stream_hops":4,)")));
}

}  // namespace
}  // namespace tilewright
