// What every back end promises, and what only the XRT back end must get right. The stand-in's board runs the
// simulator on what it is sent, so these tests check our calls to XRT, and say nothing of a real NPU.
#include <numeric>

#include "bundle/xclbin/container.h"
#include "codegen/compile.h"
#include "codegen/generate/generate.h"
#include "codegen/native/machine_code.h"
#include "device/installed_npu.h"
#include "graph/tracer.h"
#include "placer/configurations.h"
#include "runtime/runner.h"
#include "runtime/xrt/discovery.h"
#include "simulator/simulator.h"
#include "support/format.h"
#include "support/system/files.h"
#include "support/system/interruption.h"
#include "tests/graph/toy_kernel.h"
#include "tests/hardware/stand_in_xrt.h"
#include "tests/hardware/test_linker.h"
#include "tests/simulator/hand_built.h"

stand_in::Board& stand_in::board() {
  static Board board;
  return board;
}

namespace tilewright {
namespace {
using stand_in::board;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<int32_t>;

// A context of the stand-in's board, with counting_kernel() for a kernel.
class SimulatedContext : public FiringObserver {
 public:
  explicit SimulatedContext(const std::string& xclbin) : bundle_(read_xclbin(xclbin)) { load(bundle_); }

  void run(const stand_in::Arguments& arguments) {
    EXPECT_EQ(arguments.at(0).value, 3);
    EXPECT_EQ(arguments.at(0).value_bytes, 8);
    EXPECT_EQ(arguments.at(1).group, stand_in::kInstructionGroup);
    EXPECT_TRUE(arguments.at(1).is_cacheable);
    EXPECT_EQ(arguments.at(2).value_bytes, 4);
    EXPECT_LE(arguments.size(), 3 + bundle_.origin.declared_buffers);
    std::vector<std::span<std::byte>> buffers;
    for (int index = 3; index < std::ssize(arguments); ++index) {
      EXPECT_EQ(arguments.at(index).group, stand_in::kHostGroup);
      buffers.push_back(arguments.at(index).memory);
    }
    const std::span words(reinterpret_cast<const uint32_t*>(arguments.at(1).memory.data()),
                          arguments.at(2).value);
    const std::vector<Instruction> instructions = decode_transaction(words).instructions;
    if (buffers.empty()) {  // between calls, nothing may change
      for (const Instruction& instruction : instructions) EXPECT_EQ(std::get<MaskWrite>(instruction).mask, 0);
      return;
    }
    for (const Bundle* each : bundle_.configurations()) {
      if (each->origin.kernel == board().started && each != loaded_) load(*each);
    }
    simulator_->call(instructions, buffers);
  }

  void before(const Firing& firing) override {
    const auto argument = [&](int index) { return static_cast<int32_t*>(firing.arguments[index]); };
    for (int i = 0; i < *argument(2); ++i) argument(1)[i] = argument(0)[i] + *argument(3) + 1000 * firings_;
  }
  void after(const Firing& /*firing*/) override { ++firings_; }

 private:
  // Another kernel's PDI resets the array.
  void load(const Bundle& configuration) {
    loaded_ = &configuration;
    simulator_.emplace(configuration,
                       KernelHost{.entries = {configuration.manifest.instances.size(), [](void* const*) {}},
                                  .observer = this});
  }

  Bundle bundle_;
  const Bundle* loaded_ = nullptr;
  std::optional<Simulator> simulator_;
  int firings_ = 0;
};

class StandIn {
 public:
  StandIn() {
    std::destroy_at(&board());
    std::construct_at(&board())->load = [](const std::string& xclbin) {
      return std::bind_front(&SimulatedContext::run, std::make_shared<SimulatedContext>(xclbin));
    };
  }

 private:
  Setting module_{"TILEWRIGHT_XRT_MODULE", STAND_IN_MODULE};
  Setting mode_{"XCL_EMULATION_MODE", ""};
};

// Two rows of two words.
Bundle counting_bundle() {
  Bundle bundle = HandBuilt(2, 2).bundle();
  bundle.sources = {counting_kernel()};
  return bundle;
}

std::string linked(Bundle bundle) {
  add_machine_code(bundle, CoreToolchain::from_environment());
  return write_xclbin(bundle);
}

std::string test_linked() {
  const TestLinker linker;
  return linked(counting_bundle());
}

void call(Runner& runner, std::span<const int32_t> in, std::span<int32_t> out) {
  runner.call(std::array{HostMemory::of(in), HostMemory::of(out)});
}

Words result(Runner& runner) {
  Words out(4);
  call(runner, Words{1, 2, 3, 4}, out);
  return out;
}

std::span<int32_t> words_of(const SharedBuffer& buffer) {
  return {reinterpret_cast<int32_t*>(buffer.bytes().data()), buffer.bytes().size() / sizeof(int32_t)};
}

class Contract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "npu") {
      if (!installed_npu()) GTEST_SKIP() << "the amdxdna driver serves no NPU";
      Bundle bundle = counting_bundle();
      bundle.manifest.device = driver::open_npu(false).device->name;
      runner.emplace(linked(bundle), RunnerOptions{.backend = "xrt"});
    } else {
      stand_in_.emplace();
      runner.emplace(test_linked(), RunnerOptions{.backend = GetParam() == "stand_in" ? "xrt" : "simulator"});
    }
  }

  std::optional<StandIn> stand_in_;
  std::optional<Runner> runner;
};

INSTANTIATE_TEST_SUITE_P(Backends, Contract, testing::Values("simulator", "stand_in", "npu"),
                         [](const auto& backend) { return backend.param; });

TEST_P(Contract, KeepsStaticsAndTakesNewParametersFromCallToCall) {
  EXPECT_THAT(result(*runner), ElementsAre(101, 102, 1103, 1104));
  runner->instructions().set_parameter("add_0", "amount", int64_t{-1});
  EXPECT_THAT(result(*runner), ElementsAre(2000, 2001, 3002, 3003));
}

TEST_P(Contract, UsesPartsOfSharedBuffersInPlace) {
  const std::shared_ptr<SharedBuffer> shared = runner->allocate(48);
  const std::span<int32_t> words = words_of(*shared);
  EXPECT_THAT(Words(words.begin(), words.end()), testing::Each(0));
  std::iota(words.begin(), words.end(), 0);
  call(*runner, words.subspan(1, 4), words.subspan(7, 4));
  runner->close();
  EXPECT_THAT(Words(words.begin(), words.end()), ElementsAre(0, 1, 2, 3, 4, 5, 6, 101, 102, 1103, 1104, 11));
}

TEST_P(Contract, RefusesWrongCallsAndGoesOn) {
  Words out(4);
  EXPECT_EQ(error_of<GraphError>([&] { runner->call({}); }).id, "buffer-count");
  EXPECT_EQ(error_of<GraphError>([&] { call(*runner, Words(3), out); }).id, "input-too-short");
  EXPECT_THAT(runner->allocate(0)->bytes(), testing::IsEmpty());
  EXPECT_EQ(result(*runner)[0], 101);
  runner->close();
  EXPECT_EQ(error_of<GraphError>([&] { result(*runner); }).id, "runner-closed");
}

class Xrt : public testing::Test {
 protected:
  static Diagnostic refusal(const std::string& file, const RunnerOptions& options = {.backend = "xrt"}) {
    return error_of<Error>([&] { Runner(file, options); });
  }

  StandIn stand_in;
  std::string xclbin = test_linked();
};

TEST_F(Xrt, AutoTakesTheNpuOnlyWithADeviceAndCodeForIt) {
  const std::string without_code = write_xclbin(counting_bundle());
  EXPECT_EQ(Runner(xclbin).backend(), "xrt");
  EXPECT_EQ(Runner(xclbin, {.schedule_seed = 1}).backend(), "simulator");
  EXPECT_EQ(refusal(xclbin, {.backend = "xrt", .checks = true}).id, "runner-option");
  EXPECT_EQ(Runner(without_code).backend(), "simulator");
  EXPECT_THAT(refusal(without_code).message, testing::EndsWith("built without Peano"));

  for (const char* name : {"NPU Strix Halo", "NPU Gorgon Point 2", "RyzenAI-npu4"}) {
    board().name = name;
    EXPECT_EQ(Runner(xclbin).backend(), "simulator");
    EXPECT_THAT(refusal(xclbin).message, HasSubstr("is for npu1, and this machine's NPU is npu2"));
  }
  board().name = "RyzenAI-npu10";
  EXPECT_THAT(refusal(xclbin).message, HasSubstr("'RyzenAI-npu10', which is no NPU"));
  board().name = "xilinx_u250";
  EXPECT_THAT(refusal(xclbin).message, HasSubstr("'xilinx_u250', which is no NPU"));
  board().name = "";
  EXPECT_EQ(Runner(xclbin).backend(), "simulator");
  EXPECT_THAT(refusal(without_code).message, testing::ContainsRegex("no machine code.*XRT finds no NPU"));
  const Setting absent("TILEWRIGHT_XRT_MODULE", STAND_IN_MODULE ".absent");
  EXPECT_THAT(refusal(xclbin).message, HasSubstr("XRT does not load"));
}

TEST_F(Xrt, NeverSeesADamagedFile) {
  std::string flipped = xclbin;
  flipped[flipped.find("ninstr")] ^= 1;  // in the XML, which XRT parses
  for (const std::string& damaged : {flipped, xclbin.substr(0, xclbin.size() / 2)})
    EXPECT_THROW(Runner(damaged, {.backend = "xrt"}), BundleError);
  EXPECT_EQ(board().registered, "");
}

TEST_F(Xrt, RaisesEveryEndButCompletionAndThenStartsAfresh) {
  Runner runner(xclbin);
  for (const int state : {5, 6, 8, 9, 10}) {
    board().outcome = state;
    EXPECT_THAT(error_of<KernelFault>([&] { result(runner); }).message,
                HasSubstr(format("state {})", state)));
    EXPECT_EQ(board().contexts, 0);
  }
  board().outcome = ERT_CMD_STATE_COMPLETED;
  EXPECT_THAT(result(runner), ElementsAre(101, 102, 1103, 1104));
}

TEST_F(Xrt, StopsWaitingAtTheTimeLimitOrAnInterruption) {
  board().outcome = ERT_CMD_STATE_RUNNING;
  Runner limited(xclbin, {.timeout = 0.06});
  EXPECT_EQ(error_of<KernelFault>([&] { result(limited); }).id, "npu-timeout");
  EXPECT_EQ(refusal(xclbin, {.timeout = 0}).id, "runner-option");

  Runner unlimited(xclbin, {.timeout = std::nullopt});
  board().load = [](const std::string&) { return [](const stand_in::Arguments&) {}; };
  const InterruptionScope scope([] {
    if (board().starts > 1) throw std::domain_error("interrupted");
  });
  EXPECT_THROW(result(unlimited), std::domain_error);
  EXPECT_EQ(board().contexts, 0);
}

TEST_F(Xrt, SaysThatNoTimeoutOutlastsTheWatchdog) {
  board().outcome = ERT_CMD_STATE_TIMEOUT;
  Runner runner(xclbin);
  EXPECT_THAT(error_of<KernelFault>([&] { result(runner); }).hint, HasSubstr("whatever `timeout` is"));
}

// The files by which Linux lists an NPU.
class ListedNpu {
 public:
  explicit ListedNpu(std::string_view pci_id = "0x1502") {
    create_directories(device_ / "power");
    std::filesystem::create_symlink("../../../bus/pci/drivers/amdxdna", device_ / "driver");
    write_file(device_ / "device", format("{}\n", pci_id));
    set_time_suspended(7000);
  }
  void set_time_suspended(int milliseconds) const {
    write_file(device_ / "power/runtime_suspended_time", format("{}\n", milliseconds));
  }

 private:
  ScratchFolder root_;
  std::filesystem::path device_ = root_.path() / "class/accel/accel0/device";
  Setting sysfs_{"TILEWRIGHT_SYSFS", root_.path()};
};

TEST(DefaultDevice, IsTheChipThatIsThere) {
  for (const auto& [id, name] : {std::pair{"0x1502", "npu1"}, {"0x17f0", "npu2"}, {"0x17f1", "npu1"}}) {
    const ListedNpu npu(id);
    EXPECT_EQ(MappingOptions().device, name);
  }
}

TEST_F(Xrt, RaisesTheLossOfStateOnceAndThenStartsAfresh) {
  const ListedNpu npu;
  Runner runner(xclbin);
  npu.set_time_suspended(8000);  // before there is any state
  EXPECT_EQ(result(runner)[0], 101);
  EXPECT_EQ(result(runner)[0], 2101);
  npu.set_time_suspended(9000);
  EXPECT_EQ(error_of<KernelFault>([&] { result(runner); }).id, "npu-state-lost");
  EXPECT_EQ(result(runner)[0], 101);
}

TEST_F(Xrt, LetsAnApplicationWithoutStateSleep) {
  const ListedNpu npu;
  Bundle bundle = read_xclbin(xclbin);
  bundle.manifest.keeps_state = false;
  Runner runner(write_xclbin(bundle));
  result(runner);
  npu.set_time_suspended(9000);
  EXPECT_NO_THROW(result(runner));
}

TEST_F(Xrt, KeepsTheNpuAwakeWithoutDisturbingTheState) {
  Runner runner(xclbin);
  EXPECT_EQ(result(runner)[0], 101);
  board().starts.wait(1);
  EXPECT_THAT(result(runner), ElementsAre(2101, 2102, 3103, 3104));
}

TEST_F(Xrt, FreesContextsAtOnceAndStatesTheirLimit) {
  std::vector<std::shared_ptr<SharedBuffer>> survivors;
  survivors.reserve(40);
  for (int cell = 0; cell < 40; ++cell) survivors.push_back(Runner(xclbin).allocate(16));

  std::array<std::optional<Runner>, 6> runners;
  for (std::optional<Runner>& runner : runners) runner.emplace(xclbin);
  const Diagnostic error = refusal(xclbin, {});
  EXPECT_EQ(error.id, "npu-contexts");
  EXPECT_THAT(error.str(), HasSubstr("at most 6"));
  EXPECT_THAT(error.message, HasSubstr("no free space on the NPU"));
  runners[0]->close();
  EXPECT_EQ(Runner(xclbin).backend(), "xrt");
}

TEST_F(Xrt, MakesTheInstructionsOfEachCallFromItsVariablesAndIndices) {
  Tracer trace("Gather");
  const Value table = trace.argument(ArrayType::of(ElementType::Int32, {5, 2}), "table");
  const Value ids = trace.argument(ArrayType::of(ElementType::Int32, {3}), "ids");
  const Value out = trace.argument(ArrayType::of(ElementType::Int32, {3, 2}), "out");
  const NodeId stage = trace.add_pass_through();
  RunTimeBuilder& run_time = trace.run_time();
  for (int64_t row = 0, most = run_time.begin_loop(run_time.variable("n", 1, 3), "rows"); row < most; ++row) {
    run_time.next_iteration();
    trace.write(out[row], trace.buffer(stage, {trace.at(table, 0, trace.element(ids[row]))})[0]);
  }
  run_time.end_loop();
  Runner runner(
      write_xclbin(
          map_and_generate(std::make_shared<const Graph>(std::move(trace).finish()), {}, 1, {}).bundle),
      {.backend = "xrt"});

  const auto gathered = [&](Words rows, int64_t count) {
    Words values = {0, 1, 10, 11, 20, 21, 30, 31, 40, 41};
    Words result(6, -1);
    runner.call(std::array{HostMemory::of(std::span(values)), HostMemory::of(std::span(rows)),
                           HostMemory::of(std::span(result))},
                {}, Caller::Cpp, std::array{VariableValue{"n", count}});
    return result;
  };
  EXPECT_THAT(gathered({4, 0, -2}, 3), ElementsAre(40, 41, 0, 1, 30, 31));
  EXPECT_THAT(gathered({2, 99, 99}, 1), ElementsAre(20, 21, -1, -1, -1, -1));
  EXPECT_EQ(gathered({2, 99, 99}, 0), Words(6, -1));
  const int starts = board().starts;
  EXPECT_EQ(error_of<GraphError>([&] { gathered({2, 99, 99}, 2); }).id, "index-range");
  EXPECT_EQ(error_of<GraphError>([&] { gathered({0, 0, 0}, 4); }).id, "variable-range");
  EXPECT_EQ(board().starts, starts);
}

TEST_F(Xrt, GoesThroughConfigurationsInOneContextWithConstantsAndOddSizes) {
  Tracer trace("Parts");
  const Value in = trace.argument(bytes_of_shape({7}));
  const Value out = trace.argument(bytes_of_shape({2, 7}));
  trace.write(out[0],
              trace.buffer(trace.add_pass_through(), {trace.buffer(trace.add_pass_through(), {in})[0]})[0]);
  trace.write(out[1], trace.buffer(trace.add_pass_through(),
                                   {trace.constant(bytes_of_shape({7}), std::string("weights"))})[0]);
  const Graph graph = std::move(trace).finish();
  const std::vector<Mapping> parts =
      map_in_parts(graph, [](const Graph& part) { return map(part, {}, {}); }, 2);
  ASSERT_EQ(parts.size(), 2);

  Runner runner(write_xclbin(generate(parts)), {.backend = "xrt"});
  for (std::string text : {"seven 1", "seven 2"}) {
    std::string result(14, '.');
    runner.call(std::array{HostMemory::of(std::as_bytes(std::span(text))),
                           HostMemory::of(as_writable_bytes(std::span(result)))});
    EXPECT_EQ(result, text + "weights");
  }
  EXPECT_EQ(board().starts, 4);
  EXPECT_EQ(board().contexts, 1);
}

TEST_F(Xrt, TakesEightBuffersAndChecksThemFirst) {
  Tracer trace("Eight");
  for (int pair = 0; pair < 4; ++pair) {
    const Value in = trace.argument(bytes_of_shape({16}));
    trace.write(trace.argument(bytes_of_shape({16})), trace.buffer(trace.add_pass_through(), {in})[0]);
  }
  // Without kernels it needs no machine code.
  Runner runner(
      write_xclbin(
          map_and_generate(std::make_shared<const Graph>(std::move(trace).finish()), {}, 1, {}).bundle),
      {.backend = "xrt"});
  std::vector<Words> arrays;
  std::vector<HostMemory> arguments;
  arguments.reserve(8);
  for (int index = 0; index < 8; ++index)
    arguments.push_back(HostMemory::of(as_writable_bytes(std::span(arrays.emplace_back(4, index)))));

  EXPECT_EQ(error_of<GraphError>([&] { runner.call(std::span(arguments).first(7)); }).id, "buffer-count");
  EXPECT_EQ(error_of<GraphError>([&] { runner.call(arguments); }).id, "call-order");
  for (int index = 0; index < 8; ++index) arguments[index].name = runner.signature().keywords()[index];
  std::vector<HostMemory> one_short = arguments;
  one_short[3].bytes = one_short[3].bytes.first(12);
  EXPECT_EQ(error_of<GraphError>([&] { runner.call(one_short); }).id, "input-too-short");
  EXPECT_EQ(board().starts, 0);
  runner.call(arguments);
  for (int index = 0; index < 8; ++index) EXPECT_EQ(arrays[index], Words(4, index % 4));
}

// HandBuilt's configuration in a file without our sections, with Riallto's five arguments.
std::string as_riallto_xclbin(const std::string& ours) {
  std::string xml = R"(<?xml version="1.0"?><project><platform><device><core><kernel name="old" type="dpu">)"
                    R"(<extended-data dpu_kernel_id="0x901"/>)";
  for (int id = 0; id < 5; ++id)
    xml += format(R"(<arg addressQualifier="{}" id="{}"/>)", id == 1 ? 0 : 1, id);
  xml += "</kernel></core></device></platform></project>";
  Container container = read_container(ours);
  std::erase_if(container.sections,
                [](const Section& each) { return each.kind == SectionKind::UserMetadata; });
  std::ranges::find(container.sections, SectionKind::EmbeddedMetadata, &Section::kind)->bytes = xml;
  return write_container(container);
}

// After the prologue: a parameter, a transfer of 4 words from buffer 0 and one to buffer 1, and a wait.
std::vector<uint32_t> riallto_stream() {
  std::vector<uint32_t> words(17, 17);
  words.insert(words.end(), {0x02000200, HandBuilt::kAmountAt, 3});
  for (const auto& [header, queue, task] : {std::array<uint32_t, 3>{0x06000100, 0x1D214, 0},
                                            std::array<uint32_t, 3>{0x06000111, 0x1D204, 0x80000001}}) {
    words.insert(words.end(), {header, 0, 4, 0, 0, 0, 0x80000000, 0, 0, 0x02000000, 0x02000000, queue, task});
  }
  words.insert(words.end(), {0x03000000, 0x00010100});
  return words;
}

TEST_F(Xrt, KeepsRialltosArgumentOrderAndStream) {
  const std::string file = as_riallto_xclbin(xclbin);
  EXPECT_THAT(refusal(file).message, HasSubstr("no file of instructions"));
  std::vector<uint32_t> stream = riallto_stream();
  board().instruction_argument = 0;
  board().load = [&](const std::string&) {
    return [&](const stand_in::Arguments& arguments) {
      ASSERT_EQ(arguments.size(), 4);
      EXPECT_EQ(arguments.at(0).group, stand_in::kInstructionGroup);
      EXPECT_TRUE(std::ranges::equal(arguments.at(0).memory, as_bytes(std::span(stream))));
      EXPECT_EQ(arguments.at(1).value, stream.size());
      EXPECT_EQ(arguments.at(1).value_bytes, 8);
      std::ranges::copy(arguments.at(2).memory, arguments.at(3).memory.begin());
    };
  };
  Runner runner(file, {}, write_hex_words(stream));
  EXPECT_THAT(result(runner), ElementsAre(1, 2, 3, 4));
  stream[19] = 200;
  runner.instructions().replace(stream);
  result(runner);
  EXPECT_EQ(board().starts, 2);

  Words out(4);
  EXPECT_EQ(error_of<GraphError>([&] { call(runner, Words(3), out); }).id, "input-too-short");
  stream[22] = 8;
  EXPECT_THROW(runner.instructions().replace(stream), BundleError);
}

// XRT reads its settings once, so this runs in a process of its own.
void drive_the_no_op_device() {
  const ScratchFolder root;
  create_directory_symlink(std::filesystem::path(XRT_LIBRARY).parent_path(), root.path() / "lib");
  std::filesystem::create_directory_symlink("/usr/include", root.path() / "include");
  const Setting installation("XILINX_XRT", root.path());
  const Setting mode("XCL_EMULATION_MODE", "noop");
  const std::string xclbin = test_linked();
  {
    const Setting no_mode("XCL_EMULATION_MODE", "");
    EXPECT_THAT(error_of<BundleError>([] { driver::load_module(false); }).message, HasSubstr("too old"));
  }
  EXPECT_EQ(Runner(xclbin).backend(), "simulator");
  EXPECT_THAT(error_of<BundleError>([&] { Runner(xclbin, {.backend = "xrt"}); }).message,
              HasSubstr("'noop'"));

  std::shared_ptr<SharedBuffer> shared;
  for (int load = 0; load < 2; ++load) {
    Runner runner(xclbin, {.backend = "xrt-noop"});
    EXPECT_EQ(runner.backend(), "xrt-noop");
    EXPECT_THAT(result(runner), testing::Each(0));
    runner.instructions().set_parameter("add_0", "amount", int64_t{5});
    shared = runner.allocate(8192);
    call(runner, words_of(*shared).first(4), words_of(*shared).subspan(1024, 4));
  }
  EXPECT_EQ(words_of(*shared)[1024], 0);
}

TEST(RealXrtDeathTest, CompletesLaunchesOnItsNoOpDevice) {
  const std::filesystem::path library = XRT_LIBRARY;
  if (library.empty() || !exists(library.parent_path() / "libxrt_noop.so.2"))
    GTEST_SKIP() << "XRT's no-op device was not found. Run: apt-get install libxrt-dev uuid-dev";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((drive_the_no_op_device(), std::exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tilewright
