#include "graph/rules/port_rules.h"

#include <algorithm>
#include <limits>

#include "support/format.h"

namespace tilewright {
namespace {

ArrayType concat_type(std::span<const Value> legs) {
  ArrayType whole;
  for (const Value& leg : legs) {
    ArrayType type = leg.type();
    if (type.shape.empty()) type.shape = {1};
    const int64_t length = type.shape[0];
    if (&leg == legs.data()) {
      whole = type;
      continue;
    }
    type.shape[0] = whole.shape[0];
    if (type != whole) {
      throw GraphError(
          {.id = "concat-shapes",
           .message = format("MTConcat cannot join {} to {}: they may differ only in their first axis",
                             leg.type().str(), legs[0].type().str()),
           .hint = "give the legs one dtype, and reshape them to match"});
    }
    whole.shape[0] += length;
  }
  return whole;
}

}  // namespace

int positive_count(int64_t count, std::string_view what) {
  if (count >= 1 && count <= std::numeric_limits<int>::max()) return static_cast<int>(count);
  throw GraphError({.id = "bad-count",
                    .message = format("{} cannot be {}", what, count),
                    .hint = "pass an integer from 1 up, and below 2**31"});
}

ArrayType piece_type(ArrayType whole, int pieces) {
  if (pieces < 1 || whole.shape.empty() || whole.shape[0] % pieces != 0) {
    throw GraphError(
        {.id = "uneven-split",
         .message = format("MTSplit can only split an array evenly: {} does not make {} equal pieces "
                           "along its first axis",
                           whole.str(), pieces),
         .hint = "pad or reshape the array, or pass slices of it to the kernels"});
  }
  whole.shape[0] /= pieces;
  return whole;
}

std::vector<ArrayType> buffered_types(NodeKind kind, int pieces, std::span<const Value> inputs) {
  if (kind == NodeKind::Concat ? inputs.empty() : inputs.size() != 1) {
    throw GraphError({.id = "input-count",
                      .message = format("this memory-tile operation takes {} buffer, not {}",
                                        kind == NodeKind::Concat ? "at least one" : "one", inputs.size())});
  }
  if (kind != NodeKind::Split) return {kind == NodeKind::Concat ? concat_type(inputs) : inputs[0].type()};
  const ArrayType piece = piece_type(inputs[0].type(), pieces);
  if (pieces > kMaxNodes) {
    throw GraphError({.id = "trace-limit",
                      .message = format("MTSplit cannot make more than {} pieces", grouped(kMaxNodes)),
                      .hint = "pass slices of the array to the kernels"});
  }
  return {static_cast<size_t>(pieces), piece};
}

void check_arguments(const Node& node, std::span<const Argument> arguments) {
  const std::vector<Parameter>& parameters = node.kernel.type->parameters;
  const auto fits = [](const Argument& argument, const Parameter& parameter) {
    return (std::holds_alternative<Number>(argument) || std::holds_alternative<Formula>(argument)) !=
           parameter.is_buffer;
  };
  const auto is_output = [](const Argument& argument) { return std::holds_alternative<ArrayType>(argument); };
  if (!std::ranges::equal(arguments, parameters, fits) ||
      (node.kernel.in_place.empty() && std::ranges::none_of(arguments, is_output))) {
    throw GraphError(
        {.id = "call-arguments",
         .message = format("'{}' takes a buffer for each pointer, at least one of them an output, "
                           "and a number for each other of its {}",
                           node.name, counted(std::ssize(parameters), "parameter"))},
        Builtin::Type);
  }
}

void check_extent(const Node& node, const Parameter& parameter, const ArrayType& type) {
  const int64_t needed =
      std::max<int64_t>(1, parameter.element ? parameter.extent * size_of(*parameter.element) : 0);
  if (type.bytes() >= needed) return;
  throw GraphError({.id = "short-buffer",
                    .message = format("'{}' of '{}' needs at least {}, and {} has {}", parameter.name,
                                      node.name, counted(needed, "byte"), type.str(), grouped(type.bytes())),
                    .hint = "check the array's shape and dtype against the kernel's signature"});
}

void refuse_write_target(std::string_view target) {
  throw GraphError(
      {.id = "write-target",
       .message = format("only a view of one of the callgraph's arguments, or of a scratch array, can be "
                         "assigned to, not {}",
                         target),
       .notes = {"results, constants and windows cannot be, nor can a reshape for which NumPy would copy"},
       .hint = "make the array an argument and assign to a slice of it, such as x[i:i + 1] for one element; "
               "or make it with tw.scratch"},
      Builtin::Type);
}

void check_write_size(const ArrayType& from, const ArrayType& to) {
  if (to.bytes() != from.bytes()) {
    throw GraphError({.id = "write-size",
                      .message = format("cannot write {} ({}) into a view of {} ({})", from.str(),
                                        counted(from.bytes(), "byte"), to.str(), counted(to.bytes(), "byte")),
                      .hint = "make the sizes equal: a write neither broadcasts nor converts"});
  }
}

void check_same_ports(const Node& node, std::span<const NodePort> inputs) {
  if (!std::ranges::equal(inputs, node.inputs, {}, &NodePort::parameter, &NodePort::parameter)) {
    const auto listed = [](std::span<const NodePort> ports) {
      std::vector<std::string> names;
      for (const NodePort& port : ports) names.push_back(port.name);
      return format("{} ({})", counted(std::ssize(ports), "input"), quoted_list(names));
    };
    throw GraphError({.id = "input-count",
                      .message = format("'{}' is called with {}, but previously called with {}", node.name,
                                        listed(inputs), listed(node.inputs)),
                      .hint = "use a separate object for each way of calling it"});
  }
}

}  // namespace tilewright
