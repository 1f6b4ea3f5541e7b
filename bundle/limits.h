// The most that a bundle may hold. Each is far above real use; readers refuse more before they allocate.
#pragma once

#include <cstdint>

#include "support/limit.h"

namespace tilewright {

inline constexpr int64_t kMostFileBytes = 256 << 20;
inline constexpr int64_t kMostSections = 256;
inline constexpr int64_t kMostPartitionEntries = 64;    // PDIs, groups of one, kernels of one
inline constexpr int64_t kMostMetadataBytes = 1 << 20;  // the XML
inline constexpr int64_t kMostMetadataTags = 2048;
inline constexpr int64_t kMostManifestBytes = 16 << 20;
inline constexpr int64_t kMostManifestRecords = 1 << 20;  // JSON arrays and objects
inline constexpr int64_t kMostNameBytes = 4096;           // of any text in the manifest
inline constexpr int64_t kMostProgramRecords = 1 << 22;   // operations, arguments, strides and slots
inline constexpr int64_t kMostSourceFiles = 1 << 16;
inline constexpr int64_t kMostConfigurationBytes = 32 << 20;
inline constexpr int64_t kMostCommands = 1 << 20;
inline constexpr int64_t kMostInstructionBytes = 64 << 20;  // the NPU's instruction memory
inline constexpr int64_t kMostInstructions = 1 << 21;
inline constexpr int64_t kMostDeclaredBuffers = 1000;
inline constexpr int64_t kMostLoopDepth = 32;

}  // namespace tilewright
