// In: the layout of a tile of a matrix product. Out: the passes that pack its factors for the multiplier, and
// add their products to its sums.
#pragma once

#include "tensor/code/factor_layout.h"

namespace tilewright::tensor {

class TileProduct {
 public:
  TileProduct(TileProgram& program, ProductLayout layout) : program_(program), layout_(std::move(layout)) {}

  // Zeros.
  TileArray new_sums() const { return program_.splat(0, layout_.sums()); }
  TileArray without_spare(TileArray sums) const;
  // From cells of the multiplier's size. Where the lanes of `counts` are 0, the factor is made zero.
  TileArray packed_left(TileArray cells, const TileArray& counts) const {
    return packed(std::move(cells), layout_.left(), counts);
  }
  TileArray packed_right(TileArray cells, const TileArray& counts) const {
    return packed(std::move(cells), layout_.right(), counts);
  }
  void add(const TileArray& sums, const TileArray& left, const TileArray& right) const;

 private:
  TileArray packed(TileArray cells, const Labels& labels, TileArray counts) const;

  TileProgram& program_;
  ProductLayout layout_;
};

}  // namespace tilewright::tensor
