// The engine, with cores of a kind that it has never heard of.
#include "simulator/engine/engine.h"

#include <gmock/gmock.h>

#include <map>

#include "simulator/loader.h"
#include "simulator/replay/replayer.h"
#include "simulator/timing/random_delays.h"
#include "tests/simulator/hand_built.h"
#include "tests/simulator/scripted_core.h"
#include "tests/support/expect_error.h"

namespace tilewright::simulation::script {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<int32_t>;

constexpr Tile kLower = HandBuilt::kCore;
constexpr Tile kUpper{0, 3};
constexpr Tile kEastern{1, 2};
constexpr auto kPort = Endpoint::Kind::CorePort;
constexpr auto kCascade = Endpoint::Kind::Cascade;
constexpr Port kCoreSide{PortKind::Core, 0};

constexpr int own(int lock) { return HandBuilt::kOwnLocks + lock; }
constexpr Acquire kTakeInput{own(HandBuilt::kInputData)};
constexpr Acquire kTakeRoom{own(HandBuilt::kOutputRoom)};
constexpr Release kGiveOutput{own(HandBuilt::kOutputData)};
const Load kLoadInput{HandBuilt::kOwnMemory + HandBuilt::kInputsAt, 4};
const Store kStoreOutput{HandBuilt::kOwnMemory + HandBuilt::kOutputsAt};

Window lower_as_seen_from(Tile core) {
  const std::vector<Window> windows = HandBuilt().device.core_windows(core);
  return *std::ranges::find(windows, kLower, &Window::tile);
}

HostRange range_of(Words& words) {
  return {reinterpret_cast<std::byte*>(words.data()), std::ssize(words) * 4};
}

// One row of four words goes from the host to the lower core's tile, and one comes back.
struct Bench {
  HandBuilt app{1, 4};
  std::vector<Command> more;
  std::map<Tile, std::vector<Action>> scripts;
  int64_t cycles = 0;

  void input_goes_to(Port port) { app.connections[2].output = port; }
  void output_comes_from(Port port) { app.connections[3].input = port; }

  Configuration configuration() const {
    std::vector<Command> commands = app.bundle().configuration;
    commands.insert(commands.end(), more.begin(), more.end());
    for (const Tile tile : {kUpper, kEastern})
      commands.emplace_back(Write{core_control_address(tile), encode(CoreControl{.enabled = true})});
    return {app.device, 2, commands};
  }

  Words run(Words x = {1, 2, 3, 4}, DelayModel* delays = nullptr) {
    Engine engine(configuration(), {.delays = delays});
    for (const auto& [tile, script] : scripts)
      engine.add_core(std::make_unique<ScriptedCore>(engine.state(), tile, script));
    Words y(x.size());
    engine.call(app.bundle().instructions, std::array{range_of(x), range_of(y)});
    cycles = engine.state().scheduler.now();
    return y;
  }

  void expect_in_any_order(const Words& expected) {
    EXPECT_EQ(run(), expected);
    for (uint64_t seed = 0; seed < 20; ++seed)
      EXPECT_EQ(run({1, 2, 3, 4}, random_delays(seed).get()), expected);
  }

  std::string deadlock(const Words& x = {1, 2, 3, 4}) {
    return error_of<Deadlock>([&] { run(x); }).str();
  }
};

TEST(ScriptedCore, SharesLocksAndMemoryWithTheDma) {
  Bench bench{.scripts = {{kLower, {kTakeInput, kLoadInput, Add{10}, kTakeRoom, kStoreOutput, kGiveOutput}}}};
  bench.expect_in_any_order({11, 12, 13, 14});
}

TEST(ScriptedCore, ReachesItsNeighboursLocksAndMemory) {
  const Window south = lower_as_seen_from(kUpper);
  Bench bench{.scripts = {{kUpper,
                           {Acquire{south.lock_base + HandBuilt::kInputData},
                            Load{south.address_base + HandBuilt::kInputsAt, 4}, Add{-1},
                            Store{south.address_base + HandBuilt::kOutputsAt},
                            Release{south.lock_base + HandBuilt::kOutputData}}}}};
  bench.expect_in_any_order({0, 1, 2, 3});
}

TEST(ScriptedCore, TakesAStreamAtItsPortInPiecesOfItsOwnSize) {
  Bench bench{
      .scripts = {
          {kLower, {Receive{kPort, 1}, Add{10}, Send{kPort}, Receive{kPort, 3}, Add{20}, Send{kPort}}}}};
  bench.input_goes_to(kCoreSide);
  bench.output_comes_from(kCoreSide);
  bench.expect_in_any_order({11, 22, 23, 24});
}

TEST(ScriptedCore, StreamsStraightToAnotherCore) {
  Bench bench{
      .scripts = {
          {kLower, {kTakeInput, kLoadInput, Send{kPort}, Receive{kPort, 4}, kStoreOutput, kGiveOutput}},
          {kUpper, {Receive{kPort, 4}, Add{5}, Send{kPort}}}}};
  bench.app.connections.insert(bench.app.connections.end(), {{kLower, kCoreSide, {PortKind::North, 0}},
                                                             {kUpper, {PortKind::South, 0}, kCoreSide},
                                                             {kUpper, kCoreSide, {PortKind::South, 0}},
                                                             {kLower, {PortKind::North, 0}, kCoreSide}});
  bench.expect_in_any_order({6, 7, 8, 9});
}

TEST(ScriptedCore, TheCascadeRunsSouthAfterAReset) {
  Bench bench{.scripts = {{kUpper, {Load{HandBuilt::kOwnMemory, 4}, Add{7}, Send{kCascade}}},
                          {kLower, {Receive{kCascade, 4}, kStoreOutput, kGiveOutput}}}};
  bench.expect_in_any_order({7, 7, 7, 7});
}

TEST(ScriptedCore, TheCascadeRunsEastOnlyIfBothCoresSaySo) {
  const Window west = lower_as_seen_from(kEastern);
  Bench bench{.scripts = {{kLower, {kTakeInput, kLoadInput, Send{kCascade}}},
                          {kEastern,
                           {Receive{kCascade, 4}, Add{1}, Store{west.address_base + HandBuilt::kOutputsAt},
                            Release{west.lock_base + HandBuilt::kOutputData}}}}};
  EXPECT_THAT(bench.deadlock(),
              HasSubstr("core (0, 2) waits to send 16 bytes at the cascade output of (0, 2), "
                        "but there is no core to its south"));
  // As the hardware's register has them: bit 1 for the output, bit 0 for the input.
  bench.more.emplace_back(Write{address_of({kLower, 0x36060}), 0b10});
  EXPECT_THAT(bench.deadlock(), HasSubstr("the cascade input of (1, 2) faces north"));
  bench.more.emplace_back(Write{cascade_address(kEastern), encode(CascadeControl{.receives_west = true})});
  bench.expect_in_any_order({2, 3, 4, 5});
}

TEST(ScriptedCore, KeepsItsOwnTimeBesidePartsThatTakeNone) {
  Bench bench{
      .scripts = {{kLower, {Sleep{30}, kTakeInput, kLoadInput, Sleep{12}, kStoreOutput, kGiveOutput}}}};
  EXPECT_THAT(bench.run(), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(bench.cycles, 42);
}

TEST(ScriptedCore, MayBranchOnItsData) {
  Bench bench{.scripts = {{kLower, {kTakeInput, kLoadInput, HaltIfNegative{}, kStoreOutput, kGiveOutput}}}};
  EXPECT_THAT(bench.run(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(bench.deadlock({-1, 2, 3, 4}),
              HasSubstr("waits for lock 3 of (0, 2), which no core or channel releases"));
}

TEST(ScriptedCore, StopsCallsFromBeingReplayed) {
  const Bundle bundle = HandBuilt().bundle();
  Words x(24, 1), y(24);
  for (const bool has_script : {false, true}) {
    KernelCalls kernels({.entries = {add_to_row}});
    const std::unique_ptr<Engine> engine = load(bundle, &kernels, nullptr);
    if (has_script)
      engine->add_core(std::make_unique<ScriptedCore>(engine->state(), kUpper, std::vector<Action>()));
    Replayer replayer(*engine, kernels);
    for (int call = 0; call < 3; ++call)
      replayer.call(bundle.instructions, std::array{range_of(x), range_of(y)});
    EXPECT_EQ(y, Words(24, 101));
    EXPECT_EQ(replayer.has_recording(), !has_script);
  }
}

TEST(ScriptedCore, IsNotRunWithoutData) {
  Engine engine(Bench().configuration(), {.has_data = false});
  const auto add = [&] {
    engine.add_core(std::make_unique<ScriptedCore>(engine.state(), kUpper, std::vector<Action>()));
  };
  EXPECT_EQ(error_of<BundleError>(add).id, "not-simulated");
}

TEST(ScriptedCore, ACycleOfWaitsGoesThroughLocksAndPorts) {
  // The lower core wants the cascade before it will feed the upper one, which wants feeding first.
  Bench bench{.scripts = {{kLower, {Receive{kCascade, 4}, Send{kPort}, kGiveOutput}},
                          {kUpper, {Receive{kPort, 4}, Send{kCascade}}}}};
  bench.app.connections.insert(bench.app.connections.end(), {{kLower, kCoreSide, {PortKind::North, 0}},
                                                             {kUpper, {PortKind::South, 0}, kCoreSide}});
  const std::string report = bench.deadlock();
  EXPECT_THAT(report, HasSubstr("a cycle of waits: core (0, 2) -> core (0, 3) -> core (0, 2)"));
  EXPECT_THAT(report, HasSubstr("MM2S 0 of (0, 2) waits for lock 3 of (0, 2)"));
  EXPECT_THAT(report, HasSubstr("core (0, 3) waits to receive 16 bytes at the stream input of (0, 3)"));
}

TEST(ScriptedCore, ADeadEndNamesTheCoreThatIsMissingOrHasHalted) {
  Bench bench;
  bench.input_goes_to(kCoreSide);
  EXPECT_THAT(bench.deadlock(), HasSubstr("but no core uses the stream input of (0, 2)"));
  bench.scripts[kLower] = {Receive{kPort, 1}};
  const std::string report = bench.deadlock();
  EXPECT_THAT(report, HasSubstr("MM2S 0 of (0, 0) waits to send 12 bytes"));
  EXPECT_THAT(report, HasSubstr("the array stopped: core (0, 2) has halted"));
  bench.app.enables_core = false;
  EXPECT_THAT(bench.deadlock(), HasSubstr("core (0, 2) was never enabled"));
}

}  // namespace
}  // namespace tilewright::simulation::script
