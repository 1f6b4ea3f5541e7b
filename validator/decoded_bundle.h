// In: a bundle. Out: its configuration, routes and descriptors, decoded once for all the rules.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/configuration.h"
#include "array/routes.h"
#include "bundle/bundle.h"
#include "bundle/regions.h"

namespace tilewright::validation {

// A descriptor that a channel runs once the configuration is loaded.
struct DescriptorUse {
  Channel channel;
  int id = 0;
  Descriptor descriptor;

  std::string str() const;  // "descriptor 3 of S2MM 0 of (0, 2)"
};

class DecodedBundle {
 public:
  explicit DecodedBundle(const Bundle& examined);

  // The tiles whose memory and locks some channel of this tile can use. Which channels reach a neighbour is
  // not certain, so only our conventions narrow this, to Configuration::windows.
  std::vector<Window> windows(Channel channel) const;
  std::vector<Window> windows(const CoreProgram& program) const { return device.core_windows(program.tile); }
  // With the manifest's name for it, where there is one.
  std::string describe(Channel channel) const;
  std::string describe(TileLock lock) const;

  // Calls visit(tile, port, setting) for each enabled output of each switch.
  template <typename Visitor>
  void for_each_enabled_output(Visitor visit) const {
    for (const TileConfiguration& tile : configuration.tiles()) {
      for (size_t i = 0; i < tile.outputs.size(); ++i) {
        const SwitchOutput setting = decode_switch_output(tile.outputs[i]);
        if (setting.enabled) visit(tile, output_ports(device, tile.kind)[i], setting);
      }
    }
  }

  const Bundle& bundle;
  const Manifest& manifest;
  const Device& device;
  const Configuration configuration;
  const std::vector<Route> routes;
  // Those whose effect is known: up to the first that we do not model, and none if they may be for another
  // kernel of the file.
  const std::span<const Instruction> instructions;
  const RegionIndex regions;
  std::vector<DescriptorUse> descriptors;  // of compute and memory tiles
  std::set<Channel> started;               // by the configuration or the instructions
  // Why the configuration does not give the routes that a call uses; empty if it does.
  std::string_view why_routes_are_unknown;
};

}  // namespace tilewright::validation
