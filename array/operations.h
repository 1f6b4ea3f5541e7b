// The operations that configure the array and drive one call, whatever file holds them.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "device/firmware.h"
#include "device/tile.h"

namespace tilewright {

struct Write {
  uint32_t address = 0;
  uint32_t value = 0;

  bool operator==(const Write&) const = default;
};

// Changes only the bits of `mask`.
struct MaskWrite {
  uint32_t address = 0;
  uint32_t mask = 0;
  uint32_t value = 0;

  bool operator==(const MaskWrite&) const = default;
};

struct BlockWrite {
  uint32_t address = 0;
  std::vector<uint32_t> words;

  bool operator==(const BlockWrite&) const = default;
};

// Waits until the bits of `mask` equal `value`.
struct MaskPoll {
  uint32_t address = 0;
  uint32_t mask = 0;
  uint32_t value = 0;

  bool operator==(const MaskPoll&) const = default;
};

// Waits for one token from the channel, in each of `columns` x `rows` tiles from its own.
struct Sync {
  Channel channel;
  int columns = 1;
  int rows = 1;

  bool operator==(const Sync&) const = default;
};

// Points an interface tile's descriptor at a host buffer. `address` is that of its word kHostAddressWord.
struct AddressPatch {
  uint32_t address = 0;
  uint32_t buffer = 0;
  uint32_t offset = 0;  // as stored: with kUntranslatedBuffer from buffer kTranslatedBuffers on

  static AddressPatch to(uint32_t address, int buffer, int64_t byte_offset);
  // Negative if kUntranslatedBuffer is needed and missing.
  int64_t byte_offset() const;
  bool operator==(const AddressPatch&) const = default;
};

// An operation whose length we know but whose effect we do not model.
struct OpaqueOperation {
  int opcode = 0;
  std::vector<uint32_t> words;  // all of it
  std::string_view name;        // empty if we know none
  bool is_inert = false;        // known to leave descriptors, queues, switches and tokens as they are

  bool operator==(const OpaqueOperation&) const = default;
};

using Command = std::variant<Write, MaskWrite, BlockWrite, MaskPoll>;
using Instruction = std::variant<Write, MaskWrite, BlockWrite, MaskPoll, Sync, AddressPatch, OpaqueOperation>;

// Calls `visit` with a MaskWrite for each word that a Command or an Instruction writes.
template <typename Operation, typename Visitor>
void for_each_write(const Operation& operation, Visitor visit) {
  constexpr uint32_t kWholeWord = ~uint32_t{0};
  if (const auto* write = std::get_if<Write>(&operation)) {
    visit(MaskWrite{write->address, kWholeWord, write->value});
  } else if (const auto* masked = std::get_if<MaskWrite>(&operation)) {
    visit(*masked);
  } else if (const auto* block = std::get_if<BlockWrite>(&operation)) {
    uint32_t address = block->address;
    for (const uint32_t word : block->words) {
      visit(MaskWrite{address, kWholeWord, word});
      address += sizeof word;
    }
  }
}

}  // namespace tilewright
