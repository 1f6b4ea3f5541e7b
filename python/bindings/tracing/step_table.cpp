#include "python/bindings/tracing/step_table.h"

#include <pybind11/stl.h>

#include <algorithm>

#include "graph/edges.h"

namespace tilewright::python {
namespace {

// Where a piece of a split or a leg of a concat starts in the memory tile's buffer.
int64_t start_of(const std::vector<NodePort>& ports, int port) {
  int64_t start = 0;
  for (int i = 0; i < port; ++i) start += ports[i].type.bytes();
  return start;
}

void describe_end(py::dict& entry, const std::string& prefix, const std::string& node,
                  const std::string& port, const ArrayType& type, int64_t offset) {
  const auto field = [&](const char* name) { return entry[py::str(prefix + name)]; };
  field("kernelname") = node;
  field("portname") = port;
  field("dtype") = type.dtype;
  field("slices") = py::none();
  field("offset") = offset;
  field("nbytes") = type.bytes();
  field("shape") = py::tuple(py::cast(type.shape));
}

py::dict transfer_kind(const Graph& graph, const StepForm& form, const Edge& edge, const Operand& moved) {
  const auto is_at = [&](const EdgeEnd& end, NodeKind kind) {
    return end.origin == Origin::Result && graph.nodes[end.node()].kind == kind;
  };
  const auto& [source, sink] = edge;
  const int64_t from =
      moved.pattern.offset +
      (is_at(source, NodeKind::Split) ? start_of(graph.nodes[source.node()].outputs, source.port) : 0);
  const int64_t to = is_at(sink, NodeKind::Concat) ? start_of(graph.nodes[sink.node()].inputs, sink.port) : 0;
  const EdgeNames names = names_of(graph, edge);
  py::dict entry;
  entry["name"] = names.joined();
  entry["seqtype"] = "buffer";
  entry["offset"] = to > 0 ? to : from;
  entry["nbytes"] = moved.type.bytes();
  describe_end(entry, "src", names.source, names.source_port, moved.type, from);
  describe_end(entry, "snk", names.sink, names.sink_port,
               sink.origin == Origin::Host ? form.operands.back().type : moved.type, to);
  return entry;
}

py::dict scalar_kind(const Node& node, const ScalarPort& scalar) {
  const EdgeNames names{"user", "write", node.name, node.kernel.type->parameters[scalar.parameter].name};
  py::dict entry;
  entry["name"] = names.joined();
  entry["seqtype"] = "rtp";
  entry["value"] = py::none();
  entry["srckernelname"] = names.source;
  entry["srcportname"] = names.source_port;
  entry["snkkernelname"] = names.sink;
  entry["snkportname"] = names.sink_port;
  return entry;
}

}  // namespace

StepTable::StepTable(TracedGraph traced) : traced_(std::move(traced)) {
  const Graph& graph = *traced_.graph;
  for (const StepForm& form : graph.forms) {
    std::vector<py::dict>& kinds = kinds_.emplace_back();
    for (const Edge& edge : edges_of(form))
      kinds.push_back(transfer_kind(graph, form, edge, form.operands[kinds.size()]));
    if (form.is_host_write()) continue;
    const Node& node = graph.nodes[form.node];
    for (const ScalarPort& scalar : node.scalars) kinds.push_back(scalar_kind(node, scalar));
  }
  graph.for_each_step([&](const Step& step) { size_ += std::ssize(kinds_[step.form_id.index]); });
}

py::list StepTable::kinds() const {
  py::list all;
  for (const std::vector<py::dict>& of_form : kinds_) {
    for (const py::dict& kind : of_form) all.append(kind.attr("copy")());
  }
  return all;
}

void StepTable::unroll_once() {
  if (!rows_.empty()) return;
  ensure(traced_.trails.has_value(), "a trace whose sequence is shown has logged its index trails");
  int64_t entries = 0;
  unroll(traced_.graph->steps, [&](int form, std::span<const int64_t> values) {
    rows_.push_back({form, entries, values_.size()});
    entries += std::ssize(kinds_[form]);
    values_.insert(values_.end(), values.begin(), values.end());
  });
  size_t step = 0;
  unroll(*traced_.trails, [&](int /*length*/, std::span<const int64_t> trails) {
    rows_.at(step++).first_trail = trails_.size();
    trails_.insert(trails_.end(), trails.begin(), trails.end());
  });
}

py::list StepTable::indices_at(const Row& row, size_t operand) const {
  size_t start = row.first_trail;
  for (size_t i = 0; i < operand; ++i) start += 1 + trails_[start];
  return indices_of(std::span(trails_).subspan(start + 1, trails_[start]));
}

py::dict StepTable::at(int64_t index) {
  if (index < 0 || index >= size_) throw py::index_error("sequence index out of range");
  unroll_once();
  const Row& row = *std::prev(std::ranges::upper_bound(rows_, index, {}, &Row::first_entry));
  const StepForm& form = traced_.graph->forms[FormId(row.form)];
  const size_t item = index - row.first_entry;
  const int64_t* values = &values_[row.first_value];
  auto entry = py::reinterpret_steal<py::dict>(PyDict_Copy(kinds_[row.form][item].ptr()));
  if (!entry) throw py::error_already_set();

  if (item >= form.operands.size()) {
    if (std::ranges::count(form.run_time_scalars, item - form.operands.size()) > 0) return entry;
    const Node& node = traced_.graph->nodes[form.node];
    const Parameter& parameter =
        node.kernel.type->parameters[node.scalars[item - form.operands.size()].parameter];
    entry["value"] = to_python(decode_scalar(*parameter.element, values[item]));
    return entry;
  }
  const bool is_write = form.is_host_write();
  entry["srcslices"] = indices_at(row, item);
  entry["snkslices"] = is_write ? indices_at(row, 1) : py::list();
  if (is_write || form.operands[item].origin == Origin::Host) {
    const py::int_ offset(values[is_write ? 1 : item]);
    entry["offset"] = offset;
    entry[is_write ? "snkoffset" : "srcoffset"] = offset;
  }
  return entry;
}

}  // namespace tilewright::python
