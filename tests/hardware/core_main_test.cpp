// The generated `main`, compiled for this machine, does what the simulator's core does.
#include "codegen/native/core_main.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstring>
#include <functional>

#include "codegen/compile.h"
#include "codegen/native/call_table.h"
#include "graph/tracer.h"
#include "kernels/build/toolchain.h"
#include "simulator/cores/program_core.h"
#include "simulator/engine/engine.h"
#include "support/digest.h"
#include "support/system/files.h"
#include "support/system/process.h"
#include "tests/graph/toy_kernel.h"
#include "tests/simulator/hand_built.h"

namespace tilewright {
namespace {

// The DMAs stay idle, so that only the core and the test touch a lock.
std::vector<Command> without_tasks(const Bundle& bundle) {
  std::vector<Command> commands = bundle.configuration;
  std::erase_if(commands, [&](const Command& command) {
    const auto* write = std::get_if<Write>(&command);
    return write != nullptr && classify(bundle.device(), write->address).kind == RegisterKind::ChannelQueue;
  });
  return commands;
}

// What one core does, when every lock that it waits for is given to it one unit at a time, and the host
// rewrites all parameters and tables during each wait.
class Journal : public FiringObserver {
 public:
  static constexpr size_t kEvents = 1500;

  Journal(const Bundle& bundle, Tile tile, std::function<std::byte*(const Window&)> memory)
      : engine(Configuration(bundle.device(), bundle.manifest.columns, without_tasks(bundle)), {}),
        windows(bundle.device().core_windows(tile)),
        manifest_(bundle.manifest),
        memory_(std::move(memory)) {
    for (simulation::Lock& each : state.locks()) each.value = 0;
    state.calls = kEvents;
  }

  simulation::Lock& lock(int id) { return state.lock(windows, id, "the test"); }
  bool is_full() const { return events.size() >= kEvents; }

  void wait(const simulation::Lock& awaited) {
    note_releases(&awaited);
    events.push_back(
        format("wait at {} for lock {} of {}", awaited.value, awaited.place.id, awaited.place.tile.str()));
    for (const Region& region : manifest_.regions) {
      const auto window = std::ranges::find(windows, region.tile, &Window::tile);
      if (window == windows.end() || region.kind == RegionKind::Slot || region.kind == RegionKind::Stack)
        continue;
      for (int64_t at = region.address; at < region.address + region.bytes; ++at)
        memory_(*window)[at] = static_cast<std::byte>(at * 7 + events.size());
    }
  }

  void call(int instance, void* const* arguments) {
    note_releases(nullptr);
    std::string event = format("call {}", instance);
    for (const ManifestParameter& parameter : manifest_.instances[instance].parameters) {
      auto* argument = static_cast<std::byte*>(*arguments++);
      // Every output here has 64 bytes. Each firing leaves them dirty for the next.
      if (parameter.role == ParameterRole::Output) {
        EXPECT_EQ(std::count(argument, argument + 64, std::byte{0}), 64) << parameter.name;
        std::fill_n(argument, 64, std::byte{0xFF});
      }
      uint64_t value = 0;
      if (parameter.role == ParameterRole::Scalar) std::memcpy(&value, argument, size_of(*parameter.element));
      for (const Window& window : windows) {
        const auto offset =
            reinterpret_cast<uintptr_t>(argument) - reinterpret_cast<uintptr_t>(memory_(window));
        if (parameter.role != ParameterRole::Scalar &&
            offset < state.device().limits(window.tile).memory_bytes)
          value = window.address_base + offset;
      }
      event += format(" {:#x}", value);
      if (parameter.role == ParameterRole::InOut) {
        event += " holding " + digest({reinterpret_cast<const char*>(argument), 64}).hex();
        std::fill_n(argument, 64, static_cast<std::byte>(events.size() | 1));
      }
    }
    events.push_back(event);
  }

  void before(const Firing& firing) override { call(firing.instance, firing.arguments.data()); }
  void after(const Firing& /*firing*/) override {}

 private:
  void note_releases(const simulation::Lock* awaited) {
    for (simulation::Lock& each : state.locks()) {
      if (each.value == 0 || &each == awaited) continue;
      events.push_back(format("release {} to lock {} of {}", std::exchange(each.value, 0), each.place.id,
                              each.place.tile.str()));
    }
  }

 public:
  simulation::KernelCalls kernels{{.entries = {64, [](void* const*) {}}, .observer = this}};
  simulation::Engine engine;
  simulation::ArrayState& state = engine.state();
  std::vector<Window> windows;
  std::vector<std::string> events;

 private:
  const Manifest& manifest_;
  std::function<std::byte*(const Window&)> memory_;
};

std::vector<std::string> simulated(const Bundle& bundle, const CoreProgram& program) {
  Journal journal(bundle, program.tile,
                  [&](const Window& window) { return journal.state.memory({window.tile, 0}); });
  journal.engine.add_core(
      std::make_unique<simulation::ProgramCore>(journal.state, program, bundle.manifest, &journal.kernels));
  const simulation::Core& core = *journal.engine.cores().front();
  while (journal.state.scheduler.run(), !journal.is_full()) {
    journal.wait(*core.current_wait().lock);
    journal.state.scheduler.release(journal.state.lock(core.current_wait().lock->place), 1);
  }
  journal.events.resize(Journal::kEvents);
  return journal.events;
}

// Each kernel checks that it finds the modes as it left them, and then changes them.
constexpr std::string_view kRecordingIntrinsics = R"(
using Report = void (*)(void* journal, char what, int first, int second, void* const* arguments);
static Report report;
static void* journal;
static unsigned rounding = 99, saturation = 99, firings[64], constructed;
static void acquire_greater_equal(unsigned id, unsigned value) { report(journal, 'a', id, value, nullptr); }
static void release(unsigned id, int value) { report(journal, 'r', id, value, nullptr); }
static void set_rnd(unsigned mode) { rounding = mode; }
static void set_satmode(unsigned mode) { saturation = mode; }
static unsigned get_rnd() { return rounding; }
static unsigned get_satmode() { return saturation; }
static void kernel(int instance, void* const* arguments) {
  const unsigned mark = firings[instance]++ * (instance + 1);
  report(journal, 'c', instance, constructed == 1 && rounding == mark && saturation == 2 * mark, arguments);
  rounding = mark + instance + 1;
  saturation = 2 * rounding;
}
extern "C" __attribute__((used, visibility("hidden"))) void construct() { ++constructed; }
asm(".pushsection .data\n.balign 8\ntilewright_constructors: .quad construct\n"
    "tilewright_constructors_end: .quad 0\n.popsection");
extern "C" { alignas(64) char tilewright_memory[1 << 18]; }
#define main core_main
int main(int, char**);
extern "C" void run(Report to, void* context) { report = to; journal = context; main(0, nullptr); }
)";

struct JournalFull {};

void record(void* context, char what, int first, int second, void* const* arguments) {
  Journal& journal = *static_cast<Journal*>(context);
  if (journal.is_full()) throw JournalFull();
  if (what == 'c') {
    EXPECT_TRUE(second) << "instance " << first << " has another's modes, or was not constructed once";
    journal.call(first, arguments);
    return;
  }
  simulation::Lock& lock = journal.lock(first);
  for (; what == 'a' && lock.value < second; ++lock.value) journal.wait(lock);
  lock.value += what == 'a' ? -second : second;
}

std::map<int, int> own_copies(const Bundle& bundle, Tile tile) {
  std::map<int, int> copies;
  for (int index = 0; index < std::ssize(bundle.manifest.instances); ++index) {
    if (bundle.manifest.instances[index].tile == tile) copies[index] = index;
  }
  return copies;
}

std::vector<std::string> compiled(const Bundle& bundle, const CoreProgram& program) {
  const std::map<int, int> copies = own_copies(bundle, program.tile);
  std::string text = std::string(kRecordingIntrinsics) + native::core_main(program, bundle.manifest, copies);
  for (const auto& [instance, copy] : copies)
    text += format("extern \"C\" void tilewright_entry_{}(void* const* a) {{ kernel({}, a); }}\n", copy,
                   instance);
  const ScratchFolder folder;
  write_file(folder.path() / "main.cpp", text);
  const ProcessResult built = run_process({Toolchain::current()->clang(), "-std=c++20", "-O1", "-shared",
                                           "-fPIC", "-nostdlib", "main.cpp", "-o", "main.so"},
                                          folder.path());
  if (!built.succeeded()) return {built.errors};

  const std::unique_ptr<void, int (*)(void*)> library(dlopen((folder.path() / "main.so").c_str(), RTLD_NOW),
                                                      dlclose);
  auto* memory = static_cast<std::byte*>(dlsym(library.get(), "tilewright_memory"));
  const uint32_t origin = native::memory_origin(bundle.device(), program.tile);
  Journal journal(bundle, program.tile,
                  [&](const Window& window) { return memory + (window.address_base - origin); });
  const auto run = reinterpret_cast<void (*)(decltype(&record), void*)>(dlsym(library.get(), "run"));
  EXPECT_THROW(run(record, &journal), JournalFull);
  journal.events.resize(Journal::kEvents);
  return journal.events;
}

void expect_the_simulators_sequence(const Bundle& bundle) {
  for (const CoreProgram& program : bundle.programs) {
    const std::vector<std::string> expected = simulated(bundle, program);
    EXPECT_THAT(expected, testing::Contains(testing::StartsWith("call")).Times(testing::Gt(100)));
    EXPECT_EQ(compiled(bundle, program), expected) << program.tile.str();
  }
}

// One kernel with rings of these depths, and every kind of argument.
Bundle with_depths(const std::vector<int>& depths) {
  constexpr uint32_t kTable = 0x500;
  constexpr int kLocks = HandBuilt::kOwnLocks;
  Bundle bundle = HandBuilt().bundle();
  bundle.manifest.regions.push_back({"table", RegionKind::Constant, HandBuilt::kCore, kTable, 256});
  std::vector<ManifestParameter>& parameters = bundle.manifest.instances[0].parameters;
  parameters = {3, {.role = ParameterRole::Input}};
  for (const ElementType type :
       {ElementType::Int8, ElementType::Int64, ElementType::Float32, ElementType::UInt64})
    parameters.push_back({.role = ParameterRole::Scalar, .element = type});

  CoreProgram& program = bundle.programs[0];
  program.rings.clear();
  for (uint32_t address = HandBuilt::kOwnMemory + 0x1000; const int depth : depths) {
    CoreRing& ring = program.rings.emplace_back(CoreRing{.slot_bytes = 64});
    for (int slot = 0; slot < depth; ++slot) ring.slots.push_back(address += 64);
  }
  const CallOp call{.arguments = {BufferArgument{0, {}, 0, 64}, BufferArgument{1, {-2}, 8, 16},
                                  BufferArgument{2, {1, {-3, 2}}, 0, 64}, ImmediateArgument{{-5, {0, -70}}},
                                  ImmediateArgument{{-1, {int64_t{1} << 40, -3}}},
                                  MemoryArgument{{HandBuilt::kOwnMemory + HandBuilt::kAmountAt}},
                                  MemoryArgument{{HandBuilt::kOwnMemory + kTable + 128, {-32, 8}}, 8}}};
  const LoopOp inner{
      4, {{AcquireOp{kLocks + 1}}, {call}, {ReleaseOp{kLocks}}, {AdvanceOp{0}}, {AdvanceOp{1, 2}}}};
  program.body = {
      {LoopOp{3, {{AcquireOp{kLocks + 2, 2}}, {inner}, {ReleaseOp{kLocks + 3, 2}}, {AdvanceOp{2, -1}}}}}};
  return bundle;
}

TEST(CoreMain, FollowsTheSimulatorWithEveryKindOfArgument) {
  expect_the_simulators_sequence(with_depths({3, 5, 7}));
}

TEST(CoreMain, CopiesClearsAndSkipsIterationsAsTheSimulatorDoes) {
  constexpr uint32_t kTable = HandBuilt::kOwnMemory + 0x500;
  constexpr uint32_t kCount = HandBuilt::kOwnMemory + 0x2000;
  Bundle bundle = with_depths({2});
  bundle.manifest.instances[0].parameters = {{.role = ParameterRole::InOut}};
  CoreProgram& program = bundle.programs[0];
  program.rings.push_back({{kTable}, 256});
  program.rings.push_back({{kCount}, 64});
  const BufferArgument slot{0, {}, 0, 64};
  const BufferArgument table{1, {}, 0, 256};
  const CallOp call{.arguments = {slot}};
  // The count is 0 and the index starts at -1, so only the first iteration happens.
  const LoopOp loop{3,
                    {{AcquireOp{HandBuilt::kOwnLocks + 1}},
                     {ClearOp{slot}},
                     {CopyOp{table, slot, {3, 1, {{4, 30, 13}, {3, -1, 2}}, 1}}},
                     {call},
                     {CopyOp{table, slot, {64, 0, {{2, 128, 32}}, 16}}},
                     {call},
                     {GuardOp{{{kCount, {-1, {1}}}}}},
                     {call},
                     {AdvanceOp{0}},
                     {GuardOp{}}}};
  program.body = {{ClearOp{{2, {}, 0, 64}}}, {loop}};
  expect_the_simulators_sequence(bundle);
}

// `layers` times the same stages, which differ in their loops and scalars, as a model's do.
Bundle with_stages(int layers, int64_t first_scalar = 64) {
  constexpr int kLocks = HandBuilt::kOwnLocks;
  Bundle bundle = with_depths({2, 3});
  ManifestInstance& instance = bundle.manifest.instances[0];
  instance.is_generated = true;
  instance.parameters = {{.role = ParameterRole::InOut},
                         {.role = ParameterRole::Scalar, .element = ElementType::Int32}};
  std::vector<CoreOp>& body = bundle.programs[0].body = {{ClearOp{{1, {}, 0, 64}}}};
  const auto step = [](int ring, Affine scalar) {
    return std::vector<CoreOp>{
        {AcquireOp{kLocks + 1}},
        {CallOp{.arguments = {BufferArgument{ring, {}, 0, 64}, ImmediateArgument{std::move(scalar)}}}},
        {ReleaseOp{kLocks}},
        {AdvanceOp{ring}}};
  };
  for (int stage = 0; stage < 3 * layers; ++stage) {
    LoopOp outer{2 + stage % 3, step(0, {first_scalar + stage % 3, {7}})};
    outer.body.push_back({LoopOp{3, step(1, {4096, {stage % 3, -2048}})}});
    body.push_back({outer});
    std::ranges::copy(step(0, {5}), std::back_inserter(body));
  }
  return bundle;
}

TEST(CoreMain, FollowsATableOfTheOperatorsCalls) {
  const Bundle few = with_stages(1), many = with_stages(40);
  expect_the_simulators_sequence(few);
  expect_the_simulators_sequence(many);
  const std::optional<native::CallTable> small = native::call_table(few.programs[0], few.manifest);
  const std::optional<native::CallTable> large = native::call_table(many.programs[0], many.manifest);
  ASSERT_TRUE(small && large);
  EXPECT_EQ(large->routines, small->routines);
  EXPECT_LE(large->words.size(), small->words.size() + 39 * 6);
}

TEST(CoreMain, WritesOutCallsWhoseScalarsNoTableHolds) {
  const Bundle bundle = with_stages(1, 65'530);
  EXPECT_FALSE(native::call_table(bundle.programs[0], bundle.manifest));
  expect_the_simulators_sequence(bundle);
}

TEST(CoreMain, HasOneCallWhateverTheDepths) {
  const auto code = [](const std::vector<int>& depths) {
    const Bundle bundle = with_depths(depths);
    return native::core_main(bundle.programs[0], bundle.manifest, {{0, 0}});
  };
  const std::string uneven = code({3, 5, 7});
  EXPECT_EQ(uneven.find("fire_0(arguments"), uneven.rfind("fire_0(arguments"));
  EXPECT_EQ(uneven.find("tilewright_entry_0(arguments"), uneven.rfind("tilewright_entry_0(arguments"));
  EXPECT_EQ(std::ranges::count(uneven, '\n'), std::ranges::count(code({4, 4, 4}), '\n'));
}

TEST(CoreMain, FollowsTheSimulatorOnSharedTiles) {
  constexpr int kRows = 11;
  Tracer trace("shared");
  const Value in = trace.argument(bytes_of_shape({kRows, 64}));
  const Value out = trace.argument(bytes_of_shape({kRows, 64}));
  const Value constant = trace.constant(bytes_of_shape({64}), std::string(64, 'c'));
  std::vector<NodeId> kernels(7);
  for (NodeId& kernel : kernels) kernel = trace.add_kernel(toy_kernel("k", 3, 1));
  std::vector<Value> firsts;
  for (int64_t row = 0; row < kRows; ++row) {
    Value value = in[row];
    for (size_t stage = 0; stage < kernels.size(); ++stage) {
      // A constant, a linear and an irregular scalar; and one kernel that looks two rows back.
      const Value other = stage == 1 ? firsts[std::max<int64_t>(row - 2, 0)] : constant;
      const int64_t scalar = std::array<int64_t, 3>{-5, 7 - row, row * row * row % 13}[stage % 3];
      value = trace.call(kernels[stage],
                         std::vector<Argument>{value, other, bytes_of_shape({64}), Number(scalar)})[0];
      if (stage == 0) firsts.push_back(value);
    }
    trace.write(out[row], value);
  }
  const GeneratedDesign design =
      map_and_generate(std::make_shared<const Graph>(std::move(trace).finish()), {"npu2", 1}, 1, {});
  ASSERT_LT(design.bundle.programs.size(), kernels.size());
  expect_the_simulators_sequence(design.bundle);
}

}  // namespace
}  // namespace tilewright
