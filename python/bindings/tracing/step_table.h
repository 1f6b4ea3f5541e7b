// In: a TracedGraph. Out: the hand-off's `sequence`, unrolled, as dictionaries that are made when asked for.
#pragma once

#include <cstdint>
#include <vector>

#include "python/bindings/tracing/proxy_tracer.h"

namespace tilewright::python {

class StepTable {
 public:
  explicit StepTable(TracedGraph traced);

  int64_t size() const { return size_; }
  py::dict at(int64_t index);
  // An entry of each kind that there is, without what differs from call to call.
  py::list kinds() const;

 private:
  // A step's place in the sequence, and in the unrolled numbers.
  struct Row {
    int form = 0;
    int64_t first_entry = 0;
    size_t first_value = 0;
    size_t first_trail = 0;
  };

  void unroll_once();
  py::list indices_at(const Row& row, size_t operand) const;

  TracedGraph traced_;
  std::vector<std::vector<py::dict>> kinds_;  // for each form: its transfers, then its scalars
  int64_t size_ = 0;
  std::vector<Row> rows_;
  std::vector<int64_t> values_;
  std::vector<int64_t> trails_;
};

}  // namespace tilewright::python
