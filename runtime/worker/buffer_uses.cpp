#include "runtime/worker/buffer_uses.h"

#include <algorithm>
#include <set>

namespace tilewright::worker {
namespace {

// Bytes that one port uses at some firing; or a constant, which has no instance.
struct BufferUse {
  TileAddress place;
  int64_t bytes = 0;
  int instance = -1;
  size_t port = 0;

  auto operator<=>(const BufferUse&) const = default;
};

void collect(const Bundle& bundle, const CoreProgram& program, std::span<const Window> windows,
             const std::vector<CoreOp>& body, std::set<BufferUse>& uses) {
  for (const auto& [op] : body) {
    if (const auto* loop = std::get_if<LoopOp>(&op)) collect(bundle, program, windows, loop->body, uses);
    const auto* call = std::get_if<CallOp>(&op);
    if (call == nullptr) continue;
    for (size_t port = 0; port < call->arguments.size(); ++port) {
      const auto* buffer = std::get_if<BufferArgument>(&call->arguments[port]);
      if (buffer == nullptr) continue;
      for (const uint32_t slot : program.rings[buffer->ring].slots) {
        if (const auto place =
                bundle.device().resolve_memory(windows, slot + buffer->offset, buffer->bytes)) {
          uses.insert({*place, buffer->bytes, call->instance, port});
        }
      }
    }
  }
}

std::set<BufferUse> uses_of(const Bundle& bundle) {
  std::set<BufferUse> uses;
  for (const CoreProgram& program : bundle.programs) {
    collect(bundle, program, bundle.device().core_windows(program.tile), program.body, uses);
  }
  return uses;
}

}  // namespace

std::vector<GuardedRegion> find_buffer_regions(const Bundle& bundle, const std::vector<bool>& loads_vectors) {
  const std::set<BufferUse> uses = uses_of(bundle);
  std::vector<GuardedRegion> guarded;
  for (const Region& region : bundle.manifest.regions) {
    const auto first = uses.lower_bound({{region.tile, region.address}});
    const auto end = uses.lower_bound({{region.tile, static_cast<uint32_t>(region.address + region.bytes)}});
    if (first == end) continue;
    const bool overhung =
        std::any_of(first, end, [&](const BufferUse& use) { return loads_vectors[use.instance]; });
    guarded.push_back({region.tile, region.address, region.bytes, overhung ? kVectorOverhang : 0});
  }
  return guarded;
}

std::vector<std::vector<bool>> find_shared_inputs(const Bundle& bundle) {
  std::set<BufferUse> uses = uses_of(bundle);
  std::erase_if(uses, [&](const BufferUse& use) {
    return bundle.manifest.instances[use.instance].parameters[use.port].role != ParameterRole::Input;
  });
  for (const Region& region : bundle.manifest.regions) {
    if (region.kind == RegionKind::Constant) uses.insert({{region.tile, region.address}, region.bytes});
  }

  std::vector<std::vector<bool>> shared;
  shared.reserve(bundle.manifest.instances.size());
  for (const ManifestInstance& instance : bundle.manifest.instances)
    shared.emplace_back(instance.parameters.size());
  for (auto first = uses.begin(); first != uses.end(); ++first) {
    for (auto second = std::next(first); second != uses.end(); ++second) {
      if (second->place.tile != first->place.tile ||
          second->place.offset >= first->place.offset + first->bytes)
        break;
      // Two ports of one instance may take different slots of a ring; the checked run sees any harm in that.
      if (first->instance == second->instance) continue;
      if (first->instance >= 0) shared[first->instance][first->port] = true;
      if (second->instance >= 0) shared[second->instance][second->port] = true;
    }
  }
  return shared;
}

}  // namespace tilewright::worker
