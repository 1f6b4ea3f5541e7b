#include "bundle/instructions/transaction.h"

#include <algorithm>
#include <array>

#include "bundle/bytes.h"
#include "bundle/instructions/stream_dialects.h"
#include "bundle/limits.h"
#include "device/registers.h"
#include "support/arithmetic.h"

namespace tilewright {

using namespace dialects;

namespace {

constexpr uint32_t kHeaderWords = 4;
// The major number is the lower byte.
constexpr uint32_t kVersion = 0x0100;
constexpr uint32_t kCompactVersion = 0x0001;  // the same operations without padding or fixed sizes
constexpr uint32_t kMemoryTileRows = 1;

enum TransactionOpcode : uint32_t {
  kWrite = 0x00,
  kBlockWrite = 0x01,
  kMaskWrite = 0x03,
  kMaskPoll = 0x04,
  kBusyMaskPoll = 0x07,
  kSync = 0x80,  // from here on, the second word is the size
  kAddressPatch = 0x81,
};

struct OpaqueKind {
  int opcode;
  int words;  // 0 if it states its size
  std::string_view name;
  bool is_inert;
};

constexpr auto kOpaqueKinds = std::to_array<OpaqueKind>({
    {0x05, 1, "do nothing", true},
    {0x06, 1, "allow preemption", true},
    {0x08, 4, "load a device image", false},
    {0x09, 2, "begin loading programs", true},
    {0x0A, 4, "create a scratchpad", true},
    {0x0B, 2, "update the scratchpad's table", true},
    {0x0C, 3, "update a register from the scratchpad", false},
    {0x0D, 1, "store the scratchpad", true},
    {0x82, 0, "read registers", true},
    {0x83, 0, "record the time", true},
    {0x84, 0, "wait for several tokens", false},
});

OpaqueKind opaque_kind(int opcode) {
  const auto found = std::ranges::find(kOpaqueKinds, opcode, &OpaqueKind::opcode);
  return found != kOpaqueKinds.end() ? *found : OpaqueKind{opcode, 0, "", false};
}

bool is_compact(WordSpan stream) { return (stream[0] & 0xFFFF) == kCompactVersion; }

uint32_t pack_bytes(int highest, int high, int low, int lowest) {
  ensure(((highest | high | low | lowest) & ~0xFF) == 0, "each field of an instruction fits its byte");
  return static_cast<uint32_t>(highest) << 24 | high << 16 | low << 8 | lowest;
}

struct Encoder {
  std::vector<uint32_t>& stream;

  void add(std::initializer_list<uint32_t> words) const { stream.insert(stream.end(), words); }
  void operator()(const Write& op) const { add({kWrite, 0, op.address, 0, op.value, 24}); }
  void operator()(const MaskWrite& op) const { add({kMaskWrite, 0, op.address, 0, op.value, op.mask, 28}); }
  void operator()(const MaskPoll& op) const { add({kMaskPoll, 0, op.address, 0, op.value, op.mask, 28}); }
  void operator()(const BlockWrite& op) const {
    const Tile tile = locate(op.address).tile;
    add({kBlockWrite, pack_bytes(0, 0, tile.row, tile.column), op.address,
         static_cast<uint32_t>(16 + kWordBytes * op.words.size())});
    stream.insert(stream.end(), op.words.begin(), op.words.end());
  }
  void operator()(const Sync& op) const {
    const Channel& channel = op.channel;
    add({kSync, 16, pack_bytes(0, channel.tile.column, channel.tile.row, static_cast<int>(channel.direction)),
         pack_bytes(channel.number, op.columns, op.rows, 0)});
  }
  void operator()(const AddressPatch& op) const {
    add({kAddressPatch, 48, 0, 0, 0, 0, op.address, 0, op.buffer, 0, op.offset, 0});
  }
  void operator()(const OpaqueOperation& op) const {
    stream.insert(stream.end(), op.words.begin(), op.words.end());
  }
};

// Version 0.1 pads the first word, and gives an address two.
int address_word(bool compact) { return compact ? 1 : 2; }
int value_word(bool compact) { return compact ? 2 : 4; }

int64_t operation_words(WordSpan stream, int64_t start) {
  const WordSpan rest = stream.subspan(start);
  const bool compact = is_compact(stream);
  const auto stated = [&](size_t size_word, uint32_t least_words) -> int64_t {
    if (size_word >= rest.size()) return least_words;
    const uint32_t bytes = rest[size_word];
    if (bytes % kWordBytes != 0 || bytes / kWordBytes < least_words) {
      refuse_operation(start, format("says that it has {}", counted(bytes, "byte")));
    }
    return bytes / kWordBytes;
  };
  switch (const uint32_t opcode = byte_of(rest[0], 0)) {
    case kWrite:
      return compact ? 3 : stated(5, 6);
    case kBlockWrite:
      return compact ? stated(2, 3) : stated(3, 4);
    case kMaskWrite:
    case kMaskPoll:
    case kBusyMaskPoll:
      return compact ? 4 : stated(6, 7);
    case kSync:
      return stated(1, 4);
    case kAddressPatch:
      return stated(1, compact ? 6 : 12);
    default:
      if (opcode > kSync) return stated(1, 2);
      if (const int words = opaque_kind(static_cast<int>(opcode)).words; words > 0) return words;
      refuse_operation(start, format("has the unknown opcode {:#x}", opcode));
  }
}

OperationSpan measure_operation(WordSpan stream, int64_t start) {
  OperationSpan span{byte_of(stream[start], 0), start, operation_words(stream, start)};
  if (span.opcode == kWrite) span.value_at = start + value_word(is_compact(stream));
  return span;
}

void check_header(WordSpan words) {
  const auto refuse = [](const std::string& fault) {
    refuse_file({.id = "instruction-header", .message = "the instruction stream " + fault});
  };
  if (words.size() < kHeaderWords)
    refuse(format("has {}, less than a header", counted(std::ssize(words), "word")));
  if ((words[0] & 0xFFFF) != kVersion && !is_compact(words)) {
    refuse(format("has version {}.{}; only 0.1 and 1.0 can be read", byte_of(words[0], 0),
                  byte_of(words[0], 1)));
  }
  if (words[3] != words.size_bytes()) {
    refuse(format("says that it has {}, but has {}", counted(words[3], "byte"),
                  grouped(std::ssize(words) * kWordBytes)));
  }
  for (const Device& device : Device::all()) {
    if (device.generation == byte_of(words[0], 2) && device.rows == byte_of(words[0], 3) &&
        byte_of(words[1], 1) == kMemoryTileRows) {
      return;
    }
  }
  refuse(format("is for an unknown device (generation {}, {} rows, {} of memory tiles)", byte_of(words[0], 2),
                byte_of(words[0], 3), byte_of(words[1], 1)));
}

Instruction decode_current_operation(const OperationSpan& span, WordSpan op, bool compact) {
  const auto narrow = [&](int low_word) {
    if (op[low_word + 1] != 0) refuse_operation(span.start, "has an operand of more than 32 bits");
    return op[low_word];
  };
  const int address_at = address_word(compact);
  const int value_at = value_word(compact);
  const auto address = [&] { return compact ? op[address_at] : narrow(address_at); };
  switch (span.opcode) {
    case kWrite:
      return Write{address(), op[value_at]};
    case kBlockWrite:
      return BlockWrite{op[address_at], {op.begin() + address_at + 2, op.end()}};
    case kMaskWrite:
      return MaskWrite{address(), op[value_at + 1], op[value_at]};
    case kMaskPoll:
    case kBusyMaskPoll:
      return MaskPoll{address(), op[value_at + 1], op[value_at]};
    case kSync:
      return decode_sync(op[2], op[3]);
    case kAddressPatch:
      if (compact) return AddressPatch{op[2], op[3] & 0xFF, narrow(4)};
      return AddressPatch{narrow(6), narrow(8), narrow(10)};
    default:
      const OpaqueKind kind = opaque_kind(span.opcode);
      return OpaqueOperation{span.opcode, {op.begin(), op.end()}, kind.name, kind.is_inert};
  }
}

}  // namespace

void dialects::refuse_operation(int64_t start, std::string_view fault) {
  refuse_file({.id = "instruction-encoding",
               .message = format("the operation at word {} of the instructions {}", start, fault)});
}

Sync dialects::decode_sync(uint32_t place, uint32_t range) {
  const Direction direction = (place & 1) != 0 ? Direction::ToStream : Direction::ToMemory;
  return {{{byte_of(place, 2), byte_of(place, 1)}, direction, byte_of(range, 3)},
          byte_of(range, 2),
          byte_of(range, 1)};
}

std::vector<uint32_t> encode_transaction(std::span<const Instruction> instructions, const Device& device,
                                         int columns) {
  require_at_most(std::ssize(instructions), kMaxInstructions, "instructions");
  std::vector<uint32_t> stream = {pack_bytes(device.rows, device.generation, 0, 0) | kVersion,
                                  pack_bytes(0, 0, kMemoryTileRows, columns),
                                  static_cast<uint32_t>(instructions.size()), 0};
  for (const Instruction& instruction : instructions) std::visit(Encoder{stream}, instruction);
  require_at_most(std::ssize(stream) * kWordBytes, kMaxInstructionBytes, "bytes of instructions");
  stream[3] = static_cast<uint32_t>(stream.size() * kWordBytes);
  return stream;
}

// Riallto's stream starts with the length of its prologue, and a transaction with the device's rows in its
// highest byte.
bool is_riallto_stream(WordSpan words) { return !words.empty() && words[0] >= 1 && words[0] <= 0xFF; }

std::vector<OperationSpan> split_operations(WordSpan words) {
  require_at_most(std::ssize(words) * kWordBytes, kMaxInstructionBytes, "bytes of instructions");
  const bool riallto = is_riallto_stream(words);
  if (!riallto) check_header(words);
  int64_t start = riallto ? words[0] : kHeaderWords;
  if (start > std::ssize(words)) refuse_operation(0, "is cut short");
  std::vector<OperationSpan> spans;
  for (; start < std::ssize(words); start += spans.back().words) {
    spans.push_back(riallto ? measure_riallto_operation(words, start) : measure_operation(words, start));
    if (spans.back().words > std::ssize(words) - start) refuse_operation(start, "is cut short");
    require_at_most(std::ssize(spans), kMaxInstructions, "or more instructions");
  }
  if (!riallto && spans.size() != words[2]) {
    refuse_file({.id = "instruction-header",
                 .message = format("the instruction stream says that it has {}, but has {}",
                                   counted(words[2], "operation"), grouped(std::ssize(spans)))});
  }
  return spans;
}

void decode_operation(WordSpan words, const OperationSpan& span, std::vector<Instruction>& instructions) {
  const WordSpan op = words.subspan(span.start, span.words);
  if (is_riallto_stream(words)) {
    decode_riallto_operation(span, op, instructions);
  } else {
    instructions.push_back(decode_current_operation(span, op, is_compact(words)));
  }
}

Transaction decode_transaction(WordSpan words) {
  const std::vector<OperationSpan> spans = split_operations(words);
  const bool riallto = is_riallto_stream(words);
  Transaction transaction{.generation = riallto ? riallto_device().generation : byte_of(words[0], 2),
                          .columns = riallto ? 0 : byte_of(words[1], 0)};
  transaction.instructions.reserve(spans.size());
  for (const OperationSpan& span : spans) decode_operation(words, span, transaction.instructions);
  return transaction;
}

}  // namespace tilewright
