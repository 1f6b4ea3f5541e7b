// In: a bundle, and a function for each of its kernels. Out: the array that its register writes configure,
// which runs calls on host memory. Kernels run to completion.
//
//   Simulator simulator(bundle, {.entries = {add_one}});
//   simulator.call(bundle.instructions, std::array{as_writable_bytes(x), as_writable_bytes(y)});
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "bundle/bundle.h"
#include "simulator/cores/kernel_host.h"

namespace tilewright {

class Simulator {
 public:
  // `bundle` must outlive it. With a seed, things happen in a random legal order. Throws BundleError.
  Simulator(const Bundle& bundle, KernelHost kernels, std::optional<uint64_t> schedule_seed = {});
  ~Simulator();

  // Runs the instructions, and then the array until it is quiet. Memories, locks and ring positions carry
  // over to the next call. After Deadlock, BundleError or a kernel's exception, make a new simulator.
  void call(std::span<const Instruction> instructions, std::span<const std::span<std::byte>> buffers);

  // Whether the latest call, made again, would be replayed from a recording.
  bool replays() const;

  // Takes effect at the next firing.
  void observe(FiringObserver* observer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilewright
