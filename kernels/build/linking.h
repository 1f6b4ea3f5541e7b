// In: a kernel's object files. Out: a shared object in the workspace. Throws KernelError.
#pragma once

#include <span>

#include "kernels/build/workspace.h"

namespace tilewright {

std::filesystem::path link_shared_object(Workspace& workspace, const SourceTree& tree,
                                         const HostCodeOptions& options,
                                         std::span<const std::filesystem::path> objects);

}  // namespace tilewright
