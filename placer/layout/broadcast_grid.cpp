#include "placer/layout/broadcast_grid.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

namespace tilewright {
namespace {

using Line = std::set<NetlistNodeId>;
using Places = std::map<NetlistNodeId, std::array<int, 2>>;  // of each node, its line in either direction

// The different sets of cores that one net feeds, in the order of their first nets.
std::vector<Line> broadcast_lines(const Netlist& netlist) {
  std::vector<Line> lines;
  for (const Net& net : netlist.nets) {
    Line line;
    for (const NetEnd& sink : net.sinks) {
      if (netlist.nodes[sink.node].kind == TileKind::Compute) line.insert(sink.node);
    }
    if (line.size() > 1 && std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
  }
  return lines;
}

// Nothing unless each line of one direction crosses each of the other in one node.
std::optional<Places> crossings(const std::vector<Line>& lines, int64_t cores) {
  std::array<int, 2> counts{};
  Places places;
  for (const Line& line : lines) {
    const bool crosses = &line != &lines.front() && std::ranges::any_of(line, [&](NetlistNodeId node) {
      return lines.front().contains(node);
    });
    for (const NetlistNodeId node : line) {
      int& place = places.try_emplace(node, std::array{-1, -1}).first->second[crosses];
      if (place >= 0) return std::nullopt;
      place = counts[crosses];
    }
    ++counts[crosses];
  }
  std::set<std::array<int, 2>> distinct;
  for (const auto& [node, place] : places) {
    if (std::ranges::min(place) >= 0) distinct.insert(place);
  }
  if (std::ssize(distinct) != cores || int64_t{counts[0]} * counts[1] != cores) return std::nullopt;
  return places;
}

}  // namespace

std::vector<Netlist> pinned_as_grid(const Netlist& netlist, const Device& device, int columns) {
  const auto is_pinned = [](const NetlistNode& node) { return node.pin.has_value(); };
  const auto cores = std::ranges::count(netlist.nodes, TileKind::Compute, &NetlistNode::kind);
  const std::optional<Places> places = crossings(broadcast_lines(netlist), cores);
  if (!places || cores == 0 || std::ranges::any_of(netlist.nodes, is_pinned)) return {};
  const int lowest = device.tiles(TileKind::Compute, 1).front().row;
  std::vector<Netlist> pinned;
  for (const int across : {0, 1}) {
    const auto fits = [&](const auto& entry) {
      return entry.second[across] < columns && lowest + entry.second[1 - across] < device.rows;
    };
    if (!std::ranges::all_of(*places, fits)) continue;
    pinned.push_back(netlist);
    for (const auto& [node, place] : *places)
      pinned.back().nodes[node].pin = Tile{place[across], lowest + place[1 - across]};
  }
  return pinned;
}

}  // namespace tilewright
