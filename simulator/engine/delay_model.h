// In: something that the array is about to do. Out: how many cycles it takes.
//
// Without a model, the engine's own parts take no time. With one they take the chip's, for an estimate, or a
// random time, to show that order does not matter.
#pragma once

#include <cstdint>

#include "array/circuit.h"
#include "array/operations.h"
#include "simulator/timing/kernel_work.h"

namespace tilewright::simulation {

// A stretch of a core's work between two waits.
struct Computation {
  Tile core;
  int kernel = -1;  // in Manifest::instances, if the core knows
  int64_t cycles = 0;
  CostOrigin origin = CostOrigin::Counted;
  int64_t macs = 0;
  int64_t bytes = 0;
  int64_t overhead = 0;      // cycles of the core's own program: locks, the call, and clearing outputs
  int64_t paired_loads = 0;  // cycles in which both load ports work
  double bank_share = 0;     // of those, the ones in which they meet in one bank
  int operator_line = -1;    // in Manifest::lines, if the firing works for operators
};

// Where a transfer meets host memory.
struct HostEnd {
  int buffer = -1;  // none
  int64_t run = 0;  // bytes that are contiguous there
};

struct HostEnds {
  HostEnd read;
  HostEnd written;
};

// Arguments keep their addresses for as long as the engine lives.
class DelayModel {
 public:
  virtual ~DelayModel() = default;

  // From a lock's release until a waiter goes on.
  virtual int64_t wake_up() = 0;
  virtual int64_t compute(int64_t now, const Computation& computation) = 0;
  // Until a channel starts on a task.
  virtual int64_t task(int64_t now, const Channel& channel) = 0;
  // How many of the `bytes` that could move at once do so: at least a word.
  virtual int64_t burst(int64_t bytes) = 0;
  virtual int64_t transfer(int64_t now, const Circuit& circuit, int64_t bytes, const HostEnds& host) = 0;
  virtual int64_t instruction(int64_t now, const Instruction& instruction) = 0;
};

}  // namespace tilewright::simulation
