// In: the labels of a tile of a matrix product. Out: the layouts that products.h needs of its factors and
// sums.
#pragma once

#include "support/element_type.h"
#include "tensor/code/tile_program.h"

namespace tilewright::tensor {

// What the multiplier takes, but for its sign.
ElementType factor_type(Opcode product);

struct ProductLayout {
  // A tile that is too small for the multiplier gets labels of `spare_axis` too.
  ProductLayout(Opcode opcode, Labels rows, Labels columns, Labels depth, int spare_axis);

  Labels left() const;
  Labels right() const;
  Labels sums() const;

  Opcode opcode;
  Labels rows;
  Labels columns;
  Labels depth;
  Labels spare;
  // How many labels of each side one step of the multiplier takes.
  size_t step_rows;
  size_t step_columns;
  size_t step_depth;
};

}  // namespace tilewright::tensor
