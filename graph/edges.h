// In: a Graph's steps. Out: the two ends of each transfer, and the names that Riallto's files give them.
//
//   out[r] = plusone(x[r])   ->   itbuffer_0___ITout___plusone_0___in_buffer, and so on
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

// A host buffer, a port of a node (Origin::Result), or the constants.
struct EdgeEnd {
  Origin origin = Origin::Host;
  int index = 0;  // in Graph::buffers or Graph::nodes
  int port = 0;   // in the node's outputs at a source, and in its inputs at a sink

  GraphNodeId node() const { return GraphNodeId(index); }
  HostBufferId buffer() const { return HostBufferId(index); }
  static EdgeEnd at(GraphNodeId node, int port) { return {Origin::Result, node.index, port}; }

  auto operator<=>(const EdgeEnd&) const = default;
};

struct Edge {
  EdgeEnd source;
  EdgeEnd sink;

  auto operator<=>(const Edge&) const = default;
};

struct EdgeNames {
  std::string source;
  std::string source_port;
  std::string sink;
  std::string sink_port;

  std::string joined() const;
};

// One for each input of a call; one for a host write.
std::vector<Edge> edges_of(const StepForm& form);
EdgeNames names_of(const Graph& graph, const Edge& edge);

}  // namespace tilewright
