#include <algorithm>
#include <array>

#include "kernels/build/toolchain.h"
#include "support/format.h"
#include "support/system/interruption.h"
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr int64_t kPlenty = 1 << 26;

class Compiler : public KernelFixture {
 protected:
  // A kernel that no earlier run has left in the cache.
  Kernel fresh(int value) const {
    return cell(format("void k(int* out) {{ *out = {}; }} // {}", value, folder().string()));
  }
};

TEST_F(Compiler, WhatTheDeviceLacksStopsABuildButNotAStoredBundle) {
  const Kernel kernel = cell("void k(int* out) { *out = aie::mmul<8, 1, 8, int32, int32>::size(); }");
  EXPECT_THAT(error_of<KernelError>([&] { build(kernel); }).str(), HasSubstr("not supported on this device"));
  int size = 0;
  call(LoadedKernel(compile_for_host(package(kernel.type()->source, kBaseArchitecture), {}).object), &size);
  EXPECT_EQ(size, 64);
}

TEST_F(Compiler, ScalarsAndBuffersArriveInOrder) {
  const LoadedKernel kernel(build(cell(R"(
    enum class Sign : int8_t { kMinus = -1 };
    void k(int8_t a, double* out, uint64_t b, float c, bfloat16 d, bool e, Sign s, const int16_t (&t)[2]) noexcept {
      const double all[] = {double(a), double(b), c, float(d), double(e), double(s), double(t[1])};
      memcpy(out, all, sizeof all);
    })"))
                                .compiled.object);
  int8_t a = -3;
  uint64_t b = 1ULL << 40;
  float c = 0.25F;
  uint16_t one_and_a_half = 0x3FC0;
  bool e = true;
  int8_t s = -1;
  std::array<int16_t, 2> t = {0, 77};
  std::array<double, 7> out{};
  call(kernel, &a, out.data(), &b, &c, &one_and_a_half, &e, &s, t.data());
  EXPECT_THAT(out, ElementsAre(-3, 1099511627776.0, 0.25, 1.5, 1, -1, 77));
}

TEST_F(Compiler, EachInstanceHasItsOwnStatics) {
  const fs::path object =
      build(cell("template <int> int& counter() { static int n; return n; }\n"
                 "struct Start { int n; Start() : n(atoi(\"10\")) {} ~Start() { n = 0; } } start;\n"
                 "void k(int* out) { *out = ++counter<0>() + start.n++; }"))
          .compiled.object;
  std::vector<int> seen;
  for (int round = 0; round < 2; ++round) {
    const LoadedKernel first(object);
    const LoadedKernel second(object);
    for (const LoadedKernel* kernel : {&first, &first, &second}) call(*kernel, &seen.emplace_back());
  }
  EXPECT_THAT(seen, ElementsAre(11, 13, 11, 11, 13, 11));
}

TEST_F(Compiler, ErrorsNameTheUsersFileAndLine) {
  write("helper.h", "\n\ninline int helper() { return oops; }");
  const auto failure = [&](const std::string& text) {
    const Kernel kernel(
        {.text = text, .path = folder() / "blur.cpp", .boilerplate = true, .defines = {{"A", "1"}}});
    return error_of<KernelError>([&] { build(kernel); });
  };
  const Diagnostic in_body = failure("void k(int* out) {\n  *out = missing;\n}");
  EXPECT_EQ(in_body.where, (SourceLocation{"blur.cpp", 2, "*out = missing;"}));
  EXPECT_THAT(in_body.notes.at(0), testing::StartsWith("blur.cpp:2:10: error: use of undeclared identifier"));
  EXPECT_EQ(failure("#include \"helper.h\"\nvoid k() {}").where.str(),
            "helper.h:3  inline int helper() { return oops; }");

  const Diagnostic unlinked = failure("int elsewhere();\nvoid k(int* out) {\n  *out = elsewhere();\n}");
  EXPECT_THAT(unlinked.str(), HasSubstr("elsewhere()"));
  EXPECT_EQ(unlinked.where.line, 3);
}

TEST_F(Compiler, TheRuntimeFindsTheBuildsEntryFromTheTreeAlone) {
  const BuiltKernel built = build(fresh(1));
  EXPECT_FALSE(built.compiled.was_cached);
  const CompiledKernel again = compile_for_host(built.tree, {});
  EXPECT_TRUE(again.was_cached);
  EXPECT_EQ(again.object, built.compiled.object);
  EXPECT_THAT(read_file(again.log, kPlenty), HasSubstr("-O2"));
}

TEST_F(Compiler, ADeletedOrTruncatedObjectIsBuiltAgain) {
  const Kernel kernel = fresh(2);
  fs::remove(build(kernel).compiled.object);
  fs::resize_file(build(kernel).compiled.object, 10);
  EXPECT_EQ(result_of(kernel), 2);
}

TEST_F(Compiler, ArchitectureAndApiMacrosReachTheHeaders) {
  const Kernel kernel = cell("void k(int* out) { *out = __AIE_ARCH__; }");
  EXPECT_EQ(result_of(build(kernel, {.architecture = 21}).compiled.object), 21);
  EXPECT_EQ(result_of(kernel), 20);
  EXPECT_EQ(result_of(Kernel({.text = R"(
    #define AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16
    #include <aie_api/aie.hpp>
    extern "C" void k(int* out) { *out = aie::detail::Options<void>::kBlockFloatMatrices; })"})),
            1);
}

TEST_F(Compiler, WarningsAboutTheUsersCodeAreKept) {
  const Kernel kernel = cell("#define restrict __restrict\nvoid k(int8_t* out) {\n  *out = 300;\n}");
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(build(kernel).warnings.at(0).notes,
                ElementsAre(testing::StartsWith("kernel.cpp:3:10: warning: ")));
  }
}

TEST_F(Compiler, PeanosLoopPragmasAreTolerated) {
  EXPECT_EQ(
      result_of(cell("void k(int* out) {\n#pragma clang loop min_iteration_count(2) max_iteration_count(9)\n"
                     "for (int i = 0; i < 4; ++i) *out += 2; }")),
      7);
}

TEST_F(Compiler, KernelsBuildSideBySideAndTheFirstFailureIsReported) {
  std::vector<KernelSource> sources = {fresh(3).source(), fresh(4).source(), fresh(3).source()};
  std::vector<int> results;
  for (const BuiltKernel& built : build_kernels(sources, {}))
    results.push_back(result_of(built.compiled.object));
  EXPECT_THAT(results, ElementsAre(3, 4, 3));
  sources = {cell("void k() { first; }").source(), cell("void k() { second; }").source()};
  EXPECT_THAT(error_of<KernelError>([&] { build_kernels(sources, {}); }).str(), HasSubstr("'first'"));
}

TEST_F(Compiler, AnInterruptionStopsTheBuild) {
  const std::vector<KernelSource> sources = {fresh(5).source(), fresh(6).source()};
  const InterruptionScope scope([] { throw std::domain_error("stop"); });
  EXPECT_THROW(build_kernels(sources, {}), std::domain_error);
}

TEST_F(Compiler, TheFootprintCountsWhatTheEntryUses) {
  const BuiltKernel built = build(cell(R"(
    static uint8_t lines[3][1000];
    const int16_t table[300] = {1, 2, 3, 4, 5};
    int unused_state[5000];
    void unused(int* x) { volatile char big[9000]; big[*x] = unused_state[*x]++; }
    __attribute__((noinline)) int inner(int i) { volatile char more[512]; more[i] = 1; return more[0]; }
    void k(uint8_t* in, float* out) {
      uint8_t scratch[2048];
      for (int i = 0; i < 2048; ++i) scratch[in[i] * 8] = i;
      *out = expf(scratch[in[0]] + table[in[1]] + lines[in[2]][in[3]]++ + inner(in[4]));
    })"));
  for (const Footprint& footprint : {built.compiled.footprint, compile_for_host(built.tree, {}).footprint}) {
    EXPECT_EQ(footprint.static_bytes, 3000);
    EXPECT_THAT(footprint.statics, ElementsAre("lines"));
    EXPECT_GE(footprint.constant_bytes, 600);
    EXPECT_EQ(footprint.stack_bytes, 2048 + 512);
    EXPECT_THAT(footprint.unportable_calls, ElementsAre("expf"));
  }
  EXPECT_THAT(built.warnings.at(0).message, HasSubstr("'expf'"));

  const BuiltKernel plain =
      build(cell("void k(char* a, char* b, int n) { assert(n > 0); memcpy(a, b, n); }"));
  EXPECT_EQ(plain.compiled.footprint.static_bytes + plain.compiled.footprint.stack_bytes, 0);
  EXPECT_THAT(plain.warnings, IsEmpty());
}

TEST_F(Compiler, OnlyTheUsersOwnLibraryCallsAreUnportable) {
  const Kernel kernel = cell(R"(
    #define SAY() printf("hello\n")
    void k(float* x, bfloat16* y) { SAY(); *x = std::log(*x); aie::store_v(y, aie::exp2(aie::load_v<16>(x))); })");
  EXPECT_THAT(build(kernel, {.architecture = 21}).compiled.footprint.unportable_calls,
              ElementsAre("logf", "puts"));
}

TEST_F(Compiler, AnAddressLeadsBackToTheUsersLine) {
  const BuiltKernel built =
      build(cell("__attribute__((noinline)) void* caller() { return __builtin_return_address(0); }\n"
                 "void k(void* out) {\n  *(void**)out = caller();\n}"));
  const LoadedKernel kernel(built.compiled.object);
  void* address = nullptr;
  call(kernel, &address);
  EXPECT_EQ(kernel.offset_of(static_cast<void*>(&address)), std::nullopt);
  EXPECT_EQ(locate(built.tree, {}, kernel.offset_of(address).value() - 1),
            (SourceLocation{"kernel.cpp", 3, "*(void**)out = caller();"}));
}

TEST_F(Compiler, TheListingHoldsTheEntry) {
  EXPECT_THAT(assembly_listing(
                  package(Kernel({.text = "extern \"C\" void blur(int* x) { ++*x; }"}).source(), 20), {}),
              HasSubstr("blur:"));
}

TEST_F(Compiler, OnlyTheCheckedCodeNeedsTheWorker) {
  const BuiltKernel built = build(cell("void k(int* x) { *x = 1; }"));
  EXPECT_THAT(read_file(built.compiled.object, kPlenty), HasSubstr("tilewright_check_store4"));
  const LoadedKernel kernel(built.compiled.object);
  EXPECT_NE(kernel.entry(), kernel.checked_entry());
  int x = 0;
  call(kernel, &x);
  EXPECT_EQ(x, 1);
}

TEST_F(Compiler, EditingABodyReadsNoSignatureAndAWarmBuildRunsNoClang) {
  const fs::path tally = folder() / "tally";
  const fs::path counting = write("clang++", format("#!/bin/sh\nprintf . >> '{}'\nexec '{}' \"$@\"\n",
                                                    tally.string(), Toolchain::current()->clang().string()));
  fs::permissions(counting, fs::perms::owner_all);
  const Setting compiler("TILEWRIGHT_CXX", counting);
  const Setting cache("TILEWRIGHT_CACHE", folder());
  const auto runs_for = [&](const std::string& text) {
    write_file(tally, "");
    build(cell(text));
    return fs::file_size(tally);
  };
  constexpr int kStages = 4;  // the front end, the optimiser, and fast and checked code
  EXPECT_GT(runs_for("void k(int* x) { *x = 1; }"), kStages + 1);
  EXPECT_EQ(runs_for("// Edited.\nvoid k(int* x) {\n  *x = 2;\n}"), kStages);
  EXPECT_EQ(runs_for("void k(int* x) { *x = 1; }"), 0);
  EXPECT_EQ(runs_for("void k(int* x, int n) { *x = n; }"), kStages + 1);

  for (const fs::directory_entry& file : fs::recursive_directory_iterator(cache_directory())) {
    if (file.path().extension() == ".pch") fs::resize_file(file, 1000);
  }
  EXPECT_EQ(result_of(cell("void k(int* x) { *x = 3; }")), 3);
  clear_cache();
  EXPECT_FALSE(fs::exists(cache_directory()));
  EXPECT_TRUE(fs::exists(counting));
}

TEST_F(Compiler, AMissingOrOldCompilerIsNamedWithItsRemedy) {
  const fs::path old = write("old", "#!/bin/sh\necho 'Debian clang version 14.0.6'\n");
  fs::permissions(old, fs::perms::owner_all);
  const auto failure_with = [](const char* variable, const std::string& value) {
    const Setting setting(variable, value);
    return error_of<KernelError>([] { cell("void k() {}"); }).str();
  };
  EXPECT_THAT(failure_with("TILEWRIGHT_CXX", old), HasSubstr("is Clang 14.0.6"));
  EXPECT_THAT(failure_with("TILEWRIGHT_CXX", "no-such-clang"),
              testing::ContainsRegex("(install|-S) .*clang"));
  EXPECT_THAT(failure_with("TILEWRIGHT_CACHE", old), HasSubstr("cannot write to the kernel cache"));
}

TEST_F(Compiler, ThePlainNameComesFirstThenRelease19ThenTheNewest) {
  const Setting unchosen("TILEWRIGHT_CXX", "");
  std::string folders;
  const auto chosen_after_adding = [&](const std::string& name, int release) {
    const fs::path program =
        write(format("{}/{}", release, name), format("#!/bin/sh\necho 'clang version {}'\n", release));
    fs::permissions(program, fs::perms::owner_all);
    folders += (folders.empty() ? "" : ":") + program.parent_path().string();
    const Setting path("PATH", folders);
    return Toolchain::current()->clang().filename();
  };
  EXPECT_EQ(chosen_after_adding("clang++-18", 18), "clang++-18");
  EXPECT_EQ(chosen_after_adding("clang++-22", 22), "clang++-22");
  EXPECT_EQ(chosen_after_adding("clang++-19", 19), "clang++-19");
  EXPECT_EQ(chosen_after_adding("clang++", 17), "clang++");
}

}  // namespace
}  // namespace tilewright
