// A CDO is a header and a list of commands.
#include <algorithm>

#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "bundle/xclbin/device_image.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

constexpr uint32_t kCdoMagic = 0x004F4443;
constexpr uint32_t kCdoVersion = 0x200;
constexpr uint32_t kLongCommand = 255;  // as a payload's length: the real one follows

enum CommandId : uint32_t {
  kEndMark = 0x100,
  kCdoMaskPoll = 0x101,
  kCdoMaskWrite = 0x102,
  kCdoWrite = 0x103,
  kDelay = 0x104,
  kCdoBlockWrite = 0x105,
  kCdoMaskPoll64 = 0x106,
  kCdoMaskWrite64 = 0x107,
  kCdoWrite64 = 0x108,
  kNoOperation = 0x111,
  kMarker = 0x119,
};

bool touches_the_array(uint32_t id) { return id != kNoOperation && id != kDelay && id != kMarker; }

struct CommandEncoder {
  std::vector<uint32_t>& cdo;

  void begin(CommandId id, size_t payload_words) const {
    const auto length = static_cast<uint32_t>(payload_words);
    cdo.push_back(std::min(length, kLongCommand) << 16 | id);
    if (length >= kLongCommand) cdo.push_back(length);
  }
  void add(CommandId id, std::initializer_list<uint32_t> payload) const {
    begin(id, payload.size());
    cdo.insert(cdo.end(), payload);
  }
  void operator()(const Write& op) const { add(kCdoWrite, {op.address, op.value}); }
  void operator()(const MaskWrite& op) const { add(kCdoMaskWrite, {op.address, op.mask, op.value}); }
  void operator()(const MaskPoll& op) const { add(kCdoMaskPoll64, {0, op.address, op.mask, op.value, 0}); }
  void operator()(const BlockWrite& op) const {
    const size_t payload = 2 + op.words.size();
    const size_t data_start = cdo.size() + (payload >= kLongCommand ? 4 : 3);
    if (const size_t padding = -data_start % kImageAlignmentWords; padding != 0) {
      begin(kNoOperation, padding - 1);
      cdo.resize(cdo.size() + padding - 1);
    }
    begin(kCdoBlockWrite, payload);
    cdo.insert(cdo.end(), {0, op.address});
    cdo.insert(cdo.end(), op.words.begin(), op.words.end());
  }
};

[[noreturn]] void refuse_command(size_t start, std::string_view fault) {
  refuse_file({.id = "cdo-command", .message = format("the command at word {} of the CDO {}", start, fault)});
}

Command decode_command(uint32_t id, WordSpan payload, size_t start) {
  if (id == kCdoBlockWrite || id == kCdoMaskPoll64 || id == kCdoMaskWrite64 || id == kCdoWrite64) {
    if (payload.empty() || payload[0] != 0) refuse_command(start, "has no address in the array");
    payload = payload.subspan(1);
  }
  const auto require_length = [&](bool right) {
    if (!right) refuse_command(start, format("has the wrong length for id {:#x}", id));
  };
  switch (id) {
    case kCdoWrite:
    case kCdoWrite64:
      require_length(payload.size() == 2);
      return Write{payload[0], payload[1]};
    case kCdoMaskWrite:
    case kCdoMaskWrite64:
      require_length(payload.size() == 3);
      return MaskWrite{payload[0], payload[1], payload[2]};
    case kCdoMaskPoll:
    case kCdoMaskPoll64:
      require_length(payload.size() >= 4);
      return MaskPoll{payload[0], payload[1], payload[2]};
    case kCdoBlockWrite:
      require_length(!payload.empty());
      return BlockWrite{payload[0], {payload.begin() + 1, payload.end()}};
    default:
      refuse_command(start, format("has the unknown id {:#x}", id));
  }
}

// Of each command of a group.
size_t grouped_payload_words(uint32_t id, size_t start) {
  if (id == kCdoWrite) return 2;
  if (id == kCdoMaskWrite || id == kCdoWrite64) return 3;
  if (id == kCdoMaskWrite64 || id == kCdoBlockWrite) return 4;
  refuse_command(start, format("has the unknown id {:#x}", id));
}

}  // namespace

std::vector<uint32_t> write_cdo(std::span<const Command> commands) {
  require_at_most(std::ssize(commands), kMaxCommands, "configuration commands");
  std::vector<uint32_t> cdo = {kCdoHeaderWords - 1, kCdoMagic, kCdoVersion, 0, 0};
  for (const Command& command : commands) std::visit(CommandEncoder{cdo}, command);
  require_at_most(std::ssize(cdo) * kWordBytes, kMaxConfigurationBytes, "bytes of configuration");
  cdo[3] = static_cast<uint32_t>(cdo.size() - kCdoHeaderWords);
  cdo[4] = header_checksum(WordSpan(cdo).first(kCdoHeaderWords));
  return cdo;
}

std::vector<Command> read_cdo(WordSpan cdo) {
  if (cdo.size() < kCdoHeaderWords || cdo[0] != kCdoHeaderWords - 1 || cdo[1] != kCdoMagic ||
      cdo[2] != kCdoVersion) {
    refuse_file({.id = "cdo-header", .message = "the PDI does not hold a CDO of version 2"});
  }
  if (const uint32_t expected = header_checksum(cdo.first(kCdoHeaderWords)); cdo[4] != expected) {
    refuse_file({.id = "cdo-checksum",
                 .message = format("the CDO's header has the checksum {:#010x}, but its words give {:#010x}",
                                   cdo[4], expected)});
  }
  if (cdo[3] > cdo.size() - kCdoHeaderWords) {
    refuse_file({.id = "cdo-header",
                 .message = format("the CDO says that it has {}, but has {}", counted(cdo[3], "word"),
                                   grouped(std::ssize(cdo) - int64_t{kCdoHeaderWords}))});
  }
  cdo = cdo.first(kCdoHeaderWords + cdo[3]);
  std::vector<Command> commands;
  for (size_t at = kCdoHeaderWords; at < cdo.size();) {
    const size_t start = at++;
    const uint32_t id = cdo[start] & 0xFFFF;
    if (id == kEndMark) break;
    size_t length = cdo[start] >> 16 & 0xFF;
    if (length == kLongCommand && at < cdo.size()) length = cdo[at++];
    if (length > cdo.size() - at) refuse_command(start, "is cut short");
    if (touches_the_array(id)) commands.push_back(decode_command(id, cdo.subspan(at, length), start));
    require_at_most(std::ssize(commands), kMaxCommands, "or more configuration commands");
    at += length;
  }
  return commands;
}

std::vector<Command> read_grouped_commands(WordSpan groups, WordSpan data) {
  std::vector<Command> commands;
  size_t data_used = 0;
  for (size_t at = 0; at < groups.size();) {
    const size_t start = at;
    if (groups.size() - at < 2) refuse_command(start, "is cut short");
    const uint32_t id = kEndMark | groups[at++];  // a group keeps the low byte alone
    const size_t count = groups[at++];
    const size_t length = grouped_payload_words(id, start);
    if (count * length > groups.size() - at) refuse_command(start, "is cut short");
    require_at_most(static_cast<int64_t>(commands.size() + count), kMaxCommands,
                    "or more configuration commands");
    for (const size_t end = at + count * length; at < end; at += length) {
      const WordSpan payload = groups.subspan(at, length);
      if (id != kCdoBlockWrite) {
        commands.push_back(decode_command(id, payload, start));
        continue;
      }
      // The blocks follow one another. Bit 16 of a length only says that the block is all zeros.
      const size_t words = payload[3] & 0xFFFF;
      if (payload[2] != data_used * kWordBytes || words > data.size() - data_used)
        refuse_command(start, "has its data in the wrong place");
      auto block = std::get<BlockWrite>(decode_command(id, payload.first(2), start));
      const WordSpan contents = data.subspan(data_used, words);
      block.words.assign(contents.begin(), contents.end());
      commands.emplace_back(std::move(block));
      data_used += words;
    }
  }
  return commands;
}

}  // namespace tilewright
