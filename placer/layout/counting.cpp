#include "placer/layout/counting.h"

#include <algorithm>
#include <map>

#include "placer/layout/explanation.h"
#include "placer/layout/model/ledger.h"
#include "placer/layout/model/tile_grid.h"
#include "support/format.h"

namespace tilewright::layout {
namespace {

constexpr std::array kKinds = {TileKind::Compute, TileKind::Memory, TileKind::Interface};

class ShortfallFinder {
 public:
  ShortfallFinder(const Claims& claims, int columns)
      : claims_(claims), netlist_(claims.netlist()), device_(claims.device()), columns_(columns) {}

  // Shortfalls that more columns cannot mend are reported first.
  std::optional<Shortfall> run() {
    if (auto found = check_pins()) return found;
    collect_minimum_claims();
    if (auto found = check_nodes()) return found;
    if (auto found = check_pinned_tiles()) return found;
    for (const TileKind kind : kKinds) {
      if (auto found = check_tile_count(kind)) return found;
    }
    for (const TileKind kind : kKinds) {
      if (auto found = check_total(kind)) return found;
    }
    if (netlist_.may_use_packets) return std::nullopt;
    if (auto found = check_crossing(PortKind::South)) return found;
    return check_crossing(PortKind::North);
  }

 private:
  std::string partition() const { return format("{} of {}", counted(columns_, "column"), device_.name); }
  int tile_count(TileKind kind) const { return static_cast<int>(device_.tiles(kind, columns_).size()); }

  std::optional<Shortfall> check_pins() const {
    std::map<Tile, const NetlistNode*> holders;
    for (const NetlistNode& node : netlist_.nodes) {
      if (!node.pin) continue;
      const Tile pin = *node.pin;
      if (!device_.contains(pin) || pin.column >= columns_ || device_.kind(pin) != node.kind) {
        const std::vector<Tile> tiles = device_.tiles(node.kind, columns_);
        return Shortfall{LayoutFailure::BadPin,
                         {.id = "pin-tile",
                          .message = format("'{}' is pinned to {} tile {}, which does not exist in {}",
                                            node.name, name_of(node.kind), pin.str(), partition()),
                          .where = node.where,
                          .hint = format("pin it between {} and {}, or not at all", tiles.front().str(),
                                         tiles.back().str())}};
      }
      const auto [holder, is_first] = holders.emplace(pin, &node);
      if (is_first || (!is_exclusive(node) && !is_exclusive(*holder->second))) continue;
      Diagnostic clash{
          .id = "pin-conflict",
          .message = format("'{}' is pinned to tile {}, to which '{}' was previously constrained", node.name,
                            pin.str(), holder->second->name),
          .where = node.where,
          .hint = "pin one of them elsewhere, or not at all"};
      if (!holder->second->where.file.empty()) clash.notes.push_back(holder->second->where.str());
      return Shortfall{LayoutFailure::BadPin, std::move(clash)};
    }
    return std::nullopt;
  }

  // The least that each core must find within its reach, however its nets are served.
  void collect_minimum_claims() {
    in_reach_.resize(netlist_.nodes.size());
    for (const FloatingReservation& floating : claims_.floating()) add_buffer(floating.node, floating.claim);
    std::vector<int> homes(claims_.ends().size(), kNowhere);
    for (const NetId net : netlist_.nets.ids()) {
      if (claims_.ends()[claims_.source_of(net)].at_core) {
        collect_from_core(net, homes);
        continue;
      }
      for (int sink = claims_.source_of(net) + 1; sink < claims_.end_of(net); ++sink) {
        const EndClaim& end = claims_.ends()[sink];
        if (end.at_core) add_buffer(end.node, end.streamed);
      }
    }
  }

  void collect_from_core(NetId net, std::vector<int>& homes) {
    const EndClaim& source = claims_.ends()[claims_.source_of(net)];
    std::map<NetlistNodeId, Claim> readers;  // a ring that is its own or the source's
    int depth = 1;
    for (int sink = claims_.source_of(net) + 1; sink < claims_.end_of(net); ++sink) {
      const EndClaim& end = claims_.ends()[sink];
      if (!end.at_core || end.loops_back) {
        homes[sink] = end.loops_back ? kShared : 0;
        continue;
      }
      depth = std::max(depth, std::min(source.streamed.depth.least, end.shared_depth.least));
      const int least = std::min(end.streamed.depth.least, end.shared_depth.least);
      readers.emplace(end.node, Claim{.name = end.streamed.name,
                                      .where = end.streamed.where,
                                      .depth = {least, least},
                                      .slot_bytes = end.streamed.slot_bytes,
                                      .locks = end.streamed.locks});
    }
    Claim ring = claims_.source_ring(net, homes);
    ring.depth.least = std::max(ring.depth.least, depth);
    if (!readers.empty()) ring.locks = source.streamed.locks;
    add_buffer(source.node, ring);
    for (const auto& [node, claim] : readers) in_reach_[node].push_back(claim);
  }

  void add_buffer(NetlistNodeId node, const Claim& claim) {
    in_reach_[node].push_back(claim);
    distinct_buffers_.push_back(claim);
  }

  // `describe` gives the subject and the supplier, and is called only if something is short.
  template <typename Describe>
  std::optional<Shortfall> check(std::span<const Claim> claims, TileKind kind, int tiles,
                                 Describe describe) const {
    const TileLimits& limits = device_.limits(kind);
    Demand total;
    for (const Claim& claim : claims) total.add(claim.demand());
    std::optional<Resource> resource = overused(total, limits, tiles);
    if (!resource && tiles == 1 && total.descriptors * limits.descriptor_pools > limits.descriptors) {
      std::vector<Demand> channels;
      for (const Claim& claim : claims) {
        if (claim.channel) channels.push_back(claim.demand());
      }
      if (!assign_pools(channels, limits)) resource = Resource::DescriptorPools;
    }
    if (!resource) return std::nullopt;
    auto [subject, supplier] = describe();
    return explain({*resource, kind, tiles, subject, supplier, {claims.begin(), claims.end()}}, device_);
  }

  std::optional<Shortfall> check_nodes() const {
    const auto reach_of = [&](Tile tile) { return static_cast<int>(device_.core_windows(tile).size()); };
    int widest_reach = 0;
    for (const Tile tile : device_.tiles(TileKind::Compute, std::min(columns_, 2))) {
      widest_reach = std::max(widest_reach, reach_of(tile));
    }
    for (const NetlistNodeId number : netlist_.nodes.ids()) {
      const NetlistNode& node = netlist_.nodes[number];
      const auto in_one_tile = [&](const std::string& name) {
        return [&] { return std::pair(format("'{}'", name), format("one {} tile has", name_of(node.kind))); };
      };
      const std::span<const Claim> own = claims_.of_node(number);
      if (auto found = check(own, node.kind, 1, in_one_tile(node.name))) return found;
      if (in_reach_[number].empty()) continue;
      for (const Claim& claim : in_reach_[number]) {
        if (auto found = check({&claim, 1}, node.kind, 1, in_one_tile(*claim.name))) {
          found->diagnostic.notes.emplace_back("a port's buffers cannot span two tiles");
          return found;
        }
      }
      std::vector<Claim> all = in_reach_[number];
      all.insert(all.end(), own.begin(), own.end());
      const auto in_reach = [&] {
        return std::pair(format("'{}'", node.name), node.pin
                                                        ? format("the core at {} can reach", node.pin->str())
                                                        : format("in {}, a core can reach", partition()));
      };
      if (auto found = check(all, node.kind, node.pin ? reach_of(*node.pin) : widest_reach, in_reach))
        return found;
    }
    return std::nullopt;
  }

  std::optional<Shortfall> check_pinned_tiles() const {
    std::map<Tile, std::vector<Claim>> pinned;
    for (const NetlistNodeId number : netlist_.nodes.ids()) {
      if (const std::optional<Tile> pin = netlist_.nodes[number].pin) {
        const std::span<const Claim> own = claims_.of_node(number);
        pinned[*pin].insert(pinned[*pin].end(), own.begin(), own.end());
      }
    }
    for (const auto& entry : pinned) {
      const auto describe = [&] {
        return std::pair(format("what is pinned to tile {}", entry.first.str()), "it has");
      };
      if (auto found = check(entry.second, device_.kind(entry.first), 1, describe)) return found;
    }
    return std::nullopt;
  }

  std::optional<Shortfall> check_tile_count(TileKind kind) const {
    std::vector<const NetlistNode*> alone;
    std::vector<Tile> shared_pins;
    int shared = 0;
    for (const NetlistNode& node : netlist_.nodes) {
      if (node.kind != kind) continue;
      if (is_exclusive(node)) {
        alone.push_back(&node);
        continue;
      }
      if (node.pin && std::ranges::count(shared_pins, *node.pin) == 0) shared_pins.push_back(*node.pin);
      shared = std::max(1, static_cast<int>(shared_pins.size()));
    }
    const int need = static_cast<int>(alone.size()) + shared;
    const int tiles = tile_count(kind);
    if (need <= tiles) return std::nullopt;
    std::vector<std::string> names;
    names.reserve(alone.size());
    for (const NetlistNode* node : alone) names.push_back(node->name);
    const std::string_view initials = kind == TileKind::Compute  ? "CT"
                                      : kind == TileKind::Memory ? "MT"
                                                                 : "IT";
    Diagnostic diagnostic{
        .id = "tile-count",
        .message = format("no more free {} tiles: the design needs {} {} tiles, and there are {} in {}",
                          initials, need, name_of(kind), tiles, partition()),
        .where = alone[std::min<size_t>(tiles, alone.size() - 1)]->where,
        .notes = {format("{} each take a tile", quoted_list(names))},
        .hint = format("use fewer {} nodes", name_of(kind))};
    return Shortfall{LayoutFailure::Tiles, std::move(diagnostic)};
  }

  std::optional<Shortfall> check_total(TileKind kind) const {
    std::vector<Claim> all;
    if (kind == TileKind::Compute) all = distinct_buffers_;
    for (const NetlistNodeId number : netlist_.nodes.ids()) {
      const std::span<const Claim> own = claims_.of_node(number);
      if (netlist_.nodes[number].kind == kind) all.insert(all.end(), own.begin(), own.end());
    }
    return check(all, kind, tile_count(kind), [&] {
      return std::pair("the design", format("the {} tiles in {} have", name_of(kind), partition()));
    });
  }

  // The links between the lowest cores and the tiles below them.
  std::optional<Shortfall> check_crossing(PortKind heading) const {
    const bool from_core = heading == PortKind::South;
    const auto is_core = [&](const NetEnd& end) {
      return netlist_.nodes[end.node].kind == TileKind::Compute;
    };
    std::vector<NetId> nets;
    for (const NetId number : netlist_.nets.ids()) {
      const Net& net = netlist_.nets[number];
      if (is_core(net.source) == from_core &&
          std::ranges::any_of(net.sinks, [&](const NetEnd& sink) { return is_core(sink) != from_core; })) {
        nets.push_back(number);
      }
    }
    const int core_row = device_.tiles(TileKind::Compute, 1).front().row;
    const int from = from_core ? core_row : core_row - 1;
    const int ports = columns_ * links_from(device_, columns_, {0, from}, heading);
    if (nets.size() <= ports) return std::nullopt;
    return explain_link(netlist_, nets,
                        format("from row {} to row {} in {}", from, from + (from_core ? -1 : 1), partition()),
                        ports);
  }

  const Claims& claims_;
  const Netlist& netlist_;
  const Device& device_;
  int columns_;
  IdVector<NetlistNodeId, std::vector<Claim>> in_reach_;
  std::vector<Claim> distinct_buffers_;  // those of `in_reach_` that no two cores could share
};

}  // namespace

std::optional<Shortfall> find_shortfall(const Claims& claims, int columns) {
  return ShortfallFinder(claims, columns).run();
}

}  // namespace tilewright::layout
