// In: moves of nodes between tiles. Out: the placement that follows from them, and its cost, kept up to date
// incrementally.
//
// The annealer moves only nodes. A "part" is a net or a floating reservation. When one of its nodes moves, it
// is taken off the ledger and given the homes that are then cheapest.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "placer/layout/layout.h"
#include "placer/layout/model/claims.h"
#include "placer/layout/model/ledger.h"
#include "placer/layout/model/tile_grid.h"
#include "support/random.h"

namespace tilewright::layout {

struct NodeMove {
  NetlistNodeId node;
  int tile = 0;
};

struct Perturbation {
  std::vector<NodeMove> moves;
  std::vector<int> parts;  // to be given new homes, besides those of the moved nodes
  bool shuffled = false;   // if not, each node's parts choose largest first
  int noise = 0;           // the most that is added at random to the cost of each choice of memory
};

class Floorplan {
 public:
  // Starts with no node placed. Nets are numbered as parts first, and floating reservations after them.
  Floorplan(const TileGrid& grid, const Claims& claims, LayoutStyle style, Random& random);

  const Placement& placement() const { return placement_; }
  void restore(const Placement& placement);

  Ledger& ledger() { return ledger_; }
  Cost cost() const { return {ledger_.cost().violation, ledger_.cost().preference + parts_cost_}; }
  int64_t weighted_cost() const { return cost().weighted(violation_weight_); }
  void set_violation_weight(int64_t weight) { violation_weight_ = weight; }

  std::span<const int> parts_of(NetlistNodeId node) const { return parts_of_[node]; }
  // Appends the parts that keep a buffer in `tile`.
  void list_parts_in(int tile, std::vector<int>& parts) const;

  // Makes the change, unless that raises weighted_cost() by more than `threshold`.
  bool attempt(const Perturbation& change, int64_t threshold);
  // Takes back the last attempt, which must have succeeded.
  void undo();

  // Grows in step with the time taken, but is the same on every machine.
  int64_t work() const { return work_; }

 private:
  struct FloorplanPart {
    int first = 0;  // its positions in Placement::homes
    int last = 0;   // one past them
    int64_t cost = 0;
    int64_t visit = 0;  // the last attempt that touched it
  };
  struct TouchedPart {
    int part = 0;
    int64_t old_cost = 0;
    int64_t optimistic_cost = 0;
  };
  // One way to serve a net: every end that reaches `memory` uses it. With kNowhere, each uses its own tile.
  struct MemoryOption {
    int memory = 0;
    int64_t cost = 0;
  };

  bool is_net(int part) const { return part < claims_.netlist().nets.size(); }
  const FloorplanPart& part_of(NetId net) const { return parts_[net.index]; }
  const FloatingReservation& reservation(int part) const {
    return claims_.floating()[part - claims_.netlist().nets.size()];
  }
  int tile_of(int end) const { return placement_.tiles[claims_.ends()[end].node]; }

  void price_pairs();
  void touch(int part);
  void put_nodes_back();

  int64_t optimistic_cost(int part) const;
  int64_t actual_cost(int part) const;
  void book(int part, int times);
  void assign_homes(int part, int noise);
  void assign_net_homes(NetId net, int noise);
  void list_options(NetId net, int noise);
  void serve_through(NetId net, int memory);
  void book_net(NetId net, int times, bool choose_sink_homes, int noise);
  int cheapest_home(int core, const Demand& demand, int fed_from, int noise);

  const TileGrid& grid_;
  const Claims& claims_;
  LayoutStyle style_;
  Random& random_;
  int64_t borrowing_cost_;  // of a buffer or a channel in a tile that is not its user's
  int64_t copying_cost_;    // of a stream from one core to another, besides its hops
  int64_t violation_weight_ = 0;
  IdVector<NetlistNodeId, std::vector<int>> parts_of_;
  std::vector<int64_t> pair_costs_;  // the least for a net between two tiles

  Placement placement_;
  Ledger ledger_;
  std::vector<FloorplanPart> parts_;
  int64_t parts_cost_ = 0;
  int64_t work_ = 0;

  // Of the current attempt; members so that their storage is reused.
  int64_t attempts_ = 0;
  std::vector<NodeMove> moves_back_;
  std::vector<TouchedPart> touched_;
  std::vector<int> old_homes_;
  std::vector<MemoryOption> options_;
  std::vector<int> best_homes_;
};

}  // namespace tilewright::layout
