#include "placer/layout/model/port_graph.h"

namespace tilewright::layout {

// Only DMA ports and wired ports become vertices. That leaves the interface tiles' Control inputs and first
// South outputs free for the route of the task-complete tokens.
PortGraph::PortGraph(const TileGrid& grid) : entries_(grid.size()) {
  const Device& device = grid.device();
  std::vector<std::vector<int>> outputs(grid.size());
  const auto add = [&](const SwitchPort& port) {
    if (port.is_output) outputs[port.tile].push_back(size());
    ports_.push_back(port);
  };
  for (int tile = 0; tile < grid.size(); ++tile) {
    const Tile position = grid.tile(tile);
    for (int channel = 0; channel < device.limits(position).channels; ++channel) {
      entries_[tile].push_back(size());
      add({tile, device.port_of({position, Direction::ToStream, channel}), false, channel});
      add({tile, device.port_of({position, Direction::ToMemory, channel}), true, channel});
    }
    for (const PortKind heading : {PortKind::North, PortKind::South, PortKind::East, PortKind::West}) {
      for (int number = 0; number < device.outputs(grid.kind(tile), heading); ++number) {
        const auto link = device.across(position, {heading, number}, grid.columns());
        if (!link) continue;
        add({tile, {heading, number}, true});
        add({grid.number(link->tile), link->input, false});
      }
    }
  }

  std::vector<std::pair<int, int>> edges;
  for (int vertex = 0; vertex < size(); ++vertex) {
    const SwitchPort& from = ports_[vertex];
    if (from.is_output) {
      if (from.channel < 0) edges.emplace_back(vertex, vertex + 1);
      continue;
    }
    for (const int output : outputs[from.tile]) {
      if (device.can_connect(grid.kind(from.tile), from.port, ports_[output].port))
        edges.emplace_back(vertex, output);
    }
  }
  graph_ =
      Adjacency(boost::edges_are_sorted, edges.begin(), edges.end(), size(), static_cast<int>(edges.size()));
}

}  // namespace tilewright::layout
