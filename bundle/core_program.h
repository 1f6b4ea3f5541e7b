// What a core does, as data: registers do not say. The simulator, the validator and the exporters all read
// this one description. A core runs `body` over and over; one pass serves one host call.
//
//   loop 720 { acquire 49; acquire 50; call gray(ring 0 [0], ring 1 [0], word at 0x70400);
//              release 48; release 51; advance 0; advance 1 }
//
// Addresses and lock numbers are the core's own view (Device::core_windows).
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "device/tile.h"
#include "support/patterns/strided_copy.h"

namespace tilewright {

// base + the sum of strides[i] * (the index of the i-th enclosing loop, outermost first), modulo 2^64.
// Missing strides are zero.
struct Affine {
  int64_t base = 0;
  std::vector<int64_t> strides;

  bool operator==(const Affine&) const = default;
};

// Buffers that a core uses in turn. Its position starts at 0 and carries over from one pass to the next.
struct CoreRing {
  std::vector<uint32_t> slots;  // addresses
  int64_t slot_bytes = 0;

  bool operator==(const CoreRing&) const = default;
};

// `bytes` bytes from `offset` in slots[(position + slot) mod depth]. `slot` may be negative.
struct BufferArgument {
  int ring = 0;
  Affine slot;
  int64_t offset = 0;
  int64_t bytes = 0;

  bool operator==(const BufferArgument&) const = default;
};

// The low bytes of `bits`: a constant, or a function of the loop indices.
struct ImmediateArgument {
  Affine bits;

  bool operator==(const ImmediateArgument&) const = default;
};

// The `bytes` bytes at `address`, read at the call: a run-time parameter, or an entry of a table.
struct MemoryArgument {
  Affine address;
  int bytes = 4;

  bool operator==(const MemoryArgument&) const = default;
};

using CoreArgument = std::variant<BufferArgument, ImmediateArgument, MemoryArgument>;

// Waits until the lock holds `count`, and takes that many.
struct AcquireOp {
  int lock = 0;
  int count = 1;

  bool operator==(const AcquireOp&) const = default;
};

struct ReleaseOp {
  int lock = 0;
  int count = 1;

  bool operator==(const ReleaseOp&) const = default;
};

// Moves a ring's position on.
struct AdvanceOp {
  int ring = 0;
  int count = 1;

  bool operator==(const AdvanceOp&) const = default;
};

struct CallOp {
  int instance = 0;                     // in Manifest::instances
  std::vector<CoreArgument> arguments;  // one for each parameter, in order
  int line = 0;                         // in Manifest::lines
  int64_t cycles = 0;                   // as declared; 0 if not

  bool operator==(const CallOp&) const = default;
};

// Moves bytes from one buffer to another. The copy's offsets count from theirs.
struct CopyOp {
  BufferArgument from;
  BufferArgument to;
  StridedCopy copy;

  bool operator==(const CopyOp&) const = default;
};

struct ClearOp {
  BufferArgument buffer;

  bool operator==(const ClearOp&) const = default;
};

// An iteration of a loop whose count the host writes for each call, as a signed word.
struct Iteration {
  uint32_t count_address = 0;
  Affine index;

  bool operator==(const Iteration&) const = default;
};

// What follows, until the next GuardOp or the end of the pass, happens only if each index is below its count.
struct GuardOp {
  std::vector<Iteration> iterations;

  bool operator==(const GuardOp&) const = default;
};

struct CoreOp;

struct LoopOp {
  int64_t count = 0;
  std::vector<CoreOp> body;

  bool operator==(const LoopOp&) const;
};

struct CoreOp {
  std::variant<AcquireOp, ReleaseOp, AdvanceOp, CallOp, LoopOp, CopyOp, ClearOp, GuardOp> op;

  bool operator==(const CoreOp&) const = default;
};

inline bool LoopOp::operator==(const LoopOp& other) const {
  return count == other.count && body == other.body;
}

struct CoreProgram {
  Tile tile;
  std::vector<CoreRing> rings;
  std::vector<CoreOp> body;

  bool operator==(const CoreProgram&) const = default;
};

}  // namespace tilewright
