// In: a bundle's instructions. Out: the buffers that a call takes, and how far it reads and writes each. This
// is for files without a manifest: XRT itself checks no buffer's size.
#pragma once

#include <vector>

#include "bundle/bundle.h"

namespace tilewright {

// Any instructions will do: what makes no sense is left for the validator.
std::vector<ManifestBuffer> infer_buffers(const Bundle& bundle);

}  // namespace tilewright
