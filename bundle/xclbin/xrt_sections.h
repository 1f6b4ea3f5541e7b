// The sections from which XRT and the NPU's driver learn of a kernel, its arguments and its device image.
// In: a kernel's name, buffer count, width and PDI. Out: those sections; and the way back.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bundle/bundle.h"
#include "bundle/xclbin/container.h"

namespace tilewright {

struct XrtKernel {
  std::string name;
  ArgumentConvention convention = ArgumentConvention::Current;
  int buffers = 0;
  int columns = 0;
  std::string_view pdi;
  // Only reading gives these.
  int last_start_column = 0;
  std::vector<std::string> names;  // of all kernels
  std::vector<std::pair<std::string, std::string_view>>
      others;  // the names of kernels that have other PDIs, and those
};

// An application's name, with '_' for each byte that XRT would misread, and cut to fit its tables.
std::string xrt_kernel_name(std::string_view application);

// Writes the current argument convention only.
class XrtSections {
 public:
  // The kernels have one width, and as many buffers each.
  XrtSections(std::span<const XrtKernel> kernels, const Device& device, const Uuid& uuid);
  // They are views of this object.
  std::vector<Section> sections() const;

 private:
  std::string memories_;
  std::string partition_;
  std::string metadata_;
  std::string instances_;
  std::string connections_;
  std::string group_connections_;
};

// The kernel called `wanted`, or else the first that has a PDI. Throws BundleError, also for tables that XRT
// would read out of bounds.
XrtKernel read_xrt_kernel(const Container& container, std::string_view wanted = {});

}  // namespace tilewright
