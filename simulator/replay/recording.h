// In: the effects of one call, as the array has them. Out: the same effects again, on other data, without
// the locks, descriptors and programs that led to them.
//
// A call is a few effects many times over. Each is stored once, with host addresses as steps from the last
// one, and the call is a list of two-byte numbers.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "simulator/cores/kernel_calls.h"
#include "simulator/memory/copies.h"

namespace tilewright::simulation {

class Recording final : public MemoryLog, public FiringLog {
 public:
  explicit Recording(std::span<const HostRange> buffers) { rewind(buffers); }

  void add_copy(Place to, Place from, int64_t bytes, CopyKind kind) override;
  void add_rearrangement(std::byte* to, const std::byte* from, const StridedCopy& copy) override;
  void add_word(std::byte* memory, uint32_t value, uint32_t mask) override;
  void add_firing(const Firing& firing, std::span<const uint64_t> values) override;

  // False if the call was too long or too varied to keep.
  bool is_whole() const { return is_whole_; }
  void replay(KernelCalls& kernels, std::span<const HostRange> buffers);

 private:
  struct Effect {
    enum class Kind : uint8_t { Copy, Word, Firing, Rearrangement } code;
    CopyKind kind = CopyKind::Local;
    int cursor = -1;  // of a copy's host end, which moves by `step` first
    int64_t step = 0;
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    int64_t bytes = 0;
    uint32_t value = 0;
    uint32_t mask = 0;
    const Firing* firing = nullptr;
    const StridedCopy* copy = nullptr;

    auto operator<=>(const Effect&) const = default;
  };

  struct KeptFiring {
    Firing firing;
    std::vector<void*> arguments;
    std::vector<uint64_t> values;
  };

  void rewind(std::span<const HostRange> buffers);
  void add(const Effect& effect);

  std::vector<uint16_t> order_;
  std::vector<Effect> effects_;
  std::vector<std::byte*> cursors_;  // for each host buffer: where it was last read, and last written
  std::map<Effect, uint16_t> numbers_;
  std::map<std::vector<uint64_t>, KeptFiring> firings_;  // by call site and arguments
  bool is_whole_ = true;
};

}  // namespace tilewright::simulation
