// In: a design. Out: a warning, if one call is estimated to outlast the driver's watchdog.
#pragma once

#include <optional>

#include "codegen/design.h"

namespace tilewright {

// More seconds than the timing estimate can give: the time of a call in which nothing overlaps. It needs no
// simulation, so most builds are spared one.
double serial_seconds(const GeneratedDesign& design, const KernelCosts& costs);

std::optional<Diagnostic> watchdog_warning(const GeneratedDesign& design, const KernelCosts& costs);

}  // namespace tilewright
