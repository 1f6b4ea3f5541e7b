// One nest of loops over host memory, with all the operations that have been fused into it.
//
//   gelu(a @ b + c):   level 0, along m and n:  reads c;        adds it to level 1's sums, and writes the
//   gelu
//                      level 1, along k:        reads a and b;  sums their products
//
// The tiles of level 0 are dealt to the cores. Each deeper level loops on one core, and feeds the one before.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tensor/ir/expression.h"

namespace tilewright::tensor {

struct StageAxis {
  int64_t size = 1;
  int level = 0;
  // Of a tile along it.
  int64_t least = 1;
  int64_t most = INT64_MAX;
  // Which factor of the innermost product varies along it.
  bool moves_left = false;
  bool moves_right = false;
};

// Of an axis that is never cut: that of a Lookup's table.
inline constexpr int kWholeAxis = -1;

// Whether a factor is packed ahead of its product (packing.h).
enum class Packing { None, Now, ByStage };

struct StageAccess {
  HostStorage storage;
  Shape strides;  // for each axis of the stage
  // Of a Gather, and null otherwise.
  Expr gather;
  int gathered_axis = -1;
  bool is_table = false;
  Packing packing = Packing::None;
  // Once it is packed: the layout of each tile, and their sizes. Its strides are then from tile to tile.
  std::vector<int> packed_labels;
  Shape packed_tiles;

  bool varies_along(int axis) const { return strides[axis] != 0 || axis == gathered_axis; }
};

struct Level {
  std::vector<Expr> results;  // the stage's value, or the inputs of `reduction`
  Expr reduction;             // null at level 0
  std::vector<Expr> maps;     // each after its inputs
  std::vector<StageAccess> operands;
  std::map<const ExprNode*, int> operand_of;
  std::map<const ExprNode*, int> table_of;  // by Lookup
  // Of a Product or an Attention: the axes that only its first input has, those that only the others have,
  // and those that it sums over. The innermost in memory come first, which takes the fewest passes to pack.
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<int> depth;
};

struct Stage {
  std::vector<StageAxis> axes;
  std::vector<Level> levels;
  StageAccess destination;
  Operation operation;

  Shape sizes() const;
  // The operands, and then the destination.
  std::vector<StageAccess*> accesses();
  // Makes as few axes as it can, and finds what they are to the products.
  void simplify();
  // Sees that a DMA can move each tile of it, which it can only in whole words. False if no tiles would do.
  bool fit_to_words(const StageAccess& access);
};

// A size for each axis: a power of two, and no more than the axis. The last tile along an axis ends where
// that does, and so may overlap the one before.
using Tiling = std::vector<int64_t>;

}  // namespace tilewright::tensor
