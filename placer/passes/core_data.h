// In: one core of a Plan. Out: what its memory holds besides rings, and where each of its scalars comes from.
//
//   a(x[r], 7, 3 * r, r**3 % 41)   ->   a stack; a word that the host sets to 7; nothing for 3 * r, which the
//                                       core computes; and a table with an entry for each r
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "placer/ir/plan.h"
#include "placer/kernel_memory.h"
#include "placer/layout/netlist.h"

namespace tilewright {

struct ScalarSource {
  enum class Kind {
    Runtime,   // the same in every call: the host writes it before each run
    Computed,  // a function of the core's loop indices
    Table,
  };

  Kind kind = Kind::Runtime;
  int reservation = 0;
  int bytes = 4;                 // one word or two
  std::vector<int64_t> offsets;  // within the reservation: one, or for a table one for each firing
};

// A value that the host works out for each call, and writes into a reservation.
struct BoundValue {
  int reservation = 0;
  int64_t offset = 0;
  FormulaId formula;
  ElementType element = ElementType::Int32;
};

struct CoreData {
  std::vector<Reservation> reservations;  // the stack first
  std::vector<std::string> contents;      // of each reservation when loaded; empty if it has none
  std::optional<int> statics;             // the reservation of the kernels' statics and constant tables
  std::map<ConstantId, int> constants;    // the reservation of each of Graph::constants that the core uses
  std::map<GraphNodeId, std::vector<ScalarSource>> scalars;
  std::vector<BoundValue> bound;
  std::map<FormulaId, size_t> counts;  // of the run-time loops that it follows: where each is in `bound`
  // It has no input to wait for first, and would run before the host has written its parameters.
  bool needs_start_lock = false;
  bool pads_outputs = false;  // see KernelMemory
};

CoreData find_core_data(const Plan& plan, CoreId core, MemoryNeeds needs);

}  // namespace tilewright
