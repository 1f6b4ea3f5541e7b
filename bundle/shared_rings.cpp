#include "bundle/shared_rings.h"

#include <algorithm>

namespace tilewright {
namespace {

void find_ring_users(const Bundle& bundle, const CoreProgram& program, const std::vector<CoreOp>& body,
                     std::map<TileAddress, SharedRing>& users) {
  const Device& device = bundle.device();
  const std::vector<ManifestInstance>& instances = bundle.manifest.instances;
  const std::vector<Window> windows = device.core_windows(program.tile);
  for (const CoreOp& step : body) {
    if (const auto* loop = std::get_if<LoopOp>(&step.op)) find_ring_users(bundle, program, loop->body, users);
    const auto* call = std::get_if<CallOp>(&step.op);
    if (call == nullptr || static_cast<size_t>(call->instance) >= instances.size()) continue;
    const std::vector<ManifestParameter>& parameters = instances[call->instance].parameters;
    for (size_t i = 0; i < std::min(parameters.size(), call->arguments.size()); ++i) {
      const auto* buffer = std::get_if<BufferArgument>(&call->arguments[i]);
      if (buffer == nullptr || static_cast<size_t>(buffer->ring) >= program.rings.size()) continue;
      const CoreRing& ring = program.rings[buffer->ring];
      const auto place =
          ring.slots.empty() ? std::nullopt : device.resolve_memory(windows, ring.slots.front(), 0);
      if (!place) continue;
      SharedRing& found = users[*place];
      found.ring = &ring;
      (is_written(parameters[i].role) ? found.writers : found.readers).insert(program.tile);
    }
  }
}

}  // namespace

std::map<TileAddress, SharedRing> find_shared_rings(const Bundle& bundle) {
  std::map<TileAddress, SharedRing> rings;
  for (const CoreProgram& program : bundle.programs) {
    if (bundle.device().contains(program.tile) && program.tile.column < bundle.manifest.columns)
      find_ring_users(bundle, program, program.body, rings);
  }
  std::erase_if(rings, [](const auto& entry) {
    const auto is_home = [&](Tile core) { return core == entry.first.tile; };
    return std::ranges::all_of(entry.second.writers, is_home) &&
           std::ranges::all_of(entry.second.readers, is_home);
  });
  return rings;
}

}  // namespace tilewright
