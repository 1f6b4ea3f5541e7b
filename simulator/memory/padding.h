// In: a descriptor that pads. Out: the words that it sends, which are zeros around those of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "device/registers.h"

namespace tilewright::simulation {

bool is_padded(const Descriptor& descriptor);
// One past the highest byte that it reads.
int64_t padded_reach(const Descriptor& descriptor);
void gather_padded(const Descriptor& descriptor, const std::byte* memory, std::vector<std::byte>& words);

}  // namespace tilewright::simulation
