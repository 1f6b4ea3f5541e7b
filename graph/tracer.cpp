#include "graph/tracer.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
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
  add(form.node.index, form.line.index, form.cycles);
  for (const auto& [origin, source, port, type, pattern] : form.operands) {
    add(origin, source, port, pattern.offset, pattern.run, pattern.dimensions.size(), type.shape.size());
    for (const auto& [size, stride] : pattern.dimensions) add(size, stride);
    for (const int64_t size : type.shape) add(size);
    key.append(type.dtype).push_back('\0');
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
  std::unordered_map<std::string, int> constant_indices;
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

  Value add_buffer(ArrayType type, std::string label, bool is_argument) {
    const int index = static_cast<int>(graph.buffers.size());
    graph.buffers.push_back({format("itbuffer_{}", index), std::move(label), type, is_argument});
    graph.buffers.back().position = is_argument ? argument_count++ : result_count++;
    names.insert(graph.buffers.back().name);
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

  void check_readable(const Value& value, const AccessPattern& pattern, bool by_kernel) const {
    if (value.origin() == Origin::Host) {
      if (!value.copied_at_ || last_write[HostBufferId(value.source())] < *value.copied_at_) return;
      throw GraphError({.id = "stale-copy",
                        .message = "NumPy made this value as a copy, and its array has been written since",
                        .hint = "take the value after the write, or pass it through MTPassThrough before"});
    }
    if (value.origin() == Origin::Constant && !by_kernel) {
      throw GraphError({.id = "constant-use",
                        .message = "only a kernel can take an array that is not an argument of the callgraph",
                        .hint = "make the array an argument"},
                       Builtin::Type);
    }
    const int64_t whole = value.origin() == Origin::Constant
                              ? std::ssize(graph.constants[ConstantId(value.source())])
                              : graph.nodes[GraphNodeId(value.source())].outputs[value.port()].type.bytes();
    check_part(value.type(), pattern, whole, by_kernel);
  }

  void add_operand(PendingStep& draft, const Value& value, AccessPattern pattern) const {
    const bool is_host = value.origin() == Origin::Host;
    const bool is_constant = value.origin() == Origin::Constant;
    draft.values.push_back(is_host       ? std::exchange(pattern.offset, 0)
                           : is_constant ? value.source()
                                         : value.firing_);
    draft.form.operands.push_back(
        {value.origin(), is_constant ? 0 : value.source(), value.port(), value.type(), std::move(pattern)});
  }

  void add_input(PendingStep& draft, const Value& value, bool by_kernel) const {
    check_usable(value);
    AccessPattern pattern = value.pattern();
    check_readable(value, pattern, by_kernel);
    add_operand(draft, value, std::move(pattern));
  }

  void record(PendingStep draft) {
    const bool is_write = draft.form.is_host_write();
    for (size_t i = 0; i < draft.form.operands.size(); ++i) {
      const Operand& operand = draft.form.operands[i];
      if (operand.origin != Origin::Host) continue;
      HostBuffer& buffer = graph.buffers[operand.buffer()];
      int64_t& extent = is_write ? buffer.bytes_written : buffer.bytes_read;
      extent = std::max(extent, draft.values[i] + operand.pattern.end());
      if (is_write) last_write[operand.buffer()] = *clock;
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
      check_same_ports(graph.nodes[*declared.index], call.inputs, call.outputs);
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

  PendingStep draft_write(const Value& value, LineId line) const {
    if (value.origin() != Origin::Result) {
      throw GraphError(
          {.id = "host-to-host",
           .message = "ITWrite can only be written by CT or MT: this value has not been through the array",
           .hint = "copy it in NumPy, or write MTPassThrough(x)"},
          Builtin::Type);
    }
    PendingStep draft{{.line = line}};
    add_input(draft, value, false);
    return draft;
  }

  void finish_write(PendingStep draft, const Value& destination) {
    add_operand(draft, destination, destination.pattern());
    record(std::move(draft));
  }
};

Tracer::Tracer(std::string application) : state_(std::make_unique<State>()) {
  state_->graph.name = std::move(application);
}
Tracer::Tracer(Tracer&&) noexcept = default;
Tracer::~Tracer() = default;

Line Tracer::intern(const SourceLocation& where) { return Line(state_->intern(where)); }

Value Tracer::argument(ArrayType type, std::string label) {
  if (type.bytes() < 0 || type.item_bytes < 1) {
    throw GraphError({.id = "array-shape", .message = format("no array can be {}", type.str())});
  }
  return state_->add_buffer(std::move(type), std::move(label), true);
}

Value Tracer::constant(ArrayType type, std::string bytes) {
  if (type.bytes() != std::ssize(bytes)) {
    throw GraphError(
        {.id = "array-shape",
         .message = format("a constant of {} cannot be {}", counted(std::ssize(bytes), "byte"), type.str())});
  }
  const auto [found, is_new] =
      state_->constant_indices.try_emplace(std::move(bytes), graph().constants.size());
  if (is_new) state_->graph.constants.push_back(found->first);
  return {state_->clock, Origin::Constant, found->second, std::move(type)};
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
      if (const auto* number = std::get_if<Number>(&arguments[i])) {
        call.scalars.push_back({i, encode_scalar(*parameter.element, *number, declared.parameter_labels[i])});
        continue;
      }
      const auto* input = std::get_if<Value>(&arguments[i]);
      if (input != nullptr) state_->add_input(draft, *input, true);
      const ArrayType& type = input != nullptr ? input->type() : std::get<ArrayType>(arguments[i]);
      check_pointer_dtype(node.name, parameter, type, input == nullptr);
      check_extent(node, parameter, type);
      (input != nullptr ? call.inputs : call.outputs).push_back({parameter.name, type, i});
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
      state_->add_input(draft, input, false);
      call.inputs.push_back({"MTin", input.type()});
    }
    for (ArrayType& type : buffered_types(declared.node.kind, declared.pieces, inputs)) {
      call.outputs.push_back({"MTout", std::move(type)});
    }
    return state_->fire(declared, std::move(call), std::move(draft));
  });
}

void Tracer::write(const Value& destination, const Value& value, Line line) {
  state_->at(line, [&](LineId line_index) {
    State::PendingStep draft = state_->draft_write(value, line_index);
    state_->check_usable(destination);
    if (destination.origin() != Origin::Host) refuse_write_target("a result or a constant");
    if (!destination.writable_) refuse_write_target("a copy or a window");
    check_write_dtype(value.type(), destination.type());
    check_write_size(value.type(), destination.type());
    state_->finish_write(std::move(draft), destination);
  });
}

Value Tracer::result(const Value& value, Line line) {
  return state_->at(line, [&](LineId line_index) {
    State::PendingStep draft = state_->draft_write(value, line_index);
    Value destination = state_->add_buffer(value.type(), "", false);
    state_->finish_write(std::move(draft), destination);
    return destination;
  });
}

const Graph& Tracer::graph() const { return state_->graph; }

std::optional<GraphNodeId> Tracer::index_of(NodeId node) const {
  return state_->declarations.at(node.index).index;
}

Graph Tracer::finish() && {
  Graph graph = std::move(state_->graph);
  graph.steps = std::move(state_->folder).finish();
  if (state_->result_count == 1)
    std::ranges::find(graph.buffers, false, &HostBuffer::is_argument)->position = -1;
  set_call_order(graph);
  define_firings(graph);
  return graph;
}

}  // namespace tilewright
