// How data moves, before anything has a tile: queues ("flows") between cores, memory-tile FIFOs and the
// host. Passes rewrite a Plan to use fewer channels or less memory, through the operations declared here.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "placer/ir/schedule.h"
#include "support/patterns/access_pattern.h"

namespace tilewright {

using CoreId = Id<struct CoreTag>;
using FifoId = Id<struct Fifo>;
using FlowId = Id<struct Flow>;
using ViewId = Id<struct HostView>;
using PatternId = Id<AccessPattern>;

enum class Site { Core, Fifo, Host };

// What flows run between: a core, a FIFO, a store or, by default, the host. A store's views are moved as the
// host's are, so it too is a Site::Host.
struct PlanNode {
  Site site = Site::Host;
  int index = 0;

  PlanNode() = default;
  PlanNode(CoreId core) : site(Site::Core), index(core.index) {}
  PlanNode(FifoId fifo) : site(Site::Fifo), index(fifo.index) {}
  PlanNode(StoreId store) : index(store.index + 1) {}

  auto operator<=>(const PlanNode&) const = default;
};

// As a port: the core only keeps the object.
inline constexpr int kHeld = -1;

// One reading or writing of one part of one object.
struct ObjectAccess {
  Time time = 0;
  int object = 0;
  int part = 0;
  int port = 0;  // at a core, the kernel's parameter, or kHeld; at the host, see view()

  ViewId view() const { return ViewId(port); }
};

// One end of a flow. A core may use its objects in any order, any number of times, or not at all; a FIFO and
// the host move each once, in order.
struct Terminal {
  Site site = Site::Core;
  int index = 0;  // as in PlanNode
  std::string name;
  LineId line;
  std::vector<ObjectAccess> accesses;
  std::vector<int> legs;  // at a FIFO: those that an object's bytes come from or go to, in order

  CoreId core() const { return CoreId(index); }
  FifoId fifo() const { return FifoId(index); }
  StoreId store() const { return StoreId(index - 1); }  // none for host memory
  PlanNode place() const {
    return site == Site::Core ? PlanNode(core()) : site == Site::Fifo ? PlanNode(fifo()) : PlanNode(store());
  }
};

// Objects of one size, in one order, from one source to every sink.
struct Flow {
  int objects = 0;
  std::vector<int64_t> parts;  // the bytes of each part of an object; a core aligns each
  Terminal source;
  std::vector<Terminal> sinks;  // ordered by place
  std::vector<Time> transfers;  // when each object moves, as timing.h sets it

  int64_t bytes() const;
  bool is_local(const Terminal& sink) const {
    return sink.site == Site::Core && sink.place() == source.place();
  }
  bool is_local() const;
  // From one memory straight to another. With no ring on the way, its objects may be of any sizes.
  bool is_copy() const { return source.site == Site::Host && !sinks.empty() && sinks[0].site == Site::Host; }
  int count_sinks(Site site) const;
};

// Buffering in a memory tile. Each leg is filled by one flow, and emptied by one or by none.
struct Fifo {
  std::string name;
  LineId line;
  std::vector<int64_t> leg_bytes;
  std::optional<int> depth;        // if the user pinned it
  std::vector<GraphNodeId> nodes;  // of the graph, that it serves; none if the mapper added it
  // By leg, where it is not simply from start to end: the order in which it is filled, and the view that is
  // sent.
  std::map<int, AccessPattern> filled_as;
  std::map<int, AccessPattern> sent_as;
};

struct HostView {
  HostBufferId buffer;
  PatternId pattern;
  int64_t offset = 0;
  StepId step;
  FormulaId shift;
};

struct Plan {
  const Schedule* schedule = nullptr;
  IdVector<CoreId, std::vector<GraphNodeId>> cores;  // the kernels of each
  IdVector<FifoId, Fifo> fifos;
  IdVector<FlowId, Flow> flows;  // one with no objects has been combined into another
  IdVector<ViewId, HostView> views;
  IdVector<PatternId, AccessPattern> patterns;

  const Graph& graph() const { return *schedule->graph; }
};

// In a call, at the largest counts.
int64_t bytes_moved(const Plan& plan, const Flow& flow);

// Orders the sinks, and joins those at one core into one.
void tidy_sinks(Flow& flow);

// One flow with the objects of both, in the order of their transfers, padded to the larger size. Cores that
// are sinks of only one let the other's objects pass. Neither may touch a FIFO.
Flow interleave(Flow first, Flow second);

// One flow whose n-th object is the n-th of the first followed by the n-th of the second.
Flow zip(Flow first, Flow second);

// Saves host channels for a flow that goes from a FIFO to several host views. The FIFO sends each object
// `times` times in a row, so that one sink can write the views of `times` former sinks.
Flow repeat(Flow flow, int times);

// Routes the chosen sinks of a flow, in ascending order, through a new leg of `fifo`, which takes object n
// by `deadlines[n]`. Returns the new flow from that leg to those sinks.
FlowId route_through(Plan& plan, FlowId flow, std::span<const int> sinks, FifoId fifo,
                     std::vector<Time> deadlines);

// Adds a FIFO with no legs yet, named after its purpose and a terminal that it serves.
FifoId add_fifo(Plan& plan, std::string_view purpose, const Terminal& served);

}  // namespace tilewright
