// The first stage. In: claims and a width. Out: a proof that no layout exists, if adding up needs and
// comparing them with the supply gives one.
//
//   in:  five compute nodes; 1 column of npu1
//   out: LayoutFailure::Tiles, "the design needs 5 compute tiles, and there are 4 in 1 column of npu1"
#pragma once

#include <optional>

#include "placer/layout/layout.h"
#include "placer/layout/model/claims.h"

namespace tilewright::layout {

std::optional<Shortfall> find_shortfall(const Claims& claims, int columns);

}  // namespace tilewright::layout
