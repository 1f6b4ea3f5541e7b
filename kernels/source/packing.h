// In: a kernel's source. Out: a tree of its text and every file of the user's or the library's that it may
// include, whichever way an #if goes. The tree is flat, and its #include lines are rewritten to match:
//
//   #include "../common/taps.h"   ->   #include "taps.h"
//
// No program is started, unless an #include names its file through a macro.
#pragma once

#include <string>
#include <string_view>

#include "graph/kernel_type.h"
#include "kernels/source/file_stamps.h"
#include "support/source_tree.h"

namespace tilewright {

struct PackedSource {
  SourceTree tree;        // whose main file ends after it includes `text_file`
  std::string text_file;  // holds KernelSource::text, line for line

  bool operator==(const PackedSource&) const = default;
};

// An include that names no such file is left for Clang, which has it or reports it.
PackedSource pack(const KernelSource& source, int architecture);
// Also notes every path at which it looks for an include.
PackedSource pack(const KernelSource& source, int architecture, FileStamps& stamps);

// With Unix line ends and no byte-order mark. Throws KernelError, naming `what`, if it is too long or UTF-16.
std::string clean_text(std::string_view bytes, std::string_view what);

// The bytes of a source file. Throws KernelError if it cannot be read or is too long.
std::string read_source(const std::filesystem::path& path);

}  // namespace tilewright
