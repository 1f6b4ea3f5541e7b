#include "codegen/graph_kernels.h"

#include <algorithm>

#include "kernels/kernel.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

void check_stateless(const Graph& graph, const Node& node, const Footprint& footprint) {
  if (!node.kernel.stateless || footprint.static_bytes == 0) return;
  throw KernelError({.id = "not-stateless",
                     .message = format("'{}' is declared stateless, but has the writable statics {}",
                                       node.name, quoted_list(footprint.statics)),
                     .where = graph.lines[node.line],
                     .hint = "make them const or local, or drop `stateless=True`"},
                    Builtin::Value);
}

// On the NPU a kernel waits for ever at an end of the cascade that leads nowhere.
void check_cascade(const Graph& graph, GraphNodeId id, const Footprint& footprint) {
  const Node& node = graph.nodes[id];
  const bool lacks_receiver = footprint.puts_cascade && !node.cascade_to;
  if (!lacks_receiver &&
      (!footprint.gets_cascade || std::ranges::count(graph.nodes, id, &Node::cascade_to) > 0))
    return;
  throw GraphError(
      {.id = "cascade",
       .message = format(lacks_receiver ? "'{}' puts words on the cascade, which leads to no kernel"
                                        : "'{}' gets words from the cascade, which no kernel feeds",
                         node.name),
       .where = graph.lines[node.line],
       .hint = "join the kernels with tw.cascade(first, second, ...), and call each"});
}

int64_t derived_stack(const Footprint& footprint) {
  // For the frames and spills that come on top of a kernel's local arrays.
  constexpr int64_t kMargin = kDefaultStackBytes / 2;
  return round_up(footprint.stack_bytes + kMargin, kDefaultStackBytes);
}

void check_stack(const Graph& graph, const Node& node, const Footprint& footprint) {
  if (node.kernel.stack_bytes.value_or(footprint.stack_bytes) >= footprint.stack_bytes) return;
  throw KernelError(
      {.id = "stack-too-small",
       .message = format("the locals of '{}' take at least {}, and it has stack={}", node.name,
                         counted(footprint.stack_bytes, "byte"), *node.kernel.stack_bytes),
       .where = graph.lines[node.line],
       .notes = {"on the NPU, a stack that overflows overwrites a buffer"},
       .hint = format("pass stack={}, or leave it out to have it derived", derived_stack(footprint))},
      Builtin::Value);
}

}  // namespace

IdVector<GraphNodeId, int> number_sources(const Graph& graph) {
  IdVector<GraphNodeId, int> numbers;
  std::vector<const KernelSource*> distinct;
  for (const Node& node : graph.nodes) {
    int& number = numbers.emplace_back(-1);
    if (node.kind != NodeKind::Kernel) continue;
    const KernelSource& source = node.kernel.type->source;
    const auto same =
        std::ranges::find_if(distinct, [&](const KernelSource* other) { return *other == source; });
    number = static_cast<int>(same - distinct.begin());
    if (same == distinct.end()) distinct.push_back(&source);
  }
  return numbers;
}

GraphKernels build_graph_kernels(const Graph& graph, const Device& device) {
  GraphKernels kernels{.source_of = number_sources(graph)};
  for (const GraphNodeId id : graph.nodes.ids()) {
    if (kernels.source_of[id] == std::ssize(kernels.sources))
      kernels.sources.push_back(current_source(*graph.nodes[id].kernel.type));
  }
  kernels.built = build_kernels(kernels.sources, {.architecture = device.architecture});
  for (const GraphNodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    const int source = kernels.source_of[id];
    if (source < 0) continue;
    check_stateless(graph, node, kernels.built[source].compiled.footprint);
    check_stack(graph, node, kernels.built[source].compiled.footprint);
    check_cascade(graph, id, kernels.built[source].compiled.footprint);
  }
  return kernels;
}

std::vector<KernelMemory> memory_needs(const GraphKernels& kernels) {
  std::vector<KernelMemory> needs;
  for (const int source : kernels.source_of) {
    KernelMemory& need = needs.emplace_back();
    if (source < 0) continue;
    const Footprint& footprint = kernels.built[source].compiled.footprint;
    need = {derived_stack(footprint),   footprint.static_bytes,
            footprint.constant_bytes,   source,
            footprint.stores_unaligned, footprint.static_bytes > 0 || footprint.sets_modes};
  }
  return needs;
}

bool keeps_state(const Graph& graph, const GraphKernels& kernels) {
  for (const GraphNodeId id : graph.nodes.ids()) {
    if (kernels.source_of[id] < 0 || graph.nodes[id].kernel.stateless) continue;
    const Footprint& footprint = kernels.built[kernels.source_of[id]].compiled.footprint;
    if (footprint.static_bytes > 0 || footprint.sets_modes) return true;
  }
  return false;
}

std::vector<Diagnostic> overhang_warnings(const Mapping& mapping, MemoryNeeds needs) {
  std::vector<Diagnostic> warnings;
  const Graph& graph = mapping.plan.graph();
  for (const CoreId core : mapping.cores.ids()) {
    for (const GraphNodeId kernel : mapping.plan.cores[core]) {
      if (mapping.cores[core].pads_outputs || !pads_outputs(graph, {&kernel, 1}, needs)) continue;
      warnings.push_back(
          {.id = "store-overhang",
           .message = format("'{}' makes unaligned stores, and memory is too full to pad its outputs",
                             graph.nodes[kernel].name),
           .where = graph.lines[graph.nodes[kernel].line],
           .notes = {"on the NPU, such a store at the end of a buffer also writes back the bytes after it"},
           .hint = "pass smaller blocks, or store the last vector of each output with `aie::store_v`",
           .severity = Severity::Warning});
    }
  }
  return warnings;
}

std::vector<Diagnostic> stack_warnings(const Graph& graph, const GraphKernels& kernels) {
  std::vector<Diagnostic> warnings;
  for (const GraphNodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    const int source = kernels.source_of[id];
    if (source < 0 || node.kernel.stack_bytes) continue;
    const Footprint& footprint = kernels.built[source].compiled.footprint;
    if (footprint.unbounded_stack.empty()) continue;
    warnings.push_back(
        {.id = "stack-unchecked",
         .message = format("the build cannot tell how much stack '{}' needs: {}", node.name,
                           footprint.unbounded_stack),
         .where = footprint.unbounded_at.file.empty() ? graph.lines[node.line] : footprint.unbounded_at,
         .notes = {format("it gets {}; on the NPU, a stack that overflows overwrites a buffer",
                          counted(derived_stack(footprint), "byte"))},
         .hint = "give the kernel `stack=`, with the most bytes that it can take",
         .severity = Severity::Warning});
  }
  return warnings;
}

}  // namespace tilewright
