#include "graph/graph_json.h"

#include <nlohmann/json.hpp>

#include "support/digest.h"
#include "support/fields.h"
#include "support/format.h"

namespace tilewright {
namespace {
using Json = nlohmann::json;

constexpr int kGraphFormat = 4;

TILEWRIGHT_FIELDS(SourceLocation, file, line, text)
TILEWRIGHT_FIELDS(Diagnostic, id, message, where, notes, hint, severity)
TILEWRIGHT_FIELDS(ArrayType, shape, dtype, item_bytes)
TILEWRIGHT_FIELDS(Axis, size, stride)
TILEWRIGHT_FIELDS(AccessPattern, offset, dimensions, run)
TILEWRIGHT_FIELDS(Parameter, name, c_type, is_buffer, element, extent)
TILEWRIGHT_FIELDS(KernelSource, text, path, entry, boilerplate, defines, include_directories,
                  template_arguments, other_sources)
TILEWRIGHT_FIELDS(KernelType, source, parameters)
TILEWRIGHT_FIELDS(KernelInstance, type, name, tile, stack_bytes, stateless, overwrites, size_parameters,
                  in_place, is_generated, chip_prefix, chip_code_bytes)
TILEWRIGHT_FIELDS(HostBuffer, name, label, type, role, bytes_read, bytes_written, position, is_index,
                  is_workspace, is_resident)
TILEWRIGHT_FIELDS(OperatorLine, line, name, program)
TILEWRIGHT_FIELDS(NodePort, name, type, parameter)
TILEWRIGHT_FIELDS(ScalarPort, parameter, first_bits, varies)
TILEWRIGHT_FIELDS(Node, kind, name, line, inputs, outputs, firings, kernel, scalars, depth, copy_of,
                  cascade_to, beside)
TILEWRIGHT_FIELDS(Operand, origin, source, port, type, pattern, shift)
TILEWRIGHT_FIELDS(StepForm, node, line, operands, cycles, results, layouts, run_time_scalars, is_guarded)
TILEWRIGHT_FIELDS(Summand, unknown, factor)
TILEWRIGHT_FIELDS(Formula, constant, summands)
TILEWRIGHT_FIELDS(Unknown, kind, name, of, number, least, most, element)
TILEWRIGHT_FIELDS(RunTimeLoop, count, outer, least, name)
TILEWRIGHT_FIELDS(Guard, loop, index)
TILEWRIGHT_FIELDS(RunTimeTable, unknowns, formulas, loops, guards)
TILEWRIGHT_FIELDS(Term, symbol, values, count, body, strides)
TILEWRIGHT_FIELDS(Graph, name, buffers, call_order, nodes, constants, run_time, lines, operators, forms,
                  steps, step_count, warnings)

template <typename T>
concept Struct = requires(T value) { for_each_field(value, [](const char*, auto&) {}); };
template <typename T>
concept Nullable = requires(T value) { *value, value.reset(); };
template <typename T>
concept List = std::derived_from<T, std::vector<typename T::value_type>>;

template <typename T>
concept Identifier = requires(T value) { []<typename Tag>(Id<Tag>) {}(value); };

template <typename T>
Json to_document(const T& value) {
  Json document;
  if constexpr (Struct<T>) {
    for_each_field(value, [&](const char* name, const auto& field) { document[name] = to_document(field); });
  } else if constexpr (Nullable<T>) {
    if (value) document = to_document(*value);
  } else if constexpr (List<T>) {
    document = Json::array();
    for (const auto& item : value) document.push_back(to_document(item));
  } else if constexpr (Identifier<T>) {
    document = value.index;
  } else if constexpr (std::is_same_v<T, SharedBytes>) {
    document = value.view();
  } else {
    document = value;
  }
  return document;
}

template <typename T>
void from_document(const Json& document, T& value) {
  if constexpr (Struct<T>) {
    for_each_field(value, [&](const char* name, auto& field) { from_document(document.at(name), field); });
  } else if constexpr (Nullable<T>) {
    if (document.is_null()) return;
    std::remove_cvref_t<decltype(*value)> held{};
    from_document(document, held);
    if constexpr (requires { value.emplace(); }) {
      value = std::move(held);
    } else {
      value = std::make_shared<decltype(held)>(std::move(held));
    }
  } else if constexpr (List<T>) {
    for (const Json& item : document) from_document(item, value.emplace_back());
  } else if constexpr (Identifier<T>) {
    document.get_to(value.index);
  } else if constexpr (std::is_same_v<T, SharedBytes>) {
    value = document.get<std::string>();
  } else {
    document.get_to(value);
  }
}

// Different values give different bytes. It is many times quicker than a document.
template <typename T>
void append_bytes(std::string& bytes, const T& value) {
  if constexpr (Struct<T>) {
    for_each_field(value, [&](const char*, const auto& field) { append_bytes(bytes, field); });
  } else if constexpr (Nullable<T>) {
    append_bytes(bytes, static_cast<bool>(value));
    if (value) append_bytes(bytes, *value);
  } else if constexpr (List<T>) {
    append_bytes(bytes, value.size());
    for (const auto& item : value) append_bytes(bytes, item);
  } else if constexpr (std::is_same_v<T, SharedBytes>) {
    bytes += digest(value.view()).hex();
  } else if constexpr (std::is_same_v<T, std::string>) {
    append_bytes(bytes, value.size());
    bytes += value;
  } else if constexpr (std::has_unique_object_representations_v<T> || std::is_same_v<T, bool>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else {
    Json::to_cbor(to_document(value), bytes);
  }
}

Json versioned_document(const Graph& graph) {
  Json document = to_document(graph);
  document["format"] = kGraphFormat;
  return document;
}

}  // namespace

std::string to_json(const Graph& graph) {
  return versioned_document(graph).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string serialize(const Graph& graph) {
  std::string bytes;
  Json::to_cbor(versioned_document(graph), bytes);
  return bytes;
}

std::string fingerprint(const Graph& graph) {
  Graph outline = graph;

  for (Unknown& unknown : outline.run_time.unknowns) {
    if (unknown.kind == Unknown::Kind::Variable) unknown.number = 0;
  }
  std::string bytes;
  append_bytes(bytes, outline);
  return digest(bytes).hex();
}

Graph deserialize_graph(std::string_view bytes) {
  const Json document = Json::from_cbor(bytes, true, false);
  if (!document.is_object() || document.value("format", 0) != kGraphFormat) {
    throw BundleError({.id = "graph-format",
                       .message = format("these bytes are not a graph of format {}", kGraphFormat),
                       .hint = "use one version of Tilewright in every process"});
  }
  Graph graph;
  from_document(document, graph);
  return graph;
}

}  // namespace tilewright
