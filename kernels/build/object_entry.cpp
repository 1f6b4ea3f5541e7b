#include "kernels/build/object_entry.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "kernels/build/toolchain.h"

namespace tilewright {
namespace fs = std::filesystem;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLocation, file, line, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Footprint, static_bytes, constant_bytes, stack_bytes, unbounded_stack,
                                   unbounded_at, statics, constants, unportable_calls, uses_of_long,
                                   stores_unaligned, sets_modes, puts_cascade, gets_cascade)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompiledKernel, footprint, compiler_warnings)

namespace {

// Raise it when the record, or the way in which a kernel is measured, changes.
constexpr std::string_view kRecordVersion = "4";

}  // namespace

ObjectEntry::ObjectEntry(const SourceTree& tree, const HostCodeOptions& options)
    : folder_(Toolchain::current()->key("objects", options).add(kRecordVersion).add(tree).path()) {}

std::optional<CompiledKernel> ObjectEntry::find() const {
  mark_used(folder_);
  const std::optional<std::string> bytes = read_sealed(record());
  if (!bytes) return std::nullopt;
  const nlohmann::json stored = nlohmann::json::from_cbor(*bytes);
  if (stored.at("object") != file_digest(object()) || stored.at("log") != file_digest(log()))
    return std::nullopt;
  CompiledKernel kernel{.object = object(), .log = log(), .was_cached = true};
  stored.get_to(kernel);
  return kernel;
}

CompiledKernel ObjectEntry::store(CompiledKernel kernel) const {
  nlohmann::json stored = kernel;
  stored["object"] = file_digest(kernel.object);
  stored["log"] = file_digest(kernel.log);
  std::string bytes;  // CBOR, because a stored bundle's names need not be UTF-8.
  nlohmann::json::to_cbor(stored, bytes);
  fs::rename(std::exchange(kernel.object, object()), object());
  fs::rename(std::exchange(kernel.log, log()), log());
  write_sealed(record(), bytes);  // Written last, so that its presence means that the entry is whole.
  count_stored(folder_);
  return kernel;
}

}  // namespace tilewright
