#include "tensor/stages/packing.h"

#include <utility>
#include <vector>

#include "support/arithmetic.h"
#include "tensor/stages/waves.h"

namespace tilewright::tensor {
namespace {

// With the other side so long, a factor is read by several waves.
constexpr int64_t kLongSide = 512;

int64_t size_along(const Stage& stage, const std::vector<int>& axes) {
  int64_t size = 1;
  for (const int axis : axes) size *= stage.axes[axis].size;
  return size;
}

StageAccess* factor_of(Level& level, int side) {
  if (!level.reduction || level.reduction->kind != ExprKind::Product) return nullptr;
  const auto found = level.operand_of.find(level.results[side].get());
  return found == level.operand_of.end() ? nullptr : &level.operands[found->second];
}

}  // namespace

ProductLayout product_layout(const Stage& stage, int depth, const Tiling& tiling) {
  const Level& level = stage.levels[depth];
  const Opcode opcode =
      level.reduction->kind == ExprKind::Product ? level.reduction->lanes.opcode : Opcode::ProductOfBfloats;
  const auto labels = [&](const std::vector<int>& axes) {
    Labels all;
    for (const int axis : axes) all = all + labels_along(axis, tiling[axis]);
    return all;
  };
  return {opcode, labels(level.rows), labels(level.columns), labels(level.depth),
          static_cast<int>(tiling.size())};
}

void choose_packing(Stage& stage) {
  Level& level = stage.levels.back();
  for (const int side : {0, 1}) {
    StageAccess* const factor = factor_of(level, side);
    if (factor == nullptr || factor == factor_of(level, 1 - side) ||
        factor->storage.cell() < size_of(factor_type(level.reduction->lanes.opcode)))
      continue;
    const bool is_constant = factor->storage.buffer.origin() == Origin::Constant &&
                             factor->storage.shift.is_constant() &&
                             factor->storage.cell() == size_of(factor_type(level.reduction->lanes.opcode));
    const int64_t own = size_along(stage, side == 0 ? level.rows : level.columns),
                  other = size_along(stage, side == 0 ? level.columns : level.rows);
    // The windows of a constant may be far more than it.
    const bool is_dense = own * size_along(stage, level.depth) * factor->storage.cell() <=
                          factor->storage.buffer.type().bytes();
    factor->packing = is_constant && is_dense              ? Packing::Now
                      : other >= kLongSide && !is_constant ? Packing::ByStage
                                                           : Packing::None;
    if (factor->packing == Packing::None) continue;
    // A tile is at least a word.
    int64_t wanted = kWordBytes;
    for (const int axis : level.depth) {
      StageAxis& along = stage.axes[axis];
      if (factor->strides[axis] == 0) continue;
      while (along.least < wanted && 2 * along.least <= along.size) along.least *= 2;
      wanted = divide_up(wanted, along.least);
    }
    if (wanted > 1) factor->packing = Packing::None;
  }
}

Stage with_packing(Stage stage, const Tiling& tiling) {
  for (const int side : {0, 1}) {
    StageAccess* const factor = factor_of(stage.levels.back(), side);
    if (factor == nullptr || factor->packing == Packing::None) continue;
    const ProductLayout layout = product_layout(stage, static_cast<int>(stage.levels.size()) - 1, tiling);
    for (const Label label : (side == 0 ? layout.left() : layout.right()) - layout.spare) {
      if (factor->strides[label / kLabelsPerAxis] != 0) factor->packed_labels.push_back(label);
    }
    if (factor->packed_labels.size() >= kLabelsPerAxis) throw WorkspaceFull();
    factor->packed_tiles = tiling;
    factor->storage.type = factor_type(layout.opcode);
    int64_t stride = int64_t{1} << factor->packed_labels.size();
    for (size_t axis = tiling.size(); axis-- > 0;) {
      if (factor->strides[axis] != 0)
        factor->strides[axis] =
            std::exchange(stride, stride * divide_up(stage.axes[axis].size, tiling[axis]));
    }
  }
  return stage;
}

int64_t packed_count(const Stage& stage, const StageAccess& packed) {
  int64_t count = 1;
  for (size_t axis = 0; axis < stage.axes.size(); ++axis)
    count *= packed.strides[axis] == 0 ? 1 : round_up(stage.axes[axis].size, packed.packed_tiles[axis]);
  return count;
}

Stage packing_stage(const Stage& stage, const StageAccess& source, const StageAccess& packed) {
  const Expr value = make({.kind = ExprKind::Stored});
  Stage copy{.levels = {{.results = {value}, .operands = {source}, .operand_of = {{value.get(), 0}}}},
             .destination = packed,
             .operation = stage.operation};
  for (size_t axis = 0; axis < stage.axes.size(); ++axis) {
    const int64_t tile = packed.packed_tiles[axis];
    copy.axes.push_back(packed.strides[axis] == 0 ? StageAxis()
                                                  : StageAxis{stage.axes[axis].size, 0, tile, tile});
  }
  return copy;
}

std::string packed_constant(const Stage& stage, const StageAccess& source, const StageAccess& packed,
                            std::string_view bytes) {
  const int cell = source.storage.cell();
  std::vector<int64_t> offsets = {source.storage.first_byte};
  for (const Label label : packed.packed_labels) {
    const int64_t step =
        source.strides[label / kLabelsPerAxis] * cell * (int64_t{1} << label % kLabelsPerAxis);
    for (size_t i = 0, count = offsets.size(); i < count; ++i) offsets.push_back(offsets[i] + step);
  }
  const Stage copy = packing_stage(stage, source, packed);
  const TileRange tiles(copy, packed.packed_tiles, [](const StageAxis& axis) { return axis.size > 1; });
  std::string result(packed_count(stage, packed) * cell, '\0');
  Shape origin(stage.axes.size());
  for (int64_t tile = 0; tile < tiles.count(); ++tile) {
    tiles.place(tile, origin);
    const char* const from = bytes.data() + key_of(source, origin).first * cell;
    char* to = &result[key_of(packed, origin).first * cell];
    for (const int64_t offset : offsets) {
      *to++ = from[offset];
      if (cell == 2) *to++ = from[offset + 1];
    }
  }
  return result;
}

}  // namespace tilewright::tensor
