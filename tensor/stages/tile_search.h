// In: a stage. Out: the tiles that should take the least time, and its program for them.
//
// It starts from the smallest tiles, and doubles one side at a time for as long as they fit a core.
#pragma once

#include "tensor/stages/stage_code.h"
#include "tensor/stages/waves.h"

namespace tilewright::tensor {

struct TiledStage {
  Tiling tiling;
  Spread spread = Spread::Flat;
  StageCode code;
  double cycles = 0;
};

// Throws GraphError if even the smallest tiles do not fit.
TiledStage choose_tiles(const Stage& stage, const Device& device, const OverlayShape& overlay);

}  // namespace tilewright::tensor
