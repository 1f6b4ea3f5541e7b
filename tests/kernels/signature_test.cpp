#include "support/format.h"
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Signatures = KernelFixture;
using Templates = KernelFixture;

// "in: buffer uint8 16"
std::vector<std::string> summary(const Kernel& kernel) {
  std::vector<std::string> lines;
  for (const Parameter& p : kernel.parameters()) {
    lines.push_back(format("{}: {} {}{}", p.name, p.is_buffer ? "buffer" : "scalar",
                           p.element ? numpy_name(*p.element) : "?",
                           p.extent > 0 ? format(" {}", p.extent) : ""));
  }
  return lines;
}

Diagnostic refusal(const KernelSource& source) {
  return error_of<KernelError>([&] { Kernel{source}.type(); });
}

TEST_F(Signatures, SeeThroughTypedefsMacrosAndQualifiers) {
  const Kernel kernel({.text = R"(
    typedef uint8_t pixel;
    using row = const pixel*;
    struct Pair { int a, b; };
    enum Mode { kA, kB };
    enum class Small : int8_t { kX };
    #define GAIN(name) float name
    extern "C" void k(int n, row in, pixel* restrict out /* a, b, */, int16_t taps[16], GAIN(g), Pair* p,
                      Mode m, Small s, bfloat16 b, bool, const double& d, int8 (&grid)[3][4], void* any,
                      TYPE t, uint16_t open[], float (*rows)[8], Pair (&table)[2], const Mode& r) {})",
                       .defines = {{"TYPE", "uint64_t"}}});
  EXPECT_THAT(summary(kernel),
              ElementsAre("n: scalar int32", "in: buffer uint8", "out: buffer uint8", "taps: buffer int16 16",
                          "g: scalar float32", "p: buffer ?", "m: scalar uint32", "s: scalar int8",
                          "b: scalar bfloat16", "parameter_9: scalar bool", "d: scalar float64",
                          "grid: buffer int8 12", "any: buffer ?", "t: scalar uint64", "open: buffer uint16",
                          "rows: buffer float32", "table: buffer ? 2", "r: scalar uint32"));
  EXPECT_EQ(kernel.parameters()[2].c_type, "pixel *");
}

TEST_F(Signatures, TheEntryIsTheLastFunctionThatIsNoHelper) {
  EXPECT_EQ(cell("void a(int* x) {}\nvoid b(int* x) {}").name(), "b");
  EXPECT_EQ(cell("int f(int);\nvoid k(int* x) { *x = f(1); }\nint f(int a) { return a; }").name(), "k");
  EXPECT_EQ(cell("void k(int* x) {}\nstatic void unused() {}").name(), "k");
  EXPECT_EQ(Kernel({.text = "extern \"C\" void k(int* x) {}\nint helper() { return 1; }"}).name(), "k");
  EXPECT_EQ(
      Kernel({.text = "extern \"C\" void k(int* x);\ntemplate <int> void h() {}\nvoid k(int* x) {}"}).name(),
      "k");
  EXPECT_THAT(summary(cell("void a(float* y, int n) {}\nvoid b(int* x) {}", "a")),
              ElementsAre("y: buffer float32", "n: scalar int32"));
}

TEST_F(Signatures, EntriesInNamespacesHeadersAndMacros) {
  const Kernel nested = cell("namespace a::b { namespace { using T = int; void k(T* out) { *out = 3; } } }");
  EXPECT_EQ(nested.source().entry, "a::b::k");
  EXPECT_EQ(result_of(nested), 3);

  write("body.h", "extern \"C\" void deep(short* x) {}");
  EXPECT_THAT(summary(Kernel({.text = "#include \"body.h\"", .path = folder() / "k.cpp", .entry = "deep"})),
              ElementsAre("x: buffer int16"));
  EXPECT_EQ(cell("#define MAKE(name) void name(int* x) {}\nMAKE(made)").name(), "made");
}

TEST_F(Signatures, BracesThatMacrosAndConditionsHideMisleadNothing) {
  EXPECT_EQ(cell("#define EACH(i) for (int i = 0; i < 4; ++i) {\n"
                 "void a(int* x) { EACH(i) x[i] = 0; } x[0] = 1; }\nvoid b(char* y) {}")
                .name(),
            "b");
  EXPECT_EQ(
      cell("void a(int* x) {\n#if 1\nif (x) {\n#else\nif (!x) {\n#endif\n} }\nvoid b(char* y) {}").name(),
      "b");
  EXPECT_THAT(
      summary(cell("void a() { auto s = R\"(}\")\"; char c = '}'; int n = 1'000; // }\n#define T short\n}\n"
                   "constexpr int n() { return 5; }\nvoid b(T y[n()]) {}")),
      ElementsAre("y: buffer int16 5"));
}

TEST_F(Signatures, MissingIncludesAndBrokenBodiesWaitForTheBuild) {
  const Kernel kernel({.text = "#include \"later.h\"\n#include <nowhere.h>\n"
                               "extern \"C\" void k(const pixel_t* in, int16_t* out, int n) { nonsense }"});
  EXPECT_THAT(summary(kernel), ElementsAre("in: buffer ?", "out: buffer int16", "n: scalar int32"));
  EXPECT_EQ(kernel.parameters()[0].c_type, "const pixel_t *");
  EXPECT_THAT(error_of<KernelError>([&] { build(kernel); }).str(), HasSubstr("'later.h' file not found"));
}

TEST_F(Signatures, AScalarsTypeFollowsItsHeader) {
  const Kernel kernel(
      {.text = "#include \"gain.h\"\nextern \"C\" void k(gain_t g) {}", .path = folder() / "k.cpp"});
  EXPECT_THAT(error_of<KernelError>([&] { kernel.type(); }).str(), HasSubstr("'gain.h' file not found"));
  write("gain.h", "typedef int gain_t;");
  EXPECT_EQ(kernel.type()->parameters[0].element, ElementType::Int32);
  write("gain.h", "typedef float gain_t;");
  EXPECT_EQ(kernel.type()->parameters[0].element, ElementType::Float32);
}

TEST_F(Signatures, MayNeedTheStandardLibrary) {
  EXPECT_THAT(summary(cell("#include <cfloat>\n#include <bit>\n#if FLT_RADIX == 2\n"
                           "void k(short x[std::bit_ceil(5u)]) {}\n#endif")),
              ElementsAre("x: buffer int16 8"));
}

TEST_F(Signatures, SlipsOfTheHandAreReportedAtTheirLines) {
  const Kernel no_comma = cell("\nvoid k(int* a\n       int* b) {}");
  EXPECT_EQ(error_of<KernelError>([&] { no_comma.type(); }).where.line, 3);
  const Kernel unclosed = cell("\nvoid k(int* a) {\n  *a = 1;");
  const Diagnostic brace = error_of<KernelError>([&] { build(unclosed); });
  EXPECT_THAT(brace.message, HasSubstr("expected '}'"));
  EXPECT_EQ(brace.where.line, 2);
}

TEST_F(Signatures, LinkageIsCheckedFirst) {
  for (const char* text :
       {"void k(int* x) {}", "int k(int* x) { return 1; }", "", "kernel.txt",
        "template <int N> void h() {\nvoid k(int* x) {", "template <int N> void h() {}\nvoid k() {}"}) {
    EXPECT_THAT(refusal({.text = text}).message, HasSubstr("extern \"C\" not found.")) << text;
  }
  EXPECT_EQ(Kernel({.text = "extern\t \"C\"{ void k(int* x) {} }"}).name(), "k");
}

TEST_F(Signatures, WrongEntriesAreExplained) {
  const Diagnostic result = refusal({.text = "// one\n\nextern \"C\" int k(int* x) {\n return 0; }"});
  EXPECT_THAT(result.message, HasSubstr("should be void"));
  EXPECT_EQ(result.where.line, 3);
  EXPECT_EQ(refusal({.text = "void* k() { return 0; }", .boilerplate = true}).id, "kernel-result");
  EXPECT_THAT(refusal({.text = "void a() {}", .entry = "b", .boilerplate = true}).hint, HasSubstr("'a'"));
  EXPECT_EQ(refusal({.text = "// nothing", .boilerplate = true}).id, "kernel-entry");
  EXPECT_THAT(refusal({.text = "void k(int* x) {}\nvoid k(float* x) {}", .boilerplate = true}).notes,
              ElementsAre(HasSubstr(":1"), HasSubstr(":2")));
  for (const char* text :
       {"struct S { int a; }; void k(S s) {}", "void k(void (*f)()) {}", "void k(int, ...) {}"}) {
    EXPECT_EQ(refusal({.text = text, .boilerplate = true}).id, "kernel-parameter") << text;
  }
  EXPECT_EQ(refusal({.text = "void k() {}", .boilerplate = true, .defines = {{"A", "1\n#error"}}}).id,
            "kernel-define");
  EXPECT_EQ(refusal({.text = std::string(kMaxSourceBytes + 1, ' ')}).id, "kernel-too-large");
  EXPECT_EQ(refusal({.text = std::string("\xFF\xFEv\0o\0", 6)}).id, "kernel-encoding");
}

TEST_F(Signatures, AnEntryMayShareItsNameWithOtherFunctions) {
  EXPECT_EQ(result_of(cell("void gamma(int* out) { *out = 1; }")), 1);
  EXPECT_EQ(result_of(Kernel({.text = "template <class T> void add(T* x, T v) { *x = v; }\n"
                                      "extern \"C\" void add(int* out) { add<int>(out, 2); }"})),
            2);
}

TEST_F(Signatures, CompletedTextWrapsOnlyTheEntry) {
  const Kernel kernel =
      cell("// {\nint one() { return 1; }\nvoid k(int* out /* ) { */) {\n  *out = one(); // }\n}\n");
  EXPECT_THAT(kernel.completed_text(), HasSubstr("}\nextern \"C\" {\nvoid k("));
  EXPECT_EQ(result_of(Kernel({.text = kernel.completed_text()})), 1);
}

TEST_F(Signatures, EntryPointsLeaveOutHelpers) {
  EXPECT_THAT(entry_points({.text = "static void s() {}\ntemplate <int> inline void i() {}\nint n() { return "
                                    "1; }\nvoid declared();\n"
                                    "template <class T> void t(T* x) {}\ntemplate <> void t(int* x) {}\n"
                                    "extern \"C\" { void a(int* x) {} void b(int* x) {} }"}),
              ElementsAre("t", "a", "b"));
}

constexpr const char* kScale = R"(
  template <int N> struct Cell { int16_t v[N]; };
  template <class T> using In = const T*;
  template <class T, int N> void scale(In<T> in, T out[N], Cell<N>* cell, T gain, uint8_t shift) {})";

TEST_F(Templates, PortsAreKnownBeforeSpecialisation) {
  const Kernel open({.text = kScale});
  EXPECT_THAT(open.template_parameters(),
              ElementsAre(TemplateParameter{"T", "type"}, TemplateParameter{"N", "int"}));
  EXPECT_THAT(summary(open), ElementsAre("in: buffer ?", "out: buffer ?", "cell: buffer ?", "gain: scalar ?",
                                         "shift: scalar uint8"));
  EXPECT_THAT(error_of<KernelError>([&] { open.type(); }).message, HasSubstr("'T' and 'N'"));

  const Kernel half = open.specialize({{"N", "32"}});
  EXPECT_FALSE(half.is_complete());
  const Kernel whole = half.specialize({{"T", "int16_t"}});
  EXPECT_THAT(whole.template_parameters(), IsEmpty());
  EXPECT_THAT(summary(whole), ElementsAre("in: buffer int16", "out: buffer int16 32", "cell: buffer ?",
                                          "gain: scalar int16", "shift: scalar uint8"));
  EXPECT_EQ(*Kernel(whole.source()).type(), *whole.type());
}

TEST_F(Templates, TypesAreDeducedFromBuffersBeforeScalars) {
  const Kernel open({.text = kScale});
  std::vector<std::optional<ElementType>> elements = {
      ElementType::Float32, {}, ElementType::UInt8, ElementType::Int64, {}};
  EXPECT_THAT(open.deduce(elements).source().template_arguments, ElementsAre(std::pair("T", "float")));
  elements[1] = ElementType::Int8;
  EXPECT_EQ(error_of<KernelError>([&] { open.deduce(elements); }).id, "template-deduction");
  elements[0] = elements[1] = std::nullopt;
  EXPECT_THAT(open.deduce(elements).source().template_arguments, ElementsAre(std::pair("T", "int64_t")));
}

TEST_F(Templates, DefaultsMayUseEarlierParameters) {
  const Kernel kernel({.text = R"(
    #define LANES(T) (64 / sizeof(T))
    namespace dsp {
    enum class Mode { kLow, kHigh };
    template <class T = int16_t, int N = LANES(T), Mode M = Mode::kLow, class = void>
    std::enable_if_t<(N > 0)> lanes(int* out) { *out = N + 1000 * int(M); }
    })"});
  EXPECT_EQ(kernel.template_parameters().size(), 3);
  EXPECT_EQ(result_of(kernel), 32);
  EXPECT_EQ(result_of(kernel.specialize({{"T", "int32_t"}, {"M", "Mode::kHigh"}})), 1016);
}

TEST_F(Templates, WrongArgumentsAreRefusedAtOnce) {
  const Kernel open({.text = "template <class T, uint8_t N> void k(T* x) {}"});
  const auto refused = [&](const std::map<std::string, std::string>& arguments) {
    return error_of<KernelError>([&] { open.specialize(arguments); }).str();
  };
  EXPECT_THAT(refused({{"Q", "1"}}), HasSubstr("no template parameter 'Q'"));
  EXPECT_THAT(refused({{"T", "int"}, {"N", "300"}}), HasSubstr("cannot be narrowed"));
  EXPECT_THAT(refused({{"T", "7"}, {"N", "3"}}), HasSubstr("cannot be specialised with N = 3, T = 7"));
  EXPECT_THAT(refused({{"T", "int; int x"}}), HasSubstr("not a type or a value"));
}

TEST_F(Templates, AutoParametersAreTemplateParameters) {
  const Kernel kernel({.text = "void k(auto* out) { *out = 4; }"});
  EXPECT_THAT(summary(kernel), ElementsAre("out: buffer ?"));
  EXPECT_EQ(result_of(kernel.deduce(std::vector{std::optional(ElementType::Int32)})), 4);
}

}  // namespace
}  // namespace tilewright
