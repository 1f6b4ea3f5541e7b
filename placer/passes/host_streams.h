// In: a timed Plan. Out: what each interface channel moves, in order, and where one must wait for another.
//
// Views that overlap, one of them a write, keep the order of the trace. The data flow often ensures that by
// itself, as in `x[r] = k(x[r])`; where it does not, the later view waits until the earlier has been moved.
#pragma once

#include <vector>

#include "placer/ir/plan.h"

namespace tilewright {

struct HostMove {
  HostView view;
  Time time = 0;
};

// Move `before` of this stream starts only once move `after` of another is complete.
struct HostWait {
  int before = 0;
  int stream = 0;
  int after = 0;
};

struct HostStream {
  int flow = 0;
  int sink = -1;  // -1 for the source, which reads the host's memory
  std::vector<HostMove> moves;
  std::vector<HostWait> waits;

  bool writes() const { return sink >= 0; }
};

// Throws MappingError if the plan moves two such views in the wrong order.
std::vector<HostStream> find_host_streams(const Plan& plan);

}  // namespace tilewright
