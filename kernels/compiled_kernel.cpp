#include "kernels/compiled_kernel.h"

#include "support/format.h"

namespace tilewright {

std::vector<Diagnostic> warnings_for(const KernelSource& source, const CompiledKernel& kernel) {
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
  return warnings;
}

}  // namespace tilewright
