#include "placer/proofs.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "placer/block_advice.h"
#include "placer/layout/layout.h"
#include "support/format.h"

namespace tilewright {
namespace {

[[noreturn]] void refuse(Diagnostic diagnostic) {
  diagnostic.notes.emplace_back("this is proven: no placement can mend it");
  throw MappingError(std::move(diagnostic), Certainty::Proven);
}

// Inputs that take the same value can share a buffer, and count once.
std::vector<NodePort> buffers_of_firing(const Schedule& schedule, StepId step) {
  const StepForm& form = schedule.form(step);
  const Node& node = schedule.graph->nodes[form.node];
  std::vector<NodePort> buffers;
  std::set<std::tuple<Origin, int, int, int64_t>> seen;
  for (int i = 0; i < std::ssize(form.operands); ++i) {
    const Operand& operand = form.operands[i];
    if (seen.emplace(operand.origin, operand.source, operand.port, schedule.position(step, i)).second)
      buffers.push_back(node.inputs[i]);
  }
  buffers.insert(buffers.end(), node.outputs.begin(), node.outputs.end());
  return buffers;
}

// Neither can span two tiles.
void check_stack_and_statics(const Graph& graph, GraphNodeId kernel, int64_t stack, int64_t statics,
                             int64_t tile_bytes) {
  const Node& node = graph.nodes[kernel];
  if (stack > tile_bytes) {
    refuse({.id = "stack-size",
            .message = format("kernel '{}' needs a stack of {}; a tile has {}", node.name,
                              counted(stack, "byte"), grouped(tile_bytes)),
            .where = graph.lines[node.line],
            .hint = node.kernel.stack_bytes ? "give it a smaller `stack=`, or none"
                                            : "make its local arrays smaller"});
  }
  if (statics > tile_bytes) {
    refuse({.id = "data-size",
            .message = format(
                "the statics and constant tables of kernel '{}' take {}; a core has room for {}", node.name,
                counted(statics - kCoreTableBytes, "byte"), grouped(tile_bytes - kCoreTableBytes)),
            .where = graph.lines[node.line],
            .hint = format("make them smaller, or pass a table to the kernel as arrays of at most {} each",
                           counted(tile_bytes, "byte"))});
  }
}

void check_kernel(const Schedule& schedule, GraphNodeId kernel, int64_t tile_bytes, int64_t reach,
                  MemoryNeeds needs) {
  const Node& node = schedule.graph->nodes[kernel];
  const std::vector<NodePort> buffers = buffers_of_firing(schedule, schedule.firings[kernel].front());
  const auto bytes_of = [](const NodePort& port) { return port.type.bytes(); };
  const NodePort& largest = *std::ranges::max_element(buffers, {}, bytes_of);
  const int64_t stack = stack_bytes(*schedule.graph, {&kernel, 1}, needs);
  const int64_t statics = statics_bytes(*schedule.graph, {&kernel, 1}, needs);
  check_stack_and_statics(*schedule.graph, kernel, stack, statics, tile_bytes);
  int64_t total = 0;
  for (const NodePort& port : buffers) total += bytes_of(port);
  if (bytes_of(largest) <= tile_bytes && total + stack + statics <= reach) return;

  std::vector<std::string> sizes;
  sizes.reserve(buffers.size());
  for (const NodePort& port : buffers)
    sizes.push_back(format("'{}' takes {}", port.name, counted(bytes_of(port), "byte")));
  if (statics > 0) sizes.push_back(format("its statics take {}", counted(statics, "byte")));
  total += statics;
  // Blocks that fit the kernel's own tile fit wherever it is placed. If that is crowded, a neighbour's
  // serves.
  const int64_t left = tile_bytes - stack - statics;
  const std::span<const NodePort> inputs = std::span(buffers).first(buffers.size() - node.outputs.size());
  Diagnostic refusal{.where = schedule.graph->lines[node.line],
                     .hint = advise_blocks(inputs, node.outputs, std::max(left, tile_bytes / 4))};
  if (bytes_of(largest) > tile_bytes) {
    refusal.id = "buffer-too-large";
    refusal.message =
        format("'{}' of kernel '{}' needs {}, and no buffer can span two tiles' memories of {}", largest.name,
               node.name, counted(bytes_of(largest), "byte"), grouped(tile_bytes));
    refusal.notes = {format("{}: {} in all, where a core can reach {}", join(sizes, ", "), grouped(total),
                            grouped(reach))};
  } else {
    refusal.id = "tile-memory";
    refusal.message = format("kernel '{}' needs {} of data and {} of stack; a core can reach {}", node.name,
                             counted(total, "byte"), grouped(stack), grouped(reach));
    refusal.notes = {join(sizes, ", ")};
  }
  refuse(std::move(refusal));
}

void check_pass_through(const Graph& graph, const Node& node, int64_t tile_bytes) {
  const int64_t bytes = node.outputs[0].type.bytes();
  if (bytes <= tile_bytes) return;
  refuse({.id = "tile-memory",
          .message = format("'{}' passes on {} at a time; one memory tile has {}", node.name,
                            counted(bytes, "byte"), grouped(tile_bytes)),
          .where = graph.lines[node.line],
          .hint = advise_blocks(node.inputs, {}, tile_bytes / 2)});
}

}  // namespace

void check_pins(const Graph& graph, const Device& device, int columns) {
  Netlist pinned;
  for (const Node& node : graph.nodes) {
    if (const auto& pin = node.kernel.tile)
      pinned.nodes.push_back(
          {node.name, TileKind::Compute, graph.lines[node.line], Tile{pin->first, pin->second}});
  }
  if (std::optional<Shortfall> fault = count_shortfall(pinned, device, columns))
    refuse(std::move(fault->diagnostic));
}

void check_block_sizes(const Schedule& schedule, const Device& device, MemoryNeeds needs) {
  const Graph& graph = *schedule.graph;
  const int64_t tile_bytes = device.limits(TileKind::Compute).memory_bytes;
  int64_t reach = 0;
  for (const Tile core : device.tiles(TileKind::Compute, device.columns)) {
    reach = std::max(reach, std::ssize(device.core_windows(core)) * tile_bytes);
  }
  for (const GraphNodeId index : graph.nodes.ids()) {
    const Node& node = graph.nodes[index];
    if (node.kind == NodeKind::Kernel) check_kernel(schedule, index, tile_bytes, reach, needs);
    if (node.kind == NodeKind::PassThrough)
      check_pass_through(graph, node, device.limits(TileKind::Memory).memory_bytes);
  }
}

}  // namespace tilewright
