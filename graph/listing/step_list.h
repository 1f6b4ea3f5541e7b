// A graph's steps, unrolled, in a form that passes can edit: steps can be added, moved and taken out, and an
// operand names the step that made it.
//
//   StepList list(graph);
//   const ListedId copy = list.add_write(list.result(step), list.view(scratch, run_of(64)), line, guard);
//   list.put_after(step, copy);
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

using ListedId = Id<struct ListedStep>;
using OperandId = Id<Operand>;

// An operand of one step.
struct Use {
  OperandId operand;     // whose `source` means nothing for a result
  int64_t position = 0;  // as in a Graph, but for a result: its step

  ListedId producer() const { return ListedId(position); }
  auto operator<=>(const Use&) const = default;
};

struct ListedStep {
  FormId head;  // a form without its operands
  GuardId guard;
  // An operand that it updates in place comes from another iteration, or from before or inside a run-time
  // loop, and stays in its buffer all the same.
  bool carries = false;
  ListedId previous;
  ListedId next;
  int use_count = 0;
  size_t first_use = 0;
  size_t first_scalar = 0;
};

class StepList {
 public:
  explicit StepList(const Graph& traced);

  StepList(StepList&&) = default;
  StepList copy() const;

  // All but its forms and steps.
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }

  // The steps as they stand now. Those of the trace have their places in it as their ids.
  std::vector<ListedId> order() const;
  int id_count() const { return static_cast<int>(steps_.size()); }
  const ListedStep& operator[](ListedId step) const { return steps_[step]; }
  // References to heads and operands last as long as the list.
  const StepForm& head(ListedId step) const { return *heads_[steps_[step].head]; }
  GraphNodeId node(ListedId step) const { return head(step).node; }
  bool is_write(ListedId step) const { return !node(step); }
  bool runs_on_core(ListedId step) const { return graph_.runs_on_core(node(step)); }
  Use use(ListedId step, int index) const { return uses_[steps_[step].first_use + index]; }
  std::span<const int64_t> scalars(ListedId step) const;
  const Operand& operator[](Use use) const { return *operands_[use.operand]; }

  // The bytes that a use visits in its buffer, result or constant.
  AccessPattern pattern_of(Use use) const;
  // Of what a use of a result or a constant is a view of.
  int64_t whole_bytes(Use use) const;
  bool is_whole(Use use) const;
  bool is_written(Use use) const;
  CoreKey core_of(ListedId step) const { return graph_.core_key(node(step)); }

  Use result(ListedId step, int port = 0);
  Use view(HostBufferId buffer, AccessPattern pattern, FormulaId shift = {});
  // A run of `bytes`, of which a DMA moves whole words.
  Use padded_view(HostBufferId buffer, int64_t offset, int64_t bytes, FormulaId shift = {});
  // All of the result or the constant that `view` is a view of.
  Use whole(Use view) { return with_pattern(view, {.run = whole_bytes(view)}); }
  // Other bytes of the same buffer, result or constant.
  Use with_pattern(Use use, AccessPattern pattern);
  // The view that `view` takes of its result, taken of `whole` instead. That is one run of bytes.
  Use rebased(Use view, Use whole);
  // The same view of another host buffer.
  Use in_buffer(Use view, HostBufferId buffer);

  HostBufferId add_buffer(const std::string& name, int64_t bytes, BufferRole role = BufferRole::Scratch);
  // A new step has no place until it is given one.
  ListedId add(const StepForm& head, std::span<const Use> uses, GuardId guard);
  ListedId add_write(Use value, Use destination, LineId line, GuardId guard);
  // A step of a Copy beside `owner`, which may be none. With `bytes` of 0 it only holds its operands.
  struct CopyStep {
    GraphNodeId owner;
    std::vector<Use> uses;
    std::vector<StridedCopy> copies;
    int64_t bytes = 0;
    bool is_in_place = false;
  };
  ListedId add_copy(const CopyStep& copy, LineId line, GuardId guard);
  // A step of the pass-through that serves `like`'s output `port`. It gives `layout` of its operand, if set.
  ListedId add_pass_through(Use use, GraphNodeId like, int port, LineId line, GuardId guard,
                            std::optional<AccessPattern> layout = {});

  void put_before(ListedId anchor, ListedId step);
  void put_after(ListedId anchor, ListedId step);
  void take_out(ListedId step);
  void reorder(std::span<const ListedId> order);
  void set_use(ListedId step, int index, Use use);
  void set_head(ListedId step, const StepForm& head);
  // `step` becomes what `other`, which has no place, is. What uses its results still does.
  void become(ListedId step, ListedId other);
  void set_carries(ListedId step) { steps_[step].carries = true; }

 private:
  // What it interns lies in its maps, so a plain copy would point into the original.
  StepList(const StepList&) = default;

  FormId intern(const StepForm& head);
  OperandId intern(Operand operand);
  GraphNodeId helper(std::vector<int64_t> key, Node node);
  void link(ListedId first, ListedId second);

  Graph graph_;
  std::map<StepForm, FormId> head_ids_;
  IdVector<FormId, const StepForm*> heads_;
  std::map<Operand, OperandId> operand_ids_;
  IdVector<OperandId, const Operand*> operands_;
  IdVector<ListedId, ListedStep> steps_;
  std::vector<Use> uses_;
  std::vector<int64_t> scalars_;
  ListedId first_;
  std::map<std::vector<int64_t>, GraphNodeId> helpers_;
};

// Who uses each step's results, in order, as the list stood when this was made.
class Consumers {
 public:
  struct Consumer {
    ListedId step;
    int index = 0;  // among its uses
  };

  explicit Consumers(const StepList& list);

  const std::vector<ListedId>& order() const { return order_; }
  int place_of(ListedId step) const { return places_[step]; }
  std::span<const Consumer> of(ListedId step) const {
    return std::span(consumers_).subspan(first_[step.index], first_[step.index + 1] - first_[step.index]);
  }
  std::vector<Consumer> of(ListedId step, int port) const;

 private:
  const StepList& list_;
  std::vector<ListedId> order_;
  IdVector<ListedId, int> places_;
  std::vector<size_t> first_;
  std::vector<Consumer> consumers_;
  std::vector<int> ports_;  // of each consumer
};

}  // namespace tilewright
