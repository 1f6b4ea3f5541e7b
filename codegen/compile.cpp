// The stages, in order:
//
//   kernels     compile each kernel for the host, to learn its stack and statics
//   replicate   deal the firings of stateless kernels out among copies         |  once for each
//   map         Graph to Mapping, or to one for each configuration             |  number of copies
//   generate    Mapping to Bundle                                              |  that is tried
//   estimate    with `kBestCopies`: time the bundle, and keep the quickest     |
//   link        compile the cores' machine code, if there is a toolchain; map again if it needs more memory
//   encode      write the xclbin
//   validate    read it back, and check it
#include "codegen/compile.h"

#include <algorithm>
#include <ranges>

#include "codegen/copy_search.h"
#include "codegen/generate/generate.h"
#include "codegen/graph_kernels.h"
#include "codegen/link.h"
#include "codegen/pass_dump.h"
#include "codegen/remedy.h"
#include "codegen/watchdog.h"
#include "codegen/whole_mapping.h"
#include "graph/replication.h"
#include "simulator/timing/estimate.h"
#include "validator/validator.h"

namespace tilewright {
namespace {

// The stages that may be tried more than once.
struct MiddleStages {
  MemoryNeeds needs;
  CostSource costs;
  PassObserver observe;
  StageClock& clock;

  MappedGraph mapped(const BuildRequest& request) const {
    check_copies(request.copies);
    std::shared_ptr<const Graph> graph = request.graph;
    if (request.copies > 1) {
      clock.enter("replicate");
      graph = std::make_shared<const Graph>(replicate(*graph, request.copies));
      observe("replicate", graph.get());
    }
    clock.enter("map");
    MappingOptions options = request.options;
    options.counted_cycles = [&](GraphNodeId node, LineId line) -> int64_t {
      const auto found = costs().find(graph->nodes[node].name);
      if (found == costs().end()) return 0;
      const auto at_line = std::ranges::find(found->second, line.index, &CountedFiring::line);
      return at_line == found->second.end() ? 0 : at_line->cycles;
    };
    try {
      return {graph, request.copies, map_whole(*graph, options, needs, observe)};
    } catch (const MappingError&) {
      // Padding is not worth a refusal: overhang_warnings() tells of its absence.
      std::vector<KernelMemory> unpadded(needs.begin(), needs.end());
      for (KernelMemory& need : unpadded) need.pads_outputs = false;
      if (std::ranges::equal(unpadded, needs)) throw;
      return {graph, request.copies, map_whole(*graph, options, unpadded, observe)};
    }
  }

  GeneratedDesign generated(const BuildRequest& request) const {
    MappedGraph placed = mapped(request);
    clock.enter("generate");
    Bundle bundle = generate(placed.configurations);
    return {std::move(placed), std::move(bundle), costs};
  }

  double estimated(const GeneratedDesign& design) const {
    clock.enter("estimate");
    return estimate(design.counted()).seconds;
  }

  // Runs `stages`. A refusal gains a hint that has been tried, out of the observer's sight.
  template <typename Result>
  Result or_advise(Result (MiddleStages::*stages)(const BuildRequest&) const,
                   const BuildRequest& request) const {
    try {
      return (this->*stages)(request);
    } catch (const MappingError& error) {
      const MiddleStages unobserved{needs, costs, observe_nothing, clock};
      throw with_remedy(error, request, [&](const BuildRequest& other) {
        return (unobserved.*stages)(other).mapping().layout.columns;
      });
    }
  }

  GeneratedDesign best(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
                       std::optional<int> copies) const {
    GeneratedDesign first = or_advise(&MiddleStages::generated, {graph, options, copies.value_or(1)});
    if (copies) return first;
    return search_copies(
        std::move(first), options, [&](int count) { return generated({graph, options, count}); },
        [&](const GeneratedDesign& design) { return estimated(design); });
  }
};

KernelFacts facts_of(const std::shared_ptr<const Graph>& graph, const GraphKernels& kernels,
                     const Device& device) {
  std::vector<SourceTree> sources;
  sources.reserve(kernels.built.size());
  for (const BuiltKernel& kernel : kernels.built) sources.push_back(kernel.tree);
  return {memory_needs(kernels), counted_on_demand(graph, std::move(sources), device.architecture)};
}

void append(std::vector<Diagnostic>& warnings, std::vector<Diagnostic> more) {
  std::ranges::move(more, std::back_inserter(warnings));
}

}  // namespace

IdVector<GraphNodeId, Tile> MappedGraph::tiles() const {
  IdVector<GraphNodeId, Tile> tiles(graph->nodes.size());
  for (const Mapping& each : std::views::reverse(configurations)) {
    for (const GraphNodeId node : tiles.ids()) {
      if (each.tiles[node] != Tile{}) tiles[node] = each.tiles[node];
    }
  }
  return tiles;
}

Bundle GeneratedDesign::counted() const {
  Bundle copy = bundle;
  add_costs(copy, costs());
  return copy;
}

SharedBytes counted_xclbin(const Design& design) {
  return design.costs().empty() ? design.xclbin : SharedBytes(write_xclbin(design.counted()));
}

Design compile(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
               std::optional<int> copies, const CoreToolchain& toolchain) {
  StageClock clock;
  PassDump dump = PassDump::from_environment(*graph);
  check_complete(*graph);

  clock.enter("kernels");
  GraphKernels kernels = build_graph_kernels(*graph, Device::named(options.device));
  const auto [needs, costs] = facts_of(graph, kernels, Device::named(options.device));

  GeneratedDesign design = MiddleStages{needs, costs, dump.observer(), clock}.best(graph, options, copies);
  dump.write("generate", design.bundle);

  clock.enter("link");
  std::vector<Diagnostic> warnings = design.graph->warnings;
  std::vector<KernelBuild> builds;
  for (size_t index = 0; BuiltKernel & kernel : kernels.built) {
    builds.push_back({kernels.sources[index++].entry, kernel.compiled.was_cached});
    append(warnings, std::move(kernel.warnings));
    design.bundle.sources.push_back(std::move(kernel.tree));
  }
  for (Bundle& next : design.bundle.later) next.sources = design.bundle.sources;
  append(warnings, link(design, needs, toolchain, [&](MemoryNeeds measured) {
           GeneratedDesign again =
               MiddleStages{measured, costs, dump.observer(), clock}.best(graph, options, copies);
           clock.enter("link");
           return again;
         }));
  design.bundle.manifest.keeps_state = keeps_state(*graph, kernels);
  for (Bundle& next : design.bundle.later) next.manifest.keeps_state = false;
  for (const Mapping& mapping : design.configurations) append(warnings, overhang_warnings(mapping, needs));
  // The chip's compiler, where there is one, has had its own say on stacks.
  if (!design.bundle.manifest.has_machine_code) append(warnings, stack_warnings(*graph, kernels));

  clock.enter("encode");
  SharedBytes xclbin = write_xclbin(design.bundle);

  // What is checked is what was encoded, not what was meant.
  clock.enter("validate");
  require_sound(read_shared_xclbin(xclbin));
  // Counting is worth its time here only for a design that an NPU can run.
  if (std::optional<Diagnostic> warning =
          watchdog_warning(design, design.bundle.manifest.has_machine_code ? costs() : KernelCosts()))
    warnings.push_back(std::move(*warning));

  return {std::move(design), std::move(xclbin), std::move(builds), std::move(warnings),
          std::move(clock).finish()};
}

GeneratedDesign map_and_generate(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
                                 std::optional<int> copies, MemoryNeeds needs, const PassObserver& observe,
                                 const CostSource& costs) {
  StageClock clock;
  return MiddleStages{needs, costs, observe, clock}.best(graph, options, copies);
}

KernelFacts kernel_facts(const std::shared_ptr<const Graph>& graph, const Device& device) {
  return facts_of(graph, build_graph_kernels(*graph, device), device);
}

MappedGraph map_to_describe(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
                            std::optional<int> copies) {
  KernelFacts facts;
  try {
    facts = kernel_facts(graph, Device::named(options.device));
  } catch (const KernelError& error) {
    log(LogLevel::Debug, "placing without the kernels' sizes: " + error.diagnostic().message);
  }
  StageClock clock;
  PassDump dump = PassDump::from_environment(*graph);
  const MiddleStages stages{facts.needs, facts.costs, dump.observer(), clock};
  if (copies == 1) return stages.or_advise(&MiddleStages::mapped, {graph, options});
  check_complete(*graph);
  return stages.best(graph, options, copies);
}

}  // namespace tilewright
