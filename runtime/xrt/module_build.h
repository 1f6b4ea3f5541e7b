// In: the XRT that XILINX_XRT names, or else the one in /opt/xilinx/xrt or /usr. Out: the XRT module, built
// against it and cached. XRT's C++ API changes under one soname, so no single binary would serve them all.
#pragma once

#include <filesystem>

namespace tilewright::driver {

// The module that TILEWRIGHT_XRT_MODULE names, or else our own. Throws BundleError.
std::filesystem::path module_file();

}  // namespace tilewright::driver
