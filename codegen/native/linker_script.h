// In: a manifest and one of its cores. Out: where that core's stack and statics go, and a script for lld that
// puts them there. Addresses are the core's own view.
#pragma once

#include <string>

#include "bundle/manifest.h"
#include "device/device.h"

namespace tilewright::native {

struct CoreMemory {
  Tile tile;
  uint32_t stack = 0;  // it grows upwards
  int64_t stack_bytes = 0;
  // The range that the mapper set aside for statics, with the free memory around it if it is in the core's
  // own tile; or the longest free range of that tile, if that is longer.
  uint32_t data = 0;
  int64_t data_bytes = 0;
  int64_t reserved_bytes = 0;  // of the range that the mapper set aside
};

CoreMemory core_memory(const Manifest& manifest, Tile core);

// It sets no limits, so that a program which is too large links, and can be measured.
std::string linker_script(const Device& device, const CoreMemory& memory);

}  // namespace tilewright::native
