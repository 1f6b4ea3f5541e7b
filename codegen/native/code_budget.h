// In: a design with operators. Out: how much code their fullest core should have, where Peano has not
// measured it.
#pragma once

#include <cstdint>
#include <optional>

#include "codegen/compile.h"

namespace tilewright {

// The share of a core's program memory that is left for the estimate's error.
inline constexpr double kCodeMargin = 0.25;

// What the operators leave free of a core's data memory, beside its stack and statics.
inline constexpr int64_t kMostTableBytes = 4096;

struct CodeBudget {
  int64_t kernel_bytes = 0;
  int64_t program_bytes = 0;  // of the loops and calls around them
  int64_t table_bytes = 0;    // in data memory, which grow with the stages that differ
  int64_t available = 0;

  bool fits() const {
    return table_bytes <= kMostTableBytes && static_cast<double>(kernel_bytes + program_bytes) <=
                                                 (1 - kCodeMargin) * static_cast<double>(available);
  }
};

// Nothing without operators.
std::optional<CodeBudget> code_budget(const GeneratedDesign& design);
std::optional<Diagnostic> code_budget_warning(const GeneratedDesign& design);

}  // namespace tilewright
