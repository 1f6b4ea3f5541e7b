#include "tensor/operators/reductions.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>

#include "support/arithmetic.h"
#include "tensor/ir/views.h"
#include "tensor/operators/long_lanes.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

// A reduction to fewer results than this would leave cores idle, so a long one goes by parts.
constexpr int64_t kFewResults = 64;
constexpr int64_t kLongReduction = 1 << 15;
constexpr int64_t kParts = 256;
// As many as the largest array has cores, and as a core has room for.
constexpr int64_t kCountedParts = 32;
constexpr int64_t kMostBins = 4096;

Expr reduce(const Expr& terms, const ReducedAxes& axes, Opcode opcode) {
  const LaneOperation operation{.opcode = opcode, .value = opcode == Opcode::Maximum ? INT32_MIN : 0};
  const auto along = [&](const Expr& input, const std::vector<bool>& is_reduced, bool keeps) {
    return reduced(ExprKind::Reduce, operation, {input}, is_reduced, keeps);
  };
  const int64_t count = axes.count_in(terms->shape);
  if (count < kLongReduction || terms->count() / count >= kFewResults)
    return along(terms, axes.is_reduced, axes.are_kept);

  size_t longest = 0;
  for (size_t axis = 0; axis < terms->shape.size(); ++axis) {
    if (axes.is_reduced[axis] && (!axes.is_reduced[longest] || terms->shape[axis] > terms->shape[longest]))
      longest = axis;
  }
  const int64_t size = terms->shape[longest];
  std::vector<bool> others = axes.is_reduced;
  others[longest] = false;
  if (count / size >= kFewResults) return along(along(terms, others, true), axes.is_reduced, axes.are_kept);

  // Whole words, whatever the type.
  const int64_t part = size / kParts / kWordBytes * kWordBytes;
  if (part == 0) return along(terms, axes.is_reduced, axes.are_kept);
  others.push_back(true);
  Strided parts(windows(terms, longest, part, part));
  Shape partial = parts.shape;
  partial.pop_back();
  for (size_t axis = 0; axis < partial.size(); ++axis) partial[axis] = others[axis] ? 1 : partial[axis];
  Expr most = along(reshaped(along(parts.expr(), others, false), partial), axes.is_reduced, axes.are_kept);
  if (size % part == 0) return most;
  return mapped(operation, {most, along(sliced(terms, longest, size - size % part, size % part),
                                        axes.is_reduced, axes.are_kept)});
}

Int sum(const Int& terms, const ReducedAxes& axes) { return Int(reduce(terms.expr, axes, Opcode::Add)); }

// In limbs so narrow that no lane overflows.
Long long_sum(const Int& terms, int bits, bool is_signed, const ReducedAxes& axes) {
  const int width =
      31 - static_cast<int>(std::bit_width(static_cast<uint64_t>(axes.count_in(terms.expr->shape))));
  if (width < 1) refuse_shape("an exact sum has fewer than 2^30 terms");
  std::optional<Long> total;
  for (int first = 0; first < bits; first += width) {
    const bool is_top = first + width >= bits;
    const Int limb = !is_top      ? shifted(terms, 0, first, (1 << width) - 1)
                     : first == 0 ? terms
                     : is_signed  ? terms >> first
                                  : shifted_down_unsigned(terms, first);
    const Int part = sum(limb, axes);
    const Long placed = shifted_up({part, is_top && is_signed ? part >> 31 : 0}, first);
    total = total ? *total + placed : placed;
  }
  return *total;
}

// Each core counts a part of the values, in bins of its own. A value outside them is not counted.
Int counts_of(const Expr& values, int64_t bins) {
  const int64_t size = values->count(), part = size / kCountedParts / kWordBytes * kWordBytes;
  const auto room = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bins)));
  const auto count = [&](const Expr& parts) {
    const Int given(with_axis(parts, 1));
    const Int inside = where(given & static_cast<int32_t>(-room), -1, given);
    const Expr counts =
        reduced(ExprKind::Histogram, {}, {inside.expr, literal_of(0, {room, 1})}, {false, false, true});
    return Int(reduced(ExprKind::Reduce, {Opcode::Add}, {sliced(counts, 1, 0, bins)}, {true, false}));
  };
  if (size < kLongReduction) return count(with_axis(values, 0));
  const Int most = count(windows(values, 0, part, part));
  return size % part == 0 ? most
                          : most + count(with_axis(sliced(values, 0, size - size % part, size % part), 0));
}

// Integers, the weightiest first, whose order is that of the values, or its reverse. A NaN's is the largest.
std::vector<Int> keys_of(const Tensor& values, bool is_largest) {
  if (values.is_complex()) refuse_type("an extreme", values);
  const int32_t flip = is_largest ? 0 : -1;
  if (is_floating(values.type)) {
    const Float value = values.floats();
    const Int sign = (value.bits() >> 31) ^ flip;
    return {where(is_nan(value), kNanBits, (magnitude_bits(value) ^ sign) - sign)};
  }
  const int32_t top = size_of(values.type) >= 4 && is_unsigned(values.type) ? flip ^ kSignBit : flip;
  if (values.is_long()) return {values.ints(1) ^ top, values.ints() ^ (flip ^ kSignBit)};
  return {top == 0 ? values.ints() : values.ints() ^ top};
}

// Of each key in turn, among the elements that have had the largest of those before. Keys are made anew for
// each pass, which is quicker than storing them.
std::vector<Int> largest_keys(const std::function<std::vector<Int>()>& make_keys, const ReducedAxes& axes) {
  std::vector<Int> largest;
  for (size_t count = make_keys().size(); largest.size() < count;) {
    const std::vector<Int> keys = make_keys();
    if (axes.count_in(keys[0].expr->shape) == 0) refuse_shape("an axis of size 0 has no extreme");
    Int key = keys[largest.size()];
    for (size_t earlier = 0; earlier < largest.size(); ++earlier)
      key = where(keys[earlier] ^ largest[earlier], INT32_MIN, key);
    ReducedAxes now = axes;
    now.are_kept |= largest.size() + 1 < count;
    largest.emplace_back(reduce(key.expr, now, Opcode::Maximum));
  }
  for (Int& key : largest) key = Int(reshaped(key.expr, largest.back().expr->shape));
  return largest;
}

}  // namespace

ReducedAxes::ReducedAxes(int rank, std::span<const int> axes, bool are_kept)
    : is_reduced(rank), are_kept(are_kept) {
  for (const int axis : axes) is_reduced.at(axis) = true;
}

int64_t ReducedAxes::count_in(const Shape& shape) const {
  int64_t count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) count *= is_reduced[axis] ? shape[axis] : 1;
  return count;
}

Float sum(const Float& terms, const ReducedAxes& axes) {
  return Float(reduce(terms.expr, axes, Opcode::FloatAdd));
}

Float mean(const Float& terms, const ReducedAxes& axes) {
  return sum(terms, axes) / static_cast<double>(axes.count_in(terms.expr->shape));
}

Tensor sum(const Tensor& terms, const ReducedAxes& axes, ElementType type) {
  if (terms.is_complex()) return Tensor::complex(sum(terms.floats(0), axes), sum(terms.floats(1), axes));
  if (is_floating(type)) return Tensor::of(type, sum(converted(terms, type).floats(), axes));
  if (size_of(type) < 8) return Tensor::wrapped(type, sum(converted(terms, type).ints(), axes));
  if (is_floating(terms.type)) return sum(converted(terms, type), axes, type);
  if (terms.is_long()) {
    const Long low = long_sum(terms.ints(), 32, false, axes);
    return Long(low.low, low.high + sum(terms.ints(1), axes)).as(type);
  }
  return long_sum(terms.ints(), terms.type == ElementType::Bool ? 1 : 8 * size_of(terms.type),
                  !is_unsigned(terms.type), axes)
      .as(type);
}

Tensor mean(const Tensor& terms, const ReducedAxes& axes) {
  if (terms.is_complex()) return Tensor::complex(mean(terms.floats(0), axes), mean(terms.floats(1), axes));
  if (!is_floating(terms.type)) refuse_type("a mean", terms);
  return Tensor::of(terms.type, mean(terms.floats(), axes));
}

Tensor variance(const Tensor& terms, const ReducedAxes& axes, double ddof) {
  if (!is_floating(terms.type) || terms.is_complex()) refuse_type("a variance", terms);
  ReducedAxes kept = axes;
  kept.are_kept = true;
  const Float deviation = terms.floats() - mean(terms.floats(), kept);
  return Tensor::of(terms.type, sum(deviation * deviation, axes) /
                                    std::max(static_cast<double>(axes.count_in(terms.shape())) - ddof, 0.0));
}

Tensor extreme(const Tensor& values, const ReducedAxes& axes, bool is_largest) {
  const std::vector<Int> keys = largest_keys([&] { return keys_of(values, is_largest); }, axes);
  if (is_floating(values.type)) {
    const Int sign = keys[0] >> 31;
    return {values.type, ((keys[0] ^ sign) - sign) | ((is_largest ? sign : sign ^ -1) & kSignBit)};
  }
  // Making a key twice undoes it.
  std::vector<Expr> planes;
  for (const Int& key : keys | std::views::reverse) planes.push_back(key.expr);
  Tensor found = values;
  found.planes = planes;
  planes.clear();
  for (const Int& plane : keys_of(found, is_largest)) planes.insert(planes.begin(), plane.expr);
  return {values.type, planes};
}

Tensor position_of_extreme(const Tensor& values, const ReducedAxes& axes, bool is_largest) {
  Shape along = values.shape();
  for (size_t axis = 0; axis < along.size(); ++axis) along[axis] = axes.is_reduced[axis] ? along[axis] : 1;
  if (count_of(along) > INT32_MAX) refuse_shape("the position of an extreme is among fewer than 2^31");
  const Expr position = reshaped(positions(count_of(along)), along);
  const auto last = static_cast<int32_t>(count_of(along) - 1);
  const auto make_keys = [&] {
    std::vector<Int> keys = keys_of(values, is_largest);
    // Counted down, so that the first is the largest.
    keys.push_back(Int(last) - Int(broadcast_to(position, values.shape())));
    return keys;
  };
  return Long(Int(last) - largest_keys(make_keys, axes).back(), 0).as(ElementType::Int64);
}

Tensor bincount(const Tensor& values, int64_t bins) {
  if (is_floating(values.type)) refuse_type("numpy.bincount", values);
  if (values.rank() != 1 || bins < 0 || std::max(bins, values.count()) > INT32_MAX)
    refuse_shape("numpy.bincount takes one axis, and fewer than 2^31 values and bins");
  Int value = values.ints();
  if (!is_unsigned(values.type) || size_of(values.type) > 2 ||
      bins < int64_t{1} << 8 * size_of(values.type)) {
    const Int is_outside =
        compare(unsigned_order(value), unsigned_order(static_cast<int32_t>(bins)), kEqual | kGreater);
    value = unless(values.is_long() ? is_outside | values.ints(1) : is_outside, value);
  }
  if (bins <= kMostBins) return Long(counts_of(value.expr, bins), 0).as(ElementType::Int64);
  const Int matches = is_equal(Int(with_axis(positions(bins), 1)), Int(with_axis(value.expr, 0)));
  return Long(Int(reduced(ExprKind::Reduce, {Opcode::Add}, {matches.expr}, {false, true})), 0)
      .as(ElementType::Int64);
}

}  // namespace tilewright::tensor
