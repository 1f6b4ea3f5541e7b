// In: a Design. Out: a warning, if one call is estimated to outlast the driver's watchdog.
#pragma once

#include <optional>

#include "codegen/compile.h"

namespace tilewright {

// More seconds than the timing estimate can give: the time of a call in which nothing overlaps. It needs no
// simulation, so most builds are spared one.
double serial_seconds(const Design& design);

std::optional<Diagnostic> watchdog_warning(const Design& design);

}  // namespace tilewright
