// In: a netlist as JSON, with no kernels behind it. Out: its placement and routes as JSON.
// docs/placement.md gives both formats.
//
//   std::cout << place_file("gemm.json", {.device = "npu2"});
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "device/device.h"
#include "placer/layout/netlist.h"

namespace tilewright {

inline constexpr int64_t kMaxNetlistBytes = 4 << 20;

// Every node is exclusive, each link is a FIFO, and a net's name is its id. `origin` names the text in
// messages. Throws GraphError if the text is not a netlist.
Netlist parse_netlist(std::string_view json, const std::string& origin, const Device& device);

struct PlaceOptions {
  std::string device = "npu2";
  std::optional<int> columns;  // all of the device's, if not given
  uint64_t seed = 0;
};

// These also throw MappingError if the netlist does not fit.
std::string place(std::string_view json, const PlaceOptions& options = {},
                  const std::string& origin = "the netlist");
std::string place_file(const std::filesystem::path& path, const PlaceOptions& options = {});

}  // namespace tilewright
