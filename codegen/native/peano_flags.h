// The command line with which Peano compiles for a device: ours, and that of an exported Makefile.
#pragma once

#include <string>
#include <vector>

#include "device/device.h"
#include "support/source_tree.h"

namespace tilewright::native {

// For every file, the target first. The folders to search are left to the caller.
std::vector<std::string> core_flags(const Device& device);

// For a kernel: the headers that it need not include on the simulator either.
std::vector<std::string> prelude_flags(const SourceTree& kernel);

}  // namespace tilewright::native
