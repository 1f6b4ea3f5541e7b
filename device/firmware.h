// What the NPU's firmware fixes, on every device.
#pragma once

#include <cstdint>

#include "device/tile.h"

namespace tilewright {

// The memory that holds one call's instructions.
inline constexpr int64_t kInstructionMemoryBytes = 64 << 20;

// The firmware translates the addresses of this many host buffers. For the others, a patch's offset has to
// carry kUntranslatedBuffer.
inline constexpr int kTranslatedBuffers = 5;
inline constexpr uint32_t kUntranslatedBuffer = 0x80000000;

// The output of an interface tile's switch that hands tokens to the firmware.
inline constexpr Port kFirmwarePort{PortKind::South, 0};

}  // namespace tilewright
