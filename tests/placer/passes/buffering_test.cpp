#include "placer/passes/buffering.h"
#include "placer/passes/host_streams.h"
#include "placer/passes/sharing/tile_sharing.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

class Buffering : public PassTest {
 protected:
  // b reads each row of x `lag` rows after a has.
  void trace_two_readers(int lag) {
    const Value x = array("x", {8, 64});
    const NodeId a = kernel("a");
    const NodeId b = kernel("b");
    for (int row = 0; row < 8 + lag; ++row) {
      if (row < 8) call(a, {x[row]});
      if (row >= lag) call(b, {x[row - lag]});
    }
  }

  // Every result of a waits until a has made them all.
  void trace_backlog(int rows) {
    const Value x = array("x", {rows, 4096});
    const NodeId a = kernel("a");
    const NodeId b = kernel("b");
    std::vector<Value> made;
    made.reserve(rows);
    for (int row = 0; row < rows; ++row) made.push_back(call(a, {x[row]}));
    for (const Value& value : made) call(b, {value});
  }
};

TEST_F(Buffering, ReadersOfTheSameViewsShareABroadcast) {
  trace_two_readers(0);
  make_timed_plan();
  ASSERT_EQ(flows_from(host), 2);
  run(broadcast_host_reads, 2);
  EXPECT_EQ(flows_from(host), 1);
}

TEST_F(Buffering, AReaderThatLagsKeepsItsOwnStream) {
  trace_two_readers(5);
  make_timed_plan();
  run(broadcast_host_reads, 2);
  EXPECT_EQ(flows_from(host), 2);
}

TEST_F(Buffering, ALongBacklogMovesToAMemoryTile) {
  trace_backlog(16);
  make_timed_plan();
  ASSERT_EQ(source_depth(plan.flows[FlowId(1)]), 16);
  run(relay_backlogs, device);
  ASSERT_EQ(plan.fifos.size(), 1);
  EXPECT_EQ(plan.fifos.front().name, "backlog of b.p0");
  for (const Flow& flow : plan.flows) {
    if (flow.source.site == Site::Core) EXPECT_EQ(source_depth(flow), 1);
  }
}

TEST_F(Buffering, AShortBacklogStaysAtTheCore) {
  trace_backlog(3);
  make_timed_plan();
  run(relay_backlogs, device);
  EXPECT_TRUE(plan.fifos.empty());
}

TEST_F(Buffering, AWriteThatWouldOvertakeAReadWaitsInAMemoryTile) {
  const Value x = array("x", {64});
  const Value y = array("y", {64});
  const Value result = call(kernel("a"), {x});
  trace.result(call(kernel("b"), {result}));
  trace.result(call(kernel("c"), {y}));
  trace.write(y, result);
  make_timed_plan();
  EXPECT_THROW(find_host_streams(plan, device), HostOrderError);
  run(relay_early_writes);
  EXPECT_EQ(plan.fifos.size(), 1);
  EXPECT_NO_THROW(find_host_streams(plan, device));
}

TEST_F(Buffering, ResultsWithinOneCoreShareARing) {
  Value value = array("x", {64});
  for (int i = 0; i < 6; ++i) value = call(kernel("k"), {value});
  trace.result(value);
  make_flows();
  run(share_tiles, 1, device, MemoryNeeds(), CountedCycles());
  run(time_transfers);
  ASSERT_EQ(plan.flows.size(), 7);
  run(pool_local_rings);
  ASSERT_EQ(plan.flows.size(), 3);
  const Flow& pool = plan.flows[FlowId(1)];
  EXPECT_EQ(pool.objects, 5);
  EXPECT_EQ(shared_depth(pool, pool.sinks[0]), 2);
}

}  // namespace
}  // namespace tilewright
