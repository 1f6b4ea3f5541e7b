#include "placer/layout/bare_netlist.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "placer/layout/layout.h"
#include "support/system/files.h"

namespace tilewright {
namespace {

using nlohmann::ordered_json;

// A build may lay out dozens of netlists. Here there is one, so it can have a longer search.
constexpr int kBareEffort = 16;

ordered_json pair_of(Tile tile) { return {tile.column, tile.row}; }

// The "memory" of the JSON: the tile of a ring that is shared, or that is not in its user's own tile.
std::optional<Tile> named_memory(const Net& net, const NetLayout& placed, const Layout& layout) {
  const auto borrowed = [&](const NetEnd& end, const EndLayout& served) {
    return served.ring && (!served.channel || served.channel->channel.tile != layout.nodes[end.node].tile);
  };
  if (borrowed(net.source, placed.source)) return layout.rings[placed.source.ring].tile;
  for (size_t i = 0; i < net.sinks.size(); ++i) {
    if (borrowed(net.sinks[i], placed.sinks[i])) return layout.rings[placed.sinks[i].ring].tile;
  }
  return std::nullopt;
}

ordered_json describe(const Net& net, const NetLayout& placed, const Layout& layout, const Device& device) {
  ordered_json result = {{"kind", placed.route.empty() ? "shared" : "stream"}};
  if (const std::optional<Tile> memory = named_memory(net, placed, layout))
    result["memory"] = pair_of(*memory);
  if (placed.route.empty()) return result;
  ordered_json& hops = result["hops"] = ordered_json::array();
  for (const Connection& connection : placed.route) {
    const auto link = device.across(connection.tile, connection.output, layout.columns);
    if (!link) continue;
    const ordered_json hop = {pair_of(connection.tile), pair_of(link->tile)};
    if (std::find(hops.begin(), hops.end(), hop) == hops.end()) hops.push_back(hop);
  }
  return result;
}

}  // namespace

std::string place(std::string_view json, const PlaceOptions& options, const std::string& origin) {
  const auto start = std::chrono::steady_clock::now();
  const Device& device = Device::named(options.device);
  const int columns = options.columns.value_or(device.columns);
  check_columns(device, columns);
  const Netlist netlist = parse_netlist(json, origin, device);
  const Layout layout =
      lay_out_or_advise(netlist, device, {columns, options.seed, LayoutStyle::Bare, kBareEffort});

  ordered_json result = {{"placement", ordered_json::object()},
                         {"nets", ordered_json::object()},
                         {"stream_hops", layout.stream_hops}};
  for (const NetlistNodeId node : netlist.nodes.ids()) {
    const Tile tile = layout.nodes[node].tile;
    result["placement"][netlist.nodes[node].name] = {{"column", tile.column}, {"row", tile.row}};
  }
  for (const NetId net : netlist.nets.ids()) {
    result["nets"][netlist.nets[net].name] = describe(netlist.nets[net], layout.nets[net], layout, device);
  }
  result["seconds"] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result.dump();
}

std::string place_file(const std::filesystem::path& path, const PlaceOptions& options) {
  return place(read_file(path, kMaxNetlistBytes), options, path.string());
}

}  // namespace tilewright
