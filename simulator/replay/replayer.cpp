#include "simulator/replay/replayer.h"

#include <algorithm>

namespace tilewright::simulation {

void Replayer::call(std::span<const Instruction> instructions, std::span<const HostRange> buffers) {
  const bool is_repeat = engine_.state().calls > 0 && std::ranges::equal(instructions_, instructions) &&
                         std::ranges::equal(buffers_, buffers, {}, &HostRange::bytes, &HostRange::bytes);
  repeats_ = is_repeat ? repeats_ + 1 : 0;
  if (!is_repeat) {
    recording_.reset();
    instructions_.assign(instructions.begin(), instructions.end());
  }
  buffers_.assign(buffers.begin(), buffers.end());

  const auto start = std::chrono::steady_clock::now();
  if (recording_) {
    recording_->replay(kernels_, buffers_);
  } else {
    if (repeats_ == 1 && !gains_from_threads_ && engine_.state().scheduler.delays() == nullptr &&
        !engine_.depends_on_data()) {
      record();
    } else {
      engine_.call(instructions_, buffers_);
    }
    long_firings_ = kernels_.long_firings();
  }
  // A replay has one thread. Recording is slow, so it may take a replay to show how much of a call could be
  // shared.
  gains_from_threads_ = 2 * long_firings_ > std::chrono::steady_clock::now() - start;
  if (gains_from_threads_) recording_.reset();
}

void Replayer::record() {
  const Snapshot before = engine_.snapshot();
  engine_.state().log = &recording_.emplace(buffers_);
  kernels_.log_to(&*recording_);
  engine_.call(instructions_, buffers_);
  engine_.state().log = nullptr;
  kernels_.log_to(nullptr);
  if (!recording_->is_whole() || engine_.snapshot() != before) recording_.reset();
}

}  // namespace tilewright::simulation
