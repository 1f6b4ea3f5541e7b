// In: a core program, and its kernels as host code. Out: a core that runs it, from a flat list with every
// address and lock resolved.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "bundle/core_program.h"
#include "bundle/limits.h"
#include "bundle/manifest.h"
#include "simulator/cores/kernel_calls.h"
#include "simulator/engine/core.h"

namespace tilewright::simulation {

class ProgramCore final : public Core {
 public:
  // The arguments must outlive it. `kernels` is null in a run without data. Throws BundleError if the program
  // names something that does not exist or is out of reach.
  ProgramCore(ArrayState& state, const CoreProgram& program, const Manifest& manifest, KernelCalls* kernels);

  void resume() override;
  bool releases(const Lock& lock) const override;
  // Kernels see the data, but take no lock, and a loop's count is a constant or in the instructions.
  bool depends_on_data() const override { return false; }
  void add_to(Snapshot& snapshot) const override;
  int64_t least_steps() const override { return steps_per_pass_; }
  bool has_finished_a_call() const override { return passes_ > 0; }

 private:
  struct BoundRing {
    std::vector<std::byte*> slots;
    int64_t slot_bytes = 0;
    int64_t position = 0;
  };

  // An argument that is worked out at each call. `varying` is null where loop indices play no part.
  struct BufferBinding {
    void** argument;
    const BoundRing* ring;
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
    Computation cost;
    Pace* pace = nullptr;
    std::vector<void*> arguments;
    std::vector<int64_t> sizes;
    std::vector<int> cleared;
    std::vector<uint64_t> values;
    std::vector<BufferBinding> buffers;
    std::vector<ScalarBinding> scalars;
  };

  // A copy; or, with no source, a clearing.
  struct CopySite {
    std::optional<BufferBinding> from;
    BufferBinding to;
    StridedCopy copy;
    Computation cost;
  };
  using GuardSite = std::vector<std::pair<const uint32_t*, const Affine*>>;  // counts and indices

  // A cascaded call is a Fire among handshakes, and then its Work.
  enum class Code : uint8_t {
    Acquire,
    Release,
    Advance,
    Call,
    Copy,
    Guard,
    Fire,
    Send,
    Receive,
    Work,
    EndLoop,
    EndPass
  };

  struct Operation {
    Code code;
    int depth = 0;  // of a loop
    int64_t count = 0;
    Lock* lock = nullptr;
    BoundRing* ring = nullptr;
    CallSite* site = nullptr;
    const CopySite* copy = nullptr;
    const GuardSite* guard = nullptr;
    int64_t body = 0;  // how many steps a loop goes back
  };

  // `loops` are the counts of the enclosing loops. Returns how many steps `body` executes.
  int64_t flatten(const std::vector<CoreOp>& body, std::vector<int64_t>& loops);
  CallSite& bind(const CallOp& call, std::span<const int64_t> loops);
  ScalarBinding bind(const MemoryArgument& argument, std::span<const int64_t> loops);
  BufferBinding bind(const BufferArgument& argument);
  void add_call(const CallOp& call, std::span<const int64_t> loops);
  void add_copy(const BufferArgument* from, const BufferArgument& to, const StridedCopy& copy);
  void add_guard(const GuardOp& guard);
  void charge_locks(Computation& cost);
  BoundRing& ring(int index);
  void require(bool holds, std::string_view fault) const;

  int64_t evaluate(const Affine& affine) const;
  std::byte* address_of(const BufferBinding& buffer) const;
  Firing prepare(CallSite& site);
  void copy(const CopySite& site);
  bool holds(const GuardSite& guard) const;
  // Goes on with the loops alone, up to the next step that happens.
  const Operation* skip(const Operation* step);
  const Operation* end_loop(const Operation* step);
  void end_pass();
  void describe(Wait& wait) const override;

  const CoreProgram* program_;
  const Manifest& manifest_;
  KernelCalls* kernels_;
  std::vector<Operation> steps_;
  int64_t next_ = 0;
  std::array<int64_t, kMaxLoopDepth> indices_{};  // zero outside their loops
  std::vector<BoundRing> rings_;
  std::deque<CallSite> sites_;
  std::deque<CopySite> copies_;
  std::deque<GuardSite> guards_;
  std::array<std::byte, kWordBytes> handshake_{};
  // While it is flattened.
  Computation* latest_cost_ = nullptr;
  int64_t unpaid_cycles_ = 0;

  int64_t passes_ = 0;
  int64_t steps_per_pass_ = 0;
};

}  // namespace tilewright::simulation
