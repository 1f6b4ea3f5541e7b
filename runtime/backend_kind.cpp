#include "runtime/backend_kind.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

// By BackendKind.
const std::array<std::string, 4>& backend_names() {
  static const std::array<std::string, 4> names = {"simulator", "emulator", "xrt", "xrt-noop"};
  return names;
}

}  // namespace

const std::string& name_of(BackendKind kind) { return backend_names().at(static_cast<size_t>(kind)); }

std::optional<BackendKind> backend_named(std::string_view name) {
  if (name == "auto") return std::nullopt;
  const auto& names = backend_names();
  const auto* const found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<BackendKind>(found - names.begin());
  throw GraphError({.id = "runner-option",
                    .message = format("there is no back end called '{}'", name),
                    .hint = "pass 'auto', 'simulator', 'emulator' or 'xrt'"});
}

}  // namespace tilewright
