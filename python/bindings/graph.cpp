// Tracing, and the rule for a call's arguments, as Python sees them.
#include <pybind11/stl.h>

#include <array>

#include "graph/rules/dtype_rules.h"
#include "graph/rules/port_rules.h"
#include "kernels/kernel.h"
#include "python/bindings/arguments.h"
#include "python/bindings/recorder.h"
#include "python/bindings/step_table.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

// In the order of NodeKind.
constexpr std::array<std::string_view, 4> kNodeKinds = {"kernel", "passthrough", "split", "concat"};

py::tuple described(const ArrayType& type) { return py::make_tuple(type.shape, type.dtype, type.item_bytes); }

py::list nodes_of(const Recording& recording) {
  const auto types_of = [](const std::vector<NodePort>& ports) {
    py::list types;
    for (const NodePort& port : ports) types.append(described(port.type));
    return types;
  };
  py::list nodes;
  for (const Node& node : recording.graph->nodes) {
    const int original = recording.graph->original_of(static_cast<int>(nodes.size()));
    nodes.append(py::make_tuple(node.name, original, kNodeKinds.at(static_cast<size_t>(node.kind)),
                                types_of(node.inputs), types_of(node.outputs)));
  }
  return nodes;
}

py::list buffers_of(const Recording& recording) {
  py::list buffers;
  for (const HostBuffer& buffer : recording.graph->buffers) {
    buffers.append(
        py::make_tuple(buffer.name, buffer.label, described(buffer.type), buffer.bytes_written > 0));
  }
  return buffers;
}

// For each kernel and each of its firings, the types of the inputs. Firings of one form share their list.
py::list firing_types_of(const Recording& recording) {
  const Graph& graph = *recording.graph;
  std::vector<py::list> forms(graph.forms.size());
  for (size_t form = 0; form < forms.size(); ++form) {
    for (const Operand& operand : graph.forms[form].operands) forms[form].append(described(operand.type));
  }
  std::vector<py::list> firings(graph.nodes.size());
  graph.for_each_step([&](const Step& step) {
    if (graph.is_kernel(step.form.node)) firings[step.form.node].append(forms[step.form_index]);
  });
  return py::cast(firings);
}

// What a model gets for an argument: an array of its own, or the number as the C type holds it.
py::object parameter_value(const Parameter& parameter, py::handle object, const std::string& owner) {
  const Given given = classify(object);
  return at_user_line([&]() -> py::object {
    if (!parameter.is_buffer) {
      ensure(parameter.element.has_value(), "a scalar's type is known before it gets a value");
      const uint64_t bits =
          encode_scalar(*parameter.element, given.number, format("'{}' of '{}'", parameter.name, owner));
      return to_python(decode_scalar(*parameter.element, bits));
    }
    const py::array array =
        given.proxy != nullptr ? given.proxy->view_of(given.proxy->data) : array_for(parameter, given, owner);
    const ArrayType type = type_of(array);
    check_pointer_dtype(owner, parameter, type, false);
    check_extent({.name = owner}, parameter, type);
    return array.attr("copy")();
  });
}

std::optional<std::string_view> conversion_of(const Parameter& output, const py::array& result,
                                              const std::vector<std::pair<Parameter, py::array>>& given,
                                              const std::string& owner) {
  std::vector<ModelInput> inputs;
  inputs.reserve(given.size());
  for (const auto& [parameter, array] : given) inputs.push_back({parameter, type_of(array)});
  const auto element = at_user_line([&] { return model_conversion(owner, output, type_of(result), inputs); });
  return element ? std::optional(numpy_name(*element)) : std::nullopt;
}

// The rules of the trace, for calls and writes that run at once.
void bind_rules(py::module_& module) {
  module.def("parameter_value", &parameter_value);
  module.def("model_conversion", &conversion_of);
  module.def("check_output",
             [](const Parameter& parameter, const py::array& array, const std::string& owner) {
               at_user_line([&] {
                 const ArrayType type = type_of(array);
                 check_pointer_dtype(owner, parameter, type, true);
                 check_extent({.name = owner}, parameter, type);
               });
             });
  module.def("check_write", [](const py::array& from, const py::array& to) {
    at_user_line([&] {
      check_write_dtype(type_of(from), type_of(to));
      check_write_size(type_of(from), type_of(to));
    });
  });
}

void bind_recorder(py::module_& module) {
  py::class_<Recorder, std::shared_ptr<Recorder>>(module, "Recorder")
      .def(py::init<std::string, py::object>())
      .def("argument", &Recorder::argument)
      .def("add_kernel",
           [](Recorder& self, const Kernel& signature, std::string name, std::optional<int64_t> stack_bytes,
              bool stateless, bool overwrites, std::vector<std::string> size_parameters) {
             return self.add_kernel({signature.type(),
                                     std::move(name),
                                     {},
                                     stack_bytes,
                                     stateless,
                                     overwrites,
                                     std::move(size_parameters)});
           })
      .def("pin", &Recorder::pin)
      .def("add_buffer",
           [](Recorder& self, std::string_view mode, int pieces, std::optional<int> depth) {
             const auto kind = std::ranges::find(kNodeKinds, mode) - kNodeKinds.begin();
             return self.add_buffer(static_cast<NodeKind>(kind), pieces, depth);
           })
      .def("call", &Recorder::call)
      .def("buffer", &Recorder::buffer)
      .def("write", &Recorder::write)
      .def("output", &Recorder::output)
      .def("returned", &Recorder::returned)
      .def("firings", &Recorder::firings)
      .def("index_of", &Recorder::index_of)
      .def("finish", &Recorder::finish)
      .def("close", &Recorder::close);

  py::class_<Recording>(module, "Recording")
      .def("nodes", &nodes_of)
      .def("buffers", &buffers_of)
      .def("firing_types", &firing_types_of)
      .def("call_order", [](const Recording& self) { return self.graph->call_order; })
      .def("warnings", [](const Recording& self) { return self.graph->warnings; })
      .def("check_complete", [](const Recording& self) { check_complete(*self.graph); });

  py::class_<StepTable>(module, "StepTable")
      .def(py::init<Recording>())
      .def("__len__", &StepTable::size)
      .def("at", &StepTable::at)
      .def("kinds", &StepTable::kinds);
}

}  // namespace

void bind_graph(py::module_ module) {
  bind_proxy(module);
  bind_recorder(module);
  bind_rules(module);
  module.def("bind_call", [](const Kernel& signature, std::string name, std::vector<int> declared_outputs,
                             std::vector<int> earlier_outputs, const py::tuple& args,
                             const py::dict& kwargs) {
    return bind_given(
        {std::move(name), signature.parameters(), std::move(declared_outputs), std::move(earlier_outputs)},
        classify(args, kwargs));
  });
  module.def("user_line", [] {
    const SourceLocation where = user_line();
    return py::make_tuple(where.file, where.line, where.text);
  });
}

}  // namespace tilewright::python
