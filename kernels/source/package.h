// In: a kernel that is ready to call. Out: a self-contained source tree that defines tilewright_entry.
#pragma once

#include "graph/kernel_type.h"
#include "support/source_tree.h"

namespace tilewright {

// `source` is a KernelType's. The same files give the same tree on any machine and from any folder.
SourceTree package(const KernelSource& source, int architecture);

}  // namespace tilewright
