#include "tensor/code/products.h"

namespace tilewright::tensor {

TileArray TileProduct::without_spare(TileArray sums) const {
  const Labels labels = sums.labels - layout_.spare;
  return program_.rearranged(std::move(sums), labels);
}

TileArray TileProduct::packed(TileArray cells, const Labels& labels, TileArray counts) const {
  const int cell = cells.cell;
  cells = program_.rearranged(std::move(cells), labels);
  if (const Labels repeats = layout_.depth - (layout_.depth - layout_.spare); !repeats.empty())
    counts = program_.select(program_.iota(repeats), literal(0), std::move(counts));
  if (!counts.room) return cells;
  return program_.binary(Opcode::And, std::move(cells), program_.narrowed(std::move(counts), cell, 0));
}

void TileProduct::add(const TileArray& sums, const TileArray& left, const TileArray& right) const {
  program_.add_product(layout_.opcode, sums, left, right, 1 << (layout_.rows.size() - layout_.step_rows),
                       1 << (layout_.columns.size() - layout_.step_columns),
                       1 << (layout_.depth.size() - layout_.step_depth));
}

}  // namespace tilewright::tensor
