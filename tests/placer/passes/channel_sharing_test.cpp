#include "placer/passes/sharing/channel_sharing.h"
#include "placer/passes/sharing/fifo_spreading.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

using ChannelSharing = PassTest;

TEST_F(ChannelSharing, LegsThatMeetOneCorePairUp) {
  trace_fan_out(4, 2);
  make_timed_plan();
  ASSERT_EQ(flows_from(FifoId(0)), 4);
  run(pair_fifo_legs);
  EXPECT_EQ(flows_from(FifoId(0)), 2);
}

TEST_F(ChannelSharing, AWideSplitOfAHostViewIsSpread) {
  trace_fan_out(8, 8);
  make_timed_plan();
  EXPECT_FALSE(spread_fifo(plan, FifoId(0), 4, 1));
  ASSERT_TRUE(spread_fifo(plan, FifoId(0), 4, 2));
  run(time_transfers);
  EXPECT_EQ(flows_from(host), 2);
  EXPECT_EQ(flows_from(FifoId(0)), 4);
  EXPECT_EQ(flows_from(FifoId(2)), 4);
}

TEST_F(ChannelSharing, AWideFifoThatCannotBeSpreadBecomesATree) {
  trace_fan_out(8, 8);
  make_timed_plan();
  run(narrow_fifos, 6, 1);
  EXPECT_EQ(flows_from(host), 1);
  EXPECT_EQ(plan.fifos.size(), 4);
  for (const FifoId fifo : plan.fifos.ids()) EXPECT_LE(std::max(flows_from(fifo), flows_to(fifo)), 6);
}

TEST_F(ChannelSharing, AThirdInputFromTheHostSharesAChannel) {
  trace.result(call(kernel("a", 3), {array("x", {64}), array("y", {64}), array("z", {64})}));
  make_timed_plan();
  run(share_core_channels, 2, 6);
  EXPECT_EQ(flows_to(CoreId(0)), 2);
  EXPECT_TRUE(plan.fifos.empty());
}

TEST_F(ChannelSharing, InputsFromDifferentCoresAreGathered) {
  const Value x = array("x", {3, 64});
  trace.result(call(kernel("sum", 3),
                    {call(kernel("a"), {x[0]}), call(kernel("b"), {x[1]}), call(kernel("c"), {x[2]})}));
  make_timed_plan();
  run(share_core_channels, 2, 6);
  EXPECT_EQ(flows_to(CoreId(3)), 2);
  ASSERT_EQ(plan.fifos.size(), 1);
  EXPECT_EQ(flows_to(FifoId(0)), 2);
}

TEST_F(ChannelSharing, HostStreamsAreScatteredAndGathered) {
  const Value x = array("x", {4, 64});
  const Value y = array("y", {4, 64});
  for (int row = 0; row < 4; ++row) trace.write(y[row], call(kernel("k"), {x[row]}));
  make_timed_plan();
  run(share_host_channels, StoreId(), 2, 6);
  EXPECT_EQ(flows_from(host), 2);
  EXPECT_EQ(flows_to(host), 2);
}

}  // namespace
}  // namespace tilewright
