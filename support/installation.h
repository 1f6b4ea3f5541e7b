// Out: which Tilewright this is, and where the files that it needs at run time are.
#pragma once

#include <filesystem>
#include <string_view>

namespace tilewright {

std::string_view version();

// Holds include/ (the host AIE API), library/ (the stock kernels) and the simulator's worker program.
std::filesystem::path resource_directory();

}  // namespace tilewright
