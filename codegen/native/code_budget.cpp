#include "codegen/native/code_budget.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "codegen/native/call_table.h"
#include "support/format.h"

namespace tilewright {
namespace {

// A call is a jump with its delay slots, and a move for each argument. A lock takes a move and a bundle, and
// a loop a counter and a jump.
constexpr int64_t kCallBytes = 16, kArgumentBytes = 4, kLoopBytes = 24, kOtherBytes = 8;

// The loop that follows a table. Its routines take twice as much, as they fetch their scalars.
constexpr int64_t kFollowerBytes = 300;

int64_t bytes_of(const std::vector<CoreOp>& body) {
  int64_t bytes = 0;
  for (const CoreOp& each : body) {
    const auto* loop = std::get_if<LoopOp>(&each.op);
    const auto* call = std::get_if<CallOp>(&each.op);
    bytes += loop != nullptr   ? kLoopBytes + bytes_of(loop->body)
             : call != nullptr ? kCallBytes + kArgumentBytes * std::ssize(call->arguments)
                               : kOtherBytes;
  }
  return bytes;
}

}  // namespace

std::optional<CodeBudget> code_budget(const GeneratedDesign& design) {
  if (design.graph->operators.empty()) return std::nullopt;
  CodeBudget budget{.available = design.bundle.device().limits(TileKind::Compute).program_bytes};
  for (const Node& node : design.graph->nodes)
    budget.kernel_bytes = std::max(budget.kernel_bytes, node.kernel.chip_code_bytes);
  for (const CoreProgram& program : design.bundle.programs) {
    const std::optional<native::CallTable> table = native::call_table(program, design.bundle.manifest);
    int64_t bytes = table ? kFollowerBytes : bytes_of(program.body);
    if (table) {
      for (const std::vector<CoreOp>& routine : table->routines) bytes += kLoopBytes + 2 * bytes_of(routine);
      budget.table_bytes = std::max(budget.table_bytes, 2 * std::ssize(table->words));
    }
    budget.program_bytes = std::max(budget.program_bytes, bytes);
  }
  return budget;
}

std::optional<Diagnostic> code_budget_warning(const GeneratedDesign& design) {
  const std::optional<CodeBudget> budget = code_budget(design);
  if (!budget || budget->fits() || design.bundle.manifest.has_machine_code) return std::nullopt;
  return Diagnostic{
      .id = "code-budget",
      .message =
          budget->table_bytes > kMostTableBytes
              ? format("the table of the calls of '{}' takes {} of a core's memory, and {} are set aside",
                       design.graph->name, counted(budget->table_bytes, "byte"), grouped(kMostTableBytes))
              : format("the operators of '{}' may not fit a core's {} of code: they are estimated at {}",
                       design.graph->name, counted(budget->available, "byte"),
                       grouped(budget->kernel_bytes + budget->program_bytes)),
      .notes = {"the simulator runs them whatever their size"},
      .hint = "for an NPU, build with Peano, which measures it; or cut the work into several applications",
      .severity = Severity::Warning};
}

}  // namespace tilewright
