// Sparse vectors, as the AIE API's manual describes them. A mask has a bit for each byte of the dense vector.
// Of each four elements at most two are not zero, and a register keeps two.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace tilewright::emulation {

// In: a mask, and the bytes of an element. Out: for each element that a register keeps, its index in the
// dense vector, or -1 for none. Nothing if some four have more than two.
std::optional<std::vector<int>> kept_elements(std::span<const std::byte> mask, int element_bytes);

}  // namespace tilewright::emulation
