// In: a kernel's sources. Out: the same, line for line, but each loop whose hints promise a number of trips
// counts them, and reports a broken promise. For checked builds.
//
//   #pragma clang loop min_iteration_count(6)      TILEWRIGHT_PROMISE(52, (6), ())
//   for (int i = 0; i < n; ++i) f(i);          ->  TILEWRIGHT_LOOP(52) for (...) TILEWRIGHT_TRIP f(i);
//
// The macros are in include/tilewright/loop_promises.h. Hints are known by name, so a kernel's own copy of
// aie_kernel_utils.h makes no difference.
#pragma once

#include <set>
#include "support/source_tree.h"

namespace tilewright {

SourceTree with_loop_checks(SourceTree tree);

// The file and line of each loop that promises a least number of trips.
std::set<std::pair<std::string, int>> promising_loops(const SourceTree& tree);

}  // namespace tilewright
