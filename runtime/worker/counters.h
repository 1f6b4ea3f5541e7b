// In: kernels' counting builds, and their firings. Out: the ticks of each firing, and how often each block
// ran.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "kernels/loaded_kernel.h"
#include "runtime/simulated/message.h"
#include "simulator/cores/kernel_host.h"

namespace tilewright::worker {

class Counters final : public FiringObserver {
 public:
  // For each instance in turn, as soon as it has loaded.
  void add(const LoadedKernel& kernel, size_t blocks);

  void before(const Firing& /*firing*/) override {}
  void after(const Firing& firing) override;
  // Writes what an instance has done since it was last asked.
  void report(int instance, MessageWriter& reply);

  // Answers a Sample request: fires an instance by itself, on made-up data.
  void sample(MessageReader& request, Firing& firing, MessageWriter& reply);

 private:
  struct Instance {
    KernelEntry entry;
    uint64_t (*ticks)();
    void (*read_counts)(uint64_t*);
    std::vector<uint64_t> reported;
    uint64_t ticks_before = 0;
    std::vector<int64_t> firings;
  };

  std::vector<Instance> instances_;
};

}  // namespace tilewright::worker
