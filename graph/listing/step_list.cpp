#include "graph/listing/step_list.h"

#include <array>
#include <numeric>

#include "support/arithmetic.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

ArrayType bytes_type(int64_t bytes) { return {{bytes}}; }

}  // namespace

StepList::StepList(const Graph& traced)
    : graph_{.name = traced.name,
             .buffers = traced.buffers,
             .call_order = traced.call_order,
             .nodes = traced.nodes,
             .constants = traced.constants,
             .run_time = traced.run_time,
             .lines = traced.lines,
             .operators = traced.operators} {
  IdVector<FormId, FormId> heads;
  IdVector<FormId, std::vector<OperandId>> operands;
  for (StepForm form : traced.forms) {
    std::vector<OperandId>& ids = operands.emplace_back();
    for (Operand& operand : std::exchange(form.operands, {})) ids.push_back(intern(std::move(operand)));
    form.is_guarded = false;
    heads.push_back(intern(form));
  }
  IdVector<GraphNodeId, std::vector<ListedId>> firings(graph_.nodes.size());
  steps_.reserve(traced.step_count);
  traced.for_each_step([&](const Step& step) {
    const ListedId id = steps_.add({.head = heads[step.form_id],
                                    .guard = step.guard,
                                    .use_count = static_cast<int>(step.positions.size()),
                                    .first_use = uses_.size(),
                                    .first_scalar = scalars_.size()});
    link(ListedId(id.index - 1), id);
    for (size_t i = 0; i < step.positions.size(); ++i) {
      const Operand& operand = step.form.operands[i];
      const bool is_result = operand.origin == Origin::Result;
      uses_.push_back({operands[step.form_id][i],
                       is_result ? firings[operand.node()][step.positions[i]].index : step.positions[i]});
    }
    scalars_.insert(scalars_.end(), step.scalars.begin(), step.scalars.end());
    if (step.form.node) firings[step.form.node].push_back(id);
  });
}

StepList StepList::copy() const {
  StepList other(*this);
  for (const auto& [head, id] : other.head_ids_) other.heads_[id] = &head;
  for (const auto& [operand, id] : other.operand_ids_) other.operands_[id] = &operand;
  return other;
}

FormId StepList::intern(const StepForm& head) {
  const auto [found, is_new] = head_ids_.try_emplace(head, heads_.size());
  if (is_new) heads_.push_back(&found->first);
  return found->second;
}

OperandId StepList::intern(Operand operand) {
  if (operand.origin == Origin::Result) operand.source = 0;
  const auto [found, is_new] = operand_ids_.try_emplace(std::move(operand), operands_.size());
  if (is_new) operands_.push_back(&found->first);
  return found->second;
}

std::vector<ListedId> StepList::order() const {
  std::vector<ListedId> order;
  order.reserve(steps_.size());
  for (ListedId step = first_; step; step = steps_[step].next) order.push_back(step);
  return order;
}

std::span<const int64_t> StepList::scalars(ListedId step) const {
  return std::span(scalars_).subspan(steps_[step].first_scalar,
                                     is_write(step) ? 0 : graph_.nodes[node(step)].scalars.size());
}

AccessPattern StepList::pattern_of(Use use) const {
  return shifted((*this)[use].pattern, (*this)[use].origin == Origin::Host ? use.position : 0);
}

int64_t StepList::whole_bytes(Use use) const {
  const Operand& operand = (*this)[use];
  if (operand.origin == Origin::Constant) return graph_.constants[ConstantId(use.position)].size();
  return head(use.producer()).results[operand.port].bytes();
}

bool StepList::is_whole(Use use) const {
  const Operand& operand = (*this)[use];
  return operand.pattern.dimensions.empty() && operand.pattern.run == whole_bytes(use);
}

bool StepList::is_written(Use use) const {
  const Operand& operand = (*this)[use];
  if (operand.origin != Origin::Host) return false;
  const HostBuffer& buffer = graph_.buffers[operand.buffer()];
  return buffer.bytes_written > 0 || buffer.role == BufferRole::Scratch;
}

Use StepList::result(ListedId step, int port) {
  const ArrayType& type = head(step).results[port];
  return {intern(Operand{Origin::Result, 0, port, type, run_of(type.bytes())}), step.index};
}

Use StepList::view(HostBufferId buffer, AccessPattern pattern, FormulaId shift) {
  const int64_t offset = std::exchange(pattern.offset, 0);
  return {intern(Operand{Origin::Host, buffer.index, 0, bytes_type(pattern.bytes()), pattern.simplified(),
                         shift}),
          offset};
}

Use StepList::padded_view(HostBufferId buffer, int64_t offset, int64_t bytes, FormulaId shift) {
  return {intern(Operand{Origin::Host, buffer.index, 0, bytes_type(bytes),
                         run_of(round_up(bytes, kWordBytes)), shift}),
          offset};
}

Use StepList::with_pattern(Use use, AccessPattern pattern) {
  Operand operand = (*this)[use];
  if (operand.origin == Origin::Host) return view(operand.buffer(), std::move(pattern), operand.shift);
  operand.type = bytes_type(pattern.bytes());
  operand.pattern = pattern.simplified();
  return {intern(std::move(operand)), use.position};
}

Use StepList::rebased(Use view, Use whole) {
  Operand operand = (*this)[whole];
  ensure(operand.pattern.dimensions.empty(), "a view is taken of one run of bytes");
  const Operand& taken = (*this)[view];
  const AccessPattern pattern = shifted(taken.pattern, pattern_of(whole).offset);
  operand.type = taken.type;
  operand.pattern = pattern;
  if (taken.shift) operand.shift = taken.shift;
  if (operand.origin == Origin::Host) whole.position = std::exchange(operand.pattern.offset, 0);
  return {intern(std::move(operand)), whole.position};
}

Use StepList::in_buffer(Use view, HostBufferId buffer) {
  Operand operand = (*this)[view];
  operand.source = buffer.index;
  return {intern(std::move(operand)), view.position};
}

HostBufferId StepList::add_buffer(const std::string& name, int64_t bytes, BufferRole role) {
  return graph_.buffers.add({name, name, bytes_type(bytes), role});
}

ListedId StepList::add(const StepForm& head, std::span<const Use> uses, GuardId guard) {
  const size_t first = uses_.size();
  uses_.insert(uses_.end(), uses.begin(), uses.end());
  return steps_.add(
      {.head = intern(head), .guard = guard, .use_count = static_cast<int>(uses.size()), .first_use = first});
}

ListedId StepList::add_write(Use value, Use destination, LineId line, GuardId guard) {
  return add({.line = line}, std::array{value, destination}, guard);
}

GraphNodeId StepList::helper(std::vector<int64_t> key, Node node) {
  const auto [found, is_new] = helpers_.try_emplace(std::move(key), graph_.nodes.size());
  if (is_new) graph_.nodes.push_back(std::move(node));
  return found->second;
}

ListedId StepList::add_copy(const CopyStep& copy, LineId line, GuardId guard) {
  GraphNodeId owner = copy.owner;
  if (!owner) owner = helper({}, {.kind = NodeKind::Copy, .name = "copies", .line = line});
  if (graph_.nodes[owner].beside) owner = graph_.nodes[owner].beside;
  const auto inputs = static_cast<int>(copy.uses.size());
  Node node{.kind = NodeKind::Copy, .name = graph_.nodes[owner].name, .line = line, .beside = owner};
  for (int input = 0; input < inputs; ++input)
    node.inputs.push_back({"copy_in", (*this)[copy.uses[input]].type, input});
  StepForm head{.line = line, .copies = copy.copies};
  head.copies.resize(inputs);
  if (copy.bytes > 0) {
    node.outputs.push_back({"copy", bytes_type(copy.bytes), copy.is_in_place ? 0 : inputs});
    head.results.push_back(bytes_type(copy.bytes));
  }
  if (copy.is_in_place) node.kernel.in_place = {0};
  head.node = helper({owner.index, inputs, copy.bytes > 0, copy.is_in_place, line.index}, std::move(node));
  return add(head, copy.uses, guard);
}

ListedId StepList::add_pass_through(Use use, GraphNodeId like, int port, LineId line, GuardId guard,
                                    std::optional<AccessPattern> layout) {
  const ArrayType& given = (*this)[use].type;
  StepForm head{.line = line, .results = {layout ? bytes_type(layout->bytes()) : given}};
  if (layout) head.layouts = {*layout};
  head.node = helper({like.index, port, layout.has_value()},
                     {.kind = NodeKind::PassThrough,
                      .name = format("{} of {}", layout ? "views" : "last", graph_.nodes[like].name),
                      .line = line,
                      .inputs = {{"MTin", given}},
                      .outputs = {{"MTout", head.results[0]}}});
  return add(head, {&use, 1}, guard);
}

void StepList::link(ListedId first, ListedId second) {
  (first ? steps_[first].next : first_) = second;
  if (second) steps_[second].previous = first;
}

void StepList::put_before(ListedId anchor, ListedId step) {
  link(steps_[anchor].previous, step);
  link(step, anchor);
}

void StepList::put_after(ListedId anchor, ListedId step) {
  link(step, steps_[anchor].next);
  link(anchor, step);
}

void StepList::take_out(ListedId step) { link(steps_[step].previous, steps_[step].next); }

void StepList::reorder(std::span<const ListedId> order) {
  ListedId last;
  for (const ListedId step : order) link(std::exchange(last, step), step);
  link(last, {});
}

void StepList::set_use(ListedId step, int index, Use use) { uses_[steps_[step].first_use + index] = use; }

void StepList::set_head(ListedId step, const StepForm& head) { steps_[step].head = intern(head); }

void StepList::become(ListedId step, ListedId other) {
  ListedStep& kept = steps_[step];
  kept.head = steps_[other].head;
  kept.use_count = steps_[other].use_count;
  kept.first_use = steps_[other].first_use;
}

Consumers::Consumers(const StepList& list)
    : list_(list), order_(list.order()), places_(list.id_count()), first_(list.id_count() + 1) {
  const auto for_each_use = [&](const auto& visit) {
    for (const ListedId step : order_) {
      for (int index = 0; index < list_[step].use_count; ++index) {
        if (const Use use = list_.use(step, index); list_[use].origin == Origin::Result)
          visit(use, Consumer{step, index});
      }
    }
  };
  for (int place = 0; const ListedId step : order_) places_[step] = place++;
  for_each_use([&](Use use, Consumer) { ++first_[use.position + 1]; });
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  consumers_.resize(first_.back());
  ports_.resize(first_.back());
  std::vector<size_t> next = first_;
  for_each_use([&](Use use, Consumer consumer) {
    ports_[next[use.position]] = list_[use].port;
    consumers_[next[use.position]++] = consumer;
  });
}

std::vector<Consumers::Consumer> Consumers::of(ListedId step, int port) const {
  std::vector<Consumer> found;
  for (size_t i = first_[step.index]; i < first_[step.index + 1]; ++i) {
    if (ports_[i] == port) found.push_back(consumers_[i]);
  }
  return found;
}

}  // namespace tilewright
