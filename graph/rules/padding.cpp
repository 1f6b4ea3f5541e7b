#include "graph/rules/padding.h"

#include <string>

#include "support/format.h"

namespace tilewright {
namespace {

// Each makes three times as many pieces.
constexpr int kMaxCopiedAxes = 3;

[[noreturn]] void refuse_padding(std::string message, std::string hint) {
  throw GraphError({.id = "pad-width", .message = std::move(message), .hint = std::move(hint)});
}

// Positions along one axis: where they come from, and where they go.
struct Stretch {
  Slice from;
  Slice to;
};

// `count` positions, going down from `first`.
Slice backwards(int64_t first, int64_t count) {
  return {first, first < count ? std::nullopt : std::optional(first - count), -1};
}

std::vector<Stretch> stretches_of(int64_t size, PadWidth width, PadMode mode) {
  const auto [before, after] = width;
  std::vector<Stretch> stretches = {{{0, size}, {before, before + size}}};
  if (mode == PadMode::Constant) return stretches;
  Slice first{0, 1};
  Slice last{size - 1, size};
  if (mode == PadMode::Wrap) {
    first = {size - before, size};
    last = {0, after};
  } else if (mode != PadMode::Edge) {
    const int64_t skipped = mode == PadMode::Reflect ? 1 : 0;
    first = backwards(before - 1 + skipped, before);
    last = backwards(size - 1 - skipped, after);
  }
  if (before > 0) stretches.push_back({first, {0, before}});
  if (after > 0) stretches.push_back({last, {before + size, before + size + after}});
  return stretches;
}

}  // namespace

ArrayType padded_type(ArrayType type, std::span<const PadWidth> widths, PadMode mode) {
  ensure(widths.size() == type.shape.size(), "each axis has its widths");
  constexpr int64_t kWidest = int64_t{1} << 32;
  int padded_axes = 0;
  for (size_t axis = 0; axis < widths.size(); ++axis) {
    const auto [least, most] = std::minmax(widths[axis].before, widths[axis].after);
    if (least < 0 || most > kWidest)
      refuse_padding(format("cannot pad by {}", least < 0 ? least : most), "pass widths from 0 up");
    const bool repeats = mode != PadMode::Constant && mode != PadMode::Edge;
    if (const int64_t room = type.shape[axis] - (mode == PadMode::Reflect ? 1 : 0); repeats && most > room) {
      refuse_padding(
          format("this mode pads an axis of {} by at most {}, not {}", type.shape[axis], room, most),
          "pad it in several steps");
    }
    if (most > 0 && mode != PadMode::Constant && ++padded_axes > kMaxCopiedAxes)
      refuse_padding(format("this mode pads at most {} axes", kMaxCopiedAxes), "pad it in several steps");
    type.shape[axis] += widths[axis].before + widths[axis].after;
  }
  return type;
}

std::vector<PaddingPiece> padding_pieces(const Value& value, const Value& whole,
                                         std::span<const PadWidth> widths, PadMode mode,
                                         const std::optional<Value>& fill) {
  std::vector<PaddingPiece> pieces;
  const auto add = [&](const Value& source, const std::vector<Index>& to) {
    const Value place = whole.index(to);
    if (place.type().bytes() > 0)
      pieces.push_back({source.broadcast_to(place.type().shape), place.pattern()});
  };
  std::vector<Index> from;
  std::vector<Index> to;
  const auto descend = [&](const auto& self, size_t axis) -> void {
    if (axis == widths.size()) return add(value.index(from), to);
    const int64_t size = value.type().shape[axis];
    if (fill && mode == PadMode::Constant) {
      for (const Slice border : {Slice{0, widths[axis].before}, Slice{widths[axis].before + size}}) {
        to.emplace_back(border);
        add(*fill, to);
        to.pop_back();
      }
    }
    for (const Stretch& stretch : stretches_of(size, widths[axis], mode)) {
      from.emplace_back(stretch.from);
      to.emplace_back(stretch.to);
      self(self, axis + 1);
      from.pop_back();
      to.pop_back();
    }
  };
  descend(descend, 0);
  return pieces;
}

}  // namespace tilewright
