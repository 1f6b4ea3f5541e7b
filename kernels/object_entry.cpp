#include "kernels/object_entry.h"

#include <sstream>
#include <utility>

#include "kernels/toolchain.h"
#include "support/files.h"
#include "support/format.h"

namespace tilewright {
namespace fs = std::filesystem;

ObjectEntry::ObjectEntry(const SourceTree& tree, const CompileOptions& options)
    : folder_(Toolchain::current()->key("objects", options).add(tree).path()) {}

std::optional<CompiledKernel> ObjectEntry::find() const {
  std::error_code absent;
  const uintmax_t object_bytes = fs::file_size(object(), absent);
  if (absent || !fs::exists(record()) || !fs::exists(log())) return std::nullopt;

  CompiledKernel kernel{.object = object(), .log = log(), .was_cached = true};
  Footprint& footprint = kernel.footprint;
  std::istringstream text(read_file(record(), kMostEntryBytes));
  uintmax_t recorded_bytes = 0;
  text >> recorded_bytes >> footprint.static_bytes >> footprint.constant_bytes >> footprint.stack_bytes;
  if (!text || recorded_bytes != object_bytes) return std::nullopt;
  for (std::string kind, name; text >> kind >> std::ws && std::getline(text, name);) {
    if (kind == "static") footprint.statics.push_back(name);
    if (kind == "call") footprint.unportable_calls.push_back(name);
    if (kind == "warning") kernel.compiler_warnings.push_back(name);
  }
  return kernel;
}

CompiledKernel ObjectEntry::store(CompiledKernel kernel) const {
  const Footprint& footprint = kernel.footprint;
  std::string text = format("{} {} {} {}\n", fs::file_size(kernel.object), footprint.static_bytes,
                            footprint.constant_bytes, footprint.stack_bytes);
  for (const std::string& name : footprint.statics) text += format("static {}\n", name);
  for (const std::string& name : footprint.unportable_calls) text += format("call {}\n", name);
  for (const std::string& warning : kernel.compiler_warnings) text += format("warning {}\n", warning);
  fs::rename(std::exchange(kernel.object, object()), object());
  fs::rename(std::exchange(kernel.log, log()), log());
  write_file(record(), text);  // It comes last, and vouches for the others.
  return kernel;
}

}  // namespace tilewright
