// In: a core program. Out: the C++ of that core's `main`, for Peano. It names these symbols of others:
//
//   tilewright_memory     the byte at memory_origin(), from the linker script
//   tilewright_entry_N    a copy of a kernel (support/source_tree.h)
//   Peano's intrinsics    acquire_greater_equal, release, get_rnd, set_rnd, get_satmode and set_satmode
//
// Rings are indexed at run time, so the code does not grow with their depths. A core that runs only operators
// follows a table (call_table.h).
#pragma once

#include <map>
#include <string>

#include "bundle/core_program.h"
#include "bundle/manifest.h"
#include "device/device.h"

namespace tilewright::native {

// The lowest address of data that a core reaches.
uint32_t memory_origin(const Device& device, Tile core);

// `copies` has the N of each instance that the program calls. Instances without statics may share one.
std::string core_main(const CoreProgram& program, const Manifest& manifest, const std::map<int, int>& copies);

}  // namespace tilewright::native
