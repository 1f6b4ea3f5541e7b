#include "placer/layout/search.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>

#include "support/arithmetic.h"
#include "support/system/interruption.h"

namespace tilewright::layout {
namespace {

// At temperature T, a change that raises the cost by T is accepted half of the time. Moving a node changes
// the cost of all its nets, so the first temperature grows with the number of net ends for each node.
constexpr int64_t kTemperaturePerEnd = kHop / 2;
constexpr int64_t kFinalTemperature = kHop / 8;
constexpr int64_t kCoolingPercent = 94;
// reheat() first cools through this range, in which a placement that is short of resources freezes.
constexpr int64_t kMaxTemperature = 8 * kHop;
constexpr int64_t kReheatEndTemperature = kHop;

// The cost of a unit of violation. It starts low, so that the search can pass through placements that do not
// fit, and rises after each temperature at which none fitted. anneal() starts lenient: short routes tend to
// need few resources too, and a firm start freezes before it reaches the regular layouts.
constexpr int64_t kLenientWeight = 3 * kHop / 8 / kUnitViolation;
constexpr int64_t kFirmWeight = 3 * kHop / kUnitViolation;
constexpr int64_t kOverridingWeight = 256 * kFirmWeight;

// While the placement does not fit, run() reheats it with twice the effort each time. It stops at these
// counts, unless the work done so far is negligible.
constexpr int kMaxReheats = 5;
constexpr int kMaxFruitlessReheats = 2;
constexpr int64_t kNegligibleWork = 1 << 20;

// Beyond this effort, several runs do better than a longer one.
constexpr int kMaxEffortPerRun = 8;
constexpr int64_t kWorkPerChoice = 32;
constexpr int64_t kWorkBetweenInterruptions = 1 << 20;
constexpr int64_t kAnyCost = int64_t{1} << 60;

// The Metropolis rule, as the rise in cost to accept: temperature * -log2(u) for a uniform u. The logarithm
// is piecewise linear, to stay in integers.
int64_t draw_threshold(Random& random, int64_t temperature) {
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

Annealer::Annealer(const TileGrid& grid, const Claims& claims, LayoutStyle style, uint64_t seed)
    : grid_(grid),
      claims_(claims),
      random_(seed),
      floorplan_(grid, claims, style, random_),
      occupants_(grid.size()) {
  for (const NetlistNodeId id : claims.netlist().nodes.ids()) {
    const int tiles = node(id).pin ? 1 : static_cast<int>(grid.tiles(node(id).kind).size());
    if (tiles > 1) movable_.push_back(id);
    problem_size_ += tiles + (node(id).kind == TileKind::Compute ? 2 : 0);
  }
  for (const TileKind kind : {TileKind::Interface, TileKind::Memory, TileKind::Compute}) {
    for (int tile = 0; tile < grid.size(); ++tile) {
      int nearest = grid.size();
      for (const int other : grid.tiles(kind)) nearest = std::min(nearest, grid.distance(tile, other));
      std::vector<int>& near = nearby_.emplace_back();
      for (const int other : grid.tiles(kind)) {
        if (grid.distance(tile, other) <= nearest + 2) near.push_back(other);
      }
    }
  }
  place_initially();
}

void Annealer::place_initially() {
  floorplan_.set_violation_weight(kOverridingWeight);
  std::array<int, 3> unplaced_exclusive{};  // by TileKind
  for (const NetlistNodeId id : claims_.netlist().nodes.ids()) {
    if (node(id).pin) {
      change_ = {.moves = {{id, grid_.number(*node(id).pin)}}};
      floorplan_.attempt(change_, kAnyCost);
      occupants_[change_.moves.front().tile].push_back(id);
    } else if (is_exclusive(id)) {
      ++unplaced_exclusive[static_cast<size_t>(node(id).kind)];
    }
  }
  for (const NetlistNodeId id : flow_order(claims_.netlist())) {
    if (node(id).pin) continue;
    int& waiting = unplaced_exclusive[static_cast<size_t>(node(id).kind)];
    if (is_exclusive(id)) --waiting;
    place_greedily(id, waiting);
  }
}

// Ties go to the first tile: the westernmost column, and the lowest row in it.
void Annealer::place_greedily(NetlistNodeId id, int tiles_to_leave) {
  const std::span<const int> tiles = grid_.tiles(node(id).kind);
  const auto empty =
      std::count_if(tiles.begin(), tiles.end(), [&](int tile) { return occupants_[tile].empty(); });
  const int64_t before = floorplan_.weighted_cost();
  int64_t threshold = kAnyCost;
  int best = kNowhere;
  for (const int tile : tiles) {
    if (occupants_[tile].empty() ? empty <= tiles_to_leave : is_exclusive(id) || is_taken(tile)) continue;
    change_ = {.moves = {{id, tile}}};
    if (!floorplan_.attempt(change_, threshold)) continue;
    threshold = floorplan_.weighted_cost() - before - 1;
    best = tile;
    floorplan_.undo();
  }
  ensure(best != kNowhere, "counting has left a tile for every node");
  change_ = {.moves = {{id, best}}};
  floorplan_.attempt(change_, kAnyCost);
  occupants_[best].push_back(id);
}

void Annealer::find_occupants() {
  for (std::vector<NetlistNodeId>& nodes : occupants_) nodes.clear();
  const auto& tiles = floorplan_.placement().tiles;
  for (const NetlistNodeId id : tiles.ids()) occupants_[tiles[id]].push_back(id);
}

int64_t Annealer::first_temperature() const {
  const int64_t nodes = std::max<int64_t>(std::ssize(claims_.netlist().nodes), 1);
  const auto ends = std::ranges::count(claims_.ends(), false, &EndClaim::loops_back);
  return std::clamp(kTemperaturePerEnd * ends / nodes, kHop, kMaxTemperature);
}

bool Annealer::run(int effort) {
  const auto violation = [&] { return floorplan_.cost().violation; };
  anneal(effort);
  int fruitless = 0;
  for (int reheats = 0; violation() > 0; ++reheats) {
    const int patience = kMaxFruitlessReheats + (violation() <= kUnitViolation ? 1 : 0);
    const bool has_stalled = reheats >= kMaxReheats || fruitless >= patience;
    if (has_stalled && floorplan_.work() > kNegligibleWork) return false;
    const int64_t before = violation();
    reheat(static_cast<int>(divide_up(effort, 2)) << reheats);
    fruitless = violation() < before ? 0 : fruitless + 1;
  }
  return true;
}

void Annealer::anneal(int effort) {
  do {
    cool({.from = first_temperature(),
          .to = kFinalTemperature,
          .weight = kLenientWeight,
          .tightening_percent = 110},
         std::min(effort, kMaxEffortPerRun));
    effort -= kMaxEffortPerRun;
  } while (effort > 0 && least_cost_.violation == 0);
}

// Anneals from the highest temperature until the placement fits, and then from the usual one to shorten
// routes.
void Annealer::reheat(int effort) {
  cool({.from = kMaxTemperature,
        .to = kReheatEndTemperature,
        .weight = kFirmWeight,
        .tightening_percent = 102,
        .stops_when_legal = true},
       effort);
  cool({.from = first_temperature(),
        .to = kFinalTemperature,
        .weight = kFirmWeight,
        .tightening_percent = 115},
       std::min(effort, kMaxEffortPerRun));
}

void Annealer::cool(const CoolingSchedule& schedule, int effort) {
  std::vector<int64_t> temperatures;
  for (int64_t heat = schedule.from; heat > schedule.to; heat = heat * kCoolingPercent / 100)
    temperatures.push_back(heat);
  const int64_t work =
      effort * kWorkPerChoice * problem_size_ * square_root(problem_size_) / std::ssize(temperatures);

  best_ = floorplan_.placement();
  least_cost_ = floorplan_.cost();
  int64_t weight = schedule.weight;
  for (const int64_t temperature : temperatures) {
    if (least_cost_ == Cost{} || (schedule.stops_when_legal && least_cost_.violation == 0)) break;
    floorplan_.set_violation_weight(weight);
    const bool was_legal = run_at_temperature(temperature, work);
    weight = was_legal ? weight * 7 / 8 : divide_up(weight * schedule.tightening_percent, 100);
    weight = std::clamp(weight, schedule.weight, kOverridingWeight);
  }
  floorplan_.restore(best_);
  find_occupants();
}

// Tries changes until it has done `work`. Returns whether it passed through a placement that fits.
bool Annealer::run_at_temperature(int64_t temperature, int64_t work) {
  bool was_legal = false;
  for (const int64_t last = floorplan_.work() + work; floorplan_.work() < last;) {
    if (floorplan_.work() >= last_interruption_check_ + kWorkBetweenInterruptions) {
      check_interruption();
      last_interruption_check_ = floorplan_.work();
    }
    propose();
    if (!floorplan_.attempt(change_, draw_threshold(random_, temperature))) continue;
    record_moves();
    was_legal |= floorplan_.cost().violation == 0;
    if (floorplan_.cost() < least_cost_) {
      least_cost_ = floorplan_.cost();
      best_ = floorplan_.placement();
    }
  }
  return was_legal;
}

void Annealer::record_moves() {
  for (const auto [id, tile] : change_.moves) {
    for (const int old : grid_.tiles(node(id).kind)) {
      if (std::erase(occupants_[old], id) > 0) break;
    }
    occupants_[tile].push_back(id);
  }
}

void Annealer::propose() {
  change_.moves.clear();
  change_.parts.clear();
  change_.shuffled = random_.below(2) == 0;
  change_.noise = 0;
  const int kind = random_.below(100);
  const int reassigning = floorplan_.ledger().cost() == Cost{} ? 2 : 12;
  if (kind < reassigning || movable_.empty()) {
    propose_reassignment();
  } else if (kind < reassigning + 6 && grid_.columns() > 1) {
    propose_block_move();
  } else {
    propose_node_move();
  }
}

// Swaps everything on two tiles, unless something there is pinned.
void Annealer::swap_tiles(int tile, int other) {
  const auto is_pinned = [&](NetlistNodeId id) { return node(id).pin.has_value(); };
  if (tile == other || std::ranges::any_of(occupants_[tile], is_pinned) ||
      std::ranges::any_of(occupants_[other], is_pinned)) {
    return;
  }
  for (const NetlistNodeId id : occupants_[tile]) change_.moves.push_back({id, other});
  for (const NetlistNodeId id : occupants_[other]) change_.moves.push_back({id, tile});
}

int Annealer::tile_near_a_neighbour(NetlistNodeId id) {
  NetlistNodeId neighbour = id;
  const std::span<const int> parts = floorplan_.parts_of(id);
  if (const NetId net(parts.empty() ? -1 : pick(parts)); claims_.netlist().nets.contains(net)) {
    const int first = claims_.source_of(net);
    neighbour = claims_.ends()[first + random_.below(claims_.end_of(net) - first)].node;
  }
  return pick(nearby(node(id).kind, floorplan_.placement().tiles[neighbour]));
}

void Annealer::propose_node_move() {
  const NetlistNodeId id = pick(movable_);
  const int from = floorplan_.placement().tiles[id];
  const int to = random_.below(8) == 0 ? pick(grid_.tiles(node(id).kind)) : tile_near_a_neighbour(id);
  if (from == to) return;
  if (is_exclusive(id) || is_taken(to)) {
    swap_tiles(from, to);
    return;
  }
  change_.moves.push_back({id, to});
  if (occupants_[to].empty() || random_.below(2) == 0) return;
  if (const NetlistNodeId other = pick(occupants_[to]); !node(other).pin)
    change_.moves.push_back({other, from});
}

// Swaps two columns or mirrors a range of them: the cores, the tiles below them, or both. Moves of single
// nodes would never shift a tightly joined group, such as a memory node and the interface node below it.
void Annealer::propose_block_move() {
  const Tile anchor = grid_.tile(floorplan_.placement().tiles[pick(movable_)]);
  const int column = random_.below(grid_.columns());
  const int rows = grid_.device().rows;
  const int lowest_core = grid_.tile(grid_.tiles(TileKind::Compute).front()).row;
  const bool whole = random_.below(4) == 0;
  const int first_row = whole || anchor.row < lowest_core ? 0 : lowest_core;
  const int last_row = whole || anchor.row >= lowest_core ? rows : lowest_core;
  const bool mirrored = random_.below(4) == 0;
  int west = std::min(anchor.column, column);
  int east = std::max(anchor.column, column);
  do {
    for (int row = first_row; row < last_row; ++row)
      swap_tiles(grid_.number({west, row}), grid_.number({east, row}));
  } while (mirrored && ++west < --east);
}

// Gives new homes to all that is in one tile's memory, by preference a tile that adds to the cost.
void Annealer::propose_reassignment() {
  const std::span<const int> tiles = grid_.tiles(TileKind::Compute);
  int tile = pick(tiles);
  for (int tries = 0; tries < 8 && floorplan_.ledger().cost(tile) == Cost{}; ++tries) tile = pick(tiles);
  floorplan_.list_parts_in(tile, change_.parts);
  if (random_.below(2) == 0) floorplan_.list_parts_in(pick(nearby(TileKind::Compute, tile)), change_.parts);
  change_.shuffled = true;
  change_.noise = random_.below(2) == 0 ? 0 : static_cast<int>(kHop) << random_.below(6);
}

}  // namespace tilewright::layout
