// In: the buffers of one firing, and the bytes that they may take. Out: a hint that names shapes which do.
//
// Nothing says which sizes a kernel takes. So the advice keeps what is likely to matter in the traced ones:
// each new extent divides the old, extents that were equal stay equal, and factors of two are given up last.
//
//   (720, 5120) -> (720, 5120)                 pass 4 rows of 'x' at a time
//   (192, 192), (192, 192) -> (192, 192)       pass 'a' as (64, 64) and 'b' as (64, 64)
#pragma once

#include <span>
#include <string>

#include "graph/graph.h"

namespace tilewright {

std::string advise_blocks(std::span<const NodePort> inputs, std::span<const NodePort> outputs, int64_t room);

}  // namespace tilewright
