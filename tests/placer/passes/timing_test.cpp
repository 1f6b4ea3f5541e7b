#include "placer/passes/timing.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using TimeTransfers = PassTest;

TEST_F(TimeTransfers, MovesEachObjectJustBeforeItsFirstUse) {
  trace_chain(2);
  make_timed_plan();
  EXPECT_THAT(plan.flows[FlowId(0)].transfers, ElementsAre(0, 6));
  EXPECT_THAT(plan.flows[FlowId(1)].transfers, ElementsAre(2, 8));
  EXPECT_THAT(plan.flows[FlowId(2)].transfers, ElementsAre(4, 10));
}

TEST_F(TimeTransfers, MovesAnObjectEarlyIfALaterOneIsNeededFirst) {
  const Value x = array("x", {3, 64});
  const NodeId a = kernel("a");
  const NodeId b = kernel("b");
  const std::vector<Value> rows = {call(a, {x[0]}), call(a, {x[1]}), call(a, {x[2]})};
  for (const int row : {1, 0, 2}) call(b, {rows[row]});
  make_timed_plan();
  const Flow& flow = plan.flows[FlowId(1)];
  EXPECT_THAT(flow.transfers, ElementsAre(6, 6, 10));
  EXPECT_EQ(source_depth(flow), 3);
  EXPECT_EQ(sink_depth(flow, flow.sinks[0]), 2);
}

TEST(MaxLive, CountsAnObjectAtBothOfItsTimes) {
  EXPECT_EQ(max_live(std::vector{0, 2, 4}, std::vector{1, 3, 5}), 1);
  EXPECT_EQ(max_live(std::vector{0, 2, 4}, std::vector{2, 3, 5}), 2);
}

}  // namespace
}  // namespace tilewright
