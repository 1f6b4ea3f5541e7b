#include "validator/conventions/size_parameters.h"

#include "support/format.h"

namespace tilewright {

std::optional<Diagnostic> size_parameter_fault(std::string_view instance, const ManifestParameter& parameter,
                                               uint64_t bits) {
  const RuntimeParameter& traced = *parameter.runtime;
  const int unused_bits = 64 - 8 * size_of(*parameter.element);
  if (!traced.is_size || (bits ^ traced.bits) << unused_bits == 0) return std::nullopt;
  const auto text = [&](uint64_t encoded) {
    return std::visit([](auto number) { return format("{}", number); },
                      decode_scalar(*parameter.element, encoded));
  };
  return Diagnostic{
      .id = "size-parameter",
      .message = format("'{}.{}' cannot be {}: it describes the kernel's buffers, which were built for {}",
                        instance, parameter.name, text(bits), text(traced.bits)),
      .hint = format("leave it at {}, or build the application for the other size", text(traced.bits))};
}

}  // namespace tilewright
