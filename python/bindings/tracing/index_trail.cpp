#include "python/bindings/tracing/index_trail.h"

#include <algorithm>
#include <optional>

#include "python/bindings/arguments.h"
#include "python/bindings/tracing/proxy.h"
#include "python/bindings/tracing/symbol.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

// Each index is stored as its length, whether it is a tuple, and its items. An item is a tag, then its
// numbers.
enum Tag : int64_t { kInteger, kEllipsis, kNewAxis, kSlice };
constexpr int64_t kHasStart = 4;  // added to kSlice
constexpr int64_t kHasStop = 8;
constexpr size_t kHeaderSize = 2;

// Keeps `rest = rest[n:]` in a loop from taking quadratic time.
constexpr size_t kMaxTrailSize = 256;

// Integers past 64 bits are clipped, which changes no slice and leaves an index out of bounds.
int64_t integer_index(py::handle item) {
  if (!PyLong_Check(item.ptr()) || PyBool_Check(item.ptr())) {
    const ArgumentKind kind = classify(item).kind;
    if (as_proxy(item) != nullptr) refuse_traced_data("a size, or an end of a slice");
    if (as_symbol(item) != nullptr) item.attr("__index__")();  // which refuses
    if (kind == ArgumentKind::Buffer || PyBool_Check(item.ptr()) || py::isinstance(item, numpy("bool_"))) {
      refuse({.id = "fancy-index",
              .message = "a DMA cannot follow a list, an array or a mask of indices",
              .hint = "loop over the indices in Python, as in `for i in rows: out[i] = k(x[i])`"},
             Builtin::Index);
    }
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(item.ptr(), nullptr);
  if (PyErr_Occurred() == nullptr) return std::max(value, -PY_SSIZE_T_MAX);
  PyErr_Clear();
  refuse({.id = "view-index",
          .message = format("an index cannot be of type {}", type_name(item)),
          .hint = "use integers, slices, `...` and None; divide with //"},
         Builtin::Index);
}

Index parse_item(py::handle item) {
  if (item.is_none()) return NewAxis{};
  if (item.ptr() == Py_Ellipsis) return Ellipsis{};
  if (!PySlice_Check(item.ptr())) return integer_index(item);
  const auto* slice = reinterpret_cast<const PySliceObject*>(item.ptr());
  const auto bound = [](py::handle given) {
    return given.is_none() ? std::nullopt : std::optional(integer_index(given));
  };
  return Slice{bound(slice->start), bound(slice->stop), bound(slice->step).value_or(1)};
}

py::object take_item(std::span<const int64_t>& rest) {
  const auto take = [&] {
    const int64_t first = rest.front();
    rest = rest.subspan(1);
    return first;
  };
  const int64_t tag = take();
  if (tag == kInteger) return py::int_(take());
  if (tag == kEllipsis) return py::ellipsis();
  if (tag == kNewAxis) return py::none();
  const auto number_if = [](bool is_given, int64_t value) {
    return is_given ? py::int_(value) : py::object(py::none());
  };
  const py::object start = number_if((tag & kHasStart) != 0, take());
  const py::object stop = number_if((tag & kHasStop) != 0, take());
  const int64_t step = take();
  return py::slice(start, stop, number_if(step != 1, step));
}

}  // namespace

std::vector<Index> parse_index(py::handle index) {
  if (!PyTuple_Check(index.ptr())) return {parse_item(index)};
  std::vector<Index> items;
  items.reserve(py::len(index));
  for (const py::handle item : py::reinterpret_borrow<py::tuple>(index)) items.push_back(parse_item(item));
  return items;
}

IndexTrail extended(const IndexTrail& trail, std::span<const Index> items, bool is_tuple) {
  if (const Slice* only = is_tuple ? nullptr : std::get_if<Slice>(items.data())) {
    if (!only->start && !only->stop && only->step == 1) return trail;
  }
  size_t oldest = 0;
  while (trail.size() - oldest > kMaxTrailSize) oldest += trail[oldest];
  IndexTrail longer;
  longer.reserve(trail.size() + kHeaderSize + 4 * items.size());
  longer.assign(trail.begin() + oldest, trail.end());
  const size_t header = longer.size();
  longer.insert(longer.end(), {0, is_tuple});
  for (const Index& item : items) {
    if (const auto* position = std::get_if<int64_t>(&item)) {
      longer.insert(longer.end(), {kInteger, *position});
    } else if (const auto* slice = std::get_if<Slice>(&item)) {
      const int64_t tag = kSlice | (slice->start ? kHasStart : 0) | (slice->stop ? kHasStop : 0);
      longer.insert(longer.end(), {tag, slice->start.value_or(0), slice->stop.value_or(0), slice->step});
    } else {
      longer.push_back(std::holds_alternative<Ellipsis>(item) ? kEllipsis : kNewAxis);
    }
  }
  longer[header] = static_cast<int64_t>(longer.size() - header);
  return longer;
}

py::list indices_of(std::span<const int64_t> trail) {
  py::list indices;
  for (; !trail.empty(); trail = trail.subspan(trail[0])) {
    py::list items;
    for (auto rest = trail.first(trail[0]).subspan(kHeaderSize); !rest.empty();)
      items.append(take_item(rest));
    indices.append(trail[1] != 0 ? py::tuple(items) : py::object(items[0]));
  }
  return indices;
}

}  // namespace tilewright::python
