#include "placer/layout/floorplan.h"

#include <algorithm>
#include <limits>

namespace tilewright::layout {
namespace {

// A neighbour's memory can save a hop at most, so a compiled design borrows only out of need.
constexpr int64_t kBorrowingCost = 5 * kHop / 4;
constexpr int64_t kUnaffordable = std::numeric_limits<int64_t>::max();
// In units of work(): to book one end, against 1 to estimate it.
constexpr int kBookingWork = 3;

}  // namespace

Floorplan::Floorplan(const Fabric& fabric, const Claims& claims, LayoutStyle style, Random& random)
    : fabric_(fabric),
      claims_(claims),
      style_(style),
      random_(random),
      borrowing_cost_(style == LayoutStyle::Bare ? 1 : kBorrowingCost),
      copying_cost_(borrowing_cost_ + 1),
      parts_of_(claims.netlist().nodes.size()),
      ledger_(fabric, claims) {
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
  for (const LooseReservation& loose : claims.loose()) {
    parts_of_[loose.node].push_back(static_cast<int>(parts_.size()));
    parts_.push_back({homes, homes + 1});
    sizes.push_back(loose.claim.slot_bytes);
    ++homes;
  }
  for (std::vector<int>& parts : parts_of_) {
    std::stable_sort(parts.begin(), parts.end(), [&](int a, int b) { return sizes[a] > sizes[b]; });
  }
  arrangement_ = {IdVector<NetlistNodeId, int>(parts_of_.size(), kNowhere),
                  std::vector<int>(homes, kNowhere)};
  price_pairs();
}

void Floorplan::price_pairs() {
  for (int from = 0; from < fabric_.size(); ++from) {
    for (int to = 0; to < fabric_.size(); ++to) {
      int64_t cost = kHop * fabric_.distance(from, to);
      for (const auto& [core, other] : {std::pair(from, to), std::pair(to, from)}) {
        for (const int memory : fabric_.memories(core)) {
          cost = std::min(cost, kHop * fabric_.distance(memory, other) + borrowing_cost_);
        }
      }
      if (fabric_.reach(from) != 0 && fabric_.reach(to) != 0) cost += copying_cost_;
      const TileSet common = fabric_.reach(from) & fabric_.reach(to);
      if (common != 0) cost = (common & (only(from) | only(to))) != 0 ? 0 : borrowing_cost_;
      pair_costs_.push_back(cost);
    }
  }
}

void Floorplan::restore(const Arrangement& arrangement) {
  const auto book_all = [&](int times) {
    for (const NetlistNodeId node : parts_of_.ids()) {
      const int tile = arrangement_.tiles[node];
      if (tile != kNowhere) ledger_.book(tile, claims_.of_node(node), times);
    }
    for (int part = 0; part < parts_.size(); ++part) book(part, times);
  };
  book_all(-1);
  arrangement_ = arrangement;
  book_all(1);
  parts_cost_ = 0;
  for (int part = 0; part < parts_.size(); ++part) {
    parts_[part].cost = actual_cost(part);
    parts_cost_ += parts_[part].cost;
  }
}

void Floorplan::list_parts_in(int tile, std::vector<int>& parts) const {
  const auto homes = arrangement_.homes.begin();
  for (int part = 0; part < parts_.size(); ++part) {
    const auto last = homes + parts_[part].last;
    if (std::find(homes + parts_[part].first, last, tile) != last) parts.push_back(part);
  }
}

void Floorplan::touch(int part) {
  Part& state = parts_[part];
  if (state.visit == attempts_) return;
  state.visit = attempts_;
  touched_.push_back({part, state.cost, hoped_cost(part)});
  work_ += state.last - state.first;
}

bool Floorplan::attempt(const Change& change, int64_t allowance) {
  ++attempts_;
  ++work_;
  moves_back_.clear();
  touched_.clear();
  for (const auto [node, tile] : change.moves) {
    moves_back_.push_back({node, arrangement_.tiles[node]});
    arrangement_.tiles[node] = tile;
  }
  for (const Move& move : change.moves) {
    for (const int part : parts_of_[move.node]) touch(part);
  }
  for (const int part : change.parts) touch(part);

  // Most changes fail on their hops alone, even if they were to clear the ledger of every cost.
  const int64_t limit = weighted_cost() + allowance;
  int64_t released = 0;
  int64_t hoped = 0;
  for (const Touched& touched : touched_) {
    released += touched.old_cost;
    hoped += touched.hoped_cost;
  }
  if (parts_cost_ - released + hoped > limit) {
    put_nodes_back();
    return false;
  }

  if (change.shuffled) random_.shuffle(touched_);
  ledger_.mark();
  old_homes_.clear();
  for (const Touched& touched : touched_) {
    const Part& part = parts_[touched.part];
    for (int i = part.first; i < part.last; ++i) old_homes_.push_back(arrangement_.homes[i]);
    book(touched.part, -1);
  }
  parts_cost_ -= released;
  for (const Touched& touched : touched_) parts_[touched.part].cost = 0;
  for (const auto [node, tile] : moves_back_) {
    if (tile != kNowhere) ledger_.book(tile, claims_.of_node(node), -1);
  }
  for (const auto [node, tile] : change.moves) ledger_.book(tile, claims_.of_node(node), 1);

  for (const Touched& touched : touched_) {
    if (weighted_cost() + hoped > limit) break;
    settle(touched.part, change.noise);
    hoped -= touched.hoped_cost;
  }
  if (weighted_cost() + hoped <= limit) return true;
  undo();
  return false;
}

void Floorplan::put_nodes_back() {
  for (const auto [node, tile] : moves_back_) arrangement_.tiles[node] = tile;
}

void Floorplan::undo() {
  put_nodes_back();
  ledger_.roll_back();
  auto old_home = old_homes_.begin();
  for (const Touched& touched : touched_) {
    Part& part = parts_[touched.part];
    for (int i = part.first; i < part.last; ++i) arrangement_.homes[i] = *old_home++;
    parts_cost_ += touched.old_cost - part.cost;
    part.cost = touched.old_cost;
  }
}

// About the least that a part could cost with its nodes where they are, in an empty array.
int64_t Floorplan::hoped_cost(int part) const {
  if (!is_net(part)) return 0;
  const Part& ends = parts_[part];
  const int source = tile_of(ends.first);
  if (source == kNowhere) return 0;
  int64_t farthest = 0;
  TileSet terminals = only(source);
  for (int end = ends.first + 1; end < ends.last; ++end) {
    const int sink = tile_of(end);
    if (sink == kNowhere) continue;
    farthest = std::max(farthest, pair_costs_[source * fabric_.size() + sink]);
    if ((fabric_.reach(source) & fabric_.reach(sink)) == 0) terminals |= only(sink);
  }
  if (ends.last - ends.first == 2) return farthest;
  const int saved_by_borrowing = borrowing_cost_ < kHop ? 1 : 0;
  return std::max(farthest, kHop * (fabric_.tree_hops(terminals) - saved_by_borrowing));
}

// What a part costs in its present homes, besides what it adds to the ledger.
int64_t Floorplan::actual_cost(int part) const {
  const std::vector<int>& homes = arrangement_.homes;
  const Part& ends = parts_[part];
  const int source_home = homes[ends.first];
  if (source_home == kNowhere) return 0;
  if (!is_net(part)) return source_home == arrangement_.tiles[reservation(part).node] ? 0 : borrowing_cost_;

  const bool from_core = claims_.ends()[ends.first].at_core;
  int64_t cost = 0;
  TileSet streamed = 0;
  TileSet readers = 0;
  for (int end = ends.first + 1; end < ends.last; ++end) {
    if (homes[end] == kShared) readers |= only(tile_of(end));
    if (homes[end] < 0) continue;
    streamed |= only(homes[end]);
    if (homes[end] != tile_of(end)) cost += borrowing_cost_;
    if (from_core && claims_.ends()[end].at_core) cost += copying_cost_;
  }
  const bool in_a_reader = streamed == 0 && (readers & only(source_home)) != 0;
  if (source_home != tile_of(ends.first) && !in_a_reader) cost += borrowing_cost_;
  return streamed == 0 ? cost : cost + kHop * fabric_.tree_hops(streamed | only(source_home));
}

void Floorplan::book(int part, int times) {
  const int home = arrangement_.homes[parts_[part].first];
  if (home == kNowhere) return;
  if (is_net(part)) {
    book_net(NetId(part), times, false, 0);
  } else {
    ledger_.book(home, reservation(part).claim.demand(), times);
  }
}

void Floorplan::book_net(NetId net, int times, bool choose_sink_homes, int noise) {
  std::vector<int>& homes = arrangement_.homes;
  const Part& ends = part_of(net);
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
    sinks |= only(homes[end]);
  }
  if (sinks != 0) ledger_.book_stream(source_home, sinks, times);
}

int Floorplan::cheapest_home(int core, const Demand& demand, int fed_from, int noise) {
  int best = core;
  int64_t least = kUnaffordable;
  for (const int memory : fabric_.memories(core)) {
    int64_t cost = ledger_.price(memory, demand).weighted(violation_weight_);
    if (memory == core && cost == 0 && noise == 0) break;
    ++work_;
    if (memory != core) cost += borrowing_cost_;
    if (fed_from != kNowhere) cost += kHop * fabric_.distance(fed_from, memory);
    if (noise > 0) cost += random_.below(noise);
    if (cost >= least) continue;
    least = cost;
    best = memory;
  }
  return best;
}

void Floorplan::settle(int part, int noise) {
  if (!is_net(part)) {
    const LooseReservation& loose = reservation(part);
    arrangement_.homes[parts_[part].first] =
        cheapest_home(arrangement_.tiles[loose.node], loose.claim.demand(), kNowhere, noise);
    book(part, 1);
  } else if (tile_of(parts_[part].first) != kNowhere) {
    settle_net(NetId(part), noise);
  }
  parts_[part].cost = actual_cost(part);
  parts_cost_ += parts_[part].cost;
}

void Floorplan::serve_through(NetId net, int memory) {
  std::vector<int>& homes = arrangement_.homes;
  const Part& ends = part_of(net);
  const TileSet through = memory == kNowhere ? 0 : only(memory);
  const int source = tile_of(ends.first);
  const bool holds_source = (fabric_.reach(source) & through) != 0;
  homes[ends.first] = holds_source ? memory : source;
  for (int end = ends.first + 1; end < ends.last; ++end) {
    const int sink = tile_of(end);
    if (claims_.ends()[end].loops_back) {
      homes[end] = kShared;
    } else if (sink != kNowhere && (fabric_.reach(sink) & through) != 0) {
      homes[end] = holds_source ? kShared : memory;
    } else {
      homes[end] = sink;
    }
  }
}

void Floorplan::list_options(NetId net, int noise) {
  const Part& ends = part_of(net);
  const int source = tile_of(ends.first);
  options_.clear();
  const auto add = [&](int memory) {
    serve_through(net, memory);
    options_.push_back({memory, actual_cost(net.index) + (noise > 0 ? random_.below(noise) : 0)});
    work_ += ends.last - ends.first - 1;
  };
  for (const int memory : fabric_.memories(source)) add(memory);

  TileSet sinks_reach = 0;
  bool loops_back = false;
  for (int end = ends.first + 1; end < ends.last; ++end) {
    loops_back |= claims_.ends()[end].loops_back;
    if (tile_of(end) != kNowhere && tile_of(end) != source) sinks_reach |= fabric_.reach(tile_of(end));
  }
  // A bare net names one memory, and a loop has named it.
  if (style_ == LayoutStyle::Bare && loops_back) return;
  if (options_.empty() || (sinks_reach & only(source)) != 0) add(kNowhere);
  if (style_ != LayoutStyle::Bare) return;

  const int sinks = ends.last - ends.first - 1;
  const int sink = tile_of(ends.first + 1 + (sinks > 1 ? random_.below(sinks) : 0));
  if (sink == kNowhere) return;
  for (const int memory : fabric_.memories(sink)) {
    if (memory != sink && (fabric_.reach(source) & only(memory)) == 0) add(memory);
  }
}

// Books the options in order of their own cost, until none that is left could beat the best.
void Floorplan::settle_net(NetId net, int noise) {
  list_options(net, noise);
  const auto homes = arrangement_.homes.begin() + part_of(net).first;
  const auto cheapest = [&] {
    return std::min_element(options_.begin(), options_.end(),
                            [](const Option& a, const Option& b) { return a.cost < b.cost; });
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
