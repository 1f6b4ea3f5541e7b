// What the host does in one call, besides launching it: which buffers the NPU is handed, what is copied to
// and from them, and, where that depends on the call's variables, what each channel moves.
#pragma once

#include <cstdint>
#include <vector>

#include "device/tile.h"
#include "support/patterns/formula.h"
#include "support/patterns/strided_copy.h"

namespace tilewright {

// The runner's own memories. The caller's arrays have the numbers from 0, as in Manifest::buffers.
inline constexpr int kCarriedMemory = -1;   // shared by all configurations
inline constexpr int kExchangeMemory = -2;  // synced in each call
inline constexpr int kPrivateMemory = -3;   // starts with the constants, and is synced only when loaded

struct NpuBuffer {
  int memory = 0;
  int64_t bytes_read = 0;  // one past the last byte that a DMA reads
  int64_t bytes_written = 0;

  bool operator==(const NpuBuffer&) const = default;
};

struct HostCopy {
  int from = 0;  // memories
  int to = 0;
  StridedCopy copy;
  FormulaId shift;  // of its source
  GuardId guard;

  bool operator==(const HostCopy&) const = default;
};

// Where the instructions write a formula's value: one word, or two for a 64-bit type.
struct BoundWord {
  uint32_t address = 0;
  FormulaId formula;
  ElementType element = ElementType::Int32;

  bool operator==(const BoundWord&) const = default;
};

struct MoveShape {
  // One of the NPU's buffers. In a memory tile, the tile that holds it: 0 is the western neighbour.
  int buffer = 0;
  AccessPattern pattern;

  auto operator<=>(const MoveShape&) const = default;
};

struct ChannelMove {
  int shape = 0;
  FormulaId shift;
  GuardId guard;
  int32_t time = 0;  // in the mapper's schedule
  int64_t offset = 0;

  bool operator==(const ChannelMove&) const = default;
};

// Move `before` of this channel starts only once move `after` of another is complete.
struct ChannelWait {
  int before = 0;
  int channel = 0;
  int after = 0;

  bool operator==(const ChannelWait&) const = default;
};

// A channel to which the instructions give its tasks.
struct ChannelProgram {
  Channel channel;
  std::vector<int> descriptors;
  int rank = 0;  // of moves at one time, those of a lower rank start first
  std::vector<ChannelMove> moves;
  std::vector<ChannelWait> waits;

  bool operator==(const ChannelProgram&) const = default;
};

struct HostProgram {
  // As the instructions number them. A file of format 1 or 2 has none here: see Bundle::npu_buffers.
  std::vector<NpuBuffer> npu_buffers;
  int64_t carried_bytes = 0;
  int64_t exchange_bytes = 0;
  int64_t private_bytes = 0;
  // Before the launch, these are set to zero and then the copies are made.
  bool clears_carried = false;
  std::vector<AccessPattern> cleared;  // runs of the exchange
  std::vector<HostCopy> copies_in;
  std::vector<HostCopy> copies_out;

  RunTimeTable run_time;
  std::vector<BoundWord> bound_words;
  // Empty if every call makes the same moves, which the instructions then give.
  std::vector<MoveShape> shapes;
  std::vector<ChannelProgram> channels;

  int64_t bytes_of(int own_memory) const {
    return own_memory == kCarriedMemory    ? carried_bytes
           : own_memory == kExchangeMemory ? exchange_bytes
                                           : private_bytes;
  }
  bool operator==(const HostProgram&) const = default;
};

}  // namespace tilewright
