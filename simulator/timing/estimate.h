// In: a bundle. Out: how long one call would take on the chip, and what limits it. The engine runs the call
// without data, at the rates of device/timing.h.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "array/circuit.h"
#include "bundle/bundle.h"
#include "device/timing.h"
#include "simulator/timing/kernel_work.h"

namespace tilewright {

// `use` is the share of the call for which a core or a link is busy.
struct CoreLoad {
  Tile tile;
  std::vector<std::string> kernels;
  double use = 0;
  int64_t busy_cycles = 0;
};

struct LinkLoad {
  Circuit circuit;
  int64_t bytes = 0;
  double use = 0;
  std::string name;
};

enum class Limit { Core, Stream, HostMemory, Instructions, Launch, Configurations, Unknown };

struct Estimate {
  double seconds = 0;      // of one call from Python, launch included
  std::string bottleneck;  // the busiest tile or link, or the launch, in words
  int clock_mhz = 0;
  double launch_seconds = 0;
  std::vector<CoreLoad> cores;
  std::vector<LinkLoad> links;
  std::vector<std::string> bounded;  // the kernels whose cost is only a lower bound
  Limit limit = Limit::Unknown;
  double burst_use = 1;
};

struct TimedCall;

// Throws Deadlock or BundleError.
Estimate estimate(const Bundle& bundle);
Estimate summarise(const TimedCall& call, const Manifest& manifest);
// Of configurations that follow each other.
Estimate in_turn(std::span<const Estimate> parts, const Timing& timing);

}  // namespace tilewright
