// What a build says that a kernel needs of a tile, and which of its code it warns about.
#include "support/format.h"
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Footprints : public KernelFixture {
 protected:
  static Footprint of(std::string text, std::string entry = "k") {
    return build(cell(std::move(text), std::move(entry))).compiled.footprint;
  }
};

TEST_F(Footprints, EveryFormOfLocalGetsItsStack) {
  const std::filesystem::path header =
      write("scratch.h", "inline int inner(int* x) { int a[1024]; a[x[0]] = 1; return a[x[1]]; }");
  // Each has 4,096 bytes of locals.
  for (const std::string& text : std::vector<std::string>{
           R"(void k(int* x) {
                aie::vector<int32, 16> v[64]; v[x[0]] = aie::load_v<16>(x); aie::store_v(x, v[x[1]]); })",
           "struct S { short a[1024]; int b[512]; }; void k(int* x) { S s; s.b[x[0]] = 1; *x = s.b[x[1]]; }",
           "#include <array>\nvoid k(int* x) { *x = std::array<int, 1024>{x[1]}[x[0]]; }",
           R"(#define SCRATCH(n) int n[1024]
              void k(int* x) { [&] { SCRATCH(a); a[x[0]] = 1; *x = a[x[1]]; }(); })",
           format("#include \"{}\"\nvoid k(int* x) {{ *x = inner(x); }}", header.string()),
           "void k(int* x) { int* a = (int*)__builtin_alloca(4096); a[x[0]] = 1; *x = a[x[1]]; }",
           "void k(int* x) { int a[1024]; for (int& item : a) item = 1; *x = a[7]; }",
           R"(void k(int* x) { { int a[512]; a[*x] = 1; *x = a[x[1]]; }
                               { int b[512]; b[*x] = 2; *x = b[x[2]]; } })",
           R"(static void f(int* x) { int a[1024]; a[*x] = 1; *x = a[x[1]]; }
              static void g(int*) {}
              void k(int* x) { void (*chosen)(int*) = *x ? f : g; chosen(x); })",
           "__attribute__((nodebug)) void k(int* x) { int a[1024]; a[*x] = 1; *x = a[x[1]]; }",
       }) {
    const Footprint footprint = of(text);
    EXPECT_GE(footprint.stack_bytes, 4096) << text;
    EXPECT_LE(footprint.stack_bytes, 4096 + 64) << text;
    EXPECT_EQ(footprint.unbounded_stack, "") << text;
  }
}

TEST_F(Footprints, NoticeUnalignedStoresAndChangesOfMode) {
  const auto of_body = [&](std::string_view body) { return of(format("void k(int* x) {{ {}; }}", body)); };
  EXPECT_TRUE(of_body("aie::store_unaligned_v(x + 1, aie::zeros<int32, 8>())").stores_unaligned);
  EXPECT_TRUE(of_body("*aie::begin_unaligned_vector<8>(x) = aie::zeros<int32, 8>()").stores_unaligned);
  EXPECT_TRUE(of_body("aie::set_rounding(aie::rounding_mode::ceil)").sets_modes);
  EXPECT_TRUE(of_body("set_sat()").sets_modes);
  const Footprint plain = of_body("aie::store_v(x, aie::load_unaligned_v<8>(x + 1))");
  EXPECT_FALSE(plain.stores_unaligned || plain.sets_modes);
}

TEST_F(Footprints, MoreVectorsThanRegistersNeedStack) {
  std::string loads;
  std::string stores;
  for (int i = 0; i < 40; ++i) {
    loads += format("auto v{0} = aie::load_v<16>(x + 16 * {0});\n", i);
    stores += format("aie::store_v(x + 16 * {}, v{});\n", 39 - i, i);
  }
  EXPECT_GE(of("void k(int* x) {" + loads + stores + "}").stack_bytes, (40 - 12) * 64);
}

TEST_F(Footprints, AStackWithoutABoundIsNamed) {
  const std::string text = R"(static int walk(int n) { return n < 2 ? n : walk(n - 1) + walk(n - 2); }
    void recursive(int* x) { *x = walk(*x); }
    void variable(int* x) {
      int a[*x]; a[x[1]] = 1; *x = a[x[2]]; }
    void looping(int* x) { while (--*x) x[1] = *(int*)memset(__builtin_alloca(64), *x, 64); }
    static void again(int* x) { void (*volatile self)(int*) = again; if (--*x) self(x); }
    void indirect(int* x) { again(x); })";
  EXPECT_EQ(of(text, "recursive").unbounded_stack, "'walk' calls itself");
  const Footprint variable = of(text, "variable");
  EXPECT_THAT(variable.unbounded_stack, HasSubstr("not a constant"));
  EXPECT_EQ(variable.unbounded_at.line, 4);
  EXPECT_THAT(of(text, "looping").unbounded_stack, HasSubstr("alloca"));
  EXPECT_EQ(of(text, "indirect").unbounded_stack, "'again' may call itself through a pointer");
}

TEST_F(Footprints, OnlyTheKernelsOwnDataCountsOnAnyProcessor) {
  const std::string text = R"(
    const int table[100] = {1, 2, 3};
    static short never_written[50] = {4, 5, 6};
    static int state[10];
    const int others[999] = {7};
    void other(int* x) { *x = others[*x]; }
    void k(int* x, bfloat16* y) {
      assert(x != nullptr);
      aie::vector<bfloat16, 32> v[2] = {aie::load_v<32>(y), aie::load_v<32>(y + 32)};
      aie::store_v(y, aie::mul(aie::reverse(v[*x]), v[1]).to_vector<bfloat16>());
      *x = table[x[1]] + never_written[x[2]] + state[x[3]]++;
    })";
  const Footprint native = of(text);
  EXPECT_EQ(native.constant_bytes, 500);
  EXPECT_THAT(native.constants, ElementsAre("table", "never_written"));
  EXPECT_EQ(native.static_bytes, 40);
#ifdef __x86_64__
  const Setting march("TILEWRIGHT_MARCH", "x86-64");
  const Footprint plain = of(text);
  EXPECT_EQ(plain.constant_bytes, native.constant_bytes);
  EXPECT_EQ(plain.static_bytes, native.static_bytes);
  EXPECT_EQ(plain.stack_bytes, native.stack_bytes);
#endif
}

TEST_F(Footprints, WarningsNameOnlyCodeThatTheEntryCalls) {
  const std::string text = R"(static int helper(int* x) {
      return *x / 0;
    }
    static inline void unused(int* x) { *x == 1; }
    #define ENTRY(name) void name(int* x) { *x == 2; }
    ENTRY(written)
    void noisy(int* x, float* y) { long wide = helper(x); *y = exp2f(*y) + wide; }
    void quiet(float* x, bfloat16* y) { aie::store_v(y, aie::exp2(aie::load_v<16>(x))); })";
  const std::vector<Diagnostic> own = build(cell(text, "quiet"), {.architecture = 21}).warnings;
  ASSERT_EQ(own.size(), 1);
  EXPECT_THAT(own[0].notes, ElementsAre(HasSubstr("kernel.cpp:8")));  // that the NPU approximates aie::exp2
  const std::vector<Diagnostic> warnings = build(cell(text, "noisy"), {.architecture = 21}).warnings;
  ASSERT_EQ(warnings.size(), 3);
  EXPECT_THAT(warnings[0].notes,
              ElementsAre(AllOf(HasSubstr("kernel.cpp:2"), HasSubstr("division by zero"))));
  EXPECT_THAT(warnings[1].message, HasSubstr("'exp2f'"));
  EXPECT_EQ(warnings[2].id, "long-width");
  EXPECT_THAT(warnings[2].notes, ElementsAre(HasSubstr("kernel.cpp:7")));
}

TEST_F(Footprints, AConstantIndexOutsideAnArrayIsAnErrorWhereItIsReached) {
  const std::string text = "void wrong(int* x) { int a[2] = {}; *x = a[2]; }\nvoid right(int* x) { *x = 1; }";
  EXPECT_EQ(error_of<KernelError>([&] { of(text, "wrong"); }).id, "kernel-bounds");
  EXPECT_EQ(result_of(cell(text, "right")), 1);
}

}  // namespace
}  // namespace tilewright
