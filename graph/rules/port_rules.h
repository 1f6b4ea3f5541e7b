// In: the types of the buffers of one call or write. Out: the types that it gives back, or a GraphError if
// they do not fit. The errors carry no line: the tracer adds it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

// A memory-tile node's depth, or its number of pieces. `what` names it in the error: "a depth".
int positive_count(int64_t count, std::string_view what);

// The type of each of the equal pieces that `whole` makes along its first axis.
ArrayType piece_type(ArrayType whole, int pieces);

// What a memory-tile node of `kind` gives for `inputs`. A split gives `pieces` results.
std::vector<ArrayType> buffered_types(NodeKind kind, int pieces, std::span<const Value> inputs);

// A kernel has a buffer for each pointer, at least one of them an output, and a number for each other
// parameter.
void check_arguments(const Node& node, std::span<const Argument> arguments);

// A buffer is not empty, nor shorter than an array parameter declares.
void check_extent(const Node& node, const Parameter& parameter, const ArrayType& type);

// `target` says what was to be written: "a constant".
[[noreturn]] void refuse_write_target(std::string_view target);
void check_write_size(const ArrayType& from, const ArrayType& to);

// A later call has the ports of the first.
void check_same_ports(const Node& node, std::span<const NodePort> inputs);

}  // namespace tilewright
