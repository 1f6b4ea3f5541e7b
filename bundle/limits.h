// The most that a bundle may hold. Each is far above real use; readers refuse more before they allocate.
#pragma once

#include <cstdint>

#include "device/firmware.h"
#include "support/limit.h"

namespace tilewright {

inline constexpr int64_t kMaxFileBytes = 256 << 20;  // but for constants
inline constexpr int64_t kMaxFileBytesWithConstants = int64_t{16} << 30;
// The kernels that the driver lets one context have.
inline constexpr int64_t kMaxConfigurations = 32;
inline constexpr int64_t kMaxSections = 256;
inline constexpr int64_t kMaxPartitionEntries = 64;    // PDIs, groups of one, kernels of one
inline constexpr int64_t kMaxMetadataBytes = 1 << 20;  // the XML
inline constexpr int64_t kMaxMetadataTags = 2048;
inline constexpr int64_t kMaxManifestBytes = 16 << 20;
inline constexpr int64_t kMaxManifestRecords = 1 << 20;  // JSON arrays and objects
inline constexpr int64_t kMaxNameBytes = 4096;           // of any text in the manifest
inline constexpr int64_t kMaxProgramRecords = 1 << 22;   // operations, arguments, strides and slots
inline constexpr int64_t kMaxHostRecords = 1 << 24;      // copies, guards and moves, once unrolled
inline constexpr int64_t kMaxSourceFiles = 1 << 16;
inline constexpr int64_t kMaxConfigurationBytes = 32 << 20;
inline constexpr int64_t kMaxCommands = 1 << 20;
inline constexpr int64_t kMaxInstructionBytes = kInstructionMemoryBytes;
inline constexpr int64_t kMaxInstructions = 1 << 21;
inline constexpr int64_t kMaxDeclaredBuffers = 1000;
inline constexpr int64_t kMaxLoopDepth = 32;

}  // namespace tilewright
