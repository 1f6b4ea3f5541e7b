#include "placer/layout/search.h"

#include <algorithm>
#include <bit>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>

#include "support/arithmetic.h"
#include "support/system/interruption.h"

namespace tilewright::layout {
namespace {

// At temperature T, a change that costs T more is accepted half of the time. The more nets a node has, the
// more its moves cost, and so the hotter the start must be.
constexpr int64_t kHeatPerEnd = kHop / 2;
constexpr int64_t kCold = kHop / 8;
constexpr int64_t kCoolingPercent = 94;
// Between these, an arrangement that is short of resources sets.
constexpr int64_t kMolten = 8 * kHop;
constexpr int64_t kSet = kHop;

// A violation starts cheap enough to pass through, and grows dear for as long as it stays. Saving hops tends
// to save resources too, so a lenient start finds the regular layouts that a firm one freezes before
// reaching.
constexpr int64_t kLenientWeight = 3 * kHop / 8 / kOneTooMany;
constexpr int64_t kFirmWeight = 3 * kHop / kOneTooMany;
constexpr int64_t kOverridingWeight = 256 * kFirmWeight;

// Beyond this, several runs do better than a longer one.
constexpr int kMaxEffortPerRun = 8;
constexpr int64_t kWorkPerChoice = 32;
constexpr int64_t kWorkBetweenInterruptions = 1 << 20;
constexpr int64_t kAnyCost = int64_t{1} << 60;

// temperature * -log2(u) for a uniform u, with the logarithm linear between powers of two.
int64_t draw_allowance(Random& random, int64_t temperature) {
  const uint64_t bits = random.next();
  const int whole = std::countl_zero(bits | 0x100);
  return temperature * (256 * whole + static_cast<int>(bits & 0xFF)) / 256;
}

int64_t square_root(int64_t value) {
  int64_t root = 1;
  while ((root + 1) * (root + 1) <= value) ++root;
  return root;
}

struct PreorderRecorder : boost::default_dfs_visitor {
  std::vector<NetlistNodeId>* order;

  void discover_vertex(size_t vertex, const auto& /*graph*/) const { order->emplace_back(vertex); }
};

// Depth first, downstream before upstream, so that each node comes soon after one that it is joined to.
// The search starts from the pinned nodes, and then from those that nothing feeds.
std::vector<NetlistNodeId> flow_order(const Netlist& netlist) {
  std::vector<std::pair<int, int>> edges;
  IdVector<NetlistNodeId, bool> is_fed(netlist.nodes.size());
  for (const bool downstream : {true, false}) {
    for (const Net& net : netlist.nets) {
      for (const NetEnd& sink : net.sinks) {
        if (sink.node == net.source.node) continue;
        is_fed[sink.node] = true;
        const int from = net.source.node.index;
        edges.push_back(downstream ? std::pair(from, sink.node.index) : std::pair(sink.node.index, from));
      }
    }
  }
  const boost::adjacency_list<> graph(edges.begin(), edges.end(), netlist.nodes.size());

  std::vector<NetlistNodeId> roots;
  for (const NetlistNodeId node : netlist.nodes.ids()) roots.push_back(node);
  std::ranges::stable_sort(roots, {}, [&](NetlistNodeId node) {
    return std::pair<bool, bool>(!netlist.nodes[node].pin, is_fed[node]);
  });

  std::vector<NetlistNodeId> order;
  std::vector<boost::default_color_type> colors(roots.size(), boost::white_color);
  for (const NetlistNodeId root : roots) {
    if (colors[root.index] == boost::white_color)
      boost::depth_first_visit(graph, root.index, PreorderRecorder{{}, &order}, colors.data());
  }
  return order;
}

}  // namespace

Search::Search(const Fabric& fabric, const Claims& claims, LayoutStyle style, uint64_t seed)
    : fabric_(fabric),
      claims_(claims),
      random_(seed),
      floorplan_(fabric, claims, style, random_),
      occupants_(fabric.size()) {
  for (const NetlistNodeId number : claims.netlist().nodes.ids()) {
    const int tiles = node(number).pin ? 1 : static_cast<int>(fabric.tiles(node(number).kind).size());
    if (tiles > 1) movable_.push_back(number);
    choices_ += tiles + (node(number).kind == TileKind::Compute ? 2 : 0);
  }
  for (const TileKind kind : {TileKind::Interface, TileKind::Memory, TileKind::Compute}) {
    for (int tile = 0; tile < fabric.size(); ++tile) {
      int nearest = fabric.size();
      for (const int other : fabric.tiles(kind)) nearest = std::min(nearest, fabric.distance(tile, other));
      std::vector<int>& near = nearby_.emplace_back();
      for (const int other : fabric.tiles(kind)) {
        if (fabric.distance(tile, other) <= nearest + 2) near.push_back(other);
      }
    }
  }
  construct();
}

void Search::construct() {
  floorplan_.set_violation_weight(kOverridingWeight);
  std::array<int, 3> waiting_alone{};  // by TileKind
  for (const NetlistNodeId number : claims_.netlist().nodes.ids()) {
    if (node(number).pin) {
      change_ = {.moves = {{number, fabric_.number(*node(number).pin)}}};
      floorplan_.attempt(change_, kAnyCost);
      occupants_[change_.moves.front().tile].push_back(number);
    } else if (is_alone(number)) {
      ++waiting_alone[static_cast<size_t>(node(number).kind)];
    }
  }
  for (const NetlistNodeId number : flow_order(claims_.netlist())) {
    if (node(number).pin) continue;
    int& waiting = waiting_alone[static_cast<size_t>(node(number).kind)];
    if (is_alone(number)) --waiting;
    place_greedily(number, waiting);
  }
}

// Ties go to the first tile: the westernmost column, and the lowest row in it.
void Search::place_greedily(NetlistNodeId number, int tiles_to_leave) {
  const std::span<const int> tiles = fabric_.tiles(node(number).kind);
  const auto empty =
      std::count_if(tiles.begin(), tiles.end(), [&](int tile) { return occupants_[tile].empty(); });
  const int64_t before = floorplan_.weighted_cost();
  int64_t allowance = kAnyCost;
  int best = kNowhere;
  for (const int tile : tiles) {
    if (occupants_[tile].empty() ? empty <= tiles_to_leave : is_alone(number) || is_taken(tile)) continue;
    change_ = {.moves = {{number, tile}}};
    if (!floorplan_.attempt(change_, allowance)) continue;
    allowance = floorplan_.weighted_cost() - before - 1;
    best = tile;
    floorplan_.undo();
  }
  ensure(best != kNowhere, "counting has left a tile for every node");
  change_ = {.moves = {{number, best}}};
  floorplan_.attempt(change_, kAnyCost);
  occupants_[best].push_back(number);
}

void Search::find_occupants() {
  for (std::vector<NetlistNodeId>& nodes : occupants_) nodes.clear();
  const auto& tiles = floorplan_.arrangement().tiles;
  for (const NetlistNodeId number : tiles.ids()) occupants_[tiles[number]].push_back(number);
}

int64_t Search::first_temperature() const {
  const int64_t nodes = std::max<int64_t>(std::ssize(claims_.netlist().nodes), 1);
  const auto ends = std::ranges::count(claims_.ends(), false, &End::loops_back);
  return std::clamp(kHeatPerEnd * ends / nodes, kHop, kMolten);
}

void Search::anneal(int effort) {
  do {
    cool({.from = first_temperature(), .to = kCold, .weight = kLenientWeight, .tightening_percent = 110},
         std::min(effort, kMaxEffortPerRun));
    effort -= kMaxEffortPerRun;
  } while (effort > 0 && least_cost_.violation == 0);
}

void Search::melt(int effort) {
  cool({.from = kMolten,
        .to = kSet,
        .weight = kFirmWeight,
        .tightening_percent = 102,
        .stops_when_legal = true},
       effort);
  cool({.from = first_temperature(), .to = kCold, .weight = kFirmWeight, .tightening_percent = 115},
       std::min(effort, kMaxEffortPerRun));
}

void Search::cool(const Schedule& schedule, int effort) {
  std::vector<int64_t> temperatures;
  for (int64_t heat = schedule.from; heat > schedule.to; heat = heat * kCoolingPercent / 100)
    temperatures.push_back(heat);
  const int64_t work = effort * kWorkPerChoice * choices_ * square_root(choices_) / std::ssize(temperatures);

  best_ = floorplan_.arrangement();
  least_cost_ = floorplan_.cost();
  int64_t weight = schedule.weight;
  for (const int64_t temperature : temperatures) {
    if (least_cost_ == Cost{} || (schedule.stops_when_legal && least_cost_.violation == 0)) break;
    floorplan_.set_violation_weight(weight);
    const bool was_legal = wander(temperature, work);
    weight = was_legal ? weight * 7 / 8 : divide_up(weight * schedule.tightening_percent, 100);
    weight = std::clamp(weight, schedule.weight, kOverridingWeight);
  }
  floorplan_.restore(best_);
  find_occupants();
}

// Says whether it passed through a legal arrangement.
bool Search::wander(int64_t temperature, int64_t work) {
  bool was_legal = false;
  for (const int64_t last = floorplan_.work() + work; floorplan_.work() < last;) {
    if (floorplan_.work() >= last_interruption_check_ + kWorkBetweenInterruptions) {
      check_interruption();
      last_interruption_check_ = floorplan_.work();
    }
    propose();
    if (!floorplan_.attempt(change_, draw_allowance(random_, temperature))) continue;
    record_moves();
    was_legal |= floorplan_.cost().violation == 0;
    if (floorplan_.cost() < least_cost_) {
      least_cost_ = floorplan_.cost();
      best_ = floorplan_.arrangement();
    }
  }
  return was_legal;
}

void Search::record_moves() {
  for (const auto [number, tile] : change_.moves) {
    for (const int old : fabric_.tiles(node(number).kind)) {
      if (std::erase(occupants_[old], number) > 0) break;
    }
    occupants_[tile].push_back(number);
  }
}

void Search::propose() {
  change_.moves.clear();
  change_.parts.clear();
  change_.shuffled = random_.below(2) == 0;
  change_.noise = 0;
  const int kind = random_.below(100);
  const int resettling = floorplan_.ledger().cost() == Cost{} ? 2 : 12;
  if (kind < resettling || movable_.empty()) {
    propose_resettling();
  } else if (kind < resettling + 6 && fabric_.columns() > 1) {
    propose_block_move();
  } else {
    propose_node_move();
  }
}

// Swaps everything on two tiles, unless something there is pinned.
void Search::exchange(int tile, int other) {
  const auto is_pinned = [&](NetlistNodeId number) { return node(number).pin.has_value(); };
  if (tile == other || std::ranges::any_of(occupants_[tile], is_pinned) ||
      std::ranges::any_of(occupants_[other], is_pinned)) {
    return;
  }
  for (const NetlistNodeId number : occupants_[tile]) change_.moves.push_back({number, other});
  for (const NetlistNodeId number : occupants_[other]) change_.moves.push_back({number, tile});
}

int Search::tile_near_a_neighbour(NetlistNodeId number) {
  NetlistNodeId neighbour = number;
  const std::span<const int> parts = floorplan_.parts_of(number);
  if (const NetId net(parts.empty() ? -1 : pick(parts)); claims_.netlist().nets.contains(net)) {
    const int first = claims_.source_of(net);
    neighbour = claims_.ends()[first + random_.below(claims_.end_of(net) - first)].node;
  }
  return pick(nearby(node(number).kind, floorplan_.arrangement().tiles[neighbour]));
}

void Search::propose_node_move() {
  const NetlistNodeId number = pick(movable_);
  const int from = floorplan_.arrangement().tiles[number];
  const int to =
      random_.below(8) == 0 ? pick(fabric_.tiles(node(number).kind)) : tile_near_a_neighbour(number);
  if (from == to) return;
  if (is_alone(number) || is_taken(to)) {
    exchange(from, to);
    return;
  }
  change_.moves.push_back({number, to});
  if (occupants_[to].empty() || random_.below(2) == 0) return;
  if (const NetlistNodeId other = pick(occupants_[to]); !node(other).pin)
    change_.moves.push_back({other, from});
}

// Nodes that are tightly joined, such as a memory node and the interface node below it, only move together.
void Search::propose_block_move() {
  const Tile anchor = fabric_.tile(floorplan_.arrangement().tiles[pick(movable_)]);
  const int column = random_.below(fabric_.columns());
  const int rows = fabric_.device().rows;
  const int lowest_core = fabric_.tile(fabric_.tiles(TileKind::Compute).front()).row;
  const bool whole = random_.below(4) == 0;
  const int first_row = whole || anchor.row < lowest_core ? 0 : lowest_core;
  const int last_row = whole || anchor.row >= lowest_core ? rows : lowest_core;
  const bool mirrored = random_.below(4) == 0;
  int west = std::min(anchor.column, column);
  int east = std::max(anchor.column, column);
  do {
    for (int row = first_row; row < last_row; ++row)
      exchange(fabric_.number({west, row}), fabric_.number({east, row}));
  } while (mirrored && ++west < --east);
}

// Settles afresh all that competes for one tile's memory, by preference a tile that is in trouble.
void Search::propose_resettling() {
  const std::span<const int> tiles = fabric_.tiles(TileKind::Compute);
  int tile = pick(tiles);
  for (int tries = 0; tries < 8 && floorplan_.ledger().cost(tile) == Cost{}; ++tries) tile = pick(tiles);
  floorplan_.list_parts_in(tile, change_.parts);
  if (random_.below(2) == 0) floorplan_.list_parts_in(pick(nearby(TileKind::Compute, tile)), change_.parts);
  change_.shuffled = true;
  change_.noise = random_.below(2) == 0 ? 0 : static_cast<int>(kHop) << random_.below(6);
}

}  // namespace tilewright::layout
