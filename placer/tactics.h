// In: a Schedule, and one choice among the ways to make it take less of the array. Out: the timed Plan.
#pragma once

#include <vector>

#include "device/device.h"
#include "placer/ir/plan.h"
#include "placer/kernel_memory.h"
#include "placer/pass_observer.h"
#include "placer/passes/sharing/phases.h"

namespace tilewright {

inline constexpr int kUnlimited = 1 << 20;

// One way to turn the graph into a netlist. The defaults change it least.
struct Tactics {
  int cores = kUnlimited;
  int broadcast_slack = 2;
  bool relays = true;
  bool delays_writes = false;   // so that overlapping host views keep their order
  int spare_fifo_channels = 0;  // one spare lets a split and a concat share a memory tile
  int core_channels = kUnlimited;
  bool shares_host_channels = false;
  bool relays_layouts = true;
};

// Those that share channels, on so many cores; the least drastic first.
std::vector<Tactics> sharing_tactics(const Device& device, int cores, bool shares_tiles);

// The passes that say where data waits. They depend only on the first four of the tactics.
Plan make_plan(const Schedule& schedule, const Tactics& tactics, const Device& device, MemoryNeeds needs,
               const CountedCycles& counted, const PassObserver& observe);

// The passes that follow those, and say how it travels. At most `columns` may be used.
Plan fit_channels(Plan plan, const Tactics& tactics, const Device& device, int columns,
                  const PassObserver& observe);

}  // namespace tilewright
