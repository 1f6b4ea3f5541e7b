// What passes between a process and its worker. Both are of one build, so nothing here is a stored format.
//
//   Load     how to run, the xclbin (empty for lone kernels), each instance's object  ->  Done
//   Call     arena size, whether to record, new instructions or none, ranges  ->  Firings..., Done with
//   warnings Invoke   the cascade, each argument's role and bytes  ->  Done with the cascade and the outputs
//   Sample   an instance, the kind of data, the arguments' sizes and scalars  ->  Done with its counts
//
// A worker with counting builds answers a Call with each instance's counts.
// Any request may be answered by Failed with an error. A worker that crashes leaves a FaultRecord instead.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>

#include "simulator/cores/kernel_host.h"
#include "support/element_type.h"

namespace tilewright {

inline constexpr const char* kWorkerProgram = "tilewright-worker";

// The descriptors that a worker starts with, after the standard three.
inline constexpr int kWorkerSocket = 3;
inline constexpr int kWorkerFaultRecord = 4;
inline constexpr int kWorkerArena = 5;

// Asks a worker to record where it is, and exit.
inline constexpr int kTimeLimitSignal = SIGUSR1;

enum class MessageKind : uint64_t { Load, Call, Invoke, Sample, Done, Failed, Firings };

enum class KernelCode { Plain, Counting };

enum class SampleData { Ones, Varied };

struct SampleArgument {
  int64_t bytes = 0;
  uint64_t bits = 0;  // of a scalar
  ElementType element = ElementType::UInt8;
  bool is_buffer = false;
  bool is_read = false;

  auto operator<=>(const SampleArgument&) const = default;
};

struct ArenaRange {
  int64_t offset = 0;
  int64_t bytes = 0;
};

enum class FaultCause : int {
  Unknown,  // no handler ran
  Signal,
  StackOverflow,
  TimeLimit,
  Exit,
  Exception,
  OutsideVariable,
  OutsideBuffer,
  StaleBuffer,
  Misaligned,
  UnalignedTable,
  UnwrittenOutput,
  NotOverwritten,
  SharedInput,
  LoopPromise,
  NoCascade,
  CascadeUneven,
};

inline constexpr uint64_t kNullPageBytes = 4096;

// In iterations. `most` is negative where no limit was promised.
struct LoopCount {
  int64_t least = 0;
  int64_t most = 0;
  int64_t made = 0;
};

// Lives in memory that both processes map. A kernel can overwrite it, so the reader checks every index.
struct FaultRecord {
  Firing firing;         // its spans mean nothing outside the worker
  bool loading = false;  // the instance's static constructors are running

  FaultCause cause = FaultCause::Unknown;
  int signal = 0;
  std::array<char, 256> detail{};  // the name of the static that is nearest to the address
  LoopCount loop;
  // Offsets in the instance's code, innermost first.
  std::array<uint64_t, 8> frames{};
  int frame_count = 0;

  bool has_address = false;
  uint64_t address = 0;
  int64_t access_bytes = 0;  // 0 if unknown; the alignment for Misaligned
  bool writes = false;
  int port = -1;  // the parameter whose buffer is nearest to the address
  int64_t port_offset = 0;
  int64_t port_bytes = 0;
};

}  // namespace tilewright
