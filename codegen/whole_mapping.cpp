#include "codegen/whole_mapping.h"

#include <algorithm>
#include <string>

#include "bundle/limits.h"
#include "codegen/generate/generate.h"
#include "placer/configurations.h"
#include "simulator/dry_run.h"
#include "simulator/packet_hazards.h"
#include "simulator/timing/estimate.h"
#include "support/format.h"
#include "support/log.h"

namespace tilewright {
namespace {

Mapping map_one(const Graph& graph, MappingOptions options, MemoryNeeds needs, const PassObserver& observe) {
  options.allows_packets = true;
  Mapping mapping = map(graph, options, needs, observe);
  if (std::ranges::none_of(mapping.layout.nets,
                           [](const NetLayout& net) { return net.packet_id.has_value(); }))
    return mapping;
  const Bundle bundle = generate({&mapping, 1});
  if (!dry_run(bundle) && !find_packet_hazard(bundle)) return mapping;
  log(LogLevel::Debug, "its packets could block each other");
  options.allows_packets = false;
  return map(graph, options, needs, observe);
}

std::vector<std::string> kernels_with_state(const Graph& graph, MemoryNeeds needs) {
  std::vector<std::string> names;
  for (const GraphNodeId node : graph.nodes.ids()) {
    if (!graph.is_kernel(node) || graph.nodes[node].kernel.stateless) continue;
    // Without measures of its code, only a promise shows that it has none.
    if (needs.empty() || needs[graph.original_of(node).index].keeps_state)
      names.push_back(graph.nodes[node].name);
  }
  return names;
}

}  // namespace

std::vector<Mapping> map_whole(const Graph& graph, const MappingOptions& options, MemoryNeeds needs,
                               const PassObserver& observe) {
  const MapOne one = [&](const Graph& part) { return map_one(part, options, needs, observe); };
  const std::vector<std::string> stateful = kernels_with_state(graph, needs);
  std::vector<Mapping> whole;
  try {
    whole.push_back(one(graph));
  } catch (const MappingError& error) {
    if (error.certainty() == Certainty::Proven || !graph.operators.empty() ||
        error.diagnostic().id == "depth-too-small")
      throw;
    if (stateful.empty()) whole = map_in_parts(graph, one, kMaxConfigurations);
    if (!whole.empty()) return whole;
    if (stateful.empty() || needs.empty()) throw;
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.notes.push_back(
        format("several configurations would reset the statics or modes of {}", quoted_list(stateful)));
    throw MappingError(std::move(diagnostic), error.certainty());
  }
  if (!whole[0].is_cramped || !stateful.empty() || !graph.operators.empty()) return whole;
  const double seconds = estimate(generate(whole)).seconds;
  const auto affordable = static_cast<int>(
      std::min<double>(seconds / Timing::of(*whole[0].device).reconfiguration_seconds, kMaxConfigurations));
  std::vector<Mapping> parts = affordable < 2 ? std::vector<Mapping>() : map_in_parts(graph, one, affordable);
  return !parts.empty() && estimate(generate(parts)).seconds < seconds ? std::move(parts) : std::move(whole);
}

}  // namespace tilewright
