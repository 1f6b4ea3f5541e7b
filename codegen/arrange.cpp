// Maps a graph and generates its bundle, for one number of copies or for the best.
#include <algorithm>

#include "codegen/compile.h"
#include "codegen/remedy.h"
#include "graph/replication.h"
#include "simulator/timing/estimate.h"
#include "support/format.h"

namespace tilewright {
namespace {

constexpr int kMaxCopies = 256;

// Of a Design, the graph and the mapping.
Design map_copies(const Request& request, MemoryNeeds needs) {
  const auto& [graph, options, copies] = request;
  if (copies < 1 || copies > kMaxCopies) {
    throw GraphError(
        {.id = "bad-replicate",
         .message = format("replicate must be from 1 to {}, or \"auto\", not {}", kMaxCopies, copies)});
  }
  Design design{.graph = copies == 1 ? graph : std::make_shared<const Graph>(replicate(*graph, copies)),
                .copies = copies};
  design.mapping = map(*design.graph, options, needs);
  return design;
}

Design arrange_copies(const Request& request, MemoryNeeds needs) {
  Design design = map_copies(request, needs);
  design.bundle = generate(design.mapping);
  return design;
}

Design make_or_advise(Design (*make)(const Request&, MemoryNeeds), const Request& request,
                      MemoryNeeds needs) {
  try {
    return make(request, needs);
  } catch (const MappingError& error) {
    throw with_remedy(error, request,
                      [&](const Request& other) { return make(other, needs).mapping.layout.columns; });
  }
}

// A copy for each column or two; as many as have a tile for each kernel; and a whole pipeline on each tile,
// which balances kernels of any cost.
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

Design arrange(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
               std::optional<int> copies, MemoryNeeds needs) {
  Design best = make_or_advise(arrange_copies, {graph, options, copies.value_or(1)}, needs);
  if (copies) return best;
  // More copies must earn their tiles.
  constexpr double kWorthwhile = 0.95;
  double best_seconds = estimate(best.bundle).seconds;
  for (const int count : promising_copies(*graph, options)) {
    try {
      Design design = arrange_copies({graph, options, count}, needs);
      if (const double seconds = estimate(design.bundle).seconds; seconds < kWorthwhile * best_seconds) {
        best = std::move(design);
        best_seconds = seconds;
      }
    } catch (const MappingError& error) {
      log(LogLevel::Debug, format("{} copies do not fit: {}", count, error.diagnostic().message));
    }
  }
  return best;
}

Design place(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
             std::optional<int> copies) {
  std::vector<KernelMemory> needs;
  try {
    needs = memory_needs(*graph, Device::named(options.device));
  } catch (const KernelError& error) {
    log(LogLevel::Debug, "placing without the kernels' sizes: " + error.diagnostic().message);
  }
  if (copies == 1) return make_or_advise(map_copies, {graph, options}, needs);
  check_complete(*graph);
  return arrange(graph, options, copies, needs);
}

}  // namespace tilewright
