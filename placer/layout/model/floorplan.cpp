#include "placer/layout/model/floorplan.h"

#include <algorithm>
#include <limits>

namespace tilewright::layout {
namespace {

// Borrowing a neighbour's memory saves one hop at most. At this price, a compiled design borrows only when
// its own tile is full.
constexpr int64_t kBorrowingCost = 5 * kHop / 4;
constexpr int64_t kUnaffordable = std::numeric_limits<int64_t>::max();
// The work() of booking one end. Estimating its cost counts 1.
constexpr int kBookingWork = 3;

}  // namespace

Floorplan::Floorplan(const TileGrid& grid, const Claims& claims, LayoutStyle style, Random& random)
    : grid_(grid),
      claims_(claims),
      style_(style),
      random_(random),
      borrowing_cost_(style == LayoutStyle::Bare ? 1 : kBorrowingCost),
      copying_cost_(borrowing_cost_ + 1),
      parts_of_(claims.netlist().nodes.size()),
      ledger_(grid, claims) {
  std::vector<int64_t> sizes;
  for (const NetId net : claims.netlist().nets.ids()) {
    parts_.push_back({claims.source_of(net), claims.end_of(net)});
    sizes.push_back(claims.netlist().nets[net].slot_bytes);
    for (int end = claims.source_of(net); end < claims.end_of(net); ++end) {
      std::vector<int>& parts = parts_of_[claims.ends()[end].node];
      if (parts.empty() || parts.back() != net.index) parts.push_back(net.index);
    }
  }
  int homes = static_cast<int>(claims.ends().size());
  for (const FloatingReservation& floating : claims.floating()) {
    parts_of_[floating.node].push_back(static_cast<int>(parts_.size()));
    parts_.push_back({homes, homes + 1});
    sizes.push_back(floating.claim.slot_bytes);
    ++homes;
  }
  for (std::vector<int>& parts : parts_of_) {
    std::stable_sort(parts.begin(), parts.end(), [&](int a, int b) { return sizes[a] > sizes[b]; });
  }
  placement_ = {IdVector<NetlistNodeId, int>(parts_of_.size(), kNowhere), std::vector<int>(homes, kNowhere)};
  price_pairs();
}

void Floorplan::price_pairs() {
  for (int from = 0; from < grid_.size(); ++from) {
    for (int to = 0; to < grid_.size(); ++to) {
      int64_t cost = kHop * grid_.distance(from, to);
      for (const auto& [core, other] : {std::pair(from, to), std::pair(to, from)}) {
        for (const int memory : grid_.memories(core)) {
          cost = std::min(cost, kHop * grid_.distance(memory, other) + borrowing_cost_);
        }
      }
      if (grid_.reach(from) != 0 && grid_.reach(to) != 0) cost += copying_cost_;
      const TileSet common = grid_.reach(from) & grid_.reach(to);
      if (common != 0) cost = (common & (tile_bit(from) | tile_bit(to))) != 0 ? 0 : borrowing_cost_;
      pair_costs_.push_back(cost);
    }
  }
}

void Floorplan::restore(const Placement& placement) {
  const auto book_all = [&](int times) {
    for (const NetlistNodeId node : parts_of_.ids()) {
      const int tile = placement_.tiles[node];
      if (tile != kNowhere) ledger_.book(tile, claims_.of_node(node), times);
    }
    for (int part = 0; part < parts_.size(); ++part) book(part, times);
  };
  book_all(-1);
  placement_ = placement;
  book_all(1);
  parts_cost_ = 0;
  for (int part = 0; part < parts_.size(); ++part) {
    parts_[part].cost = actual_cost(part);
    parts_cost_ += parts_[part].cost;
  }
}

void Floorplan::list_parts_in(int tile, std::vector<int>& parts) const {
  const auto homes = placement_.homes.begin();
  for (int part = 0; part < parts_.size(); ++part) {
    const auto last = homes + parts_[part].last;
    if (std::find(homes + parts_[part].first, last, tile) != last) parts.push_back(part);
  }
}

void Floorplan::touch(int part) {
  FloorplanPart& state = parts_[part];
  if (state.visit == attempts_) return;
  state.visit = attempts_;
  touched_.push_back({part, state.cost, optimistic_cost(part)});
  work_ += state.last - state.first;
}

bool Floorplan::attempt(const Perturbation& change, int64_t threshold) {
  ++attempts_;
  ++work_;
  moves_back_.clear();
  touched_.clear();
  for (const auto [node, tile] : change.moves) {
    moves_back_.push_back({node, placement_.tiles[node]});
    placement_.tiles[node] = tile;
  }
  for (const NodeMove& move : change.moves) {
    for (const int part : parts_of_[move.node]) touch(part);
  }
  for (const int part : change.parts) touch(part);

  // Most changes can be rejected without touching the ledger: their hops alone exceed the limit.
  const int64_t limit = weighted_cost() + threshold;
  int64_t released = 0;
  int64_t optimistic = 0;
  for (const TouchedPart& touched : touched_) {
    released += touched.old_cost;
    optimistic += touched.optimistic_cost;
  }
  if (parts_cost_ - released + optimistic > limit) {
    put_nodes_back();
    return false;
  }

  if (change.shuffled) random_.shuffle(touched_);
  ledger_.mark();
  old_homes_.clear();
  for (const TouchedPart& touched : touched_) {
    const FloorplanPart& part = parts_[touched.part];
    for (int i = part.first; i < part.last; ++i) old_homes_.push_back(placement_.homes[i]);
    book(touched.part, -1);
  }
  parts_cost_ -= released;
  for (const TouchedPart& touched : touched_) parts_[touched.part].cost = 0;
  for (const auto [node, tile] : moves_back_) {
    if (tile != kNowhere) ledger_.book(tile, claims_.of_node(node), -1);
  }
  for (const auto [node, tile] : change.moves) ledger_.book(tile, claims_.of_node(node), 1);

  for (const TouchedPart& touched : touched_) {
    if (weighted_cost() + optimistic > limit) break;
    assign_homes(touched.part, change.noise);
    optimistic -= touched.optimistic_cost;
  }
  if (weighted_cost() + optimistic <= limit) return true;
  undo();
  return false;
}

void Floorplan::put_nodes_back() {
  for (const auto [node, tile] : moves_back_) placement_.tiles[node] = tile;
}

void Floorplan::undo() {
  put_nodes_back();
  ledger_.roll_back();
  auto old_home = old_homes_.begin();
  for (const TouchedPart& touched : touched_) {
    FloorplanPart& part = parts_[touched.part];
    for (int i = part.first; i < part.last; ++i) placement_.homes[i] = *old_home++;
    parts_cost_ += touched.old_cost - part.cost;
    part.cost = touched.old_cost;
  }
}

// About the least that a part could cost with its nodes where they are, in an empty array.
int64_t Floorplan::optimistic_cost(int part) const {
  if (!is_net(part)) return 0;
  const FloorplanPart& ends = parts_[part];
  const int source = tile_of(ends.first);
  if (source == kNowhere) return 0;
  int64_t farthest = 0;
  TileSet terminals = tile_bit(source);
  for (int end = ends.first + 1; end < ends.last; ++end) {
    const int sink = tile_of(end);
    if (sink == kNowhere) continue;
    farthest = std::max(farthest, pair_costs_[source * grid_.size() + sink]);
    if ((grid_.reach(source) & grid_.reach(sink)) == 0) terminals |= tile_bit(sink);
  }
  if (ends.last - ends.first == 2) return farthest;
  const int saved_by_borrowing = borrowing_cost_ < kHop ? 1 : 0;
  return std::max(farthest, kHop * (grid_.tree_hops(terminals) - saved_by_borrowing));
}

// What a part costs in its present homes, besides what it adds to the ledger.
int64_t Floorplan::actual_cost(int part) const {
  const std::vector<int>& homes = placement_.homes;
  const FloorplanPart& ends = parts_[part];
  const int source_home = homes[ends.first];
  if (source_home == kNowhere) return 0;
  if (!is_net(part)) return source_home == placement_.tiles[reservation(part).node] ? 0 : borrowing_cost_;

  const bool from_core = claims_.ends()[ends.first].at_core;
  int64_t cost = 0;
  TileSet streamed = 0;
  TileSet readers = 0;
  for (int end = ends.first + 1; end < ends.last; ++end) {
    if (homes[end] == kShared) readers |= tile_bit(tile_of(end));
    if (homes[end] < 0) continue;
    streamed |= tile_bit(homes[end]);
    if (homes[end] != tile_of(end)) cost += borrowing_cost_;
    if (from_core && claims_.ends()[end].at_core) cost += copying_cost_;
  }
  const bool in_a_reader = streamed == 0 && (readers & tile_bit(source_home)) != 0;
  if (source_home != tile_of(ends.first) && !in_a_reader) cost += borrowing_cost_;
  return streamed == 0 ? cost : cost + kHop * grid_.tree_hops(streamed | tile_bit(source_home));
}

void Floorplan::book(int part, int times) {
  const int home = placement_.homes[parts_[part].first];
  if (home == kNowhere) return;
  if (is_net(part)) {
    book_net(NetId(part), times, false, 0);
  } else {
    ledger_.book(home, reservation(part).claim.demand(), times);
  }
}

void Floorplan::book_net(NetId net, int times, bool choose_sink_homes, int noise) {
  std::vector<int>& homes = placement_.homes;
  const FloorplanPart& ends = part_of(net);
  const int source_home = homes[ends.first];
  work_ += kBookingWork * (ends.last - ends.first);
  if (claims_.ends()[ends.first].at_core)
    ledger_.book(source_home, claims_.source_ring(net, homes).demand(), times);
  TileSet sinks = 0;
  for (int end = ends.first + 1; end < ends.last; ++end) {
    if (homes[end] < 0) continue;
    if (claims_.ends()[end].at_core) {
      const Demand demand = claims_.ends()[end].streamed.demand();
      if (choose_sink_homes) homes[end] = cheapest_home(tile_of(end), demand, source_home, noise);
      ledger_.book(homes[end], demand, times);
    }
    sinks |= tile_bit(homes[end]);
  }
  if (sinks != 0) ledger_.book_stream(source_home, sinks, times);
}

int Floorplan::cheapest_home(int core, const Demand& demand, int fed_from, int noise) {
  int best = core;
  int64_t least = kUnaffordable;
  for (const int memory : grid_.memories(core)) {
    int64_t cost = ledger_.price(memory, demand).weighted(violation_weight_);
    if (memory == core && cost == 0 && noise == 0) break;
    ++work_;
    if (memory != core) cost += borrowing_cost_;
    if (fed_from != kNowhere) cost += kHop * grid_.distance(fed_from, memory);
    if (noise > 0) cost += random_.below(noise);
    if (cost >= least) continue;
    least = cost;
    best = memory;
  }
  return best;
}

void Floorplan::assign_homes(int part, int noise) {
  if (!is_net(part)) {
    const FloatingReservation& floating = reservation(part);
    placement_.homes[parts_[part].first] =
        cheapest_home(placement_.tiles[floating.node], floating.claim.demand(), kNowhere, noise);
    book(part, 1);
  } else if (tile_of(parts_[part].first) != kNowhere) {
    assign_net_homes(NetId(part), noise);
  }
  parts_[part].cost = actual_cost(part);
  parts_cost_ += parts_[part].cost;
}

void Floorplan::serve_through(NetId net, int memory) {
  std::vector<int>& homes = placement_.homes;
  const FloorplanPart& ends = part_of(net);
  const TileSet through = memory == kNowhere ? 0 : tile_bit(memory);
  const int source = tile_of(ends.first);
  const bool holds_source = (grid_.reach(source) & through) != 0;
  homes[ends.first] = holds_source ? memory : source;
  for (int end = ends.first + 1; end < ends.last; ++end) {
    const int sink = tile_of(end);
    if (claims_.ends()[end].loops_back) {
      homes[end] = kShared;
    } else if (sink != kNowhere && (grid_.reach(sink) & through) != 0) {
      homes[end] = holds_source ? kShared : memory;
    } else {
      homes[end] = sink;
    }
  }
}

void Floorplan::list_options(NetId net, int noise) {
  const FloorplanPart& ends = part_of(net);
  const int source = tile_of(ends.first);
  options_.clear();
  const auto add = [&](int memory) {
    serve_through(net, memory);
    options_.push_back({memory, actual_cost(net.index) + (noise > 0 ? random_.below(noise) : 0)});
    work_ += ends.last - ends.first - 1;
  };
  for (const int memory : grid_.memories(source)) add(memory);

  TileSet sinks_reach = 0;
  bool loops_back = false;
  for (int end = ends.first + 1; end < ends.last; ++end) {
    loops_back |= claims_.ends()[end].loops_back;
    if (tile_of(end) != kNowhere && tile_of(end) != source) sinks_reach |= grid_.reach(tile_of(end));
  }
  // A bare net may use one memory besides its ends' own, and a self-loop needs that for the source's ring.
  if (style_ == LayoutStyle::Bare && loops_back) return;
  if (options_.empty() || (sinks_reach & tile_bit(source)) != 0) add(kNowhere);
  if (style_ != LayoutStyle::Bare) return;

  const int sinks = ends.last - ends.first - 1;
  const int sink = tile_of(ends.first + 1 + (sinks > 1 ? random_.below(sinks) : 0));
  if (sink == kNowhere) return;
  for (const int memory : grid_.memories(sink)) {
    if (memory != sink && (grid_.reach(source) & tile_bit(memory)) == 0) add(memory);
  }
}

// Books the options in order of their own cost, until none that is left could beat the best.
void Floorplan::assign_net_homes(NetId net, int noise) {
  list_options(net, noise);
  const auto homes = placement_.homes.begin() + part_of(net).first;
  const auto cheapest = [&] {
    return std::min_element(options_.begin(), options_.end(),
                            [](const MemoryOption& a, const MemoryOption& b) { return a.cost < b.cost; });
  };
  const int64_t before = ledger_.cost().weighted(violation_weight_);
  int64_t least = kUnaffordable;
  for (auto option = cheapest(); option->cost < least;) {
    serve_through(net, option->memory);
    book_net(net, 1, style_ != LayoutStyle::Bare, noise);
    const int64_t cost = option->cost + ledger_.cost().weighted(violation_weight_) - before;
    option->cost = kUnaffordable;
    option = cheapest();
    if (cost < least) {
      if (cost <= option->cost) return;
      least = cost;
      best_homes_.assign(homes, homes + (part_of(net).last - part_of(net).first));
    }
    book(net.index, -1);
  }
  std::copy(best_homes_.begin(), best_homes_.end(), homes);
  book(net.index, 1);
}

}  // namespace tilewright::layout
