// In: a Mapping. Out: the manifest of its bundle.
#pragma once

#include "bundle/manifest.h"
#include "placer/mapping.h"

namespace tilewright {

Manifest manifest_of(const Mapping& mapping);

}  // namespace tilewright
