// A signature means what it does on a core, or is refused.
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {
namespace {

using testing::HasSubstr;

class CoreLayout : public KernelFixture {
 protected:
  static Diagnostic refusal_of(const std::string& text) {
    return error_of<KernelError>([&] { cell(text); });
  }
};

TEST_F(CoreLayout, LongScalarsHaveThirtyTwoBitsAndInt64KeepsAll) {
  const Kernel kernel = cell(R"(using Wide = std::conditional_t<true, std::uint64_t, int>;
    void k(int64_t* out, long a, size_t b, const ptrdiff_t& c, int64_t d, Wide e) {
      out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; })");
  std::vector<ElementType> elements;
  for (const Parameter& parameter : kernel.parameters()) elements.push_back(parameter.element.value());
  using enum ElementType;
  EXPECT_EQ(elements, (std::vector{Int64, Int32, UInt32, Int32, Int64, UInt64}));
  EXPECT_EQ(kernel.parameters()[0].c_type, "int64_t *");

  std::array<int64_t, 5> out{};
  std::array<int32_t, 4> narrow = {-5, -1, -7, 99};
  int64_t wide = int64_t{1} << 40;
  call(LoadedKernel(build(kernel).compiled.object), out.data(), &narrow[0], &narrow[1], &narrow[2], &wide,
       &wide);
  EXPECT_EQ(out, (std::array<int64_t, 5>{-5, 0xFFFFFFFF, -7, wide, wide}));
}

TEST_F(CoreLayout, TemplateArgumentsKeepTheirMeaning) {
  const Kernel kernel = cell("template <class T, int64_t N = 1> void k(T* x) { *x = N; }");
  const Kernel wide = kernel.specialize({{"T", "int64_t"}, {"N", "1LL << 40"}});
  EXPECT_EQ(wide.parameters()[0].element, ElementType::Int64);
  int64_t out = 0;
  call(LoadedKernel(build(wide).compiled.object), &out);
  EXPECT_EQ(out, int64_t{1} << 40);
  EXPECT_EQ(error_of<KernelError>([&] { kernel.specialize({{"T", "long"}}); }).id, "kernel-parameter");
}

TEST_F(CoreLayout, DataThatDiffersIsRefusedWithTheTypeToWrite) {
  for (const auto& [text, said] : std::vector<std::pair<std::string, std::string>>{
           {"void k(long* x) {}", "declare the elements as int32_t"},
           {"void k(size_t (&x)[4]) {}", "uint32_t"},
           {"enum E : long { kA }; void k(int* x, E e) {}", "underlying type"},
           {"void k(int** x) {}", "is a pointer"},
           {"struct S { int a; size_t n; }; void k(int* x, S* s) {}", "'S::n' is an unsigned long or size_t"},
           {"struct S { int a; int64_t b; }; void k(S* s) {}", "'S::b' is at byte 8 on the simulator and 4"},
           {"struct S { double a; int b; }; void k(const S& s) {}",
            "'S' has 16 bytes on the simulator and 12"},
           {"struct I { double d; }; struct S { char c; I i[2][2]; }; void k(S* s) {}",
            "'S::i' is at byte 8"},
           {"struct B { int* p; }; struct S : B {}; void k(S* s) {}", "'B::p' is a pointer"},
           {"#include <array>\nvoid k(std::array<long, 2>* s) {}", "is a long"},
           {"template <class T> struct S { int a; T b; }; void k(S<double>* s) {}", "at byte 8"},
           {"struct S { int a; int64_t b : 40; }; void k(S* s) {}", "bit-fields"},
           {"union U { double d; int i[3]; }; void k(U* u) {}", "'U' has 16 bytes"},
       }) {
    const Diagnostic refusal = refusal_of(text);
    EXPECT_EQ(refusal.id, "kernel-parameter") << text;
    EXPECT_THAT(refusal.str(), HasSubstr(said)) << text;
  }
}

TEST_F(CoreLayout, DataThatAgreesIsTaken) {
  EXPECT_EQ(refusal_of(R"(#include <array>
    struct Ordered { int64_t a; int b, c; double d[2]; static long count; long twice() const { return 2 * b; } };
    struct Hinted { int a; alignas(8) int64_t b; };
    struct alignas(8) Padded { double a; int b; };
    struct __attribute__((packed)) Packed { char a; int64_t b; };
    struct Bits { unsigned a : 3; unsigned : 13; short b; uint64_t c : 32; };
    struct Lanes { int n; aie::vector<int16, 32> v; };
    struct Opaque;
    void k(Ordered*, Hinted*, Padded*, Packed*, Bits*, Lanes*, Opaque*, std::array<uint64_t, 3>*, v32int16*, int4*,
           const size_t& n) {})")
                .str(),
            Diagnostic{.id = "no error"}.str());
}

}  // namespace
}  // namespace tilewright
