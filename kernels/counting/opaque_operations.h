// In: a kernel's unoptimised IR. Out: the same kernel, in which the optimiser sees each marked function
// (include/tilewright/operations.h) as the chip's compiler sees an intrinsic: a call on values, which it may
// move, share or drop, but cannot look into.
//
//   %sum = call <128 x i8> @tilewright.operation.<code>.7(<128 x i8> %acc, <32 x i8> %a, <32 x i8> %b)
//
// The modes of rounding and saturation, and the kernel's own long copies, become such calls too.
#pragma once

#include <string>
#include <string_view>

namespace tilewright {

inline constexpr std::string_view kOperationPrefix = "tilewright.operation.";
inline constexpr std::string_view kModePrefix = "tilewright.mode.";
inline constexpr std::string_view kBytewisePrefix = "tilewright.bytewise.";  // its last argument is the count

std::string with_opaque_operations(std::string_view ir);

// Once that has been optimised: a function's header, changed if need be so that the host may inline it again.
std::string transparent_header(std::string_view header);

// Whether a function is one of those that stand for instructions.
inline bool is_opaque(std::string_view function) { return function.starts_with("tilewright."); }

}  // namespace tilewright
