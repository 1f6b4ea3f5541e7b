#include <gtest/gtest.h>

#include <cmath>

#include "support/digest.h"
#include "support/element_type.h"
#include "support/format.h"
#include "support/random.h"
#include "support/system/files.h"
#include "tests/support/expect_error.h"

namespace tilewright {
namespace {
namespace fs = std::filesystem;

TEST(Format, WritesNumbersAndLists) {
  EXPECT_EQ(format("{} at {:#x}", std::string("lock"), 255), "lock at 0xff");
  EXPECT_EQ(grouped(-1234567), "-1,234,567");
  EXPECT_EQ(counted(1, "byte") + ", " + counted(4096, "byte"), "1 byte, 4,096 bytes");
  EXPECT_EQ(quoted_list(std::vector<std::string>{"a", "b", "c"}), "'a', 'b' and 'c'");
}

TEST(Diagnostic, ShowsTheLineTheNotesAndTheNextStep) {
  const Diagnostic diagnostic{"id", "too big", {"/home/edge.py", 41, "y = k(x)"}, {"a note"}, "less"};
  EXPECT_EQ(diagnostic.str(), "error[id]: too big\n  edge.py:41  y = k(x)\n  a note\n  try: less");
}

TEST(Random, GivesThePublishedSplitMixSequence) {
  Random random(0);
  EXPECT_EQ(random.next(), 0xE220A8397B1DCDAF);
  EXPECT_EQ(random.next(), 0x6E789E6AA1B965F4);
}

TEST(Digest, IsXxh3) { EXPECT_EQ(digest("").hex(), "99aa06d3014798d86001c324468d497f"); }

TEST(Scalars, KeepTheirValueAtTheEndsOfTheRange) {
  const auto round_trip = [](ElementType type, Number number) {
    return decode_scalar(type, encode_scalar(type, number, "n"));
  };
  EXPECT_EQ(round_trip(ElementType::Int8, int64_t{-128}), Number(int64_t{-128}));
  EXPECT_EQ(round_trip(ElementType::UInt64, UINT64_MAX), Number(UINT64_MAX));
  EXPECT_EQ(round_trip(ElementType::Int32, 3.0), Number(int64_t{3}));
  EXPECT_EQ(round_trip(ElementType::Float32, int64_t{-2}), Number(-2.0));
}

TEST(Scalars, OutOfRangeAreRefused) {
  const std::vector<std::pair<ElementType, Number>> cases = {
      {ElementType::UInt8, int64_t{256}}, {ElementType::UInt32, int64_t{-1}}, {ElementType::Bool, int64_t{2}},
      {ElementType::Int64, UINT64_MAX},   {ElementType::Int32, 0.5},          {ElementType::Int32, NAN},
      {ElementType::Float32, 1e39},       {ElementType::BFloat16, 3.4e38}};
  for (const auto& bad : cases) {
    EXPECT_EQ(error_of<GraphError>([&] { encode_scalar(bad.first, bad.second, "n"); }).id, "scalar-range");
  }
}

TEST(Scalars, BFloat16RoundsOnceToNearestEven) {
  EXPECT_EQ(encode_scalar(ElementType::BFloat16, 1 + 0x1p-8, "n"), 0x3F80);
  EXPECT_EQ(encode_scalar(ElementType::BFloat16, 1 + 0x1p-8 + 0x1p-40, "n"), 0x3F81);
  EXPECT_EQ(encode_scalar(ElementType::BFloat16, -1 - 0x3p-8, "n"), 0xBF82);
}

TEST(Files, AFailedWriteLeavesEarlierFilesWhole) {
  const fs::path folder = fs::path(testing::TempDir()) / format("tilewright-files-{}", getpid());
  fs::create_directories(folder);
  write_file(folder / "a", "old");
  const std::vector<FileContents> files = {{folder / "a", "new"}, {folder / "missing/b", "new"}};
  EXPECT_THROW(write_files(files), fs::filesystem_error);
  EXPECT_EQ(read_file(folder / "a", 3), "old");
  EXPECT_THROW(read_file(folder / "a", 2), fs::filesystem_error);
  EXPECT_EQ(fs::remove_all(folder), 2);
}

}  // namespace
}  // namespace tilewright
