// The expected words are those found in files made by Riallto and MLIR-AIE.
#include <gmock/gmock.h>

#include "bundle/bytes.h"
#include "bundle/xclbin/device_image.h"
#include "tests/bundle/sample_bundle.h"
#include "tests/support/expect_error.h"

namespace tilewright {
namespace {

using sample::npu1;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using Words = std::vector<uint32_t>;

TEST(DeviceImage, HasTheKnownHeadersAndChecksums) {
  // With its padding and its own header, this block makes 0x5EA words of commands.
  const Words cdo = write_cdo(std::vector<Command>{BlockWrite{0x220000, Words(0x5EA - 7)}});
  EXPECT_THAT(std::span(cdo).first(5), ElementsAre(4, 0x004F4443, 0x200, 0x5EA, 0xFFB0B3CE));
  const Words pdi = FilePart(write_pdi(cdo), "the PDI").words();
  EXPECT_EQ(pdi.size() * 4, 6416);
  EXPECT_EQ(pdi[0x04 + 31], 0x9AC12A78);
  EXPECT_EQ(pdi[0x24 + 15], 0x1D39289B);
  EXPECT_EQ(pdi[0x34 + 31], 0xFDFFEDD7);
}

TEST(DeviceImage, AlignsBlocksOfEveryLengthAndReadsThemBack) {
  for (const size_t length : {0, 1, 252, 253, 254, 1000}) {
    std::vector<Command> commands = {MaskPoll{8, 1, 1}};
    for (int i = 0; i < 4; ++i) {
      commands.insert(commands.end(),
                      {Write{4, 5}, MaskWrite{8, 6, 2}, BlockWrite{16, Words(length + i, 7)}});
      const Words cdo = write_cdo(commands);
      EXPECT_EQ((cdo.size() - length - i) % 4, 0);
      EXPECT_EQ(read_pdi(write_pdi(cdo)), commands);
    }
  }
}

Words cdo_of(const Words& commands) {
  const auto length = static_cast<uint32_t>(commands.size());
  Words cdo = {4, 0x004F4443, 0x200, length, ~(0x004F4647 + length)};
  cdo.insert(cdo.end(), commands.begin(), commands.end());
  return cdo;
}

TEST(DeviceImage, ReadsTheLongAddressFormsUpToAnEndMark) {
  EXPECT_THAT(read_cdo(cdo_of({0x30108, 0, 4, 5, 0x40107, 0, 8, 6, 2, 0x100, 0xBAD})),
              ElementsAre(Command(Write{4, 5}), Command(MaskWrite{8, 6, 2})));
}

TEST(DeviceImage, SkipsDelaysAndMarkers) {
  EXPECT_THAT(read_cdo(cdo_of({0x10104, 100, 0x20119, 1, 0x41, 0x20103, 4, 5})),
              ElementsAre(Command(Write{4, 5})));
}

// The words that XRT 2.26's transform wrote for these commands.
TEST(DeviceImage, ReadsWhatXclbinutilHasTransformed) {
  const std::vector<Command> commands = {Write{0x21F000, 2},
                                         Write{0x21F010, 0},
                                         MaskWrite{0x232000, 1, 0},
                                         BlockWrite{0x220000, {7, 8, 9}},
                                         BlockWrite{0x200400, Words(200)},
                                         MaskWrite{0x232000, 1, 1}};
  Words pdi = FilePart(write_pdi(write_cdo(commands)), "the PDI").words();
  std::ranges::copy(Words{1, 0x68, 0x688966}, pdi.begin() + 0x50);
  pdi.resize(0x59);
  pdi.insert(pdi.end(), {3, 2, 0x21F000, 2,        0x21F010, 0,       2, 1, 0x232000, 1, 0, 5, 2, 0, 0x220000,
                         0, 3, 0,        0x200400, 12,       0x100C8, 2, 1, 0x232000, 1, 1, 7, 8, 9});
  pdi.resize(0x59 + 229);
  EXPECT_EQ(read_pdi(bytes_of(pdi)), commands);

  const auto fault_at = [&](size_t word) {
    Words damaged = pdi;
    damaged[word] += 0x100;
    return error_of<BundleError>([&] { read_pdi(bytes_of(damaged)); }).id;
  };
  EXPECT_EQ(fault_at(0x35), "pdi-checksum");
  EXPECT_EQ(fault_at(0x51), "pdi-checksum");
  for (const size_t word : {1, 15, 20}) EXPECT_EQ(fault_at(0x59 + word), "cdo-command");
}

TEST(DeviceImage, NamesEachDamage) {
  for (const Words& commands :
       {Words{0x20103, 4}, {0x10103, 4}, {0x999}, {0x30108, 1, 4, 5}, {0xFF0105, ~0U}, {0x105}}) {
    EXPECT_EQ(error_of<BundleError>([&] { read_cdo(cdo_of(commands)); }).id, "cdo-command");
  }
  const auto fault_at = [](size_t byte) {
    std::string pdi = write_pdi(cdo_of({}));
    pdi[byte] ^= 1;
    return error_of<BundleError>([&] { read_pdi(pdi); }).id;
  };
  EXPECT_EQ(fault_at(0), "pdi-header");
  for (const size_t byte : {0x20, 0xA0, 0xD4}) EXPECT_EQ(fault_at(byte), "pdi-checksum");
  EXPECT_EQ(fault_at(0x154), "cdo-header");
  EXPECT_EQ(fault_at(0x15C), "cdo-checksum");
}

TEST(Transaction, HasTheKnownWords) {
  std::vector<Instruction> instructions;
  for (int id = 0; id < 3; ++id) {
    instructions.emplace_back(sample::set_descriptor(sample::kInterface, id, {.bytes = 4096}));
    instructions.emplace_back(sample::patch(id, id));
    if (id == 2) instructions.emplace_back(MaskWrite{0x1D200, 0x1F00, 0xF00});
    instructions.emplace_back(sample::start(sample::kHostOut, {.descriptor = id, .issues_token = id == 2}));
  }
  instructions.emplace_back(Sync{sample::kHostOut});
  const Words words = encode_transaction(instructions, npu1(), 4);
  EXPECT_THAT(std::span(words).first(4), ElementsAre(0x06030100, 0x104, 0xB, 0x1A4));
  EXPECT_THAT(std::span(words).last(17),
              ElementsAreArray<uint32_t>({3, 0, 0x1D200, 0, 0xF00, 0x1F00, 0x1C, 0, 0, 0x1D204, 0, 0x80000002,
                                          0x18, 0x80, 0x10, 0, 0x10100}));
  EXPECT_EQ(decode_transaction(words).instructions, instructions);
  EXPECT_EQ(read_instruction_words(write_hex_words(words)), words);
  EXPECT_EQ(read_instruction_words(bytes_of(words)), words);
}

TEST(Transaction, IgnoresPaddingAndFollowsSizes) {
  const Words words = {0x06040100, 0x108, 3,      17 * 4, 0xABCDEF04, 0xDEAD, 8,       0,        1,
                       3,          32,    0xDEAD, 0x106,  0x80,       16,     0x20001, 0x1010100};
  const Transaction transaction = decode_transaction(words);
  EXPECT_EQ(transaction.generation, 4);
  EXPECT_THAT(transaction.instructions,
              ElementsAre(Instruction(MaskPoll{8, 3, 1}),
                          Instruction(OpaqueOperation{6, {0x106}, "allow preemption", true}),
                          Instruction(Sync{{{2, 0}, Direction::ToStream, 1}})));
}

TEST(Transaction, ReadsTheCompactVersion) {
  const Words words = {0x06030001, 0x104,   6,    30 * 4,   0,    0x202C00, 7,       1,
                       0x1D000,    20,      8,    9,        3,    0x1D200,  0xF00,   0x1F00,
                       4,          0x1D228, 0,    0x400000, 0x81, 24,       0x1D004, 0xDEAD02,
                       64,         0,       0x80, 16,       0,    0x10100};
  EXPECT_THAT(
      decode_transaction(words).instructions,
      ElementsAre(Instruction(Write{0x202C00, 7}), Instruction(BlockWrite{0x1D000, {8, 9}}),
                  Instruction(MaskWrite{0x1D200, 0x1F00, 0xF00}), Instruction(MaskPoll{0x1D228, 0x400000, 0}),
                  Instruction(AddressPatch{0x1D004, 2, 64}), Instruction(Sync{sample::kHostOut})));
  EXPECT_EQ(split_operations(words).front().value_at, 6);
}

TEST(Transaction, NamesEachDamage) {
  const auto fault_with = [](size_t position, uint32_t value) {
    Words words = encode_transaction(sample::instructions(), npu1(), 1);
    words[position] = value;
    return error_of<BundleError>([&] { decode_transaction(words); });
  };
  EXPECT_THAT(fault_with(0, 0x06030002).message, HasSubstr("version 2.0"));
  EXPECT_THAT(fault_with(0, 0x06090100).message, HasSubstr("generation 9"));
  EXPECT_EQ(fault_with(2, 1).id, "instruction-header");
  EXPECT_EQ(fault_with(3, 16).id, "instruction-header");
  EXPECT_EQ(fault_with(4, 0x33).id, "instruction-encoding");
  EXPECT_EQ(fault_with(7, 1).id, "instruction-encoding");
  for (const uint32_t size : {0U, 25U, 0xFFFFFFFCU})
    EXPECT_EQ(fault_with(9, size).id, "instruction-encoding");
}

TEST(Transaction, BiasesTheOffsetsOfLaterBuffers) {
  EXPECT_EQ(sample::patch(0, 4, 64).offset, 64);
  EXPECT_EQ(sample::patch(0, 5, 64).offset, 0x80000040);
  EXPECT_EQ(sample::patch(0, 5, 64).byte_offset(), 64);
  EXPECT_EQ(error_of<BundleError>([] { sample::patch(0, 5, int64_t{1} << 31); }).id, "bundle-limit");
}

TEST(Transaction, TranslatesRialltosOperations) {
  Words words(17);
  words[0] = 0x11;
  words.insert(words.end(), {0x02000200, 0x2C00, 2, 0x06000121, 0, 640, 128, 0, 0, 0, 0, 0, 0x02000000,
                             0x0A000000, 9, 0x03000000, 0x00010100});
  EXPECT_THAT(
      decode_transaction(words).instructions,
      ElementsAre(Instruction(Write{0x202C00, 2}),
                  Instruction(sample::set_descriptor(sample::kInterface, 1, {.bytes = 2560})),
                  Instruction(sample::patch(1, 2, 128)), Instruction(OpaqueOperation{10, {0x0A000000, 9}}),
                  Instruction(Sync{sample::kHostOut})));
  words.pop_back();
  EXPECT_EQ(error_of<BundleError>([&] { decode_transaction(words); }).id, "instruction-encoding");
}

TEST(InstructionFile, ReadsTextAsPeopleSaveIt) {
  EXPECT_THAT(read_instruction_words("\xEF\xBB\xBF"
                                     "0000001a\r\n\r\n  0xB \t# why\r0000000C"),
              ElementsAre(0x1A, 0xB, 0xC));
  const auto fault_of = [](std::string_view text) {
    return error_of<BundleError>([&] { read_instruction_words(text); }).message;
  };
  EXPECT_THAT(fault_of("00000011\n0001"), HasSubstr("line 2"));
  EXPECT_THAT(fault_of("0x100000000"), HasSubstr("line 1"));
  EXPECT_THAT(fault_of(" \n"), HasSubstr("empty"));
  EXPECT_THAT(fault_of({"\177ELF\1\1\1\0", 8}), HasSubstr("ELF"));
  EXPECT_THAT(fault_of({"\xFF\xFE"
                        "0\0",
                        4}),
              HasSubstr("UTF-16"));
}

}  // namespace
}  // namespace tilewright
