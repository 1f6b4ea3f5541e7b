// The second stage. In: claims and a partition. Out: the cheapest Placement that a greedy start and simulated
// annealing find.
//
//   in:  host -> a -> b -> host; 1 column
//   out: a at (0, 2) and b at (0, 3); b reads a's ring in place, so a -> b needs no stream
//
// All arithmetic is in integers and all limits are counts, so a seed gives the same result everywhere.
#pragma once

#include <cstdint>
#include <vector>

#include "placer/layout/model/floorplan.h"

namespace tilewright::layout {

class Annealer {
 public:
  // Places the nodes greedily. find_shortfall() must have found nothing.
  Annealer(const TileGrid& grid, const Claims& claims, LayoutStyle style, uint64_t seed);

  // Improves the present placement, and leaves the best that was seen; the earliest, among equals. Returns
  // whether that fits. If the first pass fits, the time taken is in proportion to `effort`.
  bool run(int effort);

  Floorplan& floorplan() { return floorplan_; }

 private:
  struct CoolingSchedule {
    int64_t from = 0;  // temperatures
    int64_t to = 0;
    int64_t weight = 0;            // of violations: the first, and the least
    int tightening_percent = 100;  // of the weight, after each temperature at which nothing was legal
    bool stops_when_legal = false;
  };

  const NetlistNode& node(NetlistNodeId id) const { return claims_.netlist().nodes[id]; }
  bool is_exclusive(NetlistNodeId id) const { return layout::is_exclusive(node(id)); }
  bool is_taken(int tile) const {
    return !occupants_[tile].empty() && is_exclusive(occupants_[tile].front());
  }
  // The tiles of one kind that are close to `tile`.
  const std::vector<int>& nearby(TileKind kind, int tile) const {
    return nearby_[static_cast<int>(kind) * grid_.size() + tile];
  }
  template <typename Items>
  auto pick(const Items& items) {
    return items[random_.below(static_cast<int>(items.size()))];
  }

  void anneal(int effort);
  void reheat(int effort);

  void place_initially();
  void place_greedily(NetlistNodeId id, int tiles_to_leave);
  void find_occupants();

  int64_t first_temperature() const;
  void cool(const CoolingSchedule& schedule, int effort);
  bool run_at_temperature(int64_t temperature, int64_t work);
  void propose();
  void propose_node_move();
  void propose_block_move();
  void propose_reassignment();
  int tile_near_a_neighbour(NetlistNodeId id);
  void swap_tiles(int tile, int other);
  void record_moves();

  const TileGrid& grid_;
  const Claims& claims_;
  Random random_;
  Floorplan floorplan_;
  std::vector<NetlistNodeId> movable_;
  std::vector<std::vector<NetlistNodeId>> occupants_;  // by tile
  std::vector<std::vector<int>> nearby_;
  int64_t problem_size_ = 0;  // the choices of tile and memory, summed over the nodes
  Perturbation change_;
  Placement best_;
  Cost least_cost_;
  int64_t last_interruption_check_ = 0;
};

}  // namespace tilewright::layout
