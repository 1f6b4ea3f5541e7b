// Programs are linked, measured and loaded as they would be with Peano, but by the test linker.
#include "codegen/native/machine_code.h"

#include "array/configuration.h"
#include "codegen/compile.h"
#include "graph/tracer.h"
#include "support/format.h"
#include "tests/hardware/test_linker.h"
#include "tests/simulator/hand_built.h"
#include "validator/validator.h"

namespace tilewright {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint32_t kMark = 0x51C0FFEE;
// The longest range that HandBuilt leaves free: from its last buffer to the end of memory.
constexpr uint32_t kFreeAt = HandBuilt::kOutputsAt + HandBuilt::kSlotSpacing + 64;
constexpr int64_t kFreeBytes = 0x10000 - kFreeAt;

class MachineCode : public testing::Test {
 protected:
  std::vector<Diagnostic> build(const std::string& body, const std::string& declarations = "") {
    bundle = original;
    bundle.sources = {bare_kernel(body, declarations)};
    return add_machine_code(bundle, CoreToolchain::from_environment());
  }
  Diagnostic refusal(const std::string& body, const std::string& declarations = "") {
    return error_of<Error>([&] { build(body, declarations); });
  }
  TileConfiguration core() const {
    return Configuration(bundle.device(), 1, bundle.configuration).at(HandBuilt::kCore);
  }

  void add_second_instance() {
    original.manifest.instances.push_back(original.manifest.instances[0]);
    original.manifest.instances[1].name = "add_1";
    CallOp second = HandBuilt().call;
    second.instance = 1;
    std::vector<CoreOp>& body = std::get<LoopOp>(original.programs[0].body[0].op).body;
    body.insert(body.begin() + 3, {second});
  }

  TestLinker linker;
  Bundle original = HandBuilt().bundle();
  Bundle bundle;
};

TEST_F(MachineCode, PutsEachSegmentInItsMemory) {
  EXPECT_THAT(build("zeros[*(int*)arguments[0]] += ++mark;", "int mark = 0x51C0FFEE; int zeros[500];"),
              IsEmpty());
  EXPECT_TRUE(bundle.manifest.has_machine_code);
  EXPECT_THAT(validate(write_xclbin(bundle)), IsEmpty());

  const auto& program = std::get<BlockWrite>(bundle.configuration[0]);
  EXPECT_EQ(program.address, 0x220000);
  EXPECT_EQ(program.words[0], 0x00070137) << "the start-up code comes first: lui sp, 0x70";
  const auto& data = std::get<BlockWrite>(bundle.configuration[1]);
  EXPECT_EQ(data.address, 0x200000 + kFreeAt);
  EXPECT_THAT(data.words, testing::Contains(kMark).Times(1));
  EXPECT_THAT(data.words, testing::Contains(0).Times(testing::Ge(500)));
  for (const uint32_t slot : bundle.programs[0].rings[1].slots)
    EXPECT_THAT(data.words, testing::Contains(slot));
}

TEST_F(MachineCode, GivesEachInstanceItsOwnStatics) {
  add_second_instance();
  build("*(int*)arguments[1] = ++global + ++counter<int>();",
        "int global = 0x51C0FFEE;"
        "template <class T> __attribute__((noinline)) T& counter() { static T n = 0x51C0FFEE; return n; }");
  EXPECT_THAT(core().memory, testing::Contains(kMark).Times(4));
}

TEST_F(MachineCode, SharesAKernelWithoutStatics) {
  add_second_instance();
  build("*(int*)arguments[1] = table[*(int*)arguments[0]];", "const int table[] = {1, 0x51C0FFEE, 7, 3};");
  EXPECT_THAT(core().memory, testing::Contains(kMark).Times(1));
}

TEST_F(MachineCode, RefusesAProgramThatIsTooLong) {
  EXPECT_THAT(build(R"(asm volatile(".space 15000");)"), IsEmpty());
  const Diagnostic error = refusal(R"(asm volatile(".space 16384");)");
  EXPECT_EQ(error.id, "program-size");
  EXPECT_THAT(error.message, testing::ContainsRegex("'add_0' on tile .0, 2. takes 16,[0-9]+ bytes.*16,384"));
  EXPECT_EQ(error.where.line, 7);
}

TEST_F(MachineCode, RefusesStaticsThatDoNotFit) {
  const std::string body = "++room[*(int*)arguments[0]];";
  EXPECT_THAT(build(body, format("char room[{}];", kFreeBytes - 64)), IsEmpty());
  const Diagnostic error = refusal(body, format("char room[{}];", kFreeBytes));
  EXPECT_EQ(error.id, "data-size");
  EXPECT_THAT(error.message, HasSubstr("has " + grouped(kFreeBytes)));
}

TEST_F(MachineCode, PutsStaticsWhereTheMapperSetThemAside) {
  original.manifest.regions.push_back({"add_0 statics", RegionKind::Statics, {0, 3}, 64, 65'280});
  build("*(int*)arguments[1] = table[*(int*)arguments[0]];", "const int table[16000] = {1, 0x51C0FFEE};");
  const auto& data = std::get<BlockWrite>(bundle.configuration[1]);
  EXPECT_EQ(data.address, 0x300000 + 64);
  EXPECT_THAT(data.words, testing::Contains(kMark).Times(1));
  EXPECT_THAT(validate(write_xclbin(bundle)), IsEmpty());
}

TEST_F(MachineCode, AddsUpTheStackAlongChainsOfCalls) {
  const std::string functions = R"(
    template <int N> __attribute__((noinline)) void leaf() { volatile char locals[600]; locals[locals[0]] = N; }
    __attribute__((noinline)) void outer() { volatile char locals[600]; leaf<1>(); locals[locals[0]] = 1; })";
  EXPECT_THAT(build("leaf<1>(); leaf<2>();", functions), IsEmpty());
  EXPECT_THAT(unchecked_sizes(bundle, {}), IsEmpty());
  const Diagnostic error = refusal("void (*volatile opaque)() = outer; opaque();", functions);
  EXPECT_EQ(error.id, "stack-size");
  EXPECT_THAT(error.message, testing::ContainsRegex("takes 1,[23].. bytes, and has 1,024"));
}

TEST_F(MachineCode, CountsTheStackOfConstructors) {
  EXPECT_EQ(refusal("", "struct S { S() { volatile char locals[2000]; locals[locals[0]] = 1; } } s;").id,
            "stack-size");
}

TEST_F(MachineCode, SaysWhenItCannotBoundTheStack) {
  for (const char* function : {"void f(int n) { volatile int x = n; if (n) f(n - 1); x = x + 1; }",
                               "void f(int n) { volatile char* x = (char*)__builtin_alloca(n); *x = 1; }",
                               "void g() {} void (*table[2])() = {g}; void f(int n) { table[n](); }"}) {
    const std::vector<Diagnostic> warnings = build("f(*(int*)arguments[0]);", function);
    EXPECT_THAT(unchecked_sizes(bundle, warnings), ElementsAre("stack size")) << function;
  }
}

TEST_F(MachineCode, ShowsWhatTheCompilerAndTheLinkerSay) {
  const Diagnostic error = refusal("", "int x = nothing;");
  EXPECT_EQ(error.id, "peano-build");
  EXPECT_THAT(error.str(), HasSubstr("'nothing'"));
  EXPECT_THAT(refusal("puts(\"hello\");", "extern \"C\" int puts(const char*);").str(),
              testing::AllOf(HasSubstr("link 'add_0' on tile (0, 2)"), HasSubstr("undefined symbol: puts")));
}

TEST_F(MachineCode, NeedsBothPeanoAndTheHeaders) {
  const auto without = [&](const char* name, const char* value) {
    const Setting setting(name, value);
    return refusal("").message;
  };
  EXPECT_THAT(without("PEANO_INSTALL_DIR", ""), HasSubstr("is not set"));
  EXPECT_THAT(without("PEANO_INSTALL_DIR", TEST_LINKER "/include"), HasSubstr("has no bin/clang++"));
  EXPECT_THAT(without("TILEWRIGHT_AIE_API", TEST_LINKER), HasSubstr("headers were not found"));

  const Setting unset("TILEWRIGHT_AIE_API", "");
  const Setting mlir_aie("MLIR_AIE_INSTALL_DIR", TEST_LINKER);
  build("");
  EXPECT_TRUE(bundle.manifest.has_machine_code);
}

TEST_F(MachineCode, ComesFromTheToolchainThatIsPassed) {
  bundle = original;
  bundle.sources = {bare_kernel("")};
  const Setting unset("PEANO_INSTALL_DIR", "");
  add_machine_code(bundle, {.peano = TEST_LINKER, .aie_api = TEST_LINKER "/include"});
  EXPECT_TRUE(bundle.manifest.has_machine_code);
}

// Six instances of one kernel on four tiles.
void expect_code_for_every_core(const std::string& device) {
  const Kernel kernel({.text = R"(extern "C" void tally(int* in, int* out, int amount) {
                                    static int sum;
                                    for (int i = 0; i < 16; ++i) out[i] = sum += in[i] * amount;
                                  })"});
  const ArrayType row = ArrayType::of(ElementType::Int32, {16});
  Tracer trace("Tally");
  Value value = trace.argument(row);
  const Value out = trace.argument(row);
  for (int64_t stage = 0; stage < 6; ++stage)
    value = trace.call(trace.add_kernel({.type = kernel.type()}),
                       std::vector<Argument>{value, row, Number(stage)})[0];
  trace.write(out, value);
  const Design design = compile(std::make_shared<const Graph>(std::move(trace).finish()), {device, 1});

  const Bundle bundle = read_shared_xclbin(design.xclbin);
  EXPECT_TRUE(bundle.manifest.keeps_state);
  EXPECT_TRUE(bundle.manifest.has_machine_code);
  const Configuration loaded(bundle.device(), 1, bundle.configuration);
  for (const CoreProgram& program : bundle.programs) EXPECT_GT(loaded.at(program.tile).program_bytes(), 0);
  EXPECT_THAT(report(design), testing::Not(HasSubstr("program size")));

  // As MLIR-AIE does: stop the cores, hold their channels in reset, load, and let the channels go.
  std::vector<RegisterKind> order;
  for (const Command& command : bundle.configuration) {
    const RegisterKind kind =
        classify(bundle.device(), std::visit([](const auto& op) { return op.address; }, command)).kind;
    if (kind != RegisterKind::DataMemory && (order.empty() || order.back() != kind)) order.push_back(kind);
  }
  order.resize(6);
  using enum RegisterKind;
  EXPECT_THAT(order,
              ElementsAre(CoreControl, ChannelControl, ProgramMemory, ChannelControl, CoreControl, Lock));
}

TEST(Compile, SetsUpTokensAsMlirAieDoesAndKnowsWhenNoStateIsKept) {
  const Kernel kernel({.text = R"(extern "C" void copy(int* in, int* out) { *out = *in; })"});
  const ArrayType row = ArrayType::of(ElementType::Int32, {16});
  Tracer trace("Copy");
  trace.result(trace.call(trace.add_kernel({.type = kernel.type()}),
                          std::vector<Argument>{trace.argument(row), row})[0]);
  const Bundle bundle =
      compile(std::make_shared<const Graph>(std::move(trace).finish()), {"npu1"}, 1, {}).bundle;
  EXPECT_FALSE(bundle.manifest.keeps_state);
  EXPECT_THAT(bundle.configuration,
              testing::IsSupersetOf(std::vector<Command>{
                  Write{0x3F008, 0xC0000045}, Write{0x3F100, 0xC0000000}, Write{0x3F200, 0x0F1F0135}}));
  EXPECT_THAT(bundle.instructions, testing::Contains(Instruction(MaskWrite{0x1D200, 0x1F00, 0xF00})));
}

TEST_F(MachineCode, IsAPartOfCompile) { expect_code_for_every_core("npu1"); }

TEST(Peano, BuildsForBothDevices) {
  if (std::getenv("PEANO_INSTALL_DIR") == nullptr) GTEST_SKIP() << "PEANO_INSTALL_DIR is not set";
  for (const Device& device : Device::all()) expect_code_for_every_core(std::string(device.name));
}

}  // namespace
}  // namespace tilewright
