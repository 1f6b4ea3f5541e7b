#include "simulator/memory/padding.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "support/arithmetic.h"

namespace tilewright::simulation {
namespace {

// The length counts the padding too. Gives nothing for a word of padding.
std::optional<int64_t> offset_of(const Descriptor& descriptor, int64_t word) {
  int64_t offset = 0;
  for (const Dimension& dimension : descriptor.dimensions) {
    const bool wraps = dimension.wrap != 0 && &dimension != &descriptor.dimensions.back();
    const int64_t extent = dimension.pad_before + dimension.wrap + dimension.pad_after;
    const int64_t index = (wraps ? word % extent : word) - dimension.pad_before;
    if (index < 0 || (wraps && index >= dimension.wrap)) return std::nullopt;
    offset += index * dimension.step_bytes;
    if (!wraps) break;
    word /= extent;
  }
  return offset;
}

}  // namespace

bool is_padded(const Descriptor& descriptor) {
  return std::ranges::any_of(descriptor.dimensions,
                             [](const Dimension& d) { return d.pad_before != 0 || d.pad_after != 0; });
}

int64_t padded_reach(const Descriptor& descriptor) {
  int64_t reach = 0;
  for (int64_t word = 0; word < descriptor.bytes / kWordBytes; ++word)
    reach = std::max(reach, offset_of(descriptor, word).value_or(-kWordBytes) + kWordBytes);
  return reach;
}

void gather_padded(const Descriptor& descriptor, const std::byte* memory, std::vector<std::byte>& words) {
  words.assign(descriptor.bytes, std::byte{0});
  for (int64_t word = 0; word < descriptor.bytes / kWordBytes; ++word) {
    if (const std::optional<int64_t> offset = offset_of(descriptor, word))
      std::memcpy(&words[word * kWordBytes], memory + *offset, kWordBytes);
  }
}

}  // namespace tilewright::simulation
