// In: an engine's calls, one after another. Out: the same effects, from a recording where one will do.
//
// If no core depends on data, then once a call has left the array as it found it, the same call has the same
// effects again. The second such call is the one recorded: a single call should not pay for it.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "simulator/engine/engine.h"
#include "simulator/replay/recording.h"

namespace tilewright::simulation {

class Replayer {
 public:
  // Both must outlive it.
  Replayer(Engine& engine, KernelCalls& kernels) : engine_(engine), kernels_(kernels) {}

  // As Engine::call.
  void call(std::span<const Instruction> instructions, std::span<const HostRange> buffers);
  // Whether the latest call, made again, would be replayed.
  bool has_recording() const { return recording_.has_value(); }

 private:
  void record();

  Engine& engine_;
  KernelCalls& kernels_;
  // Of the latest call.
  std::vector<Instruction> instructions_;
  std::vector<HostRange> buffers_;
  int64_t repeats_ = 0;
  std::chrono::nanoseconds long_firings_{};  // of the latest that was not replayed
  bool gains_from_threads_ = false;
  std::optional<Recording> recording_;
};

}  // namespace tilewright::simulation
