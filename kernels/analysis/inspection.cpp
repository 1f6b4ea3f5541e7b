#include "kernels/analysis/inspection.h"

#include "kernels/analysis/footprint.h"
#include "kernels/build/messages.h"
#include "kernels/source/function_lines.h"
#include "support/format.h"
#include "support/system/files.h"

namespace tilewright {

CompiledKernel Inspection::finish(const std::filesystem::path& linked, std::string_view printed) {
  CompiledKernel kernel{.object = linked, .log = workspace_.output("build.log")};
  write_file(kernel.log, workspace_.history() + join(message_lines(printed), "\n") + "\n");
  if (options_.checks) return kernel;

  const std::string text = read_file(workspace_.output("kernel.ll"), kMaxEntryBytes);
  const llvm_ir::Module module(text);
  const ReachedCode reached = find_reached_code(module, tree_);
  const FunctionLines lines(module, reached, tree_);
  kernel.footprint = measure(module, reached, read_file(workspace_.output("optimised.ll"), kMaxEntryBytes),
                             read_file(linked, kMaxEntryBytes), tree_);
  kernel.footprint.uses_of_long = lines.uses_of_long();
  kernel.compiler_warnings =
      warning_lines(printed, tree_, [&](const SourceLocation& line) { return lines.is_unreached(line); });
  return kernel;
}

}  // namespace tilewright
