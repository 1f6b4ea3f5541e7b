// What is known of the cores before a device is chosen.
#pragma once

namespace tilewright {

// The oldest Device::architecture, AIE2, and its vector_alignment in bytes.
inline constexpr int kBaseArchitecture = 20;
inline constexpr int kBaseVectorAlignment = 32;

// The largest vector_alignment of any device.
inline constexpr int kMaxVectorAlignment = 64;
// What the narrowest vector access, of 128 bits, needs on any core.
inline constexpr int kMinVectorAlignment = 16;

// A core's twelve 512-bit vector registers.
inline constexpr int kVectorRegisterBytes = 12 * 64;

}  // namespace tilewright
