// In: a timed Plan. Out: what each interface channel moves, in order, and where one must wait for another.
//
// Views that overlap, one of them a write, keep the order of the trace. The data flow often ensures that by
// itself, as in `x[r] = k(x[r])`; where it does not, the later view waits until the earlier has been moved.
//
//   x[r + 1] = a(x[r])   ->   one stream reads x[0] and x[1], and one writes x[1] and x[2];
//                             the second read waits for the first write
#pragma once

#include <vector>

#include "device/device.h"
#include "placer/ir/plan.h"

namespace tilewright {

using HostStreamId = Id<struct HostStream>;

struct HostMove {
  // Its offset is in the memory that is its buffer's home. With no buffer, it only fills up a short object.
  HostView view;
  Time time = 0;
};

// Move `before` of this stream starts only once move `after` of another is complete.
struct HostWait {
  int before = 0;
  HostStreamId stream;
  int after = 0;
};

struct HostStream {
  FlowId flow;
  StoreId store;  // none for host memory
  int sink = -1;  // -1 for the source, which reads the host's memory
  std::vector<HostMove> moves;
  std::vector<HostWait> waits;

  bool writes() const { return sink >= 0; }
};

using HostStreams = IdVector<HostStreamId, HostStream>;

// The plan moves two overlapping views in the wrong order. `relay_early_writes` may mend that.
class HostOrderError : public MappingError {
 public:
  explicit HostOrderError(Diagnostic diagnostic) : MappingError(std::move(diagnostic), Certainty::NotFound) {}
};

// A view is cut where its store wraps round or goes on in the next tile, and the plan gains the parts'
// patterns. Throws HostOrderError.
HostStreams find_host_streams(Plan& plan, const Device& device);

}  // namespace tilewright
