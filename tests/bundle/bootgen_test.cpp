// AMD's bootgen, as a second reader and writer of device images.
#include <gmock/gmock.h>
#include <unistd.h>

#include "bundle/bytes.h"
#include "bundle/xclbin/device_image.h"
#include "support/system/files.h"
#include "support/system/process.h"
#include "tests/bundle/sample_bundle.h"

namespace tilewright {
namespace {

class Bootgen : public testing::Test {
 protected:
  void SetUp() override {
    if (!program_) GTEST_SKIP() << "bootgen was not found. Run: apt-get install xilinx-bootgen";
    std::filesystem::create_directories(folder_);
    commands_.emplace_back(BlockWrite{address_of({sample::kMemory}), std::vector<uint32_t>(300, 7)});
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {program_->string(), "-arch", "versal"});
    const ProcessResult result = run_process(arguments, folder_);
    EXPECT_TRUE(result.succeeded()) << result.output << result.errors;
    return result.output;
  }

  std::optional<std::filesystem::path> program_ = find_program("bootgen");
  std::filesystem::path folder_ = testing::TempDir() + format("tilewright-bootgen-{}", getpid());
  std::vector<Command> commands_ = sample::bundle().configuration;
};

TEST_F(Bootgen, ReadsOurImage) {
  write_file(folder_ / "ours.pdi", write_pdi(write_cdo(commands_)));
  const std::string listing = run({"-read", "ours.pdi"});
  EXPECT_THAT(listing, testing::HasSubstr("aie_image"));
  EXPECT_THAT(listing, testing::ContainsRegex(
                           format("unencrypted_length .0x04. : {:#010x}", write_cdo(commands_).size())));
}

TEST_F(Bootgen, MakesAnImageOfTheSameCommandsFromOurCdo) {
  write_file(folder_ / "ours.bin", bytes_of(write_cdo(commands_)));
  write_file(folder_ / "image.bif",
             "all: { id_code = 0x14ca8093 extended_id_code = 0x01\n"
             "image { name=aie_image, id=0x1c000000 { type=cdo file=ours.bin } } }\n");
  run({"-image", "image.bif", "-o", "theirs.pdi", "-w"});
  const std::string theirs = read_bundle_file(folder_ / "theirs.pdi");
  EXPECT_EQ(read_pdi(theirs), commands_);
  EXPECT_EQ(write_pdi(write_cdo(commands_)), theirs);
}

// MLIR-AIE gives it three files, with 64-bit addresses, and it shortens those that it can.
TEST_F(Bootgen, MergesSeveralCdosIntoOneThatWeRead) {
  const auto write_part = [&](const std::string& name, std::vector<uint32_t> words) {
    const auto length = static_cast<uint32_t>(words.size());
    words.insert(words.begin(), {4, 0x004F4443, 0x200, length, ~(0x004F4647 + length)});
    write_file(folder_ / name, bytes_of(words));
  };
  write_part("elfs.bin", {0x40107, 0, 0x232000, 1, 0, 0x20111, 0, 0, 0x50105, 0, 0x220000, 7, 8, 9});
  write_part("init.bin", {0x30108, 0, 0x21F000, 2, 0x50106, 0, 0x232004, 2, 0, 1});
  write_part("enable.bin", {0x40107, 0, 0x232000, 1, 1});
  write_file(
      folder_ / "image.bif",
      "all: { id_code = 0x14ca8093 extended_id_code = 0x01\n"
      "image { name=aie_image, id=0x1c000000 { type=cdo file=elfs.bin file=init.bin file=enable.bin } } }\n");
  run({"-image", "image.bif", "-o", "theirs.pdi", "-w"});
  EXPECT_EQ(read_pdi(read_bundle_file(folder_ / "theirs.pdi")),
            (std::vector<Command>{MaskWrite{0x232000, 1, 0}, BlockWrite{0x220000, {7, 8, 9}},
                                  Write{0x21F000, 2}, MaskPoll{0x232004, 2, 0}, MaskWrite{0x232000, 1, 1}}));
}

}  // namespace
}  // namespace tilewright
