// In: sections. Out: the AXLF container that XRT calls an xclbin; and the way back.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

using Uuid = std::array<uint8_t, 16>;

// XRT's axlf_section_kind, as far as we use it.
enum class SectionKind : uint32_t {
  Bitstream = 0,
  EmbeddedMetadata = 2,
  MemoryTopology = 6,
  Connectivity = 7,
  IpLayout = 8,
  UserMetadata = 16,
  GroupTopology = 26,
  GroupConnectivity = 27,
  AiePartition = 32,
};

struct Section {
  SectionKind kind;
  std::string_view name;  // of at most 15 bytes
  std::string_view bytes;
};

// Its sections are views of bytes held elsewhere.
struct Container {
  Uuid uuid{};
  std::vector<Section> sections;

  // The first section of a kind, or nullptr.
  const Section* find(SectionKind kind) const;
  // Its bytes. Throws BundleError, naming `title`, if there is none.
  std::string_view require(SectionKind kind, std::string_view title) const;
};

std::string write_container(const Container& container);
Container read_container(std::string_view file);  // throws BundleError

}  // namespace tilewright
