// In: a stage, and a tiling. Out: which core takes which tile of level 0, wave by wave, and by which streams
// their operands travel.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tensor/stages/overlay.h"
#include "tensor/stages/stage.h"

namespace tilewright::tensor {

enum class Spread {
  Flat,     // consecutive tiles on consecutive cores
  Grid,     // a product's rows along the overlay's rows, so that a stream serves all its cores at once
  Crossed,  // the same, transposed
};

// The tiles along some axes, in row-major order.
class TileRange {
 public:
  TileRange(const Stage& stage, const Tiling& tiling, const std::function<bool(const StageAxis&)>& includes);

  int64_t count() const { return count_; }
  // Sets where the tile starts along those axes.
  void place(int64_t tile, Shape& origin) const;

 private:
  struct Cut {
    int axis;
    int64_t size;
    int64_t tile;
  };

  std::vector<Cut> cuts_;  // the innermost first
  int64_t count_ = 1;
};

// For each core, where its tile starts along each axis; nothing if it is idle.
using Wave = std::vector<std::optional<Shape>>;

class Waves {
 public:
  Waves(const Stage& stage, const Tiling& tiling, const OverlayShape& overlay, Spread spread);

  int64_t count() const;
  // How many in a row have the same tiles along the overlay's rows.
  int64_t width() const;
  Wave operator[](int64_t wave) const;

 private:
  OverlayShape overlay_;
  Spread spread_;
  size_t rank_;
  TileRange down_;
  TileRange across_;
};

// Equal where two tiles of an access are the same.
using TileKey = std::pair<int64_t, int64_t>;
TileKey key_of(const StageAccess& access, const Shape& origin);

// How the tiles of one operand reach the cores of a wave.
struct Delivery {
  // `keys` has one for each core that needs a tile. It takes the way that leaves the busiest stream least to
  // do.
  Delivery(const OverlayShape& overlay, std::span<const std::optional<TileKey>> keys, int64_t waves);

  // For the columns and for the rows: for each stream, the groups of its cores that need the same tile.
  std::array<std::vector<std::vector<std::vector<int>>>, 2> groups;
  std::array<int64_t, 2> turns{};  // on the busiest stream of each
  int64_t tiles = 0;               // on all

 private:
  Delivery(const OverlayShape& overlay, std::span<const std::optional<TileKey>> keys,
           bool (*by_rows)(int row, int column));
};

}  // namespace tilewright::tensor
