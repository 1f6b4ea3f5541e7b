// In: claims and a width. Out: a proof, by counting alone, that no layout exists, if there is such a proof.
#pragma once

#include <optional>

#include "placer/layout/claims.h"
#include "placer/layout/layout.h"

namespace tilewright::layout {

std::optional<Shortfall> find_shortfall(const Claims& claims, int columns);

}  // namespace tilewright::layout
