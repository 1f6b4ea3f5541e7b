// In: a kernel's source, and its files as they were packed on another machine. Out: a source that packs into
// the same files here, whether or not this machine has the user's headers.
#pragma once

#include "kernels/source/packing.h"

namespace tilewright {

// `source` itself if it will do. Otherwise it is read from a copy of `packed` in the cache.
KernelSource with_files(KernelSource source, const PackedSource& packed);

// Writes that copy again, if `source` is read from one and the cache has lost or damaged it.
void restore_files(const KernelSource& source, const PackedSource& packed);

}  // namespace tilewright
