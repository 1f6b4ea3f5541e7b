// The passes from the cells of a type to 32-bit lanes, and back. An array that is lanes already stays so.
#pragma once

#include "support/element_type.h"
#include "tensor/code/tile_program.h"

namespace tilewright::tensor {

TileArray lanes_of(TileProgram& program, TileArray cells, ElementType type);
TileArray cells_of(TileProgram& program, TileArray lanes, ElementType type);
TileArray converted(TileProgram& program, TileArray cells, ElementType from, ElementType to);

}  // namespace tilewright::tensor
