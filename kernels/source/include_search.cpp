#include "kernels/source/include_search.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "support/format.h"
#include "support/installation.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

constexpr auto kCHeaders = std::to_array<std::string_view>(
    {"assert.h", "complex.h", "ctype.h", "errno.h",  "fenv.h",   "float.h",  "inttypes.h",
     "limits.h", "locale.h",  "math.h",  "setjmp.h", "signal.h", "stdarg.h", "stdbool.h",
     "stddef.h", "stdint.h",  "stdio.h", "stdlib.h", "string.h", "time.h",   "wchar.h"});

// Whether <name> may mean a file beside the kernel. A user's math.h does not replace the C library's.
bool may_be_users_header(const fs::path& name) {
  return name.extension().string().starts_with(".h") && std::ranges::count(kCHeaders, name.string()) == 0;
}

}  // namespace

std::vector<fs::path> include_candidates(const Include& include, const fs::path& includer,
                                         const KernelSource& kernel) {
  // A copy of the chip's own AIE API in include_dirs would not compile for the host.
  if (include.operand.empty() || include.name().starts_with("aie_api/")) return {};
  std::vector<fs::path> folders;
  if (include.is_quoted()) folders = {includer.parent_path(), kernel.path.parent_path()};
  folders.insert(folders.end(), kernel.include_directories.begin(), kernel.include_directories.end());
  folders.insert(folders.end(),
                 {resource_directory() / "library", resource_directory() / "library" / "scalar"});
  if (!include.is_quoted() && may_be_users_header(include.name()))
    folders.push_back(kernel.path.parent_path());
  std::vector<fs::path> candidates;
  candidates.reserve(folders.size() + 1);
  for (const fs::path& folder : folders) candidates.push_back(folder / include.name());
  // MLIR-AIE's kernels reach their loop hints by a relative path, which a kernel copied alone has lost.
  constexpr std::string_view kLoopHints = "aie_kernel_utils.h";
  if (include.name().ends_with(format("/{}", kLoopHints)))
    candidates.push_back(resource_directory() / "include" / kLoopHints);
  return candidates;
}

}  // namespace tilewright
