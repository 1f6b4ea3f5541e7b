// In: a stage with a product. Out: the same, with factors that have been packed ahead: each tile in one run
// of host memory, as the multiplier takes it. That pays for a constant, and for a factor that is read many
// times.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tensor/code/factor_layout.h"
#include "tensor/stages/stage.h"

namespace tilewright::tensor {

ProductLayout product_layout(const Stage& stage, int depth, const Tiling& tiling);

// Sets StageAccess::packing.
void choose_packing(Stage& stage);
// Those operands have their packed layouts, and the storage of their sources still.
Stage with_packing(Stage stage, const Tiling& tiling);

// The elements that a packed operand takes.
int64_t packed_count(const Stage& stage, const StageAccess& packed);
// The stage that packs `source`, which has no tiles to choose.
Stage packing_stage(const Stage& stage, const StageAccess& source, const StageAccess& packed);
// The same, now, for a constant with these bytes.
std::string packed_constant(const Stage& stage, const StageAccess& source, const StageAccess& packed,
                            std::string_view bytes);

}  // namespace tilewright::tensor
