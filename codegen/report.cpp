#include <nlohmann/json.hpp>

#include "codegen/compile.h"
#include "codegen/native/machine_code.h"
#include "simulator/timing/estimate.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Estimate& estimate) {
  Json tiles = Json::array();
  for (const CoreLoad& core : estimate.cores)
    tiles.push_back(
        {{"tile", {core.tile.column, core.tile.row}}, {"kernels", core.kernels}, {"use", core.use}});
  Json links = Json::array();
  for (const LinkLoad& link : estimate.links) {
    Json sinks = Json::array();
    for (const Endpoint& sink : link.circuit.sinks) sinks.push_back(sink.str());
    links.push_back(
        {{"from", link.circuit.source.str()}, {"to", sinks}, {"bytes", link.bytes}, {"use", link.use}});
  }
  return {{"seconds", estimate.seconds},
          {"bottleneck", estimate.bottleneck},
          {"clock_mhz", estimate.clock_mhz},
          {"launch_seconds", estimate.launch_seconds},
          {"tiles", tiles},
          {"links", links},
          {"bounded", estimate.bounded}};
}

std::string report_with(const GeneratedDesign& design, const std::vector<Diagnostic>& warnings) {
  const Layout& layout = design.mapping.layout;
  const Device& device = *design.mapping.device;

  Json tiles = Json::object();
  for (const ManifestInstance& instance : design.bundle.manifest.instances) {
    tiles[instance.name] = {instance.tile.column, instance.tile.row};
  }
  Json resources = Json::array();
  for (const TileUse& use : layout.use) {
    const TileLimits& limits = device.limits(use.tile);
    const auto share = [](int64_t used, int64_t available) {
      return Json{{"used", used}, {"available", available}};
    };
    resources.push_back({{"tile", {use.tile.column, use.tile.row}},
                         {"kind", name_of(device.kind(use.tile))},
                         {"memory_bytes", share(use.memory_bytes, limits.memory_bytes)},
                         {"input_channels", share(use.input_channels, limits.channels)},
                         {"output_channels", share(use.output_channels, limits.channels)},
                         {"descriptors", share(use.descriptors, limits.descriptors)},
                         {"locks", share(use.locks, limits.locks)}});
  }
  // Kernels that keep state cannot be copied, so they limit what more copies could gain.
  Json limited_by = Json::array();
  for (const Node& node : design.graph->nodes) {
    if (node.kind == NodeKind::Kernel && !node.kernel.stateless) limited_by.push_back(node.name);
  }
  const Json whole = {{"device", device.name},
                      {"columns", layout.columns},
                      {"tiles", tiles},
                      {"stream_hops", layout.stream_hops},
                      {"resources", resources},
                      {"instruction_bytes", instruction_words(design.bundle).size() * kWordBytes},
                      {"estimate", to_json(estimate(design.bundle))},
                      {"replication", {{"copies", design.copies}, {"limited_by_stateful", limited_by}}},
                      {"unchecked", unchecked_sizes(design.bundle, warnings)}};
  return whole.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string report(const GeneratedDesign& design) { return report_with(design, {}); }
std::string report(const Design& design) { return report_with(design, design.warnings); }

}  // namespace tilewright
