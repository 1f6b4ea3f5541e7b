#include "placer/layout/model/ledger.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "device/registers.h"
#include "support/arithmetic.h"

namespace tilewright::layout {
namespace {

// A ring below its wanted depth stalls its writer, which is worse than a few hops. A tile with twice its
// share of the traffic halves the throughput, which is worse again.
constexpr int64_t kShallowRingCost = 4 * kHop;
constexpr int64_t kDoubleTrafficCost = 24 * kHop;
constexpr int64_t kDetourCost = 5 * kHop / 2;

// `unit` for any excess, and `unit` again for each quarter of the supply in excess. The slope leads the
// search towards placements that fit.
int64_t excess_cost(int64_t use, int64_t supply, int64_t unit) {
  return use <= supply ? 0 : unit + 4 * unit * (use - supply) / std::max<int64_t>(supply, 1);
}

// Convex, so that the busiest tile counts most.
int64_t traffic_cost(int64_t traffic, int64_t even) {
  if (traffic <= even) return 0;
  constexpr int64_t kScale = 64;
  const int64_t excess = (traffic - even) * kScale / even;
  return kDoubleTrafficCost * excess * (kScale + excess) / (2 * kScale * kScale);
}

class PoolSearch {
 public:
  PoolSearch(std::span<const Demand> channels, const TileLimits& limits, int64_t Demand::* descriptors)
      : channels_(channels),
        descriptors_(descriptors),
        pool_size_(limits.descriptors / limits.descriptor_pools),
        pool_channels_(limits.channels / limits.descriptor_pools),
        pools_(limits.descriptor_pools),
        problem_size_(channels.size()) {}

  bool assign(int first = 0) {
    if (first == channels_.size()) return true;
    for (int pool = 0; pool < pools_.size(); ++pool) {
      Demand& use = pools_[pool];
      use.add(channels_[first]);
      problem_size_[first] = pool;
      const bool fits =
          use.*descriptors_ <= pool_size_ && std::max(use.inputs, use.outputs) <= pool_channels_;
      if (fits && assign(first + 1)) return true;
      use.add(channels_[first], -1);
    }
    return false;
  }
  std::vector<int> take_choices() { return std::move(problem_size_); }

 private:
  std::span<const Demand> channels_;
  int64_t Demand::* descriptors_;
  int pool_size_;
  int pool_channels_;
  std::vector<Demand> pools_;
  std::vector<int> problem_size_;
};

}  // namespace

int64_t amount(const Demand& demand, Resource resource) {
  switch (resource) {
    case Resource::Fields:
      return demand.overflows;
    case Resource::InputChannels:
      return demand.inputs;
    case Resource::OutputChannels:
      return demand.outputs;
    case Resource::Memory:
      return demand.bytes;
    case Resource::Locks:
      return demand.locks;
    default:
      return demand.descriptors;
  }
}

int64_t supply(const TileLimits& limits, Resource resource) {
  return amount({.bytes = limits.memory_bytes,
                 .descriptors = limits.descriptors,
                 .inputs = limits.channels,
                 .outputs = limits.channels,
                 .locks = limits.locks},
                resource);
}

std::optional<Resource> overused(const Demand& demand, const TileLimits& limits, int tiles) {
  for (const Resource resource : {Resource::InputChannels, Resource::OutputChannels, Resource::Memory,
                                  Resource::Fields, Resource::Descriptors, Resource::Locks}) {
    if (amount(demand, resource) > tiles * supply(limits, resource)) return resource;
  }
  return std::nullopt;
}

std::optional<std::vector<int>> assign_pools(std::span<const Demand> channels, const TileLimits& limits,
                                             int64_t Demand::* descriptors) {
  PoolSearch search(channels, limits, descriptors);
  if (!search.assign()) return std::nullopt;
  return search.take_choices();
}

Ledger::Ledger(const TileGrid& grid, const Claims& claims)
    : grid_(grid), accounts_(grid.size()), marked_accounts_(grid.size()) {
  const Device& device = grid.device();
  for (int tile = 0; tile < grid.size(); ++tile) limits_.push_back(&device.limits(grid.kind(tile)));

  std::array<Demand, 3> totals;
  for (const NetlistNodeId node : claims.netlist().nodes.ids()) {
    const auto kind = static_cast<size_t>(claims.netlist().nodes[node].kind);
    Demand own;
    for (const Claim& claim : claims.of_node(node)) own.add(claim.demand());
    totals[kind].add(own);
    const int64_t share =
        divide_up(std::max(totals[kind].traffic_in, totals[kind].traffic_out), grid.columns());
    even_traffic_[kind] = std::max({even_traffic_[kind], own.traffic_in, own.traffic_out, share});
  }

  for (const Cut& cut : grid.cuts()) {
    const bool shares = claims.netlist().may_use_packets;
    link_groups_.push_back(
        {shares ? kPacketSlots * cut.capacity : cut.capacity, cut.capacity, shares ? kShallowRingCost : 0});
  }
  const Tile lowest_core = grid.tile(grid.tiles(TileKind::Compute).front());
  const int down = links_from(device, grid.columns(), lowest_core, PortKind::South);
  const int up = links_from(device, grid.columns(), {0, lowest_core.row - 1}, PortKind::North);
  for (int column = 0; column < grid.columns(); ++column) {
    link_groups_.push_back({std::numeric_limits<int>::max(), up, kDetourCost});
    link_groups_.push_back({std::numeric_limits<int>::max(), down, kDetourCost});
  }
  streams_.resize(link_groups_.size());
}

Ledger::TileAccount& Ledger::open(int tile) {
  TileAccount& account = accounts_[tile];
  if ((opened_ & tile_bit(tile)) == 0) {
    opened_ |= tile_bit(tile);
    TileAccount& marked = marked_accounts_[tile];
    marked.use = account.use;
    marked.cost = account.cost;
    if (limits_[tile]->descriptor_pools > 1) marked.channels = account.channels;
  }
  return account;
}

void Ledger::enter(int tile, const Demand& demand, int times) {
  TileAccount& account = open(tile);
  account.use.add(demand, times);
  if (limits_[tile]->descriptor_pools == 1 || demand.inputs + demand.outputs == 0) return;
  if (times > 0) {
    account.channels.push_back(demand);
  } else {
    *std::find(account.channels.begin(), account.channels.end(), demand) = account.channels.back();
    account.channels.pop_back();
  }
}

void Ledger::book(int tile, const Demand& demand, int times) {
  enter(tile, demand, times);
  reassess(tile);
}

void Ledger::book(int tile, std::span<const Claim> claims, int times) {
  if (claims.empty()) return;
  for (const Claim& claim : claims) enter(tile, claim.demand(), times);
  reassess(tile);
}

void Ledger::reassess(int tile) {
  TileAccount& account = accounts_[tile];
  cost_.add(account.cost, -1);
  account.cost = assess(tile, account.use);
  if (limits_[tile]->descriptor_pools > 1 && account.cost.violation == 0)
    account.cost.add(assess_pools(tile));
  cost_.add(account.cost);
}

Cost Ledger::assess(int tile, const Demand& use) const {
  const TileLimits& limits = *limits_[tile];
  Cost cost;
  cost.violation = kUnitViolation * (std::max(use.inputs - limits.channels, 0) +
                                     std::max(use.outputs - limits.channels, 0) + use.overflows) +
                   excess_cost(use.locks, limits.locks, kUnitViolation / 2);
  const auto charge = [&](int64_t least, int64_t wanted, int64_t supply) {
    cost.violation += excess_cost(least, supply, kUnitViolation / 2);
    cost.preference += excess_cost(wanted, std::max(least, supply), kShallowRingCost);
  };
  charge(use.bytes, use.wanted_bytes, limits.memory_bytes);
  charge(use.descriptors, use.wanted_descriptors, limits.descriptors);
  if (use.traffic_in + use.traffic_out > 0) {
    const int64_t even = even_traffic_[static_cast<size_t>(grid_.kind(tile))];
    cost.preference += traffic_cost(use.traffic_in, even) + traffic_cost(use.traffic_out, even);
  }
  return cost;
}

Cost Ledger::assess_pools(int tile) const {
  const TileAccount& account = accounts_[tile];
  const TileLimits& limits = *limits_[tile];
  const auto fits = [&](int64_t Demand::* descriptors) {
    return account.use.*descriptors * limits.descriptor_pools <= limits.descriptors ||
           assign_pools(account.channels, limits, descriptors);
  };
  const bool affordable = account.use.wanted_descriptors <= limits.descriptors;
  if (affordable && fits(&Demand::wanted_descriptors)) return {};
  return {.violation = fits(&Demand::descriptors) ? 0 : kUnitViolation / 2,
          .preference = affordable ? kShallowRingCost : 0};
}

Cost Ledger::price(int tile, const Demand& demand) const {
  Demand use = accounts_[tile].use;
  use.add(demand);
  Cost rise = assess(tile, use);
  rise.add(accounts_[tile].cost, -1);
  return rise;
}

std::optional<Resource> Ledger::overused(int tile) const {
  if (accounts_[tile].cost.violation == 0) return std::nullopt;
  return layout::overused(accounts_[tile].use, *limits_[tile]).value_or(Resource::DescriptorPools);
}

void Ledger::cross(int group, int times) {
  const LinkGroup& limits = link_groups_[group];
  const int last = times > 0 ? ++streams_[group] : streams_[group]--;
  if (last <= limits.toll_free) return;
  cost_.add({last > limits.capacity ? kUnitViolation : 0, limits.toll}, times);
}

// However it is routed, a stream crosses every line between its source and its farthest sinks.
void Ledger::book_stream(int source, TileSet sinks, int times) {
  const Tile from = grid_.tile(source);
  const bool from_core = grid_.kind(source) == TileKind::Compute;
  const int first_column_group = static_cast<int>(grid_.cuts().size());
  Tile low = from;
  Tile high = from;
  int crossed = -1;
  for (; sinks != 0; sinks &= sinks - 1) {
    const int sink = std::countr_zero(sinks);
    const Tile to = grid_.tile(sink);
    low = {std::min(low.column, to.column), std::min(low.row, to.row)};
    high = {std::max(high.column, to.column), std::max(high.row, to.row)};
    if (from_core == (grid_.kind(sink) == TileKind::Compute)) continue;
    const int group = first_column_group + (from_core ? 2 * to.column + 1 : 2 * from.column);
    if (group != crossed) cross(group, times);
    crossed = group;
  }
  for (int line = from.column; line < high.column; ++line) cross(grid_.cut(PortKind::East, line), times);
  for (int line = low.column; line < from.column; ++line) cross(grid_.cut(PortKind::West, line), times);
  for (int line = from.row; line < high.row; ++line) cross(grid_.cut(PortKind::North, line), times);
  for (int line = low.row; line < from.row; ++line) cross(grid_.cut(PortKind::South, line), times);
}

void Ledger::penalize(int cut) {
  LinkGroup& group = link_groups_[cut];
  const auto tolls = [&] { return group.toll * std::max(streams_[cut] - group.toll_free, 0); };
  cost_.preference -= tolls();
  group.toll_free = std::clamp(streams_[cut] - 2, 0, group.toll_free);
  group.toll = 2 * group.toll + kDetourCost;
  cost_.preference += tolls();
}

void Ledger::mark() {
  opened_ = 0;
  marked_streams_ = streams_;
  marked_cost_ = cost_;
}

void Ledger::roll_back() {
  for (; opened_ != 0; opened_ &= opened_ - 1) {
    const int tile = std::countr_zero(opened_);
    TileAccount& marked = marked_accounts_[tile];
    accounts_[tile].use = marked.use;
    accounts_[tile].cost = marked.cost;
    accounts_[tile].channels.swap(marked.channels);
  }
  streams_.swap(marked_streams_);
  cost_ = marked_cost_;
}

}  // namespace tilewright::layout
