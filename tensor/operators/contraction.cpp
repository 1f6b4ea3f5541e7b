#include "tensor/operators/contraction.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "support/arithmetic.h"
#include "support/format.h"
#include "tensor/ir/views.h"
#include "tensor/operators/elementwise.h"

namespace tilewright::tensor {
namespace {

// Below these, the multiplier would mostly work on filling.
constexpr int64_t kLeastDepth = 8;
constexpr int64_t kLeastSide = 4;
constexpr int64_t kLeastThinDepth = 64;

// The bits of a float32 down to the end of each part.
constexpr std::array<int32_t, 4> kPartEnds = {0, 0x7FFF0000, 0x7FFFFF00, 0x7FFFFFFF};

constexpr int32_t kNegligible = 40 << kMantissaBits;

// A part is never zero unless the whole is, as its product with an infinity would be NaN.
Expr part_of(const Float& value, const Int& above, const Int& through) {
  const Int size = magnitude_bits(value);
  const Int part = (Float(size & through) - Float(size & above)).bits();
  const Int least = maximum((size & kInfinityBits) - kNegligible, kLeastNormalBits);
  const Int finite =
      where(is_less(size, kLeastNormalBits), 0, maximum(part, least)) | (value.bits() & kSignBit);
  return known_as(where(is_less(size, kInfinityBits), finite, rounded_to_bfloat(value).bits()).expr,
                  ElementType::BFloat16);
}

// The same of a constant's elements, part after part.
Expr constant_parts(const ExprNode& constant, const std::vector<int>& parts) {
  const int64_t count = constant.count();
  std::string bytes(parts.size() * count * sizeof(int16_t), '\0');
  char* to = bytes.data();
  for (const int part : parts) {
    const int32_t above = kPartEnds.at(part), through = kPartEnds.at(part + 1);
    const char* const from = constant.bytes.view().data();
    for (int64_t i = 0; i < count; ++i, to += sizeof(int16_t)) {
      int32_t bits = 0;
      std::memcpy(&bits, from + i * sizeof bits, sizeof bits);
      const int32_t size = bits & ~kSignBit;
      const auto own =
          std::bit_cast<int32_t>(std::bit_cast<float>(size & through) - std::bit_cast<float>(size & above));
      const int32_t least = std::max((size & kInfinityBits) - kNegligible, kLeastNormalBits);
      const int32_t finite = size < kLeastNormalBits ? 0 : std::max(own, least);
      const int32_t magnitude = size < kInfinityBits ? finite : size > kInfinityBits ? kNanBits : size;
      const auto half = static_cast<int16_t>((magnitude | (bits & kSignBit)) >> 16);
      std::memcpy(to, &half, sizeof half);
    }
  }
  return constant_of(ElementType::BFloat16, {std::ssize(parts) * count}, std::move(bytes));
}

// With a new first axis, along which it has these parts.
Expr in_parts(const Expr& value, const std::vector<int>& parts) {
  if (value->type == ElementType::BFloat16) return with_axis(value, 0);
  // The windows of a convolution are far more than what they show.
  Strided view(value);
  if (view.source->count() > value->count())
    view = {value, 0, value->shape, contiguous_strides(value->shape)};
  Shape stacked(view.source->shape.size() + 1, 1);
  stacked[0] = std::ssize(parts);
  const auto ends = [&](int later) {
    std::vector<int32_t> masks(parts.size());
    std::ranges::transform(parts, masks.begin(), [&](int part) { return kPartEnds.at(part + later); });
    return Int(reshaped(constant_of(masks), stacked));
  };

  view.shape.insert(view.shape.begin(), stacked[0]);
  view.strides.insert(view.strides.begin(), view.source->count());
  if (view.source->kind == ExprKind::Constant && size_of(view.source->type) == kWordBytes) {
    view.source = constant_parts(*view.source, parts);
  } else {
    const Float whole(broadcast_to(view.source, broadcast_shapes(stacked, view.source->shape)));
    view.source = part_of(whole, ends(0), ends(1));
  }
  return view.expr();
}

Expr float_product(const Expr& a, const Expr& b, std::vector<bool> is_reduced) {
  const LaneOperation operation{Opcode::ProductOfBfloats};
  const bool is_short_a = a->type == ElementType::BFloat16, is_short_b = b->type == ElementType::BFloat16;
  if (is_short_a && is_short_b) return reduced(ExprKind::Product, operation, {a, b}, is_reduced);
  is_reduced.insert(is_reduced.begin(), true);
  // The small terms first. The three smallest of the nine are below a float32's precision.
  const bool has_one = is_short_a || is_short_b;
  return reduced(ExprKind::Product, operation,
                 {in_parts(a, has_one ? std::vector{2, 1, 0} : std::vector{2, 1, 0, 1, 0, 0}),
                  in_parts(b, has_one ? std::vector{2, 1, 0} : std::vector{0, 1, 2, 0, 1, 0})},
                 is_reduced);
}

Expr integer_product(const Expr& a, const Expr& b, const std::vector<bool>& is_reduced) {
  const bool are_bytes = size_of(a->type) == 1 && size_of(b->type) == 1;
  if (are_bytes && !is_unsigned(a->type) && is_unsigned(b->type)) return integer_product(b, a, is_reduced);
  const Opcode opcode = !are_bytes             ? Opcode::ProductOfShorts
                        : is_unsigned(b->type) ? Opcode::ProductOfUnsignedBytes
                        : is_unsigned(a->type) ? Opcode::ProductOfMixedBytes
                                               : Opcode::ProductOfBytes;
  return reduced(ExprKind::Product, {opcode}, {a, b}, is_reduced);
}

bool suits_multiplier(const Expr& factor) {
  return size_of(factor->type) < 4 && factor->type != ElementType::UInt16;
}

}  // namespace

std::vector<Expr> bfloat_parts(const Expr& value) {
  if (value->type == ElementType::BFloat16) return {value};
  std::vector<Expr> parts(kPartEnds.size() - 1);
  for (size_t part = 0; part < parts.size(); ++part)
    parts[part] = part_of(Float(value), kPartEnds[part], kPartEnds[part + 1]);
  return parts;
}

Tensor contracted(const Tensor& a, const Tensor& b, const std::vector<bool>& is_reduced) {
  if (a.is_complex()) {
    const auto part = [&](int i, int j) {
      return contracted({a.type, a.ints(i)}, {b.type, b.ints(j)}, is_reduced).floats();
    };
    return Tensor::complex(part(0, 0) - part(1, 1), part(0, 1) + part(1, 0));
  }
  const Shape extent = broadcast_shapes(a.shape(), b.shape());
  int64_t batches = 1, rows = 1, columns = 1, depth = 1;
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    if (is_reduced[axis]) depth *= extent[axis];
    if (!is_reduced[axis] && a.shape()[axis] == b.shape()[axis]) batches *= extent[axis];
    if (!is_reduced[axis] && a.shape()[axis] != b.shape()[axis])
      (b.shape()[axis] == 1 ? rows : columns) *= extent[axis];
  }
  const Expr &left = a.planes[0], &right = b.planes[0];
  const bool is_narrow = suits_multiplier(left) && suits_multiplier(right);
  // The multiplier takes one batch at a time, and lanes take many, as a depthwise convolution needs.
  const bool is_thin = batches > 1 && std::min(rows, columns) == 1;
  const bool fills = depth >= (is_thin ? kLeastThinDepth : kLeastDepth) &&
                     (is_narrow ? std::max(rows, columns) : std::min(rows, columns)) >= kLeastSide;
  ReducedAxes axes(a.rank(), {}, false);
  axes.is_reduced = is_reduced;
  if (is_floating(a.type))
    return Tensor::of(ElementType::Float32, fills ? Float(float_product(left, right, is_reduced))
                                                  : sum(a.floats() * b.floats(), axes));
  if (fills && is_narrow && !a.is_long())
    return Tensor::wrapped(a.type, Int(integer_product(left, right, is_reduced)));
  return sum(elementwise("multiply", a, b), axes, a.type);
}

Tensor biased(const Tensor& sums, const std::optional<Tensor>& bias, const Tensor& like) {
  if (!bias) return converted(sums, like.dtype());
  if (is_floating(like.type) && !like.is_complex())
    return Tensor::of(like.type, sums.floats() + bias->floats());
  return elementwise("add", sums, *bias);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0 || a.shape().back() != b.shape()[std::max(b.rank() - 2, 0)])
    refuse_shape(
        format("matrices of {} and {} cannot be multiplied", shape_text(a.shape()), shape_text(b.shape())));
  const auto batches = [](const Tensor& factor) {
    return Shape(factor.shape().begin(), factor.shape().end() - std::min(factor.rank(), 2));
  };
  const size_t batch_rank = broadcast_shapes(batches(a), batches(b)).size();
  // Batches, rows if `a` has them, the depth, and columns if `b` has them.
  const auto aligned = [&](const Tensor& factor, bool is_left) {
    Shape shape = factor.shape();
    shape.insert(shape.begin(), batch_rank - batches(factor).size(), 1);
    if (is_left && b.rank() > 1) shape.push_back(1);
    if (!is_left && a.rank() > 1) shape.insert(shape.begin() + batch_rank, 1);
    return factor.each([&](const Expr& plane) { return reshaped(plane, shape); });
  };
  const Tensor left = aligned(a, true);
  std::vector<bool> is_reduced(left.rank());
  is_reduced[batch_rank + (a.rank() > 1 ? 1 : 0)] = true;
  return contracted(left, aligned(b, false), is_reduced);
}

}  // namespace tilewright::tensor
