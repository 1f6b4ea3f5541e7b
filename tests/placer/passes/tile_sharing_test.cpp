#include "placer/passes/sharing/tile_sharing.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

using ShareTiles = PassTest;

TEST_F(ShareTiles, CutsAChainWhereItsHeaviestRunIsLightest) {
  Value value = array("x", {64});
  for (const auto& [name, cycles] : {std::pair("a", 100), {"b", 100}, {"c", 300}, {"d", 100}})
    value = call(kernel(name), {value}, cycles);
  trace.result(value);
  make_flows();
  run(share_tiles, 2, device, MemoryNeeds(), CountedCycles());
  EXPECT_THAT(to_text(plan), testing::StartsWith("core0: a, b\ncore1: c, d\n"));
  EXPECT_TRUE(plan.flows[FlowId(1)].is_local());
  EXPECT_FALSE(plan.flows[FlowId(2)].is_local());
}

TEST_F(ShareTiles, KeepsChainsWholeHoweverTheyWereInterleaved) {
  const Value a = call(kernel("a1"), {array("x", {64})});
  const Value b = call(kernel("b1"), {array("y", {64})});
  trace.result(call(kernel("a2"), {a}));
  trace.result(call(kernel("b2"), {b}));
  make_flows();
  run(share_tiles, 2, device, MemoryNeeds(), CountedCycles());
  EXPECT_THAT(to_text(plan), testing::StartsWith("core0: a1, a2\ncore1: b1, b2\n"));
}

}  // namespace
}  // namespace tilewright
