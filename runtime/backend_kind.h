// The back ends, and the names that users call them by.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tilewright {

enum class BackendKind {
  Simulator,
  Emulator,
  Xrt,
  // XRT's no-op device, which completes every launch at once and computes nothing. It is a kind of its own
  // so that no one gets it by asking for the NPU.
  XrtNoOp,
};

const std::string& name_of(BackendKind kind);
// Nothing for "auto". Throws GraphError for an unknown name.
std::optional<BackendKind> backend_named(std::string_view name);

}  // namespace tilewright
