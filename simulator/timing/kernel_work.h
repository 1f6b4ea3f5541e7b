// What a kernel did in a call, and how that is known.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/error.h"

namespace tilewright {

enum class CostOrigin {
  Bounded,  // a lower bound: its bytes, or its cheapest count
  Declared,
  Counted,
  Executed,
};

struct LineCycles {
  SourceLocation where;
  double cycles = 0;
};

// Of one instance, from a counting build that ran on a call's own data.
struct CountedCall {
  std::vector<int64_t> firings;  // the cycles of each, in order
  int64_t macs = 0;
  double paired_share = 0;        // of its cycles, those in which both load ports work
  std::vector<LineCycles> lines;  // the hottest, in order
  std::string constraint;         // what holds most of it back, as kernels/counting/block_cost.h names it
  std::string remedy;
};

struct KernelWork {
  int64_t firings = 0;
  int64_t cycles = 0;
  int64_t macs = 0;
  int64_t bytes = 0;  // of the buffers that it is passed
  CostOrigin origin = CostOrigin::Counted;
  std::vector<LineCycles> lines;
  std::string constraint;
  std::string remedy;
};

}  // namespace tilewright
