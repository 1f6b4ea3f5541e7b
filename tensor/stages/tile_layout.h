// In: an access of a stage, and a tiling. Out: how a tile of it travels: in ascending order of address, cut
// into blocks that a DMA can follow.
#pragma once

#include <cstdint>
#include <vector>

#include "tensor/code/tile_program.h"
#include "tensor/stages/stage.h"

namespace tilewright::tensor {

struct TileLayout {
  TileLayout(const StageAccess& access, const Tiling& tiling);

  int64_t bytes() const { return int64_t{cell} << labels.size(); }
  // In order, and from the tile's lowest address. Each has `block_bytes`, or else all of the tile.
  std::vector<AccessPattern> blocks(int64_t block_bytes) const;

  int cell;
  Labels labels;
  std::vector<int64_t> steps;  // in bytes, for each label
  int32_t reversed = 0;        // a bit for each label whose axis runs backwards
  int64_t lowest = 0;          // in bytes, from the tile's first element
};

}  // namespace tilewright::tensor
