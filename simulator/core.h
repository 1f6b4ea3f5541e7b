// In: a core program. Out: an actor that runs it, from a flat list with every address and lock resolved.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "bundle/limits.h"
#include "simulator/fabric.h"

namespace tilewright::simulation {

class Core final : public Actor {
 public:
  // Throws BundleError if the program names something that does not exist or is out of reach.
  Core(Fabric& fabric, const CoreProgram& program);

  void start();
  void resume() override;

  Tile tile() const { return tile_; }
  bool started() const { return started_; }
  int64_t passes() const { return passes_; }
  int64_t steps_per_pass() const { return steps_per_pass_; }
  // When it is not running: what it waits for, and the call that it would make next, if it has any.
  const Lock* awaited_lock() const { return started_ ? steps_[next_].lock : nullptr; }
  const CallOp* next_call() const;
  bool releases(const Lock& lock) const;
  void add_to(Snapshot& snapshot) const;

 private:
  struct Ring {
    std::vector<std::byte*> slots;
    int64_t slot_bytes = 0;
    int64_t position = 0;
  };

  // An argument that is worked out at each call. `varying` is null where loop indices play no part.
  struct BufferBinding {
    void** argument;
    const Ring* ring;
    int64_t slot;  // in [0, depth)
    int64_t offset;
    const Affine* varying;
  };
  struct ScalarBinding {
    void** argument;
    const Affine* varying;
    std::byte* memory;  // null for an immediate
    int64_t lowest;     // the address that `memory` stands for
  };

  struct CallSite {
    const CallOp* call = nullptr;
    std::vector<void*> arguments;
    std::vector<int64_t> sizes;
    std::vector<int> cleared;
    std::vector<uint64_t> values;
    std::vector<BufferBinding> buffers;
    std::vector<ScalarBinding> scalars;
  };

  enum class Code : uint8_t { Acquire, Release, Advance, Call, EndLoop, EndPass };

  struct Step {
    Code code;
    int depth = 0;  // of a loop
    int64_t count = 0;
    Lock* lock = nullptr;
    Ring* ring = nullptr;
    CallSite* site = nullptr;
    int64_t body = 0;  // how many steps a loop goes back
  };

  // `loops` are the counts of the enclosing loops. Returns how many steps `body` executes.
  int64_t flatten(const std::vector<CoreOp>& body, std::vector<int64_t>& loops);
  CallSite& bind(const CallOp& call, std::span<const int64_t> loops);
  ScalarBinding bind(const MemoryArgument& argument, std::span<const int64_t> loops);
  Ring& ring(int index);
  void require(bool holds, std::string_view fault) const;

  int64_t evaluate(const Affine& affine) const;
  void fire(CallSite& site);
  void end_pass();

  Fabric& fabric_;
  std::vector<Step> steps_;
  int64_t next_ = 0;
  std::array<int64_t, kMostLoopDepth> indices_{};  // zero outside their loops
  std::vector<Ring> rings_;
  std::deque<CallSite> sites_;
  Tile tile_;
  std::string name_;
  std::vector<Window> windows_;
  bool started_ = false;
  int64_t passes_ = 0;
  int64_t steps_per_pass_ = 0;
};

}  // namespace tilewright::simulation
