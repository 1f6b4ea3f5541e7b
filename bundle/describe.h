// In: a bundle, sound or not. Out: what it sets up and does, as the JSON that
// `tilewright inspect` prints and the picture of the array is drawn from. docs/bundle-format.md lists the
// keys.
#pragma once

#include <cstdint>
#include <string>

#include "bundle/bundle.h"
#include "device/registers.h"

namespace tilewright {

// Longer lists of instructions are cut; `instruction_count` tells.
inline constexpr int64_t kMaxDescribedInstructions = 100'000;

std::string describe(const Bundle& bundle);

// One line: "start MM2S 0 of (0, 0) at descriptor 1, with a token".
std::string instruction_text(const Device& device, const Instruction& instruction);
// "2,560 bytes, 16 steps of 4, 32 steps of 512"
std::string transfer_text(const Descriptor& descriptor);

}  // namespace tilewright
