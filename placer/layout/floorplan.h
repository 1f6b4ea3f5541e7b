// In: moves of nodes between tiles. Out: the arrangement that follows from them, and its cost.
//
// Only nodes are moved from outside. A "part" (a net, or a loose reservation) follows its nodes: it is taken
// off the ledger and settled again in the memories that are then cheapest.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "placer/layout/claims.h"
#include "placer/layout/fabric.h"
#include "placer/layout/layout.h"
#include "placer/layout/ledger.h"
#include "support/random.h"

namespace tilewright::layout {

struct Move {
  NetlistNodeId node;
  int tile = 0;
};

struct Change {
  std::vector<Move> moves;
  std::vector<int> parts;  // to settle again, besides those of the moved nodes
  bool shuffled = false;   // if not, each node's parts are settled largest first
  int noise = 0;           // the most that is added at random to the cost of each choice of memory
};

class Floorplan {
 public:
  // Starts with no node placed. Nets are numbered as parts first, and loose reservations after them.
  Floorplan(const Fabric& fabric, const Claims& claims, LayoutStyle style, Random& random);

  const Arrangement& arrangement() const { return arrangement_; }
  void restore(const Arrangement& arrangement);

  Ledger& ledger() { return ledger_; }
  Cost cost() const { return {ledger_.cost().violation, ledger_.cost().preference + parts_cost_}; }
  int64_t weighted_cost() const { return cost().weighted(violation_weight_); }
  void set_violation_weight(int64_t weight) { violation_weight_ = weight; }

  std::span<const int> parts_of(NetlistNodeId node) const { return parts_of_[node]; }
  // Appends the parts that keep a buffer in `tile`.
  void list_parts_in(int tile, std::vector<int>& parts) const;

  // Makes the change, unless that raises weighted_cost() by more than `allowance`.
  bool attempt(const Change& change, int64_t allowance);
  // Takes back the last attempt, which must have succeeded.
  void undo();

  // Grows in step with the time taken, but is the same on every machine.
  int64_t work() const { return work_; }

 private:
  struct Part {
    int first = 0;  // its positions in Arrangement::homes
    int last = 0;   // one past them
    int64_t cost = 0;
    int64_t visit = 0;  // the last attempt that touched it
  };
  struct Touched {
    int part = 0;
    int64_t old_cost = 0;
    int64_t hoped_cost = 0;
  };
  // To serve a net through `memory` wherever an end reaches it, or with kNowhere to share nothing.
  struct Option {
    int memory = 0;
    int64_t cost = 0;
  };

  bool is_net(int part) const { return part < claims_.netlist().nets.size(); }
  const Part& part_of(NetId net) const { return parts_[net.index]; }
  const LooseReservation& reservation(int part) const {
    return claims_.loose()[part - claims_.netlist().nets.size()];
  }
  int tile_of(int end) const { return arrangement_.tiles[claims_.ends()[end].node]; }

  void price_pairs();
  void touch(int part);
  void put_nodes_back();

  int64_t hoped_cost(int part) const;
  int64_t actual_cost(int part) const;
  void book(int part, int times);
  void settle(int part, int noise);
  void settle_net(NetId net, int noise);
  void list_options(NetId net, int noise);
  void serve_through(NetId net, int memory);
  void book_net(NetId net, int times, bool choose_sink_homes, int noise);
  int cheapest_home(int core, const Demand& demand, int fed_from, int noise);

  const Fabric& fabric_;
  const Claims& claims_;
  LayoutStyle style_;
  Random& random_;
  int64_t borrowing_cost_;  // of a buffer or a channel in a tile that is not its user's
  int64_t copying_cost_;    // of a stream from one core to another, besides its hops
  int64_t violation_weight_ = 0;
  IdVector<NetlistNodeId, std::vector<int>> parts_of_;
  std::vector<int64_t> pair_costs_;  // the least for a net between two tiles

  Arrangement arrangement_;
  Ledger ledger_;
  std::vector<Part> parts_;
  int64_t parts_cost_ = 0;
  int64_t work_ = 0;

  // The attempt in hand.
  int64_t attempts_ = 0;
  std::vector<Move> moves_back_;
  std::vector<Touched> touched_;
  std::vector<int> old_homes_;
  std::vector<Option> options_;
  std::vector<int> best_homes_;
};

}  // namespace tilewright::layout
