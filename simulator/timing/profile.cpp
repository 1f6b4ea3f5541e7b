#include "simulator/timing/profile.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "simulator/timing/estimate.h"

namespace tilewright {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(Tile tile) { return {tile.column, tile.row}; }

// Machine code does not say where one kernel ends, so those of a core count as one.
std::string kernels_on(const Manifest& manifest, Tile tile) {
  std::vector<std::string> names;
  for (const ManifestInstance& instance : manifest.instances) {
    if (instance.tile == tile) names.push_back(instance.name);
  }
  return names.empty() ? "core " + tile.str() : join(names, "+");
}

}  // namespace

std::string profile(const Bundle& bundle, std::span<const TimedCall> calls) {
  Json kernels = Json::object();
  Json cores = Json::array();
  Json links = Json::array();
  std::vector<Estimate> parts;
  int64_t cycles = 0;
  for (const TimedCall& call : calls) {
    const Manifest& manifest = bundle.configurations().at(parts.size())->manifest;
    parts.push_back(summarise(call, manifest));
    cycles += call.cycles;
    for (const ExecutedCore& core : call.executed) {
      cores.push_back({{"tile", json_of(core.tile)}, {"issued", core.issued}, {"stalled", core.stalled}});
      Json& kernel = kernels[kernels_on(manifest, core.tile)];
      const auto more = [&](const char* key, int64_t count) {
        return count + (kernel.is_null() ? 0 : kernel[key].get<int64_t>());
      };
      kernel = {{"firings", more("firings", core.kernel_starts)},
                {"cycles", more("cycles", core.issued)},
                {"macs", more("macs", core.macs)},
                {"origin", "executed"}};
    }
  }
  const Estimate whole = in_turn(parts, Timing::of(bundle.device()));
  for (const LinkLoad& link : whole.links) {
    Json sinks = Json::array();
    for (const Endpoint& sink : link.circuit.sinks) sinks.push_back(sink.str());
    links.push_back(
        {{"from", link.circuit.source.str()}, {"to", sinks}, {"bytes", link.bytes}, {"use", link.use}});
  }
  const Json report = {{"seconds", whole.seconds},
                       {"cycles", cycles},
                       {"clock_mhz", whole.clock_mhz},
                       {"bottleneck", whole.bottleneck},
                       {"kernels", kernels},
                       {"cores", cores},
                       {"links", links}};
  return report.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tilewright
