#include "kernels/compiled_kernel.h"

#include <algorithm>

#include "kernels/build/messages.h"
#include "support/format.h"

namespace tilewright {

namespace {

void check_refusals(const KernelSource& source, const SourceTree& tree,
                    const std::vector<std::string>& warnings) {
  constexpr std::string_view kWarning = ": warning: ";
  std::vector<std::string> errors;
  for (const std::string& warning : warnings) {
    if (!is_refusal(warning)) continue;
    std::string& error = errors.emplace_back(warning.substr(0, warning.rfind(" [-W")));
    if (const size_t at = error.find(kWarning); at != std::string::npos)
      error.replace(at, kWarning.size(), ": error: ");
  }
  if (errors.empty()) return;
  throw KernelError({.id = "kernel-compile",
                     .message = format("the kernel '{}' does not compile", source.entry),
                     .where = named_location(errors[0], tree).value_or(SourceLocation()),
                     .notes = errors,
                     .hint = "do without it, or pass the `device=` that has it"},
                    Builtin::CalledProcess);
}

}  // namespace

std::vector<Diagnostic> warnings_for(const KernelSource& source, const SourceTree& tree,
                                     const CompiledKernel& kernel) {
  check_refusals(source, tree, kernel.compiler_warnings);
  if (const auto found = std::ranges::find_if(kernel.compiler_warnings, is_out_of_bounds);
      found != kernel.compiler_warnings.end()) {
    throw KernelError(
        {.id = "kernel-bounds",
         .message = format("the kernel '{}' has a constant index outside an array", source.entry),
         .notes = {*found},
         .hint = "correct the index, or make the array longer"});
  }
  std::vector<Diagnostic> warnings;
  if (!kernel.compiler_warnings.empty()) {
    warnings.push_back(
        {.id = "kernel-warning",
         .message = format("Clang warns about the kernel '{}'", source.entry),
         .notes = kernel.compiler_warnings,
         .hint = "if that is as intended, #pragma clang diagnostic ignored turns the warning off",
         .severity = Severity::Warning});
  }
  if (const auto& calls = kernel.footprint.unportable_calls; !calls.empty()) {
    warnings.push_back(
        {.id = "unportable-call",
         .message = format("the kernel '{}' calls {}, which the C library of the NPU's cores lacks",
                           source.entry, quoted_list(calls)),
         .hint = "it runs on the simulator as it is; do without such calls before you build for an NPU",
         .severity = Severity::Warning});
  }
  if (!kernel.footprint.uses_of_long.empty()) {
    Diagnostic& warning = warnings.emplace_back(Diagnostic{
        .id = "long-width",
        .message = format(
            "the kernel '{}' computes with 'long', which has 64 bits on the simulator and 32 on the NPU",
            source.entry),
        .hint = "write int32_t or int64_t, or their unsigned forms, which are the same on both",
        .severity = Severity::Warning});
    for (const SourceLocation& use : kernel.footprint.uses_of_long) warning.notes.push_back(use.str());
  }
  return warnings;
}

}  // namespace tilewright
