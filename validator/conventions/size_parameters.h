// In: a value for a run-time parameter. Out: the fault, if the parameter describes its kernel's buffers and
// the value is not the traced one.
#pragma once

#include <optional>
#include <string_view>

#include "bundle/manifest.h"

namespace tilewright {

// `bits` are as encode_scalar gives them; those past the parameter's width are ignored.
std::optional<Diagnostic> size_parameter_fault(std::string_view instance, const ManifestParameter& parameter,
                                               uint64_t bits);

}  // namespace tilewright
