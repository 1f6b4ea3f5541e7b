#include "placer/passes/netlist_of_plan.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

class NetlistOfPlan : public PassTest {
 protected:
  Netlist make_netlist() {
    make_timed_plan();
    IdVector<CoreId, CoreData> cores;
    for (const CoreId core : plan.cores.ids()) cores.push_back(find_core_data(plan, core, {}));
    Netlist netlist = netlist_of(plan, cores, device);
    expect_sound("netlist_of", &netlist);
    return netlist;
  }

  // Three rows wait in a pass-through of the given depth.
  void trace_waiting_rows(int depth) {
    const Value x = array("x", {3, 64});
    const NodeId through = trace.add_pass_through(depth);
    const NodeId a = kernel("a");
    const std::vector<Value> rows = {trace.buffer(through, {x[0]})[0], trace.buffer(through, {x[1]})[0],
                                     trace.buffer(through, {x[2]})[0]};
    for (const Value& row : rows) call(a, {row});
  }
};

TEST_F(NetlistOfPlan, AsksForOneSlotMoreThanItNeeds) {
  trace_chain(4);
  const Netlist netlist = make_netlist();
  EXPECT_EQ(netlist.nodes.size(), 4);
  const Net& between = netlist.nets[NetId(1)];
  EXPECT_EQ(between.traffic, 256);
  EXPECT_THAT(between.source.depth, testing::FieldsAre(1, 2));
  EXPECT_THAT(between.sinks[0].shared_depth, testing::FieldsAre(1, 2));
}

TEST_F(NetlistOfPlan, KeepsAPinnedDepth) {
  trace_waiting_rows(5);
  EXPECT_THAT(make_netlist().fifos.front().depth, testing::FieldsAre(5, 5));
}

TEST_F(NetlistOfPlan, RefusesAPinnedDepthThatWouldDeadlock) {
  trace_waiting_rows(2);
  EXPECT_THAT([&] { make_netlist(); },
              testing::ThrowsMessage<MappingError>(testing::HasSubstr("needs depth 3")));
}

}  // namespace
}  // namespace tilewright
