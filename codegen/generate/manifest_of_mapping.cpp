#include "codegen/generate/manifest_of_mapping.h"

#include <algorithm>
#include <filesystem>

#include "codegen/graph_kernels.h"
#include "support/format.h"
#include "support/installation.h"

namespace tilewright {
namespace {

ManifestInstance instance_of(const Node& node, const std::vector<ScalarSource>& scalars,
                             const NodeLayout& place) {
  ManifestInstance instance{
      .name = node.name,
      .entry = node.kernel.type->source.entry,
      .tile = place.tile,
      .outputs = node.kernel.overwrites ? OutputStart::Overwritten : OutputStart::Cleared,
      .is_generated = node.kernel.is_generated};
  for (const Parameter& parameter : node.kernel.type->parameters) {
    instance.parameters.push_back({parameter.name, parameter.c_type,
                                   parameter.is_buffer ? ParameterRole::Input : ParameterRole::Scalar,
                                   parameter.element});
  }
  for (const NodePort& port : node.inputs) instance.parameters[port.parameter].array = port.type;
  for (const NodePort& port : node.outputs) {
    instance.parameters[port.parameter].array = port.type;
    instance.parameters[port.parameter].role = std::ranges::count(node.kernel.in_place, port.parameter) > 0
                                                   ? ParameterRole::InOut
                                                   : ParameterRole::Output;
  }
  for (size_t index = 0; index < scalars.size(); ++index) {
    if (scalars[index].kind != ScalarSource::Kind::Runtime) continue;
    const Location block = place.reservations[scalars[index].reservation];
    ManifestParameter& parameter = instance.parameters[node.scalars[index].parameter];
    parameter.runtime = {block.tile, static_cast<uint32_t>(block.address + scalars[index].offsets[0]),
                         node.scalars[index].first_bits,
                         std::ranges::count(node.kernel.size_parameters, parameter.name) > 0};
  }
  return instance;
}

void add_cores(Manifest& manifest, const Mapping& mapping) {
  std::map<GraphNodeId, ManifestInstance> by_node;
  for (const CoreId core : mapping.cores.ids()) {
    const CoreData& data = mapping.cores[core];
    const NodeLayout& place = mapping.layout_of(core);
    for (const auto& [node, scalars] : data.scalars)
      by_node[node] = instance_of(mapping.plan.graph().nodes[node], scalars, place);
    for (size_t index = 0; index < data.reservations.size(); ++index) {
      const RegionKind kind = index == 0                                ? RegionKind::Stack
                              : data.statics == static_cast<int>(index) ? RegionKind::Statics
                              : data.contents[index].empty()            ? RegionKind::Parameters
                                                                        : RegionKind::Constant;
      const auto [tile, address] = place.reservations[index];
      manifest.regions.push_back(
          {data.reservations[index].name, kind, tile, address, data.reservations[index].bytes});
    }
    for (const int lock : place.locks) {
      manifest.locks.push_back({place.tile, lock, "the start of a call",
                                mapping.plan.graph().nodes[mapping.plan.cores[core][0]].line.index});
    }
  }
  const IdVector<GraphNodeId, Node>& nodes = mapping.plan.graph().nodes;
  const IdVector<GraphNodeId, int> sources = number_sources(mapping.plan.graph());
  for (auto& [node, instance] : by_node) {
    instance.source = sources[node];
    if (nodes[node].cascade_to)
      instance.cascade_to =
          static_cast<int>(std::distance(by_node.begin(), by_node.find(nodes[node].cascade_to)));
    if (nodes[node].copy_of) instance.copy_of = nodes[nodes[node].copy_of].name;
    manifest.instances.push_back(std::move(instance));
  }
}

void add_stores(Manifest& manifest, const Mapping& mapping) {
  const IdVector<StoreId, Store>& stores = mapping.schedule->storage.stores;
  const int64_t tile_bytes = mapping.device->limits(TileKind::Memory).memory_bytes;
  for (const StoreId store : stores.ids()) {
    for (int64_t left = stores[store].bytes; const auto& [tile, address] : mapping.places_of(store)) {
      manifest.regions.push_back(
          {stores[store].name, RegionKind::Store, tile, address, std::min(left, tile_bytes)});
      left -= tile_bytes;
    }
  }
}

void add_rings(Manifest& manifest, const Mapping& mapping) {
  const Layout& layout = mapping.layout;
  const auto name_slots = [&](RingId index, const std::string& name) {
    const Ring& ring = layout.rings[index];
    for (const uint32_t slot : ring.slots)
      manifest.regions.push_back({name, RegionKind::Slot, ring.tile, slot, ring.slot_bytes});
  };
  const auto name_locks = [&](RingId ring, LockPair locks, const std::string& name, LineId line) {
    manifest.locks.push_back({layout.rings[ring].tile, locks.free, "room in " + name, line.index});
    manifest.locks.push_back({layout.rings[ring].tile, locks.full, "data in " + name, line.index});
  };
  const auto name_end = [&](const Terminal& terminal, const EndLayout& end, RingId source_ring) {
    if (end.ring && end.ring != source_ring) name_slots(end.ring, terminal.name);
    if (end.locks) name_locks(end.ring, *end.locks, terminal.name, terminal.line);
  };

  for (const FlowId id : mapping.plan.flows.ids()) {
    const Flow& flow = mapping.plan.flows[id];
    const NetLayout& net = mapping.layout_of(id);
    name_end(flow.source, net.source, {});
    for (size_t sink = 0; sink < flow.sinks.size(); ++sink)
      name_end(flow.sinks[sink], net.sinks[sink], net.source.ring);
  }
  for (const FifoId id : mapping.plan.fifos.ids()) {
    const Fifo& fifo = mapping.plan.fifos[id];
    const std::vector<LaneLayout>& lanes = mapping.layout_of(id);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      const std::string name = lanes.size() == 1 ? fifo.name : format("{} lane {}", fifo.name, lane);
      name_slots(lanes[lane].ring, name);
      name_locks(lanes[lane].ring, lanes[lane].locks, name, fifo.line);
    }
  }
}

}  // namespace

Manifest manifest_of(const Mapping& mapping) {
  const Graph& graph = mapping.plan.graph();
  Manifest manifest{.application = graph.name,
                    .producer = std::string(version()),
                    .device = std::string(mapping.device->name),
                    .columns = mapping.layout.columns,
                    .lines = graph.lines};
  // The same program gives the same bytes from any folder.
  for (SourceLocation& line : manifest.lines) line.file = std::filesystem::path(line.file).filename();
  for (const HostBufferId index : graph.call_order) {
    const HostBuffer& buffer = graph.buffers[index];
    manifest.buffers.push_back({buffer.name, buffer.label, buffer.type,
                                buffer.is_index ? buffer.type.bytes() : buffer.bytes_read,
                                buffer.bytes_written, index.index});
  }
  for (int index = 0; const HostBuffer& buffer : graph.buffers) {
    if (std::ranges::count(graph.call_order, HostBufferId(index++)) == 0 && buffer.is_callers() &&
        !buffer.label.empty())
      manifest.unused_arguments.push_back(buffer.label);
  }
  for (const OperatorLine& each : graph.operators) manifest.operators.push_back({each.line.index, each.name});
  add_cores(manifest, mapping);
  add_rings(manifest, mapping);
  add_stores(manifest, mapping);
  return manifest;
}

}  // namespace tilewright
