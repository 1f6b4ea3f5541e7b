// A stream, which joins the ends of one circuit: DMA channels, cores' ports or the cascade.
//
// It stores nothing. Once the source and every sink have offered memory, it moves the largest span that all
// of them can take, in one copy.
#pragma once

#include <span>
#include <vector>

#include "array/circuit.h"
#include "simulator/engine/agent.h"
#include "simulator/engine/array_state.h"
#include "simulator/engine/walker.h"

namespace tilewright::simulation {

class Fabric;
class Stream;

class StreamEnd {
 public:
  const Endpoint& endpoint() const { return endpoint_; }
  const Stream* stream() const { return stream_; }  // null if no circuit reaches it
  int64_t bytes_left() const {
    return remaining_;
  }  // of its offer; 0 if it has none
     // Of its offer; no buffer unless that is in host memory.
  HostEnd host_end() const {
    return remaining_ > 0 ? HostEnd{memory_.host_buffer, walker_.run()} : HostEnd();
  }
  // Who makes its offers. Null for a port of a tile that has no core.
  virtual const Agent* owner() const = 0;

 protected:
  explicit StreamEnd(Endpoint endpoint) : endpoint_(endpoint) {}
  ~StreamEnd() = default;

  // `pattern` is not empty, and must last until the offer has been taken.
  void offer(Place memory, const RunPattern& pattern, int64_t offset) {
    memory_ = memory;
    remaining_ = pattern.bytes;
    walker_.start(pattern, offset);
  }
  // After an offer that was not made from within offer_taken().
  void announce_offer();

  // These two matter only to a Fabric.
  std::optional<uint32_t> header_;  // to send before the offer
  // A source's offer ends its packet; or a sink's offer ends where a packet does.
  bool minds_packet_end_ = false;

 private:
  friend class Fabric;
  friend class Stream;

  // Returns whether it has made the next offer already.
  virtual bool offer_taken() = 0;
  void announce_to_fabric();

  int64_t remaining_ = 0;
  Place memory_;
  Walker walker_;
  Stream* stream_ = nullptr;
  Fabric* fabric_ = nullptr;
  Endpoint endpoint_;
};

class Stream final : public Actor {
 public:
  // `ends` are those of `circuit`, the source first. If the circuit has a fault, nothing ever moves.
  Stream(ArrayState& state, Circuit circuit, std::vector<StreamEnd*> ends);

  void resume() override;

  std::span<StreamEnd* const> ends() const { return ends_; }
  const Circuit& circuit() const { return circuit_; }

 private:
  friend class StreamEnd;

  void pump();
  void complete(int64_t bytes);
  void copy(int64_t bytes);

  ArrayState& state_;
  int without_offer_;  // ends; a fault counts as one more
  std::vector<StreamEnd*> ends_;
  int64_t in_flight_ = 0;  // bytes, with a DelayModel
  Circuit circuit_;
};

inline void StreamEnd::announce_offer() {
  if (stream_ != nullptr) {
    if (--stream_->without_offer_ == 0) stream_->pump();
  } else if (fabric_ != nullptr) {
    announce_to_fabric();
  }
}

}  // namespace tilewright::simulation
