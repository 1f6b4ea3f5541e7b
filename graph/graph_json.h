// In: a Graph. Out: its JSON, to read; or the same as CBOR, to send to another process of this version.
#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"

namespace tilewright {

std::string to_json(const Graph& graph);

// Kernel sources and constants need not be UTF-8, which JSON text would insist on.
std::string serialize(const Graph& graph);
// Equal for graphs that give the same design, whatever values their variables were traced with.
std::string fingerprint(const Graph& graph);
// Trusts its input, as unpickling does. Throws BundleError for another format version.
Graph deserialize_graph(std::string_view bytes);

}  // namespace tilewright
