// How data moves, before anything has a tile: queues ("flows") between cores, memory-tile FIFOs and the
// host. Passes rewrite a Plan to use fewer channels or less memory, through the operations declared here.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/access_pattern.h"
#include "placer/ir/schedule.h"

namespace tilewright {

using CoreId = Id<struct CoreTag>;
using FifoId = Id<struct Fifo>;
using FlowId = Id<struct Flow>;
using ViewId = Id<struct HostView>;
using PatternId = Id<AccessPattern>;

enum class Site { Core, Fifo, Host };

// What flows run between: a core, a FIFO or, by default, the host.
struct PlanNode {
  Site site = Site::Host;
  int index = 0;

  PlanNode() = default;
  PlanNode(CoreId core) : site(Site::Core), index(core.index) {}
  PlanNode(FifoId fifo) : site(Site::Fifo), index(fifo.index) {}

  auto operator<=>(const PlanNode&) const = default;
};

// One reading or writing of one part of one object.
struct ObjectAccess {
  Time time = 0;
  int object = 0;
  int part = 0;
  int port = 0;  // at a core, the kernel's parameter; at the host, see view()

  ViewId view() const { return ViewId(port); }
};

// One end of a flow. A core may use its objects in any order, any number of times, or not at all; a FIFO and
// the host move each once, in order.
struct Terminal {
  Site site = Site::Core;
  int index = 0;  // of the core or the FIFO
  std::string name;
  LineId line;
  std::vector<ObjectAccess> accesses;
  std::vector<int> legs;  // at a FIFO: those that an object's bytes come from or go to, in order

  CoreId core() const { return CoreId(index); }
  FifoId fifo() const { return FifoId(index); }
  PlanNode place() const {
    return site == Site::Core ? PlanNode(core()) : site == Site::Fifo ? PlanNode(fifo()) : PlanNode();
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
  int count_sinks(Site site) const;
};

// Buffering in a memory tile. Each leg is filled by one flow, and emptied by one or by none.
struct Fifo {
  std::string name;
  LineId line;
  std::vector<int64_t> leg_bytes;
  std::optional<int> depth;        // if the user pinned it
  std::vector<GraphNodeId> nodes;  // of the graph, that it serves; none if the mapper added it
};

struct HostView {
  HostBufferId buffer;
  PatternId pattern;
  int64_t offset = 0;
  StepId step;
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
