// In: a level of a stage that reduces. Out: the passes that begin its totals, add each step to them, and end
// them.
#pragma once

#include <memory>
#include <vector>

#include "tensor/code/tile_program.h"
#include "tensor/stages/stage.h"

namespace tilewright::tensor {

// Cells of a type, or lanes.
struct TypedTile {
  TileArray array;
  ElementType type = ElementType::Int32;
};

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // The inputs of the level's reduction.
  virtual void add(std::vector<TypedTile> inputs) = 0;
  virtual TileArray total() && = 0;
};

std::unique_ptr<Accumulator> begin_accumulator(TileProgram& program, const Stage& stage, const Tiling& tiling,
                                               int depth);

}  // namespace tilewright::tensor
