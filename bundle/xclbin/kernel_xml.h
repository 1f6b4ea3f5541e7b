// In: a kernel's name and buffer count. Out: the XML in which an xclbin declares it; and the way back.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bundle/bundle.h"

namespace tilewright {

struct DeclaredKernel {
  std::string name;
  uint64_t id = 0;  // selects the device image
  ArgumentConvention convention = ArgumentConvention::Current;
  int buffers = 0;
};

inline constexpr std::string_view kKernelInstance = "npu";
inline constexpr int kInstructionArgument = 1;
inline constexpr int kFirstBufferArgument = 3;

std::string write_kernel_xml(std::span<const DeclaredKernel> kernels);
// The kernels that run on the array. Throws BundleError.
std::vector<DeclaredKernel> read_kernel_xml(std::string_view xml);

}  // namespace tilewright
