// Tracing, as Python sees it.
#include <pybind11/stl.h>

#include <array>

#include "graph/listing/loop_check.h"
#include "graph/rules/port_rules.h"
#include "kernels/kernel.h"
#include "python/bindings/arguments.h"
#include "python/bindings/tracing/proxy_tracer.h"
#include "python/bindings/tracing/step_table.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

// In the order of NodeKind.
constexpr std::array<std::string_view, 5> kNodeKinds = {"kernel", "passthrough", "split", "concat", "pad"};

py::tuple described(const ArrayType& type) { return py::make_tuple(type.shape, type.dtype, type.item_bytes); }

py::list nodes_of(const TracedGraph& traced) {
  const auto types_of = [](const std::vector<NodePort>& ports) {
    py::list types;
    for (const NodePort& port : ports) types.append(described(port.type));
    return types;
  };
  py::list nodes;
  for (const Node& node : traced.graph->nodes) {
    const int original = traced.graph->original_of(GraphNodeId(nodes.size())).index;
    nodes.append(py::make_tuple(node.name, original, kNodeKinds.at(static_cast<size_t>(node.kind)),
                                types_of(node.inputs), types_of(node.outputs)));
  }
  return nodes;
}

py::list buffers_of(const TracedGraph& traced) {
  py::list buffers;
  for (const HostBuffer& buffer : traced.graph->buffers) {
    buffers.append(py::make_tuple(buffer.name, buffer.label, described(buffer.type), buffer.bytes_written > 0,
                                  buffer.is_callers()));
  }
  return buffers;
}

// For each kernel and each of its firings, the types of the inputs. Firings of one form share their list.
py::list firing_types_of(const TracedGraph& traced) {
  const Graph& graph = *traced.graph;
  std::vector<py::list> forms(graph.forms.size());
  for (size_t form = 0; form < forms.size(); ++form) {
    for (const Operand& operand : graph.forms[FormId(form)].operands)
      forms[form].append(described(operand.type));
  }
  std::vector<py::list> firings(graph.nodes.size());
  CallValues traced_values(graph.run_time);
  graph.for_each_step([&](const Step& step) {
    if (graph.is_kernel(step.form.node) && traced_values.holds(step.guard))
      firings[step.form.node.index].append(forms[step.form_id.index]);
  });
  return py::cast(firings);
}

void bind_tracer(py::module_& module) {
  py::class_<ProxyTracer, std::shared_ptr<ProxyTracer>>(module, "ProxyTracer")
      .def(py::init([](std::string application, py::object planner, bool logs_trails, std::string_view device,
                       std::optional<int> columns, int other_nodes, bool expects_operators) {
        return std::make_shared<ProxyTracer>(
            std::move(application), std::move(planner), logs_trails,
            tensor::TensorTarget{&Device::named(device), columns, other_nodes}, expects_operators);
      }))
      .def("tensor", &ProxyTracer::tensor)
      .def("computed", &ProxyTracer::computed)
      .def("taken", &ProxyTracer::taken)
      .def("stored_output", &ProxyTracer::stored_output)
      .def("is_in_loop",
           [](ProxyTracer& self) { return static_cast<bool>(self.tracer().run_time().guard()); })
      .def("argument", &ProxyTracer::argument)
      .def("add_kernel",
           [](ProxyTracer& self, const Kernel& signature, std::string name,
              std::optional<int64_t> stack_bytes, bool stateless, bool overwrites,
              std::vector<std::string> size_parameters, std::vector<int> in_place) {
             return self.add_kernel({signature.type(),
                                     std::move(name),
                                     {},
                                     stack_bytes,
                                     stateless,
                                     overwrites,
                                     std::move(size_parameters),
                                     std::move(in_place)});
           })
      .def("scratch", &ProxyTracer::scratch)
      .def("variable", &ProxyTracer::variable)
      .def("begin_loop", &ProxyTracer::begin_loop)
      .def("next_iteration", [](ProxyTracer& self) { self.tracer().run_time().next_iteration(); })
      .def("end_loop", [](ProxyTracer& self) { self.tracer().run_time().end_loop(); })
      .def("cascade", [](ProxyTracer& self, int from, int to) { self.tracer().cascade({from}, {to}); })
      .def("pin", &ProxyTracer::pin)
      .def("add_buffer",
           [](ProxyTracer& self, std::string_view mode, int pieces, std::optional<int> depth) {
             const auto kind = std::ranges::find(kNodeKinds, mode) - kNodeKinds.begin();
             return self.add_buffer(static_cast<NodeKind>(kind), pieces, depth);
           })
      .def("call", &ProxyTracer::call)
      .def("buffer", &ProxyTracer::buffer)
      .def("write",
           [](ProxyTracer& self, py::handle destination, py::handle value) {
             if (const Proxy* view = as_proxy(destination)) return self.write(*view, value);
             at_user_line([&] { refuse_write_target("an untraced " + type_name(destination)); });
           })
      .def("output", &ProxyTracer::output)
      .def("returned", &ProxyTracer::returned)
      .def("firings", &ProxyTracer::firings)
      .def("index_of", &ProxyTracer::index_of)
      .def("finish", &ProxyTracer::finish)
      .def("close", &ProxyTracer::close);

  py::class_<TracedGraph>(module, "TracedGraph")
      .def("nodes", &nodes_of)
      .def("buffers", &buffers_of)
      .def("firing_types", &firing_types_of)
      .def_property_readonly("has_trails", [](const TracedGraph& self) { return self.trails.has_value(); })
      .def("call_order",
           [](const TracedGraph& self) {
             std::vector<int> order;
             for (const HostBufferId buffer : self.graph->call_order) order.push_back(buffer.index);
             return order;
           })
      .def("first_difference",
           [](const TracedGraph& self, const TracedGraph& cut_short, int64_t limit) -> py::object {
             const std::optional<SourceLocation> where =
                 first_difference(*self.graph, *cut_short.graph, limit);
             return where ? py::object(py::make_tuple(where->file, where->line, where->text)) : py::none();
           })
      .def("without_empty_loops",
           [](const TracedGraph& self) {
             auto graph = std::make_shared<Graph>(*self.graph);
             for (RunTimeLoop& loop : graph->run_time.loops) loop.least = 1;
             return TracedGraph{std::move(graph), self.trails};
           })
      .def_property_readonly("has_operators",
                             [](const TracedGraph& self) { return !self.graph->operators.empty(); })
      .def_property_readonly("is_empty", [](const TracedGraph& self) { return self.graph->forms.empty(); })
      .def("own_nodes", [](const TracedGraph& self) { return tensor::count_other_nodes(*self.graph); })
      .def("warnings", [](const TracedGraph& self) { return self.graph->warnings; })
      .def("check_complete", [](const TracedGraph& self) { check_complete(*self.graph); });

  py::class_<StepTable>(module, "StepTable")
      .def(py::init<TracedGraph>())
      .def("__len__", &StepTable::size)
      .def("at", &StepTable::at)
      .def("kinds", &StepTable::kinds);
}

}  // namespace

void bind_graph(py::module_ module) {
  bind_proxy(module);
  bind_symbol(module);
  bind_tracer(module);
  module.def("user_line", [] {
    const SourceLocation where = user_line();
    return py::make_tuple(where.file, where.line, where.text);
  });
}

}  // namespace tilewright::python
