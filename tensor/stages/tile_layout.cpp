#include "tensor/stages/tile_layout.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "support/patterns/pattern_algebra.h"

namespace tilewright::tensor {

TileLayout::TileLayout(const StageAccess& access, const Tiling& tiling) : cell(access.storage.cell()) {
  if (!access.packed_tiles.empty()) {
    labels = access.packed_labels;
    for (size_t bit = 0; bit < labels.size(); ++bit) steps.push_back(int64_t{cell} << bit);
    return;
  }
  std::vector<int> axes(tiling.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, {}, [&](int axis) { return std::abs(access.strides[axis]); });
  for (const int axis : axes) {
    const int64_t stride = access.strides[axis] * cell;
    if (stride == 0) continue;
    if (stride < 0) lowest += (tiling[axis] - 1) * stride;
    for (const Label label : labels_along(axis, tiling[axis])) {
      if (labels.size() >= kLabelsPerAxis - 1) throw WorkspaceFull();
      if (stride < 0) reversed |= 1 << labels.size();
      labels.push_back(label);
      steps.push_back(std::abs(stride) << label % kLabelsPerAxis);
    }
  }
}

std::vector<AccessPattern> TileLayout::blocks(int64_t block_bytes) const {
  AccessPattern first = run_of(cell);
  size_t label = 0;
  for (; label < steps.size() && first.bytes() < block_bytes; ++label)
    first.dimensions.insert(first.dimensions.begin(), {2, steps[label]});
  std::vector<AccessPattern> all = {first.simplified()};
  for (; label < steps.size(); ++label) {
    for (size_t i = 0, count = all.size(); i < count; ++i) all.push_back(shifted(all[i], steps[label]));
  }
  return all;
}

}  // namespace tilewright::tensor
