// A second kind of core, written against the engine's interface alone: it follows a list of steps once.
#pragma once

#include <algorithm>
#include <cstring>
#include <variant>
#include <vector>

#include "simulator/engine/core.h"

namespace tilewright::simulation::script {

// Locks and addresses are the core's own view. Data goes through one register of words.
struct Acquire {
  int lock;
};
struct Release {
  int lock;
};
struct Load {
  uint32_t address;
  int words;
};
struct Store {
  uint32_t address;
};
struct Receive {
  Endpoint::Kind port;
  int words;
};
struct Send {
  Endpoint::Kind port;
};
struct Add {
  int32_t amount;
};
struct Sleep {
  int64_t cycles;
};
struct HaltIfNegative {};

using Action = std::variant<Acquire, Release, Load, Store, Receive, Send, Add, Sleep, HaltIfNegative>;

class ScriptedCore final : public Core {
 public:
  ScriptedCore(ArrayState& state, Tile tile, std::vector<Action> script)
      : Core(state, tile), script_(std::move(script)) {}

  void resume() override {
    while (next_ < script_.size()) {
      if (!std::visit([this](const auto& action) { return perform(action); }, script_[next_++])) return;
    }
    halt();
  }

  bool releases(const Lock& wanted) const override {
    return std::any_of(script_.begin() + next_, script_.end(), [&](const Action& action) {
      const auto* step = std::get_if<Release>(&action);
      return step != nullptr && &lock(step->lock) == &wanted;
    });
  }

 private:
  // Each gives whether the core goes on.
  bool perform(Acquire step) {
    if (acquire(lock(step.lock), 1)) return true;
    --next_;
    return false;
  }
  bool perform(Release step) {
    release(lock(step.lock), 1);
    return true;
  }
  bool perform(Load step) {
    words_.resize(step.words);
    std::memcpy(words_.data(), memory(step.address, std::ssize(bytes())), bytes().size());
    return true;
  }
  bool perform(Store step) {
    std::ranges::copy(bytes(), memory(step.address, std::ssize(bytes())));
    return true;
  }
  bool perform(Receive step) {
    words_.resize(step.words);
    receive(step.port, bytes());
    return false;
  }
  bool perform(Send step) {
    send(step.port, bytes());
    return false;
  }
  bool perform(Add step) {
    for (int32_t& word : words_) word += step.amount;
    return true;
  }
  bool perform(Sleep step) {
    sleep(step.cycles);
    return false;
  }
  bool perform(HaltIfNegative /*step*/) {
    if (words_.front() < 0) next_ = script_.size();
    return true;
  }

  std::span<std::byte> bytes() { return as_writable_bytes(std::span(words_)); }

  std::vector<Action> script_;
  size_t next_ = 0;
  std::vector<int32_t> words_;
};

}  // namespace tilewright::simulation::script
