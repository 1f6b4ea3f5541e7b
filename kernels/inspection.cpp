#include "kernels/inspection.h"

#include "kernels/footprint.h"
#include "kernels/lexer.h"
#include "kernels/messages.h"
#include "support/files.h"
#include "support/format.h"

namespace tilewright {
namespace {

// The remarks come last, from the code generator.
std::string without_remarks(std::string_view printed) {
  const size_t remark = printed.find("remark: ");
  if (remark != std::string_view::npos) printed = printed.substr(0, printed.rfind('\n', remark) + 1);
  return join(message_lines(printed), "\n");
}

}  // namespace

std::vector<std::string> Inspection::with_flags(std::vector<std::string> flags) const {
  flags.emplace_back(kFrameRemarks);
  return flags;
}

CompiledKernel Inspection::finish(const std::filesystem::path& linked, std::string_view printed) {
  CompiledKernel kernel{
      .object = linked, .log = workspace_.output("build.log"), .compiler_warnings = warning_lines(printed)};
  if (!options_.checks) kernel.footprint = measure(read_file(linked, kMostEntryBytes), printed, tree_);
  write_file(kernel.log, workspace_.history() + without_remarks(printed) + "\n");
  return kernel;
}

}  // namespace tilewright
