// In: claims and a partition. Out: the cheapest arrangement that a greedy start and simulated annealing find.
// All arithmetic is in integers and all limits are counts, so a seed gives the same result everywhere.
#pragma once

#include <cstdint>
#include <vector>

#include "placer/layout/floorplan.h"

namespace tilewright::layout {

class Search {
 public:
  // Builds the start. The pins must be sound, and there must be tiles enough for the exclusive nodes.
  Search(const Fabric& fabric, const Claims& claims, LayoutStyle style, uint64_t seed);

  // Heats the present arrangement, cools it, and leaves the best that was seen; the earliest, among equals.
  // The time taken is in proportion to `effort`.
  void anneal(int effort);
  // The same from far hotter, and with legality first in mind: for when anneal() has left something
  // overdrawn.
  void melt(int effort);

  Floorplan& floorplan() { return floorplan_; }

 private:
  struct Schedule {
    int64_t from = 0;  // temperatures
    int64_t to = 0;
    int64_t weight = 0;            // of violations, at first and at least
    int tightening_percent = 100;  // of the weight, after each temperature at which nothing was legal
    bool stops_when_legal = false;
  };

  const NetlistNode& node(NetlistNodeId number) const { return claims_.netlist().nodes[number]; }
  bool is_alone(NetlistNodeId number) const { return layout::is_alone(node(number)); }
  bool is_taken(int tile) const { return !occupants_[tile].empty() && is_alone(occupants_[tile].front()); }
  // The tiles of one kind that are close to `tile`.
  const std::vector<int>& nearby(TileKind kind, int tile) const {
    return nearby_[static_cast<int>(kind) * fabric_.size() + tile];
  }
  template <typename Items>
  auto pick(const Items& items) {
    return items[random_.below(static_cast<int>(items.size()))];
  }

  void construct();
  void place_greedily(NetlistNodeId number, int tiles_to_leave);
  void find_occupants();

  int64_t first_temperature() const;
  void cool(const Schedule& schedule, int effort);
  bool wander(int64_t temperature, int64_t work);
  void propose();
  void propose_node_move();
  void propose_block_move();
  void propose_resettling();
  int tile_near_a_neighbour(NetlistNodeId number);
  void exchange(int tile, int other);
  void record_moves();

  const Fabric& fabric_;
  const Claims& claims_;
  Random random_;
  Floorplan floorplan_;
  std::vector<NetlistNodeId> movable_;
  std::vector<std::vector<NetlistNodeId>> occupants_;  // by tile
  std::vector<std::vector<int>> nearby_;
  int64_t choices_ = 0;  // a measure of the problem's size
  Change change_;
  Arrangement best_;
  Cost least_cost_;
  int64_t last_interruption_check_ = 0;
};

}  // namespace tilewright::layout
