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

struct FiringBuffers {
  std::vector<NodePort> inputs;
  std::vector<NodePort> outputs;
};

// Inputs that take the same value can share a buffer, and count once. So does one that is updated in place.
FiringBuffers buffers_of_firing(const Schedule& schedule, StepId step) {
  const StepForm& form = schedule.form(step);
  const Node& node = schedule.graph->nodes[form.node];
  FiringBuffers buffers;
  std::set<std::tuple<Origin, int, int, int64_t>> seen;
  for (int i = 0; i < std::ssize(form.operands); ++i) {
    const Operand& operand = form.operands[i];
    if (seen.emplace(operand.origin, operand.source, operand.port, schedule.position(step, i)).second)
      buffers.inputs.push_back({node.inputs[i].name, operand.type});
  }
  for (size_t port = 0; port < form.results.size(); ++port) {
    if (std::ranges::count(node.kernel.in_place, node.outputs[port].parameter) == 0)
      buffers.outputs.push_back({node.outputs[port].name, form.results[port]});
  }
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

void check_firing(const Schedule& schedule, StepId step, int64_t tile_bytes, int64_t reach,
                  MemoryNeeds needs) {
  const GraphNodeId kernel = schedule.form(step).node;
  const Node& node = schedule.graph->nodes[kernel];
  const auto [inputs, outputs] = buffers_of_firing(schedule, step);
  std::vector<NodePort> buffers = inputs;
  buffers.insert(buffers.end(), outputs.begin(), outputs.end());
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

  Diagnostic refusal{.where = schedule.graph->lines[schedule.form(step).line],
                     .hint = advise_blocks(inputs, outputs, std::max(left, tile_bytes / 4))};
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

}  // namespace

void check_pins(const Graph& graph, const Device& device, int columns) {
  Netlist pinned;
  std::set<std::pair<int, int>> tiles;
  for (const Node& node : graph.nodes) {
    if (const auto& pin = node.kernel.tile; pin && tiles.insert(*pin).second)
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
  IdVector<FormId, bool> is_checked(graph.forms.size());
  for (const StepId step : schedule.steps.ids()) {
    if (is_checked[schedule.steps[step].form] || !graph.is_kernel(schedule.form(step).node)) continue;
    is_checked[schedule.steps[step].form] = true;
    check_firing(schedule, step, tile_bytes, reach, needs);
  }
}

}  // namespace tilewright
