// In: configuration commands. Out: the programmable device image (PDI) that the firmware loads, which wraps
// them as a configuration data object (CDO); and the way back. The readers throw BundleError.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/operations.h"

namespace tilewright {

// Block data starts, and a PDI ends, on a multiple of this.
inline constexpr size_t kImageAlignmentWords = 4;

inline constexpr size_t kCdoHeaderWords = 5;

// What the last word of any header of either must be.
inline uint32_t header_checksum(std::span<const uint32_t> header) {
  return ~std::accumulate(header.begin(), header.end() - 1, uint32_t{0});
}

std::vector<uint32_t> write_cdo(std::span<const Command> commands);
std::vector<Command> read_cdo(std::span<const uint32_t> cdo);
// The body of a CDO as `xclbinutil --transform-pdi` leaves it: runs of like commands, then their blocks'
// data.
std::vector<Command> read_grouped_commands(std::span<const uint32_t> groups, std::span<const uint32_t> data);

std::string write_pdi(std::span<const uint32_t> cdo);
std::vector<Command> read_pdi(std::string_view pdi);

}  // namespace tilewright
