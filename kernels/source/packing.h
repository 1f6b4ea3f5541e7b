// In: a kernel's source. Out: a tree of its text and every file of the user's or the library's that it may
// include, whichever way an #if goes. The tree is flat, and its #include lines are rewritten to match:
//
//   #include "../common/taps.h"   ->   #include "taps.h"
//
// No program is started, unless an #include names its file through a macro.
#pragma once

#include <string>
#include <vector>

#include "graph/kernel_type.h"
#include "kernels/source/file_stamps.h"
#include "support/source_tree.h"

namespace tilewright {

struct PackedSource {
  SourceTree tree;        // its main file includes `text_file`, and does not call the entry yet
  std::string text_file;  // holds KernelSource::text, line for line
  std::vector<std::string> other_files;  // one for each of KernelSource::other_sources

  bool operator==(const PackedSource&) const = default;
};

// An include that is not found is left for Clang: it names a system header, or is an error.
PackedSource pack(const KernelSource& source, int architecture);
// Also notes every path at which it looks for an include.
PackedSource pack(const KernelSource& source, int architecture, FileStamps& stamps);

}  // namespace tilewright
