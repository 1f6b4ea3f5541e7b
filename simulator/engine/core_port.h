// A core's end of a stream or of the cascade.
#pragma once

#include <span>

#include "simulator/engine/stream.h"

namespace tilewright::simulation {

class CorePort final : public StreamEnd {
 public:
  static constexpr int64_t kCapacity = 4096;

  CorePort(ArrayState& state, Endpoint endpoint) : StreamEnd(endpoint), state_(state) {}

  void attach(Agent& core) { core_ = &core; }
  const Agent* owner() const override { return core_; }

  // The core is woken once all of `words` have moved.
  void send(std::span<const std::byte> words, bool ends_packet);
  void receive(std::span<std::byte> words);

 private:
  std::byte* stage(int64_t bytes);
  bool offer_taken() override;

  ArrayState& state_;
  Agent* core_ = nullptr;
  RunPattern pattern_;
  // A stream copies only between the engine's own memories, which have room for marks.
  std::byte* staging_ = nullptr;
  std::span<std::byte> destination_;
};

}  // namespace tilewright::simulation
