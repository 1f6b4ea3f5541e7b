#include "tensor/code/cells.h"

namespace tilewright::tensor {
namespace {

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

}  // namespace tilewright::tensor
