#include "codegen/copy_search.h"

#include <algorithm>

#include "support/format.h"
#include "support/log.h"

namespace tilewright {
namespace {

std::vector<int> promising_copies(const Graph& graph, const MappingOptions& options) {
  const Device& device = Device::named(options.device);
  const int columns = options.columns.value_or(device.columns);
  const auto tiles = static_cast<int>(device.tiles(TileKind::Compute, columns).size());
  int copied = 0;
  int single = 0;
  for (const Node& node : graph.nodes) {
    if (node.kind == NodeKind::Kernel) ++(node.kernel.stateless ? copied : single);
  }
  std::vector<int> counts = {2, columns / 2, columns, 2 * columns};
  if (copied > 0) counts.insert(counts.end(), {(tiles - single) / copied, tiles - single});
  std::erase_if(counts, [&](int count) {
    return count < 2 || (copied == 0 && single > 0) || count * copied > 8 * tiles;
  });
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

}  // namespace

void check_copies(int copies) {
  constexpr int kMaxCopies = 256;
  if (copies >= 1 && copies <= kMaxCopies) return;
  throw GraphError(
      {.id = "bad-replicate",
       .message = format("replicate must be from 1 to {}, or \"auto\", not {}", kMaxCopies, copies)});
}

GeneratedDesign search_copies(GeneratedDesign single, const MappingOptions& options,
                              const std::function<GeneratedDesign(int)>& build,
                              const std::function<double(const GeneratedDesign&)>& seconds_of) {
  // More copies must earn their tiles.
  constexpr double kWorthwhile = 0.95;
  const std::vector<int> counts = promising_copies(*single.graph, options);
  GeneratedDesign best = std::move(single);
  double best_seconds = seconds_of(best);
  for (const int count : counts) {
    try {
      GeneratedDesign design = build(count);
      if (const double seconds = seconds_of(design); seconds < kWorthwhile * best_seconds) {
        best = std::move(design);
        best_seconds = seconds;
      }
    } catch (const MappingError& error) {
      log(LogLevel::Debug, format("{} copies do not fit: {}", count, error.diagnostic().message));
    }
  }
  return best;
}

}  // namespace tilewright
