// In: a Schedule. Out: where each result goes, and which FIFO serves each firing of a memory-tile node.
//
// A circuit has one source, and a DMA cannot skip objects. So a memory-tile node becomes one FIFO for each
// way in which its firings are wired.
//
//   b(through(x[r])); b(through(a(x[r])))   ->   fifo0 from the host to b, and fifo1 from a to b
#pragma once

#include <compare>
#include <span>
#include <vector>

#include "placer/ir/numbering.h"
#include "placer/ir/plan.h"

namespace tilewright {

// One output of one step.
using ResultId = Id<struct ResultTag>;

// An operand of a step.
struct ResultUse {
  StepId step;
  int operand = 0;
};

// Where a use takes a result to. A core takes it once, however often it uses it.
struct Destination {
  Site site = Site::Core;
  int index = 0;  // the kernel's node, the FIFO or the host buffer
  int leg = 0;
  int visit = 0;  // how often the result has gone there before

  auto operator<=>(const Destination&) const = default;
};

// The def-use chains of a schedule, and the FIFO of each memory-tile step.
class Wiring {
 public:
  // Throws MappingError if there would be too many FIFOs.
  explicit Wiring(const Schedule& schedule);

  ResultId result_of(StepId step, int port) const { return ResultId(first_result_[step] + port); }
  std::span<const ResultUse> uses(ResultId result) const {
    return {uses_.begin() + first_use_[result.index], uses_.begin() + first_use_[result.index + 1]};
  }
  // One for each use.
  std::vector<Destination> destinations(ResultId result) const;
  // Equal for results that go to the same FIFOs and host buffers, and so can share a stream. 0 for a result
  // that only cores take.
  int circuit_of(ResultId result);

  // None unless the step fires a memory-tile node.
  FifoId fifo_of(StepId step) const { return FifoId(fifo_of_[step]); }
  // The steps of a node. Where one-shot nodes were joined, the first has the steps of all, and the others
  // none.
  const std::vector<StepId>& firings(GraphNodeId node) const { return firings_[node]; }

 private:
  GraphNodeId node_of(StepId step) const { return schedule_.form(step).node; }
  ResultId result_of(const ResultUse& use) const;
  void list_uses();
  void join_one_shots();
  void separate_fifos();
  std::vector<int> wiring_key(StepId step);
  [[noreturn]] void refuse_fifos(StepId step) const;

  const Schedule& schedule_;
  const Graph& graph_;
  IdVector<FormId, int> shape_of_;  // equal for forms with the same sizes and layouts
  IdVector<StepId, int> first_result_;
  std::vector<int> first_use_;  // by result, in uses_
  std::vector<ResultUse> uses_;
  IdVector<StepId, int> fifo_of_;                      // the step's class, which ends as its FIFO
  IdVector<GraphNodeId, GraphNodeId> representative_;  // the first of the nodes joined with it
  IdVector<GraphNodeId, std::vector<StepId>> firings_;
  Numbering<std::vector<Destination>> circuits_;
};

}  // namespace tilewright
