// In: a Schedule. Out: where each result goes, and which stage serves each firing of a memory-tile node.
//
// A circuit has one source, and a DMA cannot skip objects. So a memory-tile node becomes one stage for each
// way in which its firings are wired.
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "placer/ir/numbering.h"
#include "placer/ir/plan.h"

namespace tilewright {

// An operand of a step.
struct Use {
  int step = 0;
  int operand = 0;
};

// Where a use takes a result to. A core takes it once, however often it uses it.
struct Destination {
  Site site = Site::Core;
  int index = 0;  // the kernel's node, the stage or the host buffer
  int leg = 0;
  int visit = 0;  // how often the result has gone there before

  auto operator<=>(const Destination&) const = default;
};

// Each output of each step is an object.
class Wiring {
 public:
  // Throws MappingError if there would be too many stages.
  explicit Wiring(const Schedule& schedule);

  int object_of(int step, int port) const { return first_object_[step] + port; }
  std::span<const Use> uses(int object) const {
    return {uses_.begin() + first_use_[object], uses_.begin() + first_use_[object + 1]};
  }
  // One for each use.
  std::vector<Destination> destinations(int object) const;
  // Numbers the set of an object's destinations other than cores; 0 for none.
  int circuit_of(int object);

  // -1 unless the step fires a memory-tile node.
  int stage_of(int step) const { return stage_of_[step]; }
  // The steps of a node, and of those that it stands for; none if another stands for it.
  const std::vector<int>& firings(int node) const { return firings_[node]; }

 private:
  int node_of(int step) const { return schedule_.form(step).node; }
  int object_of(const Use& use) const;
  void list_uses();
  void join_one_shots();
  void separate_stages();
  std::vector<int> wiring_key(int step);
  [[noreturn]] void refuse_stages(int step) const;

  const Schedule& schedule_;
  const Graph& graph_;
  std::vector<int> first_object_;  // by step
  std::vector<int> first_use_;     // by object
  std::vector<Use> uses_;
  std::vector<int> stage_of_;              // by step
  std::vector<int> stand_in_;              // by node
  std::vector<std::vector<int>> firings_;  // by node
  Numbering<std::vector<Destination>> circuits_;
};

}  // namespace tilewright
