#include "graph/value.h"

#include <algorithm>
#include <numeric>

#include "support/format.h"

namespace tilewright {
namespace {

std::vector<int64_t> contiguous_strides(const ArrayType& type) {
  std::vector<int64_t> strides(type.shape.size());
  int64_t stride = type.item_bytes;
  for (size_t axis = strides.size(); axis-- > 0; stride *= type.shape[axis]) strides[axis] = stride;
  return strides;
}

// The first element and the number of elements, by Python's rules.
std::pair<int64_t, int64_t> resolve(const Slice& slice, int64_t size) {
  if (slice.step == 0) throw GraphError({.id = "view-index", .message = "slice step cannot be zero"});
  const bool forward = slice.step > 0;
  const int64_t lowest = forward ? 0 : -1;
  const int64_t highest = forward ? size : size - 1;
  const auto bound = [&](std::optional<int64_t> given, int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + size : *given, lowest, highest) : otherwise;
  };
  const int64_t start = bound(slice.start, forward ? lowest : highest);
  const int64_t distance = bound(slice.stop, forward ? highest : lowest) - start;
  if (forward ? distance <= 0 : distance >= 0) return {0, 0};
  return {start, (distance + (forward ? -1 : 1)) / slice.step + 1};
}

// The strides that give `pattern` the shape of `type`, if any do.
std::optional<std::vector<int64_t>> strides_for(AccessPattern pattern, const ArrayType& type) {
  std::vector<Axis>& unused = pattern.dimensions;
  unused.push_back({pattern.run / type.item_bytes, type.item_bytes});
  std::vector<int64_t> strides(type.shape.size());
  for (size_t axis = strides.size(); axis-- > 0;) {
    const int64_t size = type.shape[axis];
    if (unused.back().size == 1 && unused.size() > 1) unused.pop_back();
    if (unused.back().size % size != 0) return std::nullopt;
    strides[axis] = unused.back().stride;
    unused.back() = {unused.back().size / size, unused.back().stride * size};
  }
  return strides;
}

[[noreturn]] void refuse_view_of_copy() {
  throw GraphError(
      {.id = "view-of-copy",
       .message = "NumPy would copy to reshape this view, and no DMA pattern gives that part of the copy",
       .hint = "index or transpose first, and reshape last"});
}

[[noreturn]] void refuse_index(std::string message) {
  throw GraphError({.id = "view-index", .message = std::move(message)}, Builtin::Index);
}

}  // namespace

Value::Value(std::shared_ptr<const int64_t> clock, Origin origin, int source, ArrayType type)
    : clock_(std::move(clock)),
      origin_(origin),
      source_(source),
      type_(std::move(type)),
      strides_(contiguous_strides(type_)) {}

AccessPattern Value::strided_pattern() const {
  AccessPattern pattern{.offset = offset_, .run = type_.item_bytes};
  // Most views are one run, and then need no list of dimensions.
  size_t rank = strides_.size();
  while (rank > 0 && strides_[rank - 1] == pattern.run) pattern.run *= type_.shape[--rank];
  pattern.dimensions.reserve(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    pattern.dimensions.push_back({type_.shape[axis], strides_[axis]});
  }
  return pattern.simplified();
}

AccessPattern Value::pattern() const { return gathered_ ? *gathered_ : strided_pattern(); }

Value Value::index(std::span<const Index> indices) const {
  const auto count = [&]<typename Kind>(Kind) {
    return std::ranges::count_if(indices,
                                 [](const Index& index) { return std::holds_alternative<Kind>(index); });
  };
  const int64_t indexed = count(int64_t{}) + count(Slice{});
  const int64_t rank = std::ssize(strides_);
  if (count(Ellipsis{}) > 1) refuse_index("an index can only have a single ellipsis ('...')");
  if (indexed > rank) refuse_index(format("too many indices: {} for an array of {}", indexed, type_.str()));

  Value view = *this;
  view.type_.shape.clear();
  view.strides_.clear();
  const auto add_axis = [&](int64_t size, int64_t stride) {
    view.type_.shape.push_back(size);
    view.strides_.push_back(stride);
  };
  int64_t axis = 0;
  const auto keep_axes = [&](int64_t until) {
    for (; axis < until; ++axis) add_axis(type_.shape[axis], strides_[axis]);
  };
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<int64_t>(&index)) {
      const int64_t size = type_.shape[axis];
      if (*position < -size || *position >= size) {
        refuse_index(format("index {} is out of bounds for axis {} with size {}", *position, axis, size));
      }
      view.offset_ += (*position < 0 ? *position + size : *position) * strides_[axis++];
    } else if (const auto* slice = std::get_if<Slice>(&index)) {
      const auto [start, size] = resolve(*slice, type_.shape[axis]);
      view.offset_ += start * strides_[axis];
      add_axis(size, strides_[axis++] * (size > 1 ? slice->step : 1));
    } else if (std::holds_alternative<Ellipsis>(index)) {
      keep_axes(axis + rank - indexed);
    } else {
      add_axis(1, 0);
    }
  }
  keep_axes(rank);

  // NumPy gives a single element by value.
  if (view.strides_.empty() && count(Ellipsis{}) == 0 && !copied_at_) view.copied_at_ = *clock_;
  if (gathered_ && view.type_.bytes() > 0) {
    const AccessPattern within = view.strided_pattern();
    view.gathered_ = gathered_->part(within.offset, within.run);
    if (!within.dimensions.empty() || !view.gathered_) refuse_view_of_copy();
    view.offset_ = 0;
  }
  return view;
}

Value Value::reshape(std::vector<int64_t> shape) const {
  const std::string wanted = shape_text(shape);
  ArrayType type{std::move(shape), type_.dtype, type_.item_bytes};
  if (const auto unknown = std::ranges::find(type.shape, -1); unknown != type.shape.end()) {
    *unknown = 1;
    *unknown = type_.bytes() / std::max<int64_t>(type.bytes(), 1);
  }
  if (type.bytes() != type_.bytes()) {
    throw GraphError(
        {.id = "view-shape", .message = format("cannot reshape {} into {}", type_.str(), wanted)});
  }
  const auto strides = type.bytes() == 0 ? contiguous_strides(type) : strides_for(strided_pattern(), type);
  Value view = strides ? *this : copy();
  if (!strides) {
    view.gathered_ = pattern();
    view.offset_ = 0;
  }
  view.strides_ = strides.value_or(contiguous_strides(type));
  view.type_ = std::move(type);
  return view;
}

Value Value::transpose(std::vector<int64_t> axes) const {
  std::vector<int64_t> all(strides_.size());
  std::iota(all.begin(), all.end(), 0);
  if (axes.empty()) axes.assign(all.rbegin(), all.rend());
  for (int64_t& axis : axes) axis += axis < 0 ? std::ssize(all) : 0;
  if (!std::ranges::is_permutation(axes, all)) {
    throw GraphError(
        {.id = "view-shape",
         .message = format("axes {} do not match an array of {}", shape_text(axes), type_.str())});
  }
  Value view = *this;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    view.type_.shape[axis] = type_.shape[axes[axis]];
    view.strides_[axis] = strides_[axes[axis]];
  }
  if (gathered_ && !view.strided_pattern().dimensions.empty()) refuse_view_of_copy();
  return view;
}

Value Value::windows(size_t axis, int64_t size) const {
  if (size < 0 || size > type_.shape.at(axis)) {
    throw GraphError({.id = "view-shape",
                      .message = format("axis {} of {} has no windows of {}", axis, type_.str(), size)});
  }
  if (gathered_) refuse_view_of_copy();
  Value view = *this;
  view.type_.shape[axis] -= size - 1;
  view.type_.shape.push_back(size);
  view.strides_.push_back(strides_[axis]);
  view.writable_ = false;
  return view;
}

Value Value::view(std::string dtype, int64_t item_bytes) const {
  Value viewed = *this;
  viewed.type_ = {type_.shape, std::move(dtype), item_bytes};
  if (item_bytes == type_.item_bytes) return viewed;

  const auto refuse = [&](std::string_view reason, std::string hint) {
    throw GraphError({.id = "view-dtype",
                      .message = format("cannot view {} as {}: {}", type_.str(), viewed.type_.dtype, reason),
                      .hint = std::move(hint)});
  };
  if (type_.shape.empty()) refuse("it has no axis to resize", "reshape it to (1,) first");
  const int64_t row_bytes = type_.shape.back() * type_.item_bytes;
  if (item_bytes < 1 || row_bytes % item_bytes != 0) {
    refuse(format("its last axis has {}, which is no multiple of {}", counted(row_bytes, "byte"), item_bytes),
           "reshape or slice it first");
  }
  viewed.type_.shape.back() = row_bytes / item_bytes;
  viewed.strides_.back() = item_bytes;
  if (type_.shape.back() > 1 && strides_.back() != type_.item_bytes) {
    if (!copied_at_) refuse("its last axis is not contiguous", "take the view first, or take it of a copy()");
    viewed.gathered_ = pattern();
    viewed.offset_ = 0;
    viewed.strides_ = contiguous_strides(viewed.type_);
  }
  return viewed;
}

Value Value::broadcast_to(std::vector<int64_t> shape) const {
  Value view = *this;
  view.strides_.assign(shape.size(), 0);
  bool fits =
      shape.size() >= strides_.size() && std::ranges::all_of(shape, [](int64_t size) { return size >= 0; });
  for (size_t axis = 0; fits && axis < strides_.size(); ++axis) {
    const size_t wider = axis + shape.size() - strides_.size();
    if (type_.shape[axis] == shape[wider]) view.strides_[wider] = strides_[axis];
    fits = type_.shape[axis] == shape[wider] || type_.shape[axis] == 1;
  }
  if (!fits) {
    throw GraphError(
        {.id = "view-shape", .message = format("cannot broadcast {} to {}", type_.str(), shape_text(shape))});
  }
  view.type_.shape = std::move(shape);
  if (gathered_ && view.type_.bytes() != type_.bytes()) refuse_view_of_copy();
  view.writable_ = false;
  return view;
}

Value Value::from(size_t axis, const Formula& first, int64_t count) const {
  if (gathered_) refuse_view_of_copy();
  Value view = *this;
  view.type_.shape[axis] = count;
  view.shift_ = shift_ + first * strides_[axis];
  return view;
}

Value Value::copy() const {
  Value copied = *this;
  copied.copied_at_ = copied_at_.value_or(*clock_);
  copied.writable_ = false;
  return copied;
}

}  // namespace tilewright
