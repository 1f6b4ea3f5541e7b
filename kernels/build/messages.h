// In: what Clang or the linker printed about a source tree. Out: positions in it, and errors for the user.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/source_tree.h"
#include "support/system/process.h"

namespace tilewright {

// The line of the user's that `text` begins by naming, as in "./blur.cpp:12:5: error: ...".
std::optional<SourceLocation> named_location(std::string_view text, const SourceTree& tree);

// `line` counts from 1.
SourceLocation location_in(const SourceTree& tree, const std::string& file, int line);

// The lines worth showing, without those that only say how a file came to be included.
std::vector<std::string> message_lines(std::string_view printed);

// Whether a warning is of a constant index outside an array, which Clang folds away before a check sees it.
inline bool is_out_of_bounds(std::string_view warning) { return warning.ends_with("[-Warray-bounds]"); }

// Whether a warning is one by which our headers refuse what this generation of NPU cannot do.
inline bool is_refusal_by_device(std::string_view warning) {
  return warning.find("not supported on this device: ") != std::string_view::npos;
}

// Or what Tilewright cannot.
inline bool is_refusal(std::string_view warning) {
  return is_refusal_by_device(warning) ||
         warning.find("not supported by Tilewright: ") != std::string_view::npos;
}

// The first line of each warning that is worth showing. A warning's place is the first line of the user's
// that it or its notes name. A refusal is given that place.
std::vector<std::string> warning_lines(std::string_view printed, const SourceTree& tree,
                                       const std::function<bool(const SourceLocation&)>& is_ignored);

Diagnostic compile_errors(std::string_view printed, const SourceTree& tree);
// Replaces the "a kernel" with which a compile error begins by the entry's name.
Diagnostic naming_kernel(Diagnostic diagnostic, std::string_view entry);
KernelError compile_error(const ProcessResult& failed, const SourceTree& tree,
                          Builtin builtin = Builtin::CalledProcess);

}  // namespace tilewright
