// In: the object of a FIFO that each argument of a kernel takes at each firing. Out: the core's acquires and
// releases, folded into loops. An acquire counts the objects that the core holds already, the oldest first.
//
//   k(a[0], a[1]) k(a[1], a[2]) k(a[2], a[3])   ->   acquire 2; k([0], [1]); release 1  (twice)
//                                                    acquire 2; k([0], [1]); release 2
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "support/patterns/loop_folder.h"

namespace tilewright {

struct MlirWindow {
  int64_t held = 0;  // beforehand. MLIR-AIE lowers a loop's body once, so its iterations must agree on this.
  int64_t acquired = 0;
  int64_t released = 0;

  auto operator<=>(const MlirWindow&) const = default;
};

struct MlirFiring {
  std::map<int, MlirWindow> windows;  // by FIFO
  // For each argument that a FIFO serves, its place in the window. Empty where objects are only let pass.
  std::map<int, int64_t> places;

  auto operator<=>(const MlirFiring&) const = default;
};

// What a core does in one host call.
struct MlirProgram {
  std::vector<MlirFiring> firings;  // the distinct ones
  std::vector<Term> terms;          // whose symbols number them
};

struct FifoUse {
  int64_t objects = 0;                            // in one host call
  std::map<int, std::vector<int64_t>> arguments;  // the object that each takes, at each firing
};

// Of each firing: the objects that the core has released before it. Then the same after the last.
std::vector<int64_t> released_before(const FifoUse& use);

MlirProgram fold_firings(const std::map<int, FifoUse>& fifos, int64_t firings);

}  // namespace tilewright
