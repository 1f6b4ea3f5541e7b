#include "tensor/code/factor_layout.h"

#include <bit>

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

Labels head(const Labels& labels, size_t count) { return {labels.begin(), labels.begin() + count}; }

size_t bits_of(int size) { return std::countr_zero(static_cast<unsigned>(size)); }

TileShape tile_of(Opcode product) {
  return product == Opcode::ProductOfBfloats  ? kBfloatTile
         : product == Opcode::ProductOfShorts ? kShortTile
                                              : kByteTile;
}

}  // namespace

ElementType factor_type(Opcode product) {
  return product == Opcode::ProductOfBfloats  ? ElementType::BFloat16
         : product == Opcode::ProductOfShorts ? ElementType::Int16
                                              : ElementType::Int8;
}

ProductLayout::ProductLayout(Opcode opcode, Labels rows, Labels columns, Labels depth, int spare_axis)
    : opcode(opcode),
      rows(std::move(rows)),
      columns(std::move(columns)),
      depth(std::move(depth)),
      step_rows(bits_of(tile_of(opcode).rows)),
      step_columns(bits_of(kTileColumns)),
      step_depth(bits_of(tile_of(opcode).depth)) {
  const auto extend = [&](Labels& labels, size_t least) {
    while (labels.size() < least)
      labels.push_back(spare.emplace_back(label_of(spare_axis, static_cast<int>(spare.size()))));
  };
  extend(this->rows, step_rows + 1);
  extend(this->columns, step_columns + 1);
  extend(this->depth, step_depth + bits_of(kLeastCount));
}

Labels ProductLayout::left() const { return head(depth, step_depth) + head(rows, step_rows) + depth + rows; }
Labels ProductLayout::right() const {
  return head(columns, step_columns) + head(depth, step_depth) + depth + columns;
}
Labels ProductLayout::sums() const {
  return head(columns, step_columns) + head(rows, step_rows) + columns + rows;
}

}  // namespace tilewright::tensor
