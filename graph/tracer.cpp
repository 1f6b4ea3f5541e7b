#include "graph/tracer.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "graph/firings_macro.h"
#include "graph/rules/call_order.h"
#include "graph/rules/dtype_rules.h"
#include "graph/rules/kernel_options.h"
#include "graph/rules/port_rules.h"
#include "support/format.h"

namespace tilewright {
namespace {

[[noreturn]] void refuse_past_limit(int64_t limit, std::string_view what, std::string hint) {
  throw GraphError({.id = "trace-limit",
                    .message = format("the callgraph has more than {} {}", grouped(limit), what),
                    .hint = std::move(hint)});
}

// Equal for equal forms, and quick to hash.
void write_key(const StepForm& form, std::string& key) {
  key.clear();
  const auto add = [&](auto... numbers) {
    const std::array all = {static_cast<int64_t>(numbers)...};
    key.append(reinterpret_cast<const char*>(all.data()), sizeof all);
  };
  add(form.node.index, form.line.index, form.cycles, form.is_guarded, form.run_time_scalars.size());
  const auto add_type = [&](const ArrayType& type) {
    add(type.shape.size());
    for (const int64_t size : type.shape) add(size);
    key.append(type.dtype).push_back('\0');
  };
  const auto add_pattern = [&](const AccessPattern& pattern) {
    add(pattern.offset, pattern.run, pattern.dimensions.size());
    for (const auto& [size, stride] : pattern.dimensions) add(size, stride);
  };
  for (const int scalar : form.run_time_scalars) add(scalar);
  std::ranges::for_each(form.results, add_type);
  std::ranges::for_each(form.layouts, add_pattern);
  for (const auto& [origin, source, port, type, pattern, shift] : form.operands) {
    add(origin, source, port, shift.index);
    add_pattern(pattern);
    add_type(type);
  }
}

}  // namespace

struct Tracer::State {
  struct DeclaredNode {
    Node node;
    int pieces = 1;
    std::optional<GraphNodeId> index;           // in the graph
    std::vector<std::string> parameter_labels;  // for errors, and too costly to word at each call
  };

  // One step, checked but not yet recorded.
  struct PendingStep {
    StepForm form;
    std::vector<int64_t> values;
  };

  Graph graph;
  std::shared_ptr<int64_t> clock = std::make_shared<int64_t>(0);
  std::vector<DeclaredNode> declarations;
  LoopFolder folder;
  std::map<SourceLocation, LineId> line_indices;
  std::unordered_map<std::string, int> form_indices;
  std::string form_key;  // kept for its capacity
  std::unordered_map<std::string_view, int> constant_indices;
  std::unordered_map<int, int64_t> constant_holders;
  RunTimeBuilder run_time{graph.run_time};
  std::map<std::tuple<LineId, ArrayType, std::vector<AccessPattern>>, NodeId>
      pads;  // by line, result and layouts
  std::set<std::string> names;
  int memory_nodes = 0;
  int argument_count = 0;
  int result_count = 0;
  IdVector<HostBufferId, int64_t> last_write;  // its time

  LineId intern(const SourceLocation& where) {
    const auto [found, is_new] = line_indices.try_emplace(where, graph.lines.size());
    if (is_new) graph.lines.push_back(where);
    return found->second;
  }

  // Runs `operation` with the line's index, and puts the line in any error.
  template <typename Operation>
  auto at(const Line& line, Operation operation) {
    const LineId index = line.id ? line.id : intern(SourceLocation::current(line.place));
    try {
      if (*clock >= kMaxSteps)
        refuse_past_limit(kMaxSteps, "steps", "pass larger blocks, or make several calls");
      return operation(index);
    } catch (const GraphError& error) {
      Diagnostic located = error.diagnostic();
      located.where = graph.lines.at(index);
      throw GraphError(std::move(located), error.builtin());
    }
  }

  NodeId declare(Node node, int pieces = 1) {
    if (node.depth) positive_count(*node.depth, "a depth");
    declarations.push_back({std::move(node), pieces});
    return {static_cast<int>(declarations.size()) - 1};
  }

  Value add_buffer(ArrayType type, std::string label, BufferRole role) {
    if (type.bytes() < 0 || type.item_bytes < 1) {
      throw GraphError({.id = "array-shape", .message = format("no array can be {}", type.str())});
    }
    const int index = static_cast<int>(graph.buffers.size());
    const int callers = argument_count + result_count;
    HostBuffer& buffer =
        graph.buffers.emplace_back(HostBuffer{format("itbuffer_{}", callers), std::move(label), type, role});
    if (buffer.is_callers()) {
      buffer.position = role == BufferRole::Argument ? argument_count++ : result_count++;
    } else {
      buffer.name = buffer.label = format("scratch_{}", index - callers);
    }
    names.insert(buffer.name);
    last_write.push_back(-1);
    return {clock, Origin::Host, index, std::move(type)};
  }

  void check_usable(const Value& value) const {
    if (value.clock_ != clock) {
      throw GraphError({.id = "stale-value",
                        .message = "this value belongs to another trace",
                        .hint = "do not keep traced values from one run of a callgraph to the next"});
    }
    if (value.type().bytes() == 0) {
      throw GraphError({.id = "empty-view",
                        .message = format("a view of {} has nothing to move", value.type().str()),
                        .hint = "check the slice against the array's shape"});
    }
  }

  void check_readable(const Value& value) const {
    if (value.origin() != Origin::Host || !value.copied_at_ ||
        last_write[HostBufferId(value.source())] < *value.copied_at_)
      return;
    throw GraphError({.id = "stale-copy",
                      .message = "NumPy made this value as a copy, and its array has been written since",
                      .hint = "take the value after the write, or pass it through MTPassThrough before"});
  }

  void add_operand(PendingStep& draft, const Value& value) {
    const bool is_host = value.origin() == Origin::Host;
    const bool is_constant = value.origin() == Origin::Constant;
    AccessPattern pattern = value.pattern();
    draft.values.push_back(is_host       ? std::exchange(pattern.offset, 0)
                           : is_constant ? value.source()
                                         : value.firing_);
    draft.form.operands.push_back(
        {value.origin(), is_constant ? 0 : value.source(), value.port(), value.type(), std::move(pattern),
         value.shift().is_constant() ? FormulaId() : run_time.intern(value.shift())});
  }

  void add_input(PendingStep& draft, const Value& value) {
    check_usable(value);
    check_readable(value);
    add_operand(draft, value);
  }

  void record(PendingStep draft) {
    for (size_t i = 0; i < draft.form.operands.size(); ++i) {
      const Operand& operand = draft.form.operands[i];
      if (operand.origin != Origin::Host) continue;
      const bool is_write = draft.form.is_host_write() && i == 1;
      HostBuffer& buffer = graph.buffers[operand.buffer()];
      int64_t& extent = is_write ? buffer.bytes_written : buffer.bytes_read;
      extent = std::max(extent, std::min(draft.values[i] + operand.pattern.end() +
                                             graph.run_time.bounds_of(operand.shift).most,
                                         buffer.type.bytes()));
      if (is_write) last_write[operand.buffer()] = *clock;
    }
    if (const GuardId guard = run_time.guard()) {
      draft.form.is_guarded = true;
      draft.values.push_back(guard.index);
    }
    write_key(draft.form, form_key);
    const auto [found, is_new] = form_indices.try_emplace(form_key, graph.forms.size());
    if (is_new) graph.forms.push_back(std::move(draft.form));
    folder.add(found->second, draft.values);
    graph.step_count = ++*clock;
  }

  std::string unique_name(const Node& node) {
    const bool is_kernel = node.kind == NodeKind::Kernel;
    const std::string stem = is_kernel ? node.kernel.type->source.entry : "mtbuffer";
    std::string name = is_kernel ? node.kernel.name : format("mtbuffer_{}", memory_nodes++);
    for (int number = 0; name.empty() || names.contains(name); ++number) name = format("{}_{}", stem, number);
    names.insert(name);
    return name;
  }

  // `call` holds this call's ports and scalars.
  std::vector<Value> fire(DeclaredNode& declared, Node call, PendingStep draft) {
    if (declared.index) {
      check_same_ports(graph.nodes[*declared.index], call.inputs);
    } else {
      if (graph.nodes.size() >= kMaxNodes) {
        refuse_past_limit(kMaxNodes, "nodes",
                          "create each kernel and memory-tile operation once, outside the loop");
      }
      declared.index = GraphNodeId(graph.nodes.size());
      Node& added = graph.nodes.emplace_back(declared.node);
      added.name = unique_name(added);
      added.line = draft.form.line;
      added.inputs = call.inputs;
      added.outputs = call.outputs;
      added.scalars = call.scalars;
    }
    Node& node = graph.nodes[*declared.index];
    for (size_t i = 0; i < call.scalars.size(); ++i) {
      node.scalars[i].varies |= call.scalars[i].first_bits != node.scalars[i].first_bits;
      draft.values.push_back(static_cast<int64_t>(call.scalars[i].first_bits));
    }
    for (const int scalar : draft.form.run_time_scalars) node.scalars[scalar].varies = true;
    for (const NodePort& output : call.outputs) draft.form.results.push_back(output.type);
    draft.form.node = *declared.index;
    record(std::move(draft));

    std::vector<Value> results;
    for (NodePort& output : call.outputs) {
      results.push_back({clock, Origin::Result, declared.index->index, std::move(output.type)});
      results.back().port_ = static_cast<int>(results.size()) - 1;
      results.back().firing_ = node.firings;
    }
    ++node.firings;
    return results;
  }

  // Riallto refuses a write that the caller could as well make in NumPy. With scratch or run-time values,
  // they could not.
  PendingStep draft_write(const Value& value, LineId line, BufferRole target) {
    check_usable(value);
    const bool is_plain = target != BufferRole::Scratch && graph.run_time.empty();
    if (is_plain && value.origin() != Origin::Result && !is_scratch(value)) {
      throw GraphError(
          {.id = "host-to-host",
           .message = "ITWrite can only be written by CT or MT: this value has not been through the array",
           .hint = "copy it in NumPy, or write MTPassThrough(x)"},
          Builtin::Type);
    }
    PendingStep draft{{.line = line}};
    add_input(draft, value);
    return draft;
  }

  bool is_scratch(const Value& value) const {
    return value.origin() == Origin::Host &&
           graph.buffers[HostBufferId(value.source())].role == BufferRole::Scratch;
  }

  void finish_write(PendingStep draft, const Value& destination) {
    add_operand(draft, destination);
    record(std::move(draft));
  }

  // The bits of a number. A formula stands as its index, and each value that it can have must fit.
  uint64_t scalar_bits(const Argument& argument, ElementType element, const std::string& label) {
    if (const auto* number = std::get_if<Number>(&argument)) return encode_scalar(element, *number, label);
    const auto [least, most] = graph.run_time.bounds_of(std::get<Formula>(argument));
    for (const int64_t bound : {least, most}) encode_scalar(element, bound, label);
    return run_time.intern(std::get<Formula>(argument)).index;
  }
};

Tracer::Tracer(std::string application) : state_(std::make_unique<State>()) {
  state_->graph.name = std::move(application);
}
Tracer::Tracer(Tracer&&) noexcept = default;
Tracer::~Tracer() = default;

Line Tracer::intern(const SourceLocation& where) { return Line(state_->intern(where)); }

Value Tracer::argument(ArrayType type, std::string label) {
  return state_->add_buffer(std::move(type), std::move(label), BufferRole::Argument);
}

Value Tracer::scratch(ArrayType type, Line line) {
  return state_->at(line,
                    [&](LineId) { return state_->add_buffer(std::move(type), "", BufferRole::Scratch); });
}

Value Tracer::constant(ArrayType type, SharedBytes bytes) {
  if (type.bytes() != bytes.size()) {
    throw GraphError(
        {.id = "array-shape",
         .message = format("a constant of {} cannot be {}", counted(bytes.size(), "byte"), type.str())});
  }
  auto found = state_->constant_indices.find(bytes.view());
  if (found == state_->constant_indices.end()) {
    const ConstantId added = state_->graph.constants.add(std::move(bytes));
    found = state_->constant_indices.emplace(graph().constants[added].view(), added.index).first;
  }
  ++state_->constant_holders[found->second];
  return {state_->clock, Origin::Constant, found->second, std::move(type)};
}

void Tracer::withdraw(const Value& constant) {
  if (--state_->constant_holders[constant.source()] > 0) return;
  SharedBytes& bytes = state_->graph.constants[ConstantId(constant.source())];
  state_->constant_indices.erase(bytes.view());
  bytes = {};
}

NodeId Tracer::add_kernel(KernelInstance kernel) {
  ensure(kernel.type != nullptr, "a kernel instance has a type");
  if (kernel.stack_bytes) whole_count(static_cast<double>(*kernel.stack_bytes), "stack_bytes");
  const NodeId id = state_->declare(
      {.name = kernel.name.empty() ? kernel.type->source.entry : kernel.name, .kernel = std::move(kernel)});
  State::DeclaredNode& declared = state_->declarations.back();
  for (const Parameter& parameter : declared.node.kernel.type->parameters)
    declared.parameter_labels.push_back(format("'{}' of '{}'", parameter.name, declared.node.name));
  return id;
}

void Tracer::pin(NodeId kernel, std::optional<std::pair<int, int>> tile) {
  if (const std::optional<GraphNodeId> index = index_of(kernel))
    state_->graph.nodes[*index].kernel.tile = tile;
}

void Tracer::cascade(NodeId from, NodeId to) {
  state_->graph.nodes[index_of(from).value()].cascade_to = index_of(to).value();
}

NodeId Tracer::add_pass_through(std::optional<int> depth) {
  return state_->declare({.kind = NodeKind::PassThrough, .depth = depth});
}

NodeId Tracer::add_split(int pieces, std::optional<int> depth) {
  return state_->declare({.kind = NodeKind::Split, .depth = depth}, pieces);
}

NodeId Tracer::add_concat(std::optional<int> depth) {
  return state_->declare({.kind = NodeKind::Concat, .depth = depth});
}

std::vector<Value> Tracer::call(NodeId kernel, const std::vector<Argument>& arguments, int64_t cycles,
                                Line line) {
  return state_->at(line, [&](LineId line_index) {
    State::DeclaredNode& declared = state_->declarations.at(kernel.index);
    const Node& node = declared.node;
    ensure(node.kind == NodeKind::Kernel, "Tracer::call is given a kernel");
    const std::vector<Parameter>& parameters = node.kernel.type->parameters;
    check_arguments(node, arguments);

    Node call;
    State::PendingStep draft{{.line = line_index, .cycles = std::max<int64_t>(cycles, 0)}};
    call.scalars.reserve(parameters.size());
    draft.values.reserve(parameters.size());
    for (int i = 0; i < std::ssize(parameters); ++i) {
      const Parameter& parameter = parameters[i];
      if (!parameter.is_buffer) {
        if (std::holds_alternative<Formula>(arguments[i]))
          draft.form.run_time_scalars.push_back(static_cast<int>(call.scalars.size()));
        call.scalars.push_back(
            {i, state_->scalar_bits(arguments[i], *parameter.element, declared.parameter_labels[i])});
        continue;
      }
      const auto* input = std::get_if<Value>(&arguments[i]);
      if (input != nullptr) state_->add_input(draft, *input);
      const ArrayType& type = input != nullptr ? input->type() : std::get<ArrayType>(arguments[i]);
      check_pointer_dtype(node.name, parameter, type, input == nullptr);
      check_extent(node, parameter, type);
      if (input != nullptr) call.inputs.push_back({parameter.name, type, i});
      if (input == nullptr || std::ranges::count(node.kernel.in_place, i) > 0)
        call.outputs.push_back({parameter.name, type, i});
    }
    return state_->fire(declared, std::move(call), std::move(draft));
  });
}

std::vector<Value> Tracer::buffer(NodeId node, const std::vector<Value>& inputs, Line line) {
  return state_->at(line, [&](LineId line_index) {
    State::DeclaredNode& declared = state_->declarations.at(node.index);
    ensure(declared.node.kind != NodeKind::Kernel, "Tracer::buffer is given a memory-tile node");
    Node call;
    State::PendingStep draft{{.line = line_index}};
    for (const Value& input : inputs) {
      state_->add_input(draft, input);
      call.inputs.push_back({"MTin", input.type()});
    }
    for (ArrayType& type : buffered_types(declared.node.kind, declared.pieces, inputs)) {
      call.outputs.push_back({"MTout", std::move(type)});
    }
    return state_->fire(declared, std::move(call), std::move(draft));
  });
}

Value Tracer::pad(const Value& value, std::span<const PadWidth> widths, PadMode mode,
                  const std::optional<Value>& fill, Line line) {
  return state_->at(line, [&](LineId line_index) {
    state_->check_usable(value);
    const Value whole(state_->clock, Origin::Result, 0, padded_type(value.type(), widths, mode));
    Node call{.outputs = {{"MTout", whole.type()}}};
    State::PendingStep draft{{.line = line_index}};
    for (const auto& [source, place] : padding_pieces(value, whole, widths, mode, fill)) {
      state_->add_input(draft, source);
      call.inputs.push_back({"MTin", source.type()});
      draft.form.layouts.push_back(place);
    }
    const auto [pad, is_new] = state_->pads.try_emplace({line_index, whole.type(), draft.form.layouts});
    if (is_new) pad->second = state_->declare({.kind = NodeKind::Pad});
    return state_->fire(state_->declarations[pad->second.index], std::move(call), std::move(draft)).front();
  });
}

void Tracer::write(const Value& destination, const Value& value, Line line) {
  state_->at(line, [&](LineId line_index) {
    state_->check_usable(destination);
    State::PendingStep draft = state_->draft_write(
        value, line_index, state_->is_scratch(destination) ? BufferRole::Scratch : BufferRole::Argument);
    check_writable(destination);
    check_write_dtype(value.type(), destination.type());
    check_write_size(value.type(), destination.type());
    state_->finish_write(std::move(draft), destination);
  });
}

Value Tracer::result(const Value& value, Line line) {
  return state_->at(line, [&](LineId line_index) {
    State::PendingStep draft = state_->draft_write(value, line_index, BufferRole::Result);
    Value destination = state_->add_buffer(value.type(), "", BufferRole::Result);
    state_->finish_write(std::move(draft), destination);
    return destination;
  });
}

Value Tracer::workspace(ArrayType type) {
  Value value = state_->add_buffer(std::move(type), "", BufferRole::Scratch);
  state_->graph.buffers.back().is_workspace = true;
  return value;
}

Value Tracer::resident_workspace(ArrayType type) {
  Value value = workspace(std::move(type));
  state_->graph.buffers.back().is_resident = true;
  return value;
}

Value Tracer::result_buffer(ArrayType type) {
  return state_->add_buffer(std::move(type), "", BufferRole::Result);
}

Value Tracer::placeholder(ArrayType type) const {
  return {state_->clock, Origin::Result, -1, std::move(type)};
}

Value Tracer::rebased(Value view, const Value& buffer) const {
  view.origin_ = buffer.origin_;
  view.source_ = buffer.source_;
  // Filling the buffer was no change to the array.
  if (view.copied_at_) view.copied_at_ = std::max(*view.copied_at_, buffer.copied_at_.value_or(0));
  return view;
}

Value Tracer::block(const Value& value, AccessPattern pattern, int64_t bytes, const Formula& shift) const {
  Value view(state_->clock, value.origin_, value.source_, {{bytes}});
  view.gathered_ = std::move(pattern);
  view.shift_ = shift;
  return view;
}

void Tracer::share_core(NodeId kernel, NodeId owner) {
  state_->graph.nodes[index_of(kernel).value()].beside = index_of(owner).value();
}

void Tracer::trim_for_chip(NodeId kernel, std::string chip_prefix, int64_t chip_code_bytes) {
  if (const std::optional<GraphNodeId> index = index_of(kernel)) {
    state_->graph.nodes[*index].kernel.chip_prefix = std::move(chip_prefix);
    state_->graph.nodes[*index].kernel.chip_code_bytes = chip_code_bytes;
  }
}

Line Tracer::operator_line(Line line, std::string name, const Value& program) {
  Graph& graph = state_->graph;
  const LineId added = graph.lines.add(state_->at(line, [&](LineId index) { return graph.lines[index]; }));
  graph.operators.push_back({added, std::move(name), ConstantId(program.source())});
  return Line(added);
}

void Tracer::check_readable(const Value& value) const {
  state_->check_usable(value);
  state_->check_readable(value);
}

void Tracer::check_writable(const Value& value) const {
  state_->check_usable(value);
  if (value.origin() != Origin::Host) refuse_write_target("a result or a constant");
  if (!value.writable_) refuse_write_target("a copy or a window");
}

RunTimeBuilder& Tracer::run_time() { return state_->run_time; }

Formula Tracer::element(const Value& value) {
  state_->check_usable(value);
  HostBuffer* buffer =
      value.origin() == Origin::Host ? &state_->graph.buffers[HostBufferId(value.source())] : nullptr;
  if (buffer == nullptr || buffer->role != BufferRole::Argument || buffer->bytes_written > 0) {
    throw GraphError({.id = "traced-data",
                      .message = "an index cannot be a value that the application itself makes",
                      .notes = {"offsets are worked out when a call begins, from its arguments"},
                      .hint = "return the index from one call, and pass it to the next"},
                     Builtin::Type);
  }
  const Formula element = run_time().element(value.source(), buffer->shown_name(), value.type(),
                                             value.shift() + Formula{value.pattern().offset});
  buffer->is_index = true;
  return element;
}

Value Tracer::at(const Value& value, size_t axis, const Formula& first, std::optional<int64_t> count) {
  state_->check_usable(value);
  const std::string name = value.origin() == Origin::Host
                               ? format("'{}'", graph().buffers[HostBufferId(value.source())].shown_name())
                               : value.type().str();
  return value.from(axis, run_time().index(first, name, value.type().shape.at(axis), count),
                    count.value_or(1));
}

const Graph& Tracer::graph() const { return state_->graph; }

std::optional<GraphNodeId> Tracer::index_of(NodeId node) const {
  return state_->declarations.at(node.index).index;
}

Graph Tracer::finish() && {
  state_->run_time.check_closed();
  Graph graph = std::move(state_->graph);
  graph.steps = std::move(state_->folder).finish();
  if (state_->result_count == 1)
    std::ranges::find(graph.buffers, BufferRole::Result, &HostBuffer::role)->position = -1;
  set_call_order(graph);
  define_firings(graph);
  return graph;
}

}  // namespace tilewright
