// What the engine asks of a core, and offers it. A kind of core derives from this and writes resume(), which
// runs until it has to wait:
//
//   void resume() override {
//     if (!acquire(input_lock_, 1)) return;  // resumed when the lock changes, and tries again
//     ...
//     send(Endpoint::Kind::Cascade, sums);   // resumed when the neighbour has taken them
//   }
#pragma once

#include <span>
#include <string>
#include <vector>

#include "simulator/engine/agent.h"
#include "simulator/engine/array_state.h"
#include "simulator/engine/core_port.h"
#include "support/arithmetic.h"

namespace tilewright::simulation {

class Core : public Agent {
 public:
  virtual ~Core() = default;

  Tile tile() const { return tile_; }
  bool is_enabled() const { return is_enabled_; }

  // Whether what it does next can depend on the contents of memory or of a stream. If it can, no call is
  // replayed, and none runs without data.
  virtual bool depends_on_data() const { return true; }
  // For a core that does not depend on data: all that decides what it does next.
  virtual void add_to(Snapshot& /*snapshot*/) const {}
  // The scheduler's steps that it is known to spend in a call, so that an endless one is refused at once.
  virtual int64_t least_steps() const { return 0; }
  // False if it is known to have left a part of the first call undone.
  virtual bool has_finished_a_call() const { return true; }

  Wait current_wait() const final;

 protected:
  // Throws BundleError unless `tile` is a compute tile of the partition.
  Core(ArrayState& state, Tile tile);

  ArrayState& state() const { return state_; }
  const std::string& name() const { return name_; }  // "core (0, 2)"
  const std::vector<Window>& windows() const { return windows_; }

  // By the core's own numbers and addresses. They throw BundleError for what it cannot reach.
  Lock& lock(int id) const { return state_.lock(windows_, id, name_); }
  std::byte* memory(int64_t address, int64_t bytes) const {
    return state_.memory(windows_, address, bytes, name_);
  }

  const uint32_t& parameter(int64_t address) const {
    memory(address, kWordBytes);
    return state_.parameter(*state_.device().resolve_memory(windows_, address, kWordBytes));
  }

  // If it gives false, return from resume().
  bool acquire(Lock& lock, int count) {
    if (state_.scheduler.acquire(lock, count, *this)) return true;
    awaited_lock_ = &lock;
    return false;
  }
  void release(Lock& lock, int count) { state_.scheduler.release(lock, count); }

  // After each of these, return from resume(). Ports move whole words, at most CorePort::kCapacity bytes at
  // a time. `words` must last until the core is resumed.
  void send(Endpoint::Kind port, std::span<const std::byte> words, bool ends_packet = false);
  void receive(Endpoint::Kind port, std::span<std::byte> words);
  void sleep(int64_t cycles) { state_.scheduler.wake_after(*this, cycles); }
  void halt() { awaited_lock_ = nullptr; }

 private:
  friend class Engine;

  // Puts the user's names in place of the core's own.
  virtual void describe(Wait& /*wait*/) const {}

  CorePort& port(Endpoint::Kind kind, Direction direction);

  ArrayState& state_;
  Tile tile_;
  std::string name_;
  std::vector<Window> windows_;
  std::vector<CorePort*> ports_;
  const Lock* awaited_lock_ = nullptr;
  bool is_enabled_ = false;
};

}  // namespace tilewright::simulation
