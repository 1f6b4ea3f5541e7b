#include "validator/decoded_bundle.h"

#include <algorithm>

namespace tilewright::validation {
namespace {

bool is_switch_register(RegisterKind kind) {
  return kind == RegisterKind::SwitchOutput || kind == RegisterKind::SwitchInput ||
         kind == RegisterKind::SwitchSlot || kind == RegisterKind::Mux || kind == RegisterKind::Demux;
}

// Control packets write registers, and their contents are in a host buffer.
bool sends_control_packets(const DecodedBundle& decoded) {
  return std::ranges::any_of(decoded.routes, [&](const Route& route) {
    return route.source.channel && decoded.started.contains(*route.source.channel) &&
           std::ranges::any_of(route.sinks,
                               [](const RouteEnd& sink) { return sink.port.kind == PortKind::Control; });
  });
}

std::span<const Instruction> known_instructions(const Bundle& bundle) {
  if (bundle.origin.other_kernels > 0 && !bundle.has_manifest()) return {};
  return {bundle.instructions.begin(),
          std::ranges::find_if(bundle.instructions, [](const Instruction& instruction) {
            const auto* opaque = std::get_if<OpaqueOperation>(&instruction);
            return opaque != nullptr && !opaque->is_inert;
          })};
}

}  // namespace

std::string DescriptorUse::str() const { return format("descriptor {} of {}", id, channel.str()); }

DecodedBundle::DecodedBundle(const Bundle& examined)
    : bundle(examined),
      manifest(examined.manifest),
      device(examined.device()),
      configuration(device, manifest.columns, examined.configuration),
      routes(trace_routes(configuration)),
      instructions(known_instructions(examined)),
      regions(manifest.regions) {
  for (const Channel channel : configuration.channels()) {
    const TileConfiguration& tile = configuration.at(channel.tile);
    std::set<int> listed;
    for (const Task& task : configuration.at(channel).tasks) {
      started.insert(channel);
      if (tile.kind == TileKind::Interface || configuration.runs_out_of_order(channel) ||
          listed.contains(task.descriptor))
        continue;
      for (const int id : follow_chain(tile, task.descriptor).descriptors) {
        if (listed.insert(id).second) descriptors.push_back({channel, id, tile.descriptor(id)});
      }
    }
  }
  for (const Instruction& instruction : instructions) {
    for_each_write(instruction, [&](const MaskWrite& write) {
      const Register target = classify(device, write.address);
      if (is_switch_register(target.kind)) why_routes_are_unknown = "the instructions change them";
      if (target.kind == RegisterKind::ChannelQueue && write.mask != 0 &&
          configuration.contains(target.tile)) {
        started.insert(target.channel());
      }
    });
  }
  if (why_routes_are_unknown.empty() && sends_control_packets(*this))
    why_routes_are_unknown = "control packets may change them";
}

std::vector<Window> DecodedBundle::windows(Channel channel) const {
  channel.number = 0;  // which has every window
  return configuration.windows(channel);
}

std::string DecodedBundle::describe(Channel channel) const {
  for (const DescriptorUse& use : descriptors) {
    if (use.channel != channel) continue;
    const auto place = device.resolve_memory(windows(channel), use.descriptor.address, 0);
    if (const Region* region = place ? regions.find(*place, 1) : nullptr)
      return format("{} ('{}')", channel.str(), region->name);
  }
  return device.kind(channel.tile) == TileKind::Interface ? channel.str() + " (the host)" : channel.str();
}

std::string DecodedBundle::describe(TileLock lock) const {
  for (const LockName& name : manifest.locks) {
    if (TileLock{name.tile, name.id} == lock) return format("{} ({})", lock.str(), name.meaning);
  }
  return lock.str();
}

}  // namespace tilewright::validation
