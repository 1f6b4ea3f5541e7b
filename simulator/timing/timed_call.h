// In: a bundle. Out: one call of it without data, at the chip's own rates: how long it took, and when each
// core, stream and the sequencer was busy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "array/circuit.h"
#include "bundle/bundle.h"
#include "device/timing.h"
#include "simulator/timing/kernel_work.h"

namespace tilewright {

struct Activity {
  int64_t start = 0;  // cycles
  int64_t end = 0;
  int64_t busy = 0;   // less than end - start only where several were merged
  int instance = -1;  // of a firing
  int64_t count = 1;  // firings or transfers; more than one where they were merged to save room
};

struct Track {
  enum class Kind { Sequencer, Stream, Core };

  Kind kind = Kind::Sequencer;
  Circuit circuit;          // of a stream
  Tile tile;                // of a core
  std::set<int> instances;  // that the core calls
  int64_t busy_cycles = 0;
  int64_t bytes = 0;
  std::vector<Activity> activities;
  // Of a stream.
  std::set<int> buffers_read;
  std::set<int> buffers_written;
  std::string stream_name;

  std::string name(const Manifest& manifest) const;
};

// What a core did in one call. Only machine code gives the last two.
struct CoreTotals {
  Tile tile;
  int64_t issued = 0;   // bundles
  int64_t stalled = 0;  // cycles, for locks, ports and banks
  int64_t macs = 0;
  int64_t kernel_starts = 0;
};

// Enough to show each row of a 1080p frame, and few enough to keep a full array's file to some megabytes.
inline constexpr int64_t kTimelineActivities = 4096;

struct OperatorWork {
  int64_t cycles = 0;  // of all cores together
  int64_t ended_at = 0;
};

struct TimedCall {
  Timing timing;
  int64_t cycles = 0;
  std::vector<Track> tracks;          // by kind, then position
  std::map<int, KernelWork> kernels;  // by instance
  int64_t host_cycles = 0;            // for which host memory is busy, in its busier direction
  double burst_use = 1;               // the share of its bursts that carries data
  std::vector<CoreTotals> cores;
  bool is_executed = false;               // on the emulator
  std::map<int, OperatorWork> operators;  // by line
};

inline double share(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
}
std::vector<std::string> names_of(const Manifest& manifest, const std::set<int>& instances);
int bytes_per_cycle(const Timing& timing, const Circuit& circuit);

// Keeps at most `activities` for each track, by merging neighbours. `counts` are by instance, of a call that
// was made with these instructions. Throws Deadlock or BundleError.
TimedCall time_call(const Bundle& bundle, int64_t activities, std::span<const CountedCall> counts = {});

}  // namespace tilewright
