// In: the indices that a callgraph applies to a traced value, as Python objects. Out: a Value's indices, and
// a trail: the same indices encoded as integers, from which `slices` and the hand-off restore the objects.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/value.h"
#include "python/bindings/bindings.h"

namespace tilewright::python {

// Refuses all but NumPy's basic indexing.
std::vector<Index> parse_index(py::handle index);

// The indices applied so far, or only the latest ones of a very long chain.
using IndexTrail = std::vector<int64_t>;

IndexTrail extended(const IndexTrail& trail, std::span<const Index> items, bool is_tuple);
py::list indices_of(std::span<const int64_t> trail);

}  // namespace tilewright::python
