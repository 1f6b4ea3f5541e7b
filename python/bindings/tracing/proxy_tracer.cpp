#include "python/bindings/tracing/proxy_tracer.h"

#include <pybind11/stl.h>

#include <utility>

#include "graph/rules/dtype_rules.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

template <typename Plain>
void append(std::string& key, const Plain& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void append_shape(std::string& key, const std::vector<int64_t>& shape) {
  append(key, shape.size());
  for (const int64_t size : shape) append(key, size);
}

[[noreturn]] void refuse_stale() {
  refuse({.id = "stale-value",
          .message = "this value belongs to a trace that has ended",
          .hint = "do not keep traced values from one run of a callgraph to the next"},
         Builtin::Value);
}

const Proxy& require_proxy(py::handle object, std::string_view use) {
  if (const Proxy* proxy = as_proxy(object)) return *proxy;
  refuse({.id = "constant-use",
          .message = format("{} must be traced, and this is of type {}", use, type_name(object)),
          .notes = {"kernels, memory tiles and scratch take constants: arrays that are not arguments of the "
                    "callgraph"},
          .hint = "make it an argument or a kernel's result, or do this in NumPy before the call"},
         Builtin::Type);
}

}  // namespace

ProxyTracer::ProxyTracer(std::string application, py::object planner, bool logs_trails,
                         tensor::TensorTarget target, bool expects_operators)
    : live_(OpenTrace{Tracer(std::move(application)), std::move(planner)}) {
  if (logs_trails) live_->trails.emplace();
  live_->tensors = std::make_unique<tensor::TensorTracer>(live_->tracer, target);
  live_->expects_operators = expects_operators;
}

ProxyTracer::OpenTrace& ProxyTracer::live() {
  if (live_) return *live_;
  refuse_stale();
}

void ProxyTracer::close() { live_.reset(); }

void ProxyTracer::keep(py::handle object) {
  live().kept.try_emplace(object.ptr(), py::reinterpret_borrow<py::object>(object));
}

Line ProxyTracer::line() {
  OpenTrace& state = live();
  const void* last_code = nullptr;
  PyFrameObject* frame = user_frame([&](PyCodeObject* code) {
    last_code = code;
    if (const auto known = state.is_internal_code.find(code); known != state.is_internal_code.end())
      return known->second;
    keep(reinterpret_cast<PyObject*>(code));
    return state.is_internal_code[code] = is_internal(code);
  });
  const int instruction = frame == nullptr ? -1 : PyFrame_GetLasti(frame);
  auto& lines = state.lines[last_code];
  auto known = lines.find(instruction);
  if (known == lines.end())
    known = lines.emplace(instruction, state.tracer.intern(location_of(frame)).id.index).first;
  return state.latest_line.emplace(LineId(known->second));
}

Proxy ProxyTracer::argument(const py::array& array, std::string label) {
  Value value = tracer().argument(type_of(array), std::move(label));
  live().arguments.push_back(array);
  return {std::move(value), shared_from_this(), array.dtype(),
          numpy("asarray")(array, py::arg("order") = "C")};
}

Proxy ProxyTracer::scratch(const py::array& zeros) {
  Value value = tracer().scratch(type_of(zeros), line());
  return {std::move(value), shared_from_this(), zeros.dtype(), zeros};
}

Symbol ProxyTracer::variable(std::string name, int64_t value, int64_t maximum) {
  return {at_user_line([&] { return tracer().run_time().variable(name, value, maximum); }),
          shared_from_this()};
}

const Formula& ProxyTracer::own(const Symbol& symbol) {
  if (symbol.tracer.get() != this) refuse_stale();
  return symbol.formula;
}

int ProxyTracer::add_kernel(KernelInstance instance) {
  const NodeId node = at_user_line([&] { return tracer().add_kernel(instance); });
  live().nodes.resize(node.index);  // the tracer declares pads by itself
  live().nodes.push_back({instance.type, instance.name, instance.in_place});
  return node.index;
}

int ProxyTracer::add_buffer(NodeKind kind, int pieces, std::optional<int> depth) {
  const NodeId node = at_user_line([&] {
    if (kind == NodeKind::Split) return tracer().add_split(pieces, depth);
    return kind == NodeKind::Concat ? tracer().add_concat(depth) : tracer().add_pass_through(depth);
  });
  live().nodes.resize(node.index + 1);
  return node.index;
}

std::string ProxyTracer::key_of(py::handle kernel, std::span<const PythonArgument> arguments) {
  std::string key;
  key.reserve(256);
  append(key, reinterpret_cast<uintptr_t>(kernel.ptr()));
  for (const PythonArgument& argument : arguments) {
    append(key, argument.kind);
    if (argument.keyword) key += argument.keyword.cast<std::string_view>();
    key.push_back('\0');
    append(key, reinterpret_cast<uintptr_t>(Py_TYPE(argument.object.ptr())));
    append_shape(key, argument.proxy != nullptr ? argument.proxy->value.type().shape : argument.shape);
    if (argument.proxy != nullptr) {
      key += argument.proxy->value.type().dtype;
    } else if (py::isinstance<py::array>(argument.object)) {
      const py::dtype dtype = py::reinterpret_borrow<py::array>(argument.object).dtype();
      append(key, dtype.num());
      append(key, dtype.itemsize());
    }
    key.push_back('\0');
  }
  return key;
}

std::shared_ptr<const ProxyTracer::CallPlan> ProxyTracer::make_plan(const py::object& kernel,
                                                                    const py::tuple& args,
                                                                    const py::dict& kwargs) {
  keep(kernel);
  const py::tuple fields = live().planner(kernel, args, kwargs);
  CallPlan plan{fields[0].cast<int>(), fields[1].cast<std::vector<int>>(),
                fields[2].cast<std::vector<py::array>>(), fields[3].cast<int64_t>(), fields[4].cast<bool>()};
  const std::vector<Parameter>& parameters = live().nodes.at(plan.node).type->parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (std::ranges::count(live().nodes[plan.node].in_place, i) > 0) plan.output_views.emplace_back();
    if (plan.slots.at(i) != kOutputParameter) continue;
    ArrayType& type = plan.output_types.emplace_back(type_of(plan.outputs.at(plan.output_views.size())));
    std::optional<ArrayType>& view = plan.output_views.emplace_back();
    const std::optional<ElementType> element = parameters[i].element;
    if (element && !suits_pointer(parameters[i], type) && type.bytes() % size_of(*element) == 0) {
      view = std::exchange(type, ArrayType::of(*element, {type.bytes() / size_of(*element)}));
    }
  }
  return std::make_shared<const CallPlan>(std::move(plan));
}

std::shared_ptr<const ProxyTracer::CallPlan> ProxyTracer::plan_for(
    const py::object& kernel, const py::tuple& args, const py::dict& kwargs,
    std::span<const PythonArgument> arguments) {
  auto& plans = live().plans;
  std::string key = key_of(kernel, arguments);
  const auto found = plans.find(key);
  const bool is_first = found == plans.end();
  std::shared_ptr<const CallPlan> first =
      is_first ? plans[key] = make_plan(kernel, args, kwargs) : found->second;
  if (!first->depends_on_scalars) return first;

  const std::vector<Parameter>& parameters = live().nodes.at(first->node).type->parameters;
  key.push_back('=');
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].is_buffer) continue;
    const Number& number = arguments[first->slots.at(i)].number;
    append(key, number.index());
    std::visit([&](auto value) { append(key, value); }, number);
  }
  if (const auto known = plans.find(key); known != plans.end()) return known->second;
  std::shared_ptr<const CallPlan> plan = is_first ? first : make_plan(kernel, args, kwargs);
  // Reuse the first plan where the scalars changed nothing. Otherwise a row number passed as a scalar would
  // keep a stand-in array alive for every row.
  const bool is_alike = plan->output_types == first->output_types &&
                        plan->output_views == first->output_views && plan->cycles == first->cycles;
  plans[key] = is_alike ? first : plan;
  return plan;
}

void ProxyTracer::require_untraced(py::handle object, const std::string& use) {
  const auto is_shared = [&](const py::array& other) {
    return numpy("may_share_memory")(object, other).cast<bool>() &&
           numpy("shares_memory")(object, other).cast<bool>();
  };
  if (!py::isinstance<py::array>(object) || std::ranges::none_of(live().arguments, is_shared)) return;
  refuse({.id = "untraced-view",
          .message = use + " is given traced data as a plain NumPy array, which would be frozen into the "
                           "application as a constant",
          .hint = "index the callgraph's own parameter; pass a copy if a constant is meant"},
         Builtin::Value);
}

Value ProxyTracer::constant(const py::array& array) {
  return tracer().constant(type_of(array),
                           std::string(static_cast<const char*>(array.data()), array.nbytes()));
}

Value ProxyTracer::constant(const Parameter& parameter, const PythonArgument& argument,
                            std::string_view owner) {
  require_untraced(argument.object, format("'{}' of '{}'", parameter.name, owner));
  return constant(array_for(parameter, argument, owner));
}

Proxy ProxyTracer::held_value(py::handle object) {
  if (!py::isinstance<py::array>(object)) return require_proxy(object, "what a memory tile holds");
  require_untraced(object, "a memory tile");
  const py::array array = numpy("asarray")(object, py::arg("order") = "C");
  return {constant(array), shared_from_this(), array.dtype(), array};
}

bool ProxyTracer::is_scratch(const Value& value) {
  return value.origin() == Origin::Host &&
         tracer().graph().buffers.at(HostBufferId(value.source())).role == BufferRole::Scratch;
}

void ProxyTracer::log_trails_until(int64_t step) {
  constexpr std::array<int64_t, 2> kNoTrails{};
  for (OpenTrace& state = live(); state.trails && state.logged_steps < step; ++state.logged_steps)
    state.trails->add(kNoTrails.size(), kNoTrails);
}

void ProxyTracer::log_trails(std::span<const Proxy* const> operands) {
  std::optional<LoopFolder>& trails = live().trails;
  if (!trails) return;
  log_trails_until(tracer().graph().step_count - 1);
  ++live().logged_steps;
  std::vector<int64_t> record;
  record.reserve(32);
  for (const Proxy* operand : operands) {
    record.push_back(operand == nullptr ? 0 : std::ssize(operand->trail));
    if (operand != nullptr) record.insert(record.end(), operand->trail.begin(), operand->trail.end());
  }
  trails->add(static_cast<int>(record.size()), record);
}

py::object ProxyTracer::call(const py::object& kernel, const py::tuple& args, const py::dict& kwargs) {
  const std::vector<PythonArgument> given = classify(args, kwargs);
  const std::shared_ptr<const CallPlan> plan = plan_for(kernel, args, kwargs, given);
  const ProxyNode& node = live().nodes.at(plan->node);
  const std::vector<Parameter>& parameters = node.type->parameters;

  std::vector<Argument> arguments;
  std::vector<const Proxy*> operands;
  arguments.reserve(parameters.size());
  operands.reserve(parameters.size());
  auto output_type = plan->output_types.begin();
  for (size_t i = 0; i < parameters.size(); ++i) {
    const PythonArgument* argument =
        plan->slots.at(i) == kOutputParameter ? nullptr : &given.at(plan->slots[i]);
    if (argument == nullptr) {
      arguments.emplace_back(*output_type++);
    } else if (argument->symbol != nullptr) {
      arguments.emplace_back(own(*argument->symbol));
    } else if (!parameters[i].is_buffer) {
      arguments.emplace_back(argument->number);
    } else if (operands.emplace_back(argument->proxy) != nullptr) {
      arguments.emplace_back(value_of(*argument->proxy));
    } else {
      arguments.emplace_back(at_user_line([&] { return constant(parameters[i], *argument, node.name); }));
    }
  }
  std::vector<Value> results = tracer().call({plan->node}, arguments, plan->cycles, line());
  log_trails(operands);

  const auto output = [&](size_t i) {
    if (const std::optional<ArrayType>& view = plan->output_views[i]) {
      results[i] = results[i].view(view->dtype, view->item_bytes).reshape(view->shape);
    }
    return py::cast(
        Proxy{std::move(results[i]), shared_from_this(), plan->outputs[i].dtype(), plan->outputs[i]});
  };
  if (results.size() == 1) return output(0);
  py::tuple outputs(results.size());
  for (size_t i = 0; i < results.size(); ++i) outputs[i] = output(i);
  return outputs;
}

py::list ProxyTracer::buffer(int node, const py::sequence& inputs) {
  std::vector<const Proxy*> operands;
  std::vector<Value> values;
  std::vector<Proxy> held;
  for (const py::handle input : py::tuple(inputs)) held.push_back(held_value(input));
  int64_t bytes = 0;
  for (const Proxy& input : held) {
    values.push_back(value_of(*operands.emplace_back(&input)));
    bytes += input.value.type().bytes();
  }
  const std::vector<Value> results = tracer().buffer({node}, values, line());
  log_trails(operands);

  std::optional<py::array>& data = live().nodes.at(node).data;
  if (!data || data->nbytes() != bytes) {
    py::list parts;
    for (const Proxy* input : operands) parts.append(input->view_of(input->data).attr("tobytes")());
    data = numpy("frombuffer")(py::bytes().attr("join")(parts), "u1");
  }
  const std::vector<int64_t>& whole = values.front().type().shape;
  const bool is_split = tracer().graph().nodes[*tracer().index_of({node})].kind == NodeKind::Split;
  py::list outputs;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    Proxy output{results[i], shared_from_this(), operands.front()->dtype, *data,
                 i * results[i].type().bytes()};
    if (is_split) {
      const int64_t length = whole.front() / std::ssize(results);
      const Index piece = Slice{i * length, (i + 1) * length};
      output.trail = extended({}, {&piece, 1}, false);
    }
    outputs.append(std::move(output));
  }
  return outputs;
}

Value ProxyTracer::pad(const Proxy& value, std::span<const PadWidth> widths, PadMode mode,
                       const py::array& fill) {
  const bool is_zero = std::ranges::all_of(std::span(static_cast<const char*>(fill.data()), fill.nbytes()),
                                           std::logical_not());
  Value padded =
      tracer().pad(value.value, widths, mode, is_zero ? std::nullopt : std::optional(constant(fill)), line());
  log_trails(std::vector<const Proxy*>(tracer().graph().nodes[GraphNodeId(padded.source())].inputs.size()));
  return padded;
}

void ProxyTracer::write(const Proxy& destination, py::handle value) {
  if (destination.tracer.get() != this) refuse_stale();
  if (store(destination, value)) return;
  if (as_proxy(value) == nullptr && (is_scratch(destination.value) || !tracer().graph().run_time.empty())) {
    require_untraced(value, "an assignment");
    const py::array converted(destination.dtype, destination.value.type().shape);
    converted[py::ellipsis()] = value;
    return write(destination, py::cast(held_value(converted)));
  }
  const Proxy& source = require_proxy(value, "a value that is assigned");
  const Value from = value_of(source), place = value_of(destination);
  at_user_line([&] { live().tensors->before_write(place, line()); });
  tracer().write(place, from, line());
  log_trails(std::array{&source, &destination});
  ++writes_[place.source()];
}

Proxy ProxyTracer::output_at(const Proxy& value, Line where) {
  if (value.computed) return output_by_operators(py::cast(value), where);
  Proxy output{tracer().result(value.value, where), shared_from_this(), value.dtype,
               numpy("array")(value.view_of(value.data), py::arg("order") = "C")};
  log_trails(std::array<const Proxy*, 2>{&value, &output});
  writes_[output.value.source()] = 1;
  return output;
}

Proxy ProxyTracer::output(py::handle value) {
  return output_at(require_proxy(value, "a value for the host"), line());
}

Proxy ProxyTracer::returned(const Proxy& value) {
  value.tracer->live();  // refuses a value from a trace that has ended
  if (value.value.origin() != Origin::Host || value.tracer.get() != this || is_scratch(value.value) ||
      !value.value.shift().is_constant()) {
    // The callgraph has returned, so the current line is its caller's. Recording that line would make the
    // bundle depend on where it was compiled from.
    return output_at(value, live().latest_line ? *live().latest_line : line());
  }
  if (!value.writes_seen || *value.writes_seen == writes_to(value.value.source())) return value;
  refuse({.id = "stale-copy",
          .message = "the callgraph returns an earlier state of a host buffer, which has been written since",
          .hint = "return a kernel's result or MTPassThrough(x), or use a new ITWrite for each value"},
         Builtin::Value);
}

TracedGraph ProxyTracer::finish() {
  log_trails_until(tracer().graph().step_count);
  TracedGraph traced{std::make_shared<const Graph>(std::move(tracer()).finish())};
  if (std::optional<LoopFolder>& trails = live().trails) traced.trails = std::move(*trails).finish();
  close();
  return traced;
}

}  // namespace tilewright::python
