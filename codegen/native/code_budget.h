// In: a design with operators. Out: how much code their fullest core should have, where Peano has not
// measured it.
#pragma once

#include <cstdint>
#include <optional>

#include "codegen/compile.h"

namespace tilewright {

// The share of a core's program memory that is left for the estimate's error.
inline constexpr double kCodeMargin = 0.25;

struct CodeBudget {
  int64_t kernel_bytes = 0;
  int64_t program_bytes = 0;  // of the loops and calls around them, which grow with the stages
  int64_t available = 0;

  bool fits() const {
    return static_cast<double>(kernel_bytes + program_bytes) <=
           (1 - kCodeMargin) * static_cast<double>(available);
  }
};

// Nothing without operators.
std::optional<CodeBudget> code_budget(const GeneratedDesign& design);
std::optional<Diagnostic> code_budget_warning(const GeneratedDesign& design);

}  // namespace tilewright
