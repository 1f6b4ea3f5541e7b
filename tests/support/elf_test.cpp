#include "support/elf.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "support/system/files.h"
#include "tests/support/expect_error.h"

namespace tilewright {
namespace {

std::string this_program() { return read_file("/proc/self/exe", int64_t{1} << 30); }

TEST(Elf, ReadsWhatTheLinkerWrote) {
  const std::string bytes = this_program();
  const Elf64 program(bytes);
  const auto main =
      std::ranges::find(program.symbols(), "main", [&](const auto& symbol) { return program.name(symbol); });
  ASSERT_NE(main, program.symbols().end());
  EXPECT_EQ(program.name(program.section(main->st_shndx)), ".text");

  const auto segments = program.segments();
  const auto loader = std::ranges::find(segments, PT_INTERP, &Elf64_Phdr::p_type);
  ASSERT_NE(loader, segments.end());
  EXPECT_TRUE(std::filesystem::exists(std::string(program.contents(*loader)).c_str()));
}

TEST(Elf, NothingLeadsOutsideTheFile) {
  std::string bytes = this_program();
  const auto expect_refusal = [](const auto& read) {
    EXPECT_EQ(error_of<BundleError>(read).id, "elf-invalid");
  };
  for (const size_t size : {size_t{0}, size_t{10}, sizeof(Elf64_Ehdr), bytes.size() / 2})
    expect_refusal([&] { Elf64(std::string_view(bytes).substr(0, size)); });
  expect_refusal([&] { Elf32{bytes}; });

  const Elf64 program(bytes);
  expect_refusal([&] { program.section(program.sections().size()); });
  expect_refusal([&] { program.name(Elf64_Sym{.st_name = UINT32_MAX}); });
  expect_refusal([&] { program.contents(Elf64_Shdr{.sh_offset = 8, .sh_size = UINT64_MAX}); });
  std::memset(bytes.data() + offsetof(Elf64_Ehdr, e_shoff), 0xFF, sizeof(Elf64_Off));
  expect_refusal([&] { Elf64{bytes}; });
}

}  // namespace
}  // namespace tilewright
