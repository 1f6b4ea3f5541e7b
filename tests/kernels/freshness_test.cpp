// Edits take effect, and the cache neither serves damage nor grows without end.
#include <chrono>
#include <fstream>
#include <thread>

#include "kernels/signature/signature.h"
#include "kernels/source/relocation.h"
#include "support/format.h"
#include "tests/kernels/kernel_fixture.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Edits = KernelFixture;
using Cache = KernelFixture;

TEST_F(Edits, ASourceAHeaderAndAHeaderThatHidesAnotherAreNoticed) {
  const std::string text = "#include \"value.h\"\nextern \"C\" void k(int* x) { *x = VALUE; }";
  const fs::path header = write("include/value.h", "#define VALUE 1");
  KernelSource source = read_kernel_file(write("k.cpp", text));
  source.include_directories = {header.parent_path()};
  std::this_thread::sleep_for(100ms);  // so that the stamps are trusted
  const Kernel kernel(source);
  EXPECT_FALSE(kernel.reread());

  const fs::file_time_type written = last_write_time(header);
  std::ofstream(header) << "#define VALUE 2";
  last_write_time(header, written);
  EXPECT_EQ(result_of(kernel), 2);
  const Kernel second = kernel.reread().value();
  EXPECT_FALSE(second.reread());
  write("value.h", "#define VALUE 3");
  EXPECT_EQ(result_of(second.reread().value()), 3);

  const std::shared_ptr<const KernelType> traced = kernel.type();
  write("k.cpp", "extern \"C\" void k(int* x) { *x = 4; }");
  EXPECT_EQ(result_of(compile_for_host(package(current_source(*traced), 20), {}).object), 4);
  write("k.cpp", "extern \"C\" void k(float* x) { *x = 5; }");
  EXPECT_EQ(error_of<KernelError>([&] { current_source(*traced); }).id, "kernel-changed");
  EXPECT_EQ(kernel.type()->parameters[0].element, ElementType::Float32);
  fs::remove(folder() / "k.cpp");
  EXPECT_EQ(kernel.type()->parameters[0].element, ElementType::Float32);
}

TEST_F(Edits, EditsWithinOneTickOfTheClockAreNoticed) {
  const fs::path path = write("k.cpp", "extern \"C\" void k(int* x) { *x = 0; }");
  const Kernel kernel(read_kernel_file(path));
  for (int i = 1; i < 10; ++i) {
    const std::string text = format("extern \"C\" void k(int* x) {{ *x = {}; }}", i);
    std::ofstream(path) << text;
    EXPECT_EQ(kernel.current().source().text, text);
  }
}

TEST_F(Cache, EveryDamagedFileIsMadeAgain) {
  const Setting cache("TILEWRIGHT_CACHE", folder());
  write("value.h", "#define VALUE 7");
  const KernelSource source =
      read_kernel_file(write("k.cpp", "#include \"value.h\"\nextern \"C\" void k(int* x) { *x = VALUE; }"));
  const PackedSource packed = pack(source, kSignatureArchitecture);
  fs::remove(folder() / "value.h");
  const Kernel moved(with_files(source, packed));
  const std::string listing = assembly_listing(build(moved).tree, {});

  for (const bool truncates : {false, true}) {
    std::map<fs::path, std::string> damaged;
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(cache_directory())) {
      if (!file.is_regular_file()) continue;
      std::string bytes = read_file(file, kMaxEntryBytes);
      // The seals stay whole in the first round, and must tell on the files that they vouch for.
      if (!truncates && (file.path().filename() == "record" || file.path().filename() == "digest")) continue;
      if (truncates) {
        bytes.resize(bytes.size() / 2);
      } else if (!bytes.empty()) {
        bytes[bytes.size() / 2] ^= 1;
      }
      std::ofstream(file.path(), std::ios::binary) << bytes;
      if (file.path().extension() == ".pch") damaged[file] = file_digest(file);
    }
    const BuiltKernel built = build(moved);
    EXPECT_FALSE(built.compiled.was_cached);
    EXPECT_EQ(result_of(built.compiled.object), 7);
    EXPECT_EQ(assembly_listing(built.tree, {}), listing);
    EXPECT_FALSE(damaged.empty());
    for (const auto& [header, digest] : damaged) EXPECT_NE(file_digest(header), digest);
  }
}

TEST_F(Cache, TheLeastRecentlyUsedEntriesGoAndNothingElse) {
  const Setting cache("TILEWRIGHT_CACHE", folder());
  const Setting limit("TILEWRIGHT_CACHE_MB", "1");
  const auto key = [](int number) { return CacheKey("answers").add(std::to_string(number)); };
  const auto use = [&](int number) { remembered(key(number), [] { return std::string(220'000, 'x'); }); };
  const auto age = [](const fs::path& path, auto by) {
    last_write_time(path, fs::file_time_type::clock::now() - by);
  };
  for (int number = 0; number < 4; ++number) {
    use(number);
    age(key(number).path(), 10h - number * 1h);
  }
  const fs::path notes = key(0).path().replace_filename("notes.txt");
  write_file(notes, std::string(2'000'000, 'x'));
  age(notes, 100h);

  use(0);
  use(4);
  std::vector<bool> kept(5);
  for (int number = 0; number < 5; ++number) kept[number] = exists(key(number).path());
  EXPECT_EQ(kept, (std::vector{true, false, false, true, true}));
  EXPECT_TRUE(exists(notes));

  for (int number = 5; number < 12; ++number) use(number);
  EXPECT_TRUE(exists(key(4).path())) << "another process may be about to load it";
  const Setting typed("TILEWRIGHT_CACHE_MB", "2 GB");
  EXPECT_EQ(error_of<KernelError>([&] { use(12); }).id, "cache-limit");
}

TEST_F(Cache, ATildeIsTheHomeFolder) {
  const Setting home("HOME", folder());
  const Setting cache("TILEWRIGHT_CACHE", "~/kernels");
  EXPECT_EQ(cache_directory().parent_path(), folder() / "kernels");
  const Setting nobody("TILEWRIGHT_CACHE", "~no-such-user/kernels");
  EXPECT_EQ(error_of<KernelError>([] { cache_directory(); }).id, "cache-access");
}

}  // namespace
}  // namespace tilewright
