// In: steps of a StepList, in order. Out: the same as a Graph has them: each a form, and its values.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "graph/listing/step_list.h"

namespace tilewright {

class FormWriter {
 public:
  explicit FormWriter(const StepList& list);

  // Appends the step's positions and scalars to `values`.
  FormId add(ListedId step, std::vector<int64_t>& values);
  // With the forms, the firings and the extents of the steps that were added, but not the steps themselves.
  // The caller's arrays keep the extents that the whole callgraph gives them.
  Graph finish() && { return std::move(graph_); }

 private:
  FormId form_of(ListedId step);

  const StepList& list_;
  Graph graph_;
  IdVector<ListedId, int64_t> firing_of_;
  std::vector<int> key_;
  std::map<std::vector<int>, FormId> forms_;
};

}  // namespace tilewright
