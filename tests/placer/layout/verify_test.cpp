// Each kind of damage to a sound netlist or layout is found, and still prints.
#include <gmock/gmock.h>

#include "placer/layout/print.h"
#include "tests/placer/layout/test_netlist.h"

namespace tilewright {
namespace {

using testing::Contains;
using testing::HasSubstr;

template <typename Form>
using Damages = std::vector<std::pair<const char*, void (*)(Form&)>>;

TestNetlist pipeline() {
  TestNetlist design;
  design.chain({design.host(), design.fifo(), design.kernel("a"), design.kernel("b"), design.host()});
  return design;
}

TEST(Verifier, FindsDamageToANetlist) {
  const Damages<Netlist> damages = {
      {"net0 'net': it has no sink", [](Netlist& n) { n.nets.front().sinks.clear(); }},
      {"an end is at no node", [](Netlist& n) { n.nets.front().source.node = NetlistNodeId(99); }},
      {"none of that node's fifos", [](Netlist& n) { n.nets.front().sinks[0].fifo = {}; }},
      {"names a fifo", [](Netlist& n) { n.nets.back().source.fifo = NetlistFifoId(0); }},
      {"a ring has no slot", [](Netlist& n) { n.nets.back().source.depth.least = 0; }},
      {"its slots are empty", [](Netlist& n) { n.nets.back().slot_bytes = 0; }},
      {"no descriptor", [](Netlist& n) { n.nets.back().source.descriptors_per_slot = 0; }},
      {"fifo0 'fifo': it is not at a memory node", [](Netlist& n) { n.fifos.front().node = {}; }},
      {"it has no lane", [](Netlist& n) { n.fifos.front().lane_bytes.clear(); }},
      {"node0 'host': an interface node has reservations",
       [](Netlist& n) { n.nodes.front().reservations.resize(1); }},
  };
  const Netlist sound = pipeline().netlist;
  for (const auto& [fault, damage] : damages) {
    Netlist netlist = sound;
    damage(netlist);
    EXPECT_THAT(find_faults(netlist), Contains(HasSubstr(fault)));
    EXPECT_NE(to_text(netlist), to_text(sound)) << fault;
  }
}

TEST(Verifier, FindsDamageToALayout) {
  const Damages<Layout> damages = {
      {"net1 'net': a route has a dead end", [](Layout& l) { l.nets[NetId(1)].route.pop_back(); }},
      {"settings that carry nothing", [](Layout& l) { l.nets.front().route[0].output.number ^= 1; }},
      {"outside its channel's pool",
       [](Layout& l) { l.nets[NetId(1)].source.channel->descriptors[0] ^= 32; }},
      {"a lock is used twice",
       [](Layout& l) { l.fifos.front()[0].locks.full = l.fifos.front()[0].locks.free; }},
      {"ring0: buffers overlap", [](Layout& l) { l.rings.front().slots[1] = l.rings.front().slots[0] + 64; }},
      {"misaligned", [](Layout& l) { l.rings.front().slots[1] += 4; }},
      {"node3 'b': a reservation is out of reach",
       [](Layout& l) { l.nodes[NetlistNodeId(3)].tile = {1, 5}; }},
      {"an end at a core has no ring", [](Layout& l) { l.nets.back().source.ring = RingId(99); }},
      {"has no channel", [](Layout& l) { l.nets.front().source.channel.reset(); }},
      {"does not have the netlist's", [](Layout& l) { l.nets.emplace_back(); }},
      {"stream_hops is wrong", [](Layout& l) { ++l.stream_hops; }},
      {"misreported", [](Layout& l) { ++l.use.back().locks; }},
  };
  const TestNetlist design = pipeline();
  const Layout sound = design.laid_out(2);
  for (const auto& [fault, damage] : damages) {
    Layout layout = sound;
    damage(layout);
    EXPECT_THAT(find_faults(design.netlist, Device::named("npu1"), layout), Contains(HasSubstr(fault)));
    EXPECT_NE(to_text(design.netlist, layout), to_text(design.netlist, sound)) << fault;
  }
}

}  // namespace
}  // namespace tilewright
