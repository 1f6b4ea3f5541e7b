#include "simulator/timing/estimate.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "simulator/timing/timeline.h"
#include "tests/simulator/hand_built.h"

namespace tilewright {
namespace {

using Json = nlohmann::json;

double cycles_of(const Estimate& report) {
  return (report.seconds - report.launch_seconds) * report.clock_mhz * 1e6;
}

TEST(Estimate, ALightKernelLeavesTheStreamsAsTheLimit) {
  HandBuilt app(1000, 1000);
  app.call.cycles = 125;
  const Estimate report = estimate(app.bundle());
  EXPECT_NEAR(cycles_of(report), 1e6, 0.02e6);  // a word a cycle, with both directions overlapped
  EXPECT_THAT(report.bottleneck, testing::HasSubstr(" → "));

  EXPECT_NEAR(report.cores[0].use, 1.0 / 8, 0.04);  // its locks and the call take a little more
  EXPECT_EQ(report.links[0].bytes, 4'000'000);
}

TEST(Estimate, DeclaredCyclesMakeTheKernelTheLimit) {
  HandBuilt app(1000, 1000);
  app.call.cycles = 5000;
  const Estimate report = estimate(app.bundle());
  EXPECT_NEAR(cycles_of(report), 5e6, 0.05e6);
  EXPECT_EQ(report.bottleneck, "'add_0' on tile (0, 2)");
  EXPECT_TRUE(report.bounded.empty());
}

TEST(Estimate, OneSlotCannotOverlapTransferAndWork) {
  HandBuilt app(1000, 1000);
  app.call.cycles = 1000;
  app.locks[HandBuilt::kInputRoom] = 1;
  EXPECT_NEAR(cycles_of(estimate(app.bundle())), 2e6, 0.06e6);
}

TEST(Estimate, ATinyDesignIsAllLaunch) {
  HandBuilt app;
  app.call.cycles = 10;
  EXPECT_EQ(estimate(app.bundle()).bottleneck, "launch");
}

TEST(Estimate, ALowerBoundNamesNoBottleneck) {
  const Estimate report = estimate(HandBuilt(1000, 1000).bundle());
  EXPECT_THAT(report.bottleneck, testing::StartsWith("unknown"));
  EXPECT_THAT(report.bounded, testing::ElementsAre("add_0"));
}

TEST(Timeline, AccountsForEveryFiringInBoundedSpace) {
  const Json events = Json::parse(timeline(HandBuilt(10'001, 1).bundle()))["traceEvents"];
  int firings = 0;
  int shown = 0;
  double end = 0;
  for (const Json& event : events) {
    if (event["name"] != "add_0") continue;
    ASSERT_GE(event["ts"].get<double>(), end - 1e-9);
    end = event["ts"].get<double>() + event["dur"].get<double>();
    firings += event["args"]["count"].get<int>();
    ++shown;
  }
  EXPECT_EQ(firings, 10'001);
  EXPECT_LE(shown, 4096);
}

}  // namespace
}  // namespace tilewright
