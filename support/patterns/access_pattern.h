// The bytes of a buffer that a view, or a run of views, visits, in order.
//
//   x[2:6, :8] of a (10, 64) uint8 array:  offset 128, dimensions {{4, 64}}, run 8
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace tilewright {

struct Axis {
  int64_t size = 1;
  int64_t stride = 0;  // bytes; may be zero or negative

  auto operator<=>(const Axis&) const = default;
};

struct AccessPattern {
  int64_t offset = 0;
  std::vector<Axis> dimensions;  // outermost first
  int64_t run = 0;               // consecutive bytes at each position

  int64_t bytes() const;
  // The lowest byte visited, and one past the highest.
  int64_t begin() const;
  int64_t end() const;
  // Whether it visits something, and only bytes from 0 to `limit`. Any numbers will do.
  bool lies_within(int64_t limit) const;
  // The same bytes in the same order, in the fewest dimensions.
  AccessPattern simplified() const;
  // `count` of the visited bytes, from the `first`, if they too form a pattern.
  std::optional<AccessPattern> part(int64_t first, int64_t count) const;
  // Calls `visit` with the offset of each run.
  void for_each_run(const std::function<void(int64_t)>& visit) const;

  auto operator<=>(const AccessPattern&) const = default;
};

}  // namespace tilewright
