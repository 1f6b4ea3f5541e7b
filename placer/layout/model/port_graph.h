// In: a partition. Out: its routing graph. A vertex is a switch input or a switch output that data streams
// may use; an edge is a setting that the switch allows, or the wire from an output to the next switch.
#pragma once

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <vector>

#include "placer/layout/model/tile_grid.h"

namespace tilewright::layout {

struct SwitchPort {
  int tile = 0;
  Port port;
  bool is_output = false;
  int channel = -1;  // the number of the DMA channel that it serves, if it leads to no other switch
};

class PortGraph {
 public:
  using Adjacency = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property,
                                                       boost::no_property, boost::no_property, int, int>;

  explicit PortGraph(const TileGrid& grid);

  const Adjacency& graph() const { return graph_; }
  int size() const { return static_cast<int>(ports_.size()); }
  const SwitchPort& operator[](int vertex) const { return ports_[vertex]; }
  // The inputs that a tile's DMA feeds.
  const std::vector<int>& entries(int tile) const { return entries_[tile]; }

 private:
  std::vector<SwitchPort> ports_;
  std::vector<std::vector<int>> entries_;
  Adjacency graph_;
};

}  // namespace tilewright::layout
