// In: a stage, with its tiles and its program. Out: its steps on the overlay.
#pragma once

#include "tensor/stages/tile_search.h"

namespace tilewright::tensor {

void trace_stage(const Stage& stage, const TiledStage& tiled, Tracer& tracer, Overlay& overlay);

}  // namespace tilewright::tensor
