#include "codegen/mlir/mlir_gaps.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "device/architecture.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

// Empty if there is nothing to say of it.
std::string_view feature_of(const Graph& graph, const StepForm& form, const Operand& operand,
                            int64_t position) {
  if (operand.shift) return "an offset that is known at run time";
  if (operand.origin == Origin::Host) {
    if (!graph.buffers[operand.buffer()].is_callers()) return "a scratch array";
    return moves_whole_words(shifted(operand.pattern, position)) ? "" : "a view that is not in whole words";
  }
  const bool is_kernel = graph.is_kernel(form.node);
  if (operand.origin == Origin::Constant) return is_kernel ? "" : "a constant outside a kernel";
  const bool is_run = operand.pattern.dimensions.empty() && operand.pattern.offset % kMaxVectorAlignment == 0;
  const bool is_whole =
      is_run && operand.pattern.run == graph.nodes[operand.node()].outputs[operand.port].type.bytes();
  return (is_kernel ? is_run : is_whole) ? "" : "a view of a result";
}

std::string_view feature_of(const Graph& graph, const StepForm& form) {
  if (form.is_guarded || !form.run_time_scalars.empty()) return "a variable";
  if (form.is_host_write()) return form.operands[0].origin == Origin::Result ? "" : "a copy between arrays";
  const Node& node = graph.nodes[form.node];
  if (node.kind == NodeKind::Pad) return "padding";
  if (node.cascade_to) return "a cascade";
  if (!node.kernel.in_place.empty()) return "a value that is updated in place";
  const auto bytes = [](const auto& typed) { return typed.type.bytes(); };
  if (!std::ranges::equal(form.operands, node.inputs, {}, bytes, bytes) ||
      !std::ranges::equal(form.results, node.outputs, {}, &ArrayType::bytes, bytes))
    return "blocks of several sizes on one port";
  const auto is_odd = [](const ArrayType& result) { return result.bytes() % kWordBytes != 0; };
  return std::ranges::any_of(form.results, is_odd) ? "a result that is not in whole words" : "";
}

}  // namespace

std::vector<MlirGap> unsaid_features(const Graph& graph) {
  std::vector<MlirGap> gaps;
  std::set<std::string_view> found = {""};
  graph.for_each_step([&](const Step& step) {
    const auto note = [&](std::string_view feature) {
      if (found.insert(feature).second)
        gaps.push_back({format("the callgraph has {}", feature), graph.lines[step.form.line]});
    };
    note(feature_of(graph, step.form));
    for (size_t i = 0; i < step.positions.size(); ++i)
      note(feature_of(graph, step.form, step.form.operands[i], step.positions[i]));
  });
  return gaps;
}

void refuse_partial_words(const Graph& graph) {
  for (const StepForm& form : graph.forms) {
    for (const Operand& view : form.operands) {
      if (view.origin != Origin::Host || !graph.buffers[view.buffer()].is_callers() ||
          view.type.bytes() >= kWordBytes)
        continue;
      throw GraphError(
          {.id = "whole-words",
           .message = format("Cannot move non 4B array: a view of '{}' has only {}",
                             graph.buffers[view.buffer()].shown_name(), counted(view.type.bytes(), "byte")),
           .where = graph.lines[form.line],
           .notes = {"build() and to_mlir() are Riallto's, and refuse this as it does"},
           .hint = "write app.compile(...).save() or app.run(...), which take any size"});
    }
  }
}

}  // namespace tilewright
