// How data moves, before anything has a tile: queues ("flows") between cores, memory-tile stages and the
// host. Passes rewrite a Plan to use fewer channels or less memory, through the operations declared here.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/access_pattern.h"
#include "placer/ir/schedule.h"

namespace tilewright {

enum class Site { Core, Stage, Host };

// One reading or writing of one part of one object.
struct Access {
  Time time = 0;
  int object = 0;
  int part = 0;
  int port = 0;  // at a core, the kernel's parameter; at the host, an index into Plan::views
};

// One end of a flow. A core may use its objects in any order, any number of times, or not at all; a stage and
// the host move each once, in order.
struct Terminal {
  Site site = Site::Core;
  int index = 0;  // of the core or the stage
  std::string name;
  int line = 0;
  std::vector<Access> accesses;
  std::vector<int> legs;  // at a stage: those that an object's bytes come from or go to, in order

  std::pair<Site, int> place() const { return {site, index}; }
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
struct Stage {
  std::string name;
  int line = 0;
  std::vector<int64_t> leg_bytes;
  std::optional<int> depth;  // if the user pinned it
  std::vector<int> nodes;    // of the graph, that it serves; none if the mapper added it
};

struct HostView {
  int buffer = 0;
  int pattern = 0;  // in Plan::patterns
  int64_t offset = 0;
  int step = 0;
};

struct Plan {
  const Schedule* schedule = nullptr;
  std::vector<std::vector<int>> cores;  // the kernels of each, as nodes of the graph
  std::vector<Stage> stages;
  std::vector<Flow> flows;  // one with no objects has been combined into another
  std::vector<HostView> views;
  std::vector<AccessPattern> patterns;

  const Graph& graph() const { return *schedule->graph; }
};

// Orders the sinks, and joins those at one core into one.
void tidy_sinks(Flow& flow);

// One flow with the objects of both, in the order of their transfers, padded to the larger size. Cores that
// are sinks of only one let the other's objects pass. Neither may touch a stage.
Flow interleave(Flow first, Flow second);

// One flow whose n-th object is the n-th of the first followed by the n-th of the second.
Flow zip(Flow first, Flow second);

// From a stage to the host: each object is sent `times` times, and each `times` sinks in turn become one.
Flow repeat(Flow flow, int times);

// Routes the chosen sinks of a flow, in ascending order, through a new leg of `stage`, which takes object n
// by `deadlines[n]`. Returns the new flow from that leg to those sinks.
int route_through(Plan& plan, int flow, std::span<const int> sinks, int stage, std::vector<Time> deadlines);

// Adds a stage with no legs yet, named after its purpose and a terminal that it serves.
int add_stage(Plan& plan, std::string_view purpose, const Terminal& served);

}  // namespace tilewright
