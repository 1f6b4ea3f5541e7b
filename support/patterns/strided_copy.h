// A copy from one view to another as nested loops, which the runner, the simulator and the cores all follow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "support/patterns/access_pattern.h"

namespace tilewright {

struct CopyAxis {
  int64_t size = 1;
  int64_t from = 0;  // strides, in bytes
  int64_t to = 0;

  auto operator<=>(const CopyAxis&) const = default;
};

struct StridedCopy {
  int64_t from = 0;  // offsets
  int64_t to = 0;
  std::vector<CopyAxis> axes;  // outermost first
  int64_t run = 0;

  // Nothing if their axes do not divide each other, as with 4 runs of 6 bytes and 6 runs of 4.
  static std::optional<StridedCopy> between(const AccessPattern& source, const AccessPattern& destination);

  AccessPattern source() const;
  AccessPattern destination() const;
  // The largest power of two, up to `most`, of which each of its offsets, strides and runs is a multiple.
  int64_t unit(int64_t most) const;
  // Whether it stays inside buffers of these sizes, and moves no more than the second holds. Any numbers
  // will do.
  bool fits(int64_t source_bytes, int64_t destination_bytes) const;

  // Calls visit(from, to) with the offsets of each run.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    descend(0, from, to, visit);
  }
  void apply(const std::byte* source, std::byte* destination) const;

  auto operator<=>(const StridedCopy&) const = default;

 private:
  template <typename Visit>
  void descend(size_t level, int64_t source, int64_t destination, Visit& visit) const {
    if (level == axes.size()) return visit(source, destination);
    const CopyAxis axis = axes[level];
    for (int64_t i = 0; i < axis.size; ++i, source += axis.from, destination += axis.to) {
      if (level + 1 == axes.size()) {
        visit(source, destination);
      } else {
        descend(level + 1, source, destination, visit);
      }
    }
  }
};

}  // namespace tilewright
