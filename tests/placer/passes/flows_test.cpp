#include "placer/passes/flows.h"
#include "placer/passes/wiring.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

using FindFlows = PassTest;

TEST_F(FindFlows, GivesEachKernelACoreAndEachEdgeAFlow) {
  trace_chain(2);
  make_flows();
  EXPECT_EQ(to_text(plan), R"(core0: a
core1: b
flow0: 2 objects of [64] bytes
  from host 'x'
  to core0 'a.p0' at [1, 7]
flow1: 2 objects of [64] bytes
  from core0 'a.p1' at [1, 7]
  to core1 'b.p0' at [3, 9]
flow2: 2 objects of [64] bytes
  from core1 'b.p1' at [3, 9]
  to host 'y'
)");
}

TEST_F(FindFlows, PartsTheResultsThatGoToDifferentHostBuffers) {
  const Value x = array("x", {4, 64});
  const std::vector<Value> outputs = {array("even", {2, 64}), array("odd", {2, 64})};
  const NodeId a = kernel("a");
  for (int row = 0; row < 4; ++row) trace.write(outputs[row % 2][row / 2], call(a, {x[row]}));
  make_flows();
  EXPECT_EQ(flows_from(CoreId(0)), 2);
}

TEST_F(FindFlows, KeepsTheResultsOfKernelsThatOverlapInOneFlow) {
  const Value x = array("x", {2, 64});
  const NodeId a = kernel("a");
  const NodeId every = kernel("every");
  const Value first = call(a, {x[0]});
  const Value second = call(a, {x[1]});
  for (const Value& row : {first, second}) trace.result(call(every, {row}));
  trace.result(call(kernel("last"), {second}));
  make_flows();
  EXPECT_EQ(flows_from(CoreId(0)), 1);
  EXPECT_EQ(plan.flows[FlowId(1)].sinks.size(), 2);
}

TEST_F(FindFlows, WiringGivesAMemoryTileNodeAFifoForEachSource) {
  const Value x = array("x", {2, 64});
  const NodeId a = kernel("a");
  const NodeId b = kernel("b");
  const NodeId through = trace.add_pass_through();
  for (int row = 0; row < 2; ++row) {
    call(b, trace.buffer(through, {x[row]}));
    call(b, trace.buffer(through, {call(a, {x[row]})}));
  }
  end_trace();
  const Wiring wiring(schedule);
  std::vector<int> fifos;
  for (const StepId step : wiring.firings(GraphNodeId(0))) fifos.push_back(wiring.fifo_of(step).index);
  EXPECT_THAT(fifos, testing::ElementsAre(0, 1, 0, 1));
}

}  // namespace
}  // namespace tilewright
