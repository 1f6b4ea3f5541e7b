// In: the labels of a tile of a matrix product. Out: the passes that pack its factors for the multiplier, and
// add their products to its sums.
#pragma once

#include <cstdint>

#include "support/element_type.h"
#include "tensor/code/tile_program.h"

namespace tilewright::tensor {

// From the cells of a type to 32-bit lanes, and back.
TileArray lanes_of(TileProgram& program, TileArray cells, ElementType type);
TileArray cells_of(TileProgram& program, TileArray lanes, ElementType type);
TileArray converted(TileProgram& program, TileArray cells, ElementType from, ElementType to);

class TileProduct {
 public:
  // A tile that is too small for the multiplier gets labels of `spare_axis` too.
  TileProduct(TileProgram& program, Opcode opcode, Labels rows, Labels columns, Labels depth, int spare_axis);

  // Zeros.
  TileArray new_sums() const { return program_.splat(0, sums_layout()); }
  TileArray without_spare(TileArray sums) const;
  // From cells of the multiplier's size. Where the lanes of `counts` are 0, the factor is made zero.
  TileArray packed_left(TileArray cells, const TileArray& counts) const;
  TileArray packed_right(TileArray cells, const TileArray& counts) const;
  void add(const TileArray& sums, const TileArray& left, const TileArray& right, uint8_t signs) const;

 private:
  Labels sums_layout() const;
  TileArray packed(TileArray cells, const Labels& layout, TileArray counts) const;

  TileProgram& program_;
  Opcode opcode_;
  size_t step_labels_;  // of the depth of one step of the multiplier
  Labels rows_;
  Labels columns_;
  Labels depth_;
  Labels spare_;
};

}  // namespace tilewright::tensor
