#include "tensor/code/products.h"

#include <bit>

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

constexpr size_t kRowLabels = std::countr_zero(unsigned{kTileRows});
constexpr size_t kColumnLabels = std::countr_zero(unsigned{kTileColumns});

Labels head(const Labels& labels, size_t count) { return {labels.begin(), labels.begin() + count}; }

int shift_of(ElementType type) { return type == ElementType::BFloat16 ? 16 : 0; }

}  // namespace

TileArray lanes_of(TileProgram& program, TileArray cells, ElementType type) {
  if (cells.cell == 4) return cells;
  return program.widened(cells, type != ElementType::UInt8 && type != ElementType::UInt16, shift_of(type));
}

TileArray cells_of(TileProgram& program, TileArray lanes, ElementType type) {
  return size_of(type) == 4 ? lanes : program.narrowed(std::move(lanes), size_of(type), shift_of(type));
}

TileArray converted(TileProgram& program, TileArray cells, ElementType from, ElementType to) {
  if (cells.cell == size_of(to)) return cells;
  return cells_of(program, lanes_of(program, std::move(cells), from), to);
}

TileProduct::TileProduct(TileProgram& program, Opcode opcode, Labels rows, Labels columns, Labels depth,
                         int spare_axis)
    : program_(program),
      opcode_(opcode),
      step_labels_(std::countr_zero(static_cast<unsigned>(tile_depth(opcode)))),
      rows_(std::move(rows)),
      columns_(std::move(columns)),
      depth_(std::move(depth)) {
  const auto extend = [&](Labels& labels, size_t least) {
    while (labels.size() < least)
      labels.push_back(spare_.emplace_back(label_of(spare_axis, static_cast<int>(spare_.size()))));
  };
  extend(rows_, kRowLabels + 1);
  extend(columns_, kColumnLabels + 1);
  extend(depth_, step_labels_ + std::countr_zero(unsigned{kLeastCount}));
}

Labels TileProduct::sums_layout() const {
  return head(columns_, kColumnLabels) + head(rows_, kRowLabels) + columns_ + rows_;
}

TileArray TileProduct::without_spare(TileArray sums) const {
  const Labels labels = sums.labels - spare_;
  return program_.rearranged(std::move(sums), labels);
}

TileArray TileProduct::packed_left(TileArray cells, const TileArray& counts) const {
  return packed(std::move(cells), head(depth_, step_labels_) + head(rows_, kRowLabels) + depth_ + rows_,
                counts);
}

TileArray TileProduct::packed_right(TileArray cells, const TileArray& counts) const {
  return packed(std::move(cells),
                head(columns_, kColumnLabels) + head(depth_, step_labels_) + depth_ + columns_, counts);
}

TileArray TileProduct::packed(TileArray cells, const Labels& layout, TileArray counts) const {
  const int cell = cells.cell;
  cells = program_.rearranged(std::move(cells), layout);
  if (const Labels repeats = depth_ - (depth_ - spare_); !repeats.empty())
    counts = program_.select(program_.iota(repeats), literal(0), std::move(counts));
  if (!counts.room) return cells;
  return program_.binary(Opcode::And, std::move(cells), program_.narrowed(std::move(counts), cell, 0));
}

void TileProduct::add(const TileArray& sums, const TileArray& left, const TileArray& right,
                      uint8_t signs) const {
  program_.add_product(opcode_, sums, left, right, 1 << (rows_.size() - kRowLabels),
                       1 << (columns_.size() - kColumnLabels), 1 << (depth_.size() - step_labels_), signs);
}

}  // namespace tilewright::tensor
