#include "tensor/stages/waves.h"

#include <algorithm>
#include <tuple>

#include "support/arithmetic.h"

namespace tilewright::tensor {
namespace {

constexpr int64_t kManyWaves = 32;

bool goes_across(const StageAxis& axis, Spread spread) {
  return spread != Spread::Flat && (axis.moves_right && !axis.moves_left) == (spread == Spread::Grid);
}

}  // namespace

TileRange::TileRange(const Stage& stage, const Tiling& tiling,
                     const std::function<bool(const StageAxis&)>& includes) {
  for (int axis = static_cast<int>(tiling.size()); axis-- > 0;) {
    if (!includes(stage.axes[axis])) continue;
    cuts_.push_back({axis, stage.axes[axis].size, tiling[axis]});
    count_ *= divide_up(stage.axes[axis].size, tiling[axis]);
  }
}

void TileRange::place(int64_t tile, Shape& origin) const {
  for (const Cut& cut : cuts_) {
    const int64_t count = divide_up(cut.size, cut.tile);
    origin[cut.axis] = std::min(tile % count * cut.tile, cut.size - cut.tile);
    tile /= count;
  }
}

Waves::Waves(const Stage& stage, const Tiling& tiling, const OverlayShape& overlay, Spread spread)
    : overlay_(overlay),
      spread_(spread),
      rank_(tiling.size()),
      down_(stage, tiling,
            [=](const StageAxis& axis) { return axis.level == 0 && !goes_across(axis, spread); }),
      across_(stage, tiling,
              [=](const StageAxis& axis) { return axis.level == 0 && goes_across(axis, spread); }) {}

int64_t Waves::count() const {
  if (spread_ == Spread::Flat) return divide_up(down_.count(), overlay_.cores());
  return divide_up(down_.count(), overlay_.rows) * width();
}

int64_t Waves::width() const { return divide_up(across_.count(), overlay_.columns); }

Wave Waves::operator[](int64_t wave) const {
  Wave origins(overlay_.cores());
  for (int core = 0; core < overlay_.cores(); ++core) {
    const bool is_flat = spread_ == Spread::Flat;
    const int64_t down =
        is_flat ? wave * overlay_.cores() + core : wave / width() * overlay_.rows + core / overlay_.columns;
    const int64_t across = is_flat ? 0 : wave % width() * overlay_.columns + core % overlay_.columns;
    if (down >= down_.count() || across >= across_.count()) continue;
    down_.place(down, origins[core].emplace(rank_));
    across_.place(across, *origins[core]);
  }
  return origins;
}

TileKey key_of(const StageAccess& access, const Shape& origin) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < origin.size(); ++axis)
    offset +=
        access.strides[axis] *
        (access.packed_tiles.empty() ? origin[axis] : divide_up(origin[axis], access.packed_tiles[axis]));
  return {offset, access.gather ? origin[access.gathered_axis] : 0};
}

Delivery::Delivery(const OverlayShape& overlay, std::span<const std::optional<TileKey>> keys,
                   bool (*by_rows)(int row, int column)) {
  groups[0].resize(overlay.columns);
  groups[1].resize(overlay.rows);
  for (int core = 0; core < overlay.cores(); ++core) {
    if (!keys[core]) continue;
    const bool side = by_rows(overlay.stream_of(core, true), overlay.stream_of(core, false));
    std::vector<std::vector<int>>& stream = groups[side][overlay.stream_of(core, side)];
    const auto same =
        std::ranges::find(stream, keys[core], [&](const std::vector<int>& group) { return keys[group[0]]; });
    if (same == stream.end()) ++tiles;
    (same == stream.end() ? stream.emplace_back() : *same).push_back(core);
    turns[side] = std::max(turns[side], std::ssize(stream));
  }
}

Delivery::Delivery(const OverlayShape& overlay, std::span<const std::optional<TileKey>> keys, int64_t waves)
    : Delivery(overlay, keys, [](int, int) { return false; }) {
  // A store takes some tasks to get going. In a short stage, only a tile that cores share repays that.
  const bool are_rows_cheap = !overlay.keeps_rows || waves >= kManyWaves;
  const auto cost = [](const Delivery& each) { return std::pair(std::ranges::max(each.turns), each.tiles); };
  for (const auto by_rows :
       {+[](int, int) { return true; }, +[](int row, int column) { return (row + column) % 2 == 1; }}) {
    Delivery other(overlay, keys, by_rows);
    if (cost(other) < cost(*this) && (are_rows_cheap || other.tiles < tiles)) *this = std::move(other);
  }
}

}  // namespace tilewright::tensor
