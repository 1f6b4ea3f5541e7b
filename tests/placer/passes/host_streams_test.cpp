#include "placer/passes/host_streams.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

using FindHostStreams = PassTest;

TEST_F(FindHostStreams, AnUpdateInPlaceNeedsNoWait) {
  const Value x = array("x", {3, 64});
  const NodeId a = kernel("a");
  for (int row = 0; row < 3; ++row) trace.write(x[row], call(a, {x[row]}));
  make_timed_plan();
  const HostStreams streams = find_host_streams(plan, device);
  ASSERT_EQ(streams.size(), 2);
  for (const HostStream& stream : streams) {
    EXPECT_EQ(stream.moves.size(), 3);
    EXPECT_TRUE(stream.waits.empty());
  }
}

TEST_F(FindHostStreams, AReadWaitsForTheWriteBeforeIt) {
  const Value x = array("x", {3, 64});
  const NodeId a = kernel("a");
  for (int row = 0; row < 2; ++row) trace.write(x[row + 1], call(a, {x[row]}));
  make_timed_plan();
  const HostStreams streams = find_host_streams(plan, device);
  EXPECT_THAT(streams.front().waits, testing::ElementsAre(testing::FieldsAre(1, HostStreamId(1), 0)));
}

}  // namespace
}  // namespace tilewright
