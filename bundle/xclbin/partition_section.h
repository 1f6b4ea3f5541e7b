// The AIE_PARTITION section: how wide a design is, where it may go, and the device image of each kernel.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bundle/xclbin/container.h"
#include "device/device.h"

namespace tilewright {

struct KernelImage {
  uint64_t kernel_id = 0;
  std::string_view pdi;
};

struct Partition {
  int columns = 0;
  int last_start_column = 0;  // physical
  std::vector<KernelImage> images;
};

std::string write_partition(const Device& device, int columns, std::span<const KernelImage> images,
                            const Uuid& uuid);
// The images are views of `bytes`. Throws BundleError.
Partition read_partition(std::string_view bytes);

}  // namespace tilewright
