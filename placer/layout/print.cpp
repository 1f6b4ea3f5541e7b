#include "placer/layout/print.h"

#include "support/format.h"

namespace tilewright {
namespace {

std::string text_of(Depth depth) {
  return depth.wanted > depth.least ? format("{}..{}", depth.least, depth.wanted)
                                    : std::to_string(depth.least);
}

template <typename Integer>
std::string list_of(const std::vector<Integer>& numbers, std::string_view pattern = "{}") {
  std::vector<std::string> parts;
  parts.reserve(numbers.size());
  for (const Integer number : numbers) parts.push_back(format(pattern, number));
  return format("[{}]", join(parts, ", "));
}

template <typename Key, typename Item>
std::string heading(std::string_view prefix, const IdVector<Key, Item>& items, Key id) {
  return format("{}{} '{}'", prefix, id.index, items.contains(id) ? items[id].name : "?");
}

bool is_core(const Netlist& netlist, const NetEnd& end) {
  return netlist.nodes.contains(end.node) && netlist.nodes[end.node].kind == TileKind::Compute;
}

std::string text_of(const Netlist& netlist, const NetEnd& end) {
  std::string text = format("node{} '{}'", end.node.index, end.name);
  if (end.fifo) text += format(", fifo{}", end.fifo.index);
  if (end.descriptors_per_slot != 1) text += format(", {} descriptors a slot", end.descriptors_per_slot);
  if (is_core(netlist, end)) text += ", depth " + text_of(end.depth);
  return text;
}

std::string text_of(LockPair locks) { return format("locks [{}, {}]", locks.free, locks.full); }

std::string text_of(const EndLayout& end) {
  std::vector<std::string> parts;
  if (end.ring) parts.push_back(format("ring{}", end.ring.index));
  if (end.locks) parts.push_back(text_of(*end.locks));
  if (end.channel)
    parts.push_back(
        format("{}, descriptors {}", end.channel->channel.str(), list_of(end.channel->descriptors)));
  return join(parts, ", ");
}

}  // namespace

std::string to_text(const Netlist& netlist) {
  std::string text;
  for (const NetlistNodeId id : netlist.nodes.ids()) {
    const NetlistNode& node = netlist.nodes[id];
    text += format("{}: {}", heading("node", netlist.nodes, id), name_of(node.kind));
    if (node.pin) text += ", pinned to " + node.pin->str();
    if (node.exclusive) text += ", exclusive";
    if (node.locks != 0) text += ", " + counted(node.locks, "lock");
    text += '\n';
    for (const auto& [name, bytes, own_tile] : node.reservations)
      text += format("  reserve '{}': {}{}\n", name, counted(bytes, "byte"), own_tile ? ", own tile" : "");
  }
  for (const NetlistFifoId id : netlist.fifos.ids()) {
    const NetlistFifo& fifo = netlist.fifos[id];
    text += format("{}: node{}, lanes of {} bytes, depth {}\n", heading("fifo", netlist.fifos, id),
                   fifo.node.index, list_of(fifo.lane_bytes), text_of(fifo.depth));
  }
  for (const NetId id : netlist.nets.ids()) {
    const Net& net = netlist.nets[id];
    text += format("{}: {} a slot, {} a call\n", heading("net", netlist.nets, id),
                   counted(net.slot_bytes, "byte"), grouped(net.traffic));
    text += format("  from {}\n", text_of(netlist, net.source));
    for (const NetEnd& sink : net.sinks) {
      const bool can_share = is_core(netlist, net.source) && is_core(netlist, sink);
      text += format("  to {}{}\n", text_of(netlist, sink),
                     can_share ? format(", or {} if shared", text_of(sink.shared_depth)) : "");
    }
  }
  return text;
}

std::string to_text(const Netlist& netlist, const Layout& layout) {
  std::string text =
      format("{}, {}\n", counted(layout.columns, "column"), counted(layout.stream_hops, "stream hop"));
  for (const NetlistNodeId id : layout.nodes.ids()) {
    const NodeLayout& node = layout.nodes[id];
    text += format("{}: {}{}\n", heading("node", netlist.nodes, id), node.tile.str(),
                   node.locks.empty() ? "" : ", locks " + list_of(node.locks));
    for (const auto& [tile, address] : node.reservations)
      text += format("  reserve {:#x} of {}\n", address, tile.str());
  }
  for (const RingId id : layout.rings.ids()) {
    const Ring& ring = layout.rings[id];
    text += format("ring{}: {} at {} of {}\n", id.index, counted(ring.slot_bytes, "byte"),
                   list_of(ring.slots, "{:#x}"), ring.tile.str());
  }
  for (const NetlistFifoId id : layout.fifos.ids()) {
    text += heading("fifo", netlist.fifos, id) + ":\n";
    for (const auto& [ring, locks] : layout.fifos[id])
      text += format("  lane ring{}, {}\n", ring.index, text_of(locks));
  }
  for (const NetId id : layout.nets.ids()) {
    const NetLayout& net = layout.nets[id];
    text += format("{}:\n  from {}\n", heading("net", netlist.nets, id), text_of(net.source));
    for (const auto& [tile, input, output] : net.route)
      text += format("  via {}: {} -> {}\n", tile.str(), input.str(), output.str());
    for (const EndLayout& sink : net.sinks) text += format("  to {}\n", text_of(sink));
  }
  for (const TileUse& use : layout.use) {
    text += format("tile {}: {}, {} in and {} out, {}, {}\n", use.tile.str(),
                   counted(use.memory_bytes, "byte"), counted(use.input_channels, "channel"),
                   use.output_channels, counted(use.descriptors, "descriptor"), counted(use.locks, "lock"));
  }
  return text;
}

}  // namespace tilewright
