#include "placer/layout/verify.h"

#include <algorithm>
#include <map>
#include <set>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Collects faults, each under the name of the part that is being checked.
class FaultList {
 public:
  void enter(std::string part) { part_ = std::move(part); }
  template <typename Key, typename Item>
  const Item& enter(std::string_view prefix, const IdVector<Key, Item>& items, Key id) {
    enter(format("{}{} '{}'", prefix, id.index, items[id].name));
    return items[id];
  }
  bool require(bool holds, std::string_view fault) {
    if (!holds) faults_.push_back(format("{}: {}", part_, fault));
    return holds;
  }
  bool empty() const { return faults_.empty(); }
  std::vector<std::string> take() { return std::move(faults_); }

 private:
  std::string part_;
  std::vector<std::string> faults_;
};

void check_depth(Depth depth, FaultList& faults) { faults.require(depth.least >= 1, "a ring has no slot"); }

void check_net_end(const Netlist& netlist, const Net& net, const NetEnd& end, FaultList& faults) {
  if (!faults.require(netlist.nodes.contains(end.node), "an end is at no node")) return;
  const TileKind kind = netlist.nodes[end.node].kind;
  if (kind == TileKind::Memory) {
    faults.require(end.fifo ? netlist.fifos.contains(end.fifo) && netlist.fifos[end.fifo].node == end.node
                            : netlist.nodes[end.node].issues_tokens,
                   "an end at a memory node names none of that node's fifos");
  } else {
    faults.require(!end.fifo, "an end away from the memory nodes names a fifo");
  }
  if (kind != TileKind::Interface) faults.require(end.descriptors_per_slot >= 1, "an end has no descriptor");
  if (kind != TileKind::Compute) return;
  faults.require(net.slot_bytes > 0, "its slots are empty");
  check_depth(end.depth, faults);
  check_depth(end.shared_depth, faults);
}

class LayoutVerifier {
 public:
  LayoutVerifier(const Netlist& netlist, const Device& device, const Layout& layout)
      : netlist_(netlist), device_(device), layout_(layout) {}

  std::vector<std::string> run() {
    check_shape();
    if (!faults_.empty()) return faults_.take();
    for (const NetlistNodeId node : netlist_.nodes.ids()) check_node(node);
    for (const RingId id : layout_.rings.ids()) {
      const Ring& ring = layout_.rings[id];
      faults_.enter(format("ring{}", id.index));
      for (const uint32_t slot : ring.slots) take_memory({ring.tile, slot}, ring.slot_bytes);
    }
    for (const NetlistFifoId fifo : netlist_.fifos.ids()) check_fifo(fifo);
    for (const NetId net : netlist_.nets.ids()) {
      check_ends(faults_.enter("net", netlist_.nets, net), layout_.nets.at(net));
      check_route(layout_.nets.at(net));
    }
    faults_.enter("the layout");
    require(owned_rings_.size() == layout_.rings.size(), "a ring has no owner");
    require(hops_ == layout_.stream_hops, "stream_hops is wrong");
    check_use();
    return faults_.take();
  }

 private:
  bool require(bool holds, std::string_view fault) { return faults_.require(holds, fault); }

  // What the other checks need before they can index the layout.
  void check_shape() {
    faults_.enter("the layout");
    if (!require(layout_.nodes.size() == netlist_.nodes.size() &&
                     layout_.fifos.size() == netlist_.fifos.size() &&
                     layout_.nets.size() == netlist_.nets.size(),
                 "it does not have the netlist's nodes, fifos and nets")) {
      return;
    }
    for (const NetlistNodeId id : netlist_.nodes.ids()) {
      const NetlistNode& node = faults_.enter("node", netlist_.nodes, id);
      require(layout_.nodes[id].reservations.size() == node.reservations.size(),
              "a reservation has no place");
    }
    for (const NetlistFifoId id : netlist_.fifos.ids()) {
      const NetlistFifo& fifo = faults_.enter("fifo", netlist_.fifos, id);
      require(layout_.fifos[id].size() == fifo.lane_bytes.size(), "it has the wrong number of lanes");
      for (const LaneLayout& lane : layout_.fifos[id])
        require(layout_.rings.contains(lane.ring), "a lane has no ring");
    }
    for (const NetId id : netlist_.nets.ids()) {
      const Net& net = faults_.enter("net", netlist_.nets, id);
      const NetLayout& placed = layout_.nets[id];
      if (!require(placed.sinks.size() == net.sinks.size(), "it has the wrong number of sinks")) continue;
      check_shape(net.source, placed.source);
      for (size_t i = 0; i < net.sinks.size(); ++i) check_shape(net.sinks[i], placed.sinks[i]);
    }
  }

  void check_shape(const NetEnd& end, const EndLayout& served) {
    if (is_core(end)) {
      require(layout_.rings.contains(served.ring), "an end at a core has no ring");
    } else {
      require(served.channel.has_value(), "an end away from the cores has no channel");
    }
  }

  bool exists(Tile tile) const { return device_.contains(tile) && tile.column < layout_.columns; }
  Tile tile_of(NetlistNodeId node) const { return layout_.nodes.at(node).tile; }
  bool is_core(const NetEnd& end) const { return netlist_.nodes[end.node].kind == TileKind::Compute; }

  bool reaches(Tile core, Tile memory) const {
    return exists(core) && device_.kind(core) == TileKind::Compute &&
           std::ranges::count(device_.core_windows(core), memory, &Window::tile) > 0;
  }

  void take_memory(Location start, int64_t bytes) {
    const int64_t end = start.address + bytes;
    require(exists(start.tile) && end <= device_.limits(start.tile).memory_bytes,
            "a buffer is outside memory");
    require(start.address % device_.vector_alignment == 0, "a buffer is misaligned");
    for (const auto& [first, last] : memory_[start.tile])
      require(end <= first || last <= start.address, "buffers overlap");
    memory_[start.tile].emplace_back(start.address, end);
    use_[start.tile].memory_bytes += bytes + (-bytes & (device_.vector_alignment - 1));
  }

  void take_lock(Tile tile, int lock) {
    require(lock >= 0 && lock < device_.limits(tile).locks, "a lock does not exist");
    require(locks_.emplace(tile, lock).second, "a lock is used twice");
    ++use_[tile].locks;
  }

  void take_locks(const Ring& ring, LockPair locks) {
    take_lock(ring.tile, locks.free);
    take_lock(ring.tile, locks.full);
    require(ring.slots.size() <= device_.limits(ring.tile).max_lock_value, "a lock cannot count that high");
  }

  const Ring& own_ring(RingId number, int64_t bytes, Depth depth) {
    const Ring& ring = layout_.rings.at(number);
    require(owned_rings_.insert(number).second, "a ring has two owners");
    require(ring.slot_bytes == bytes, "a ring's slots have the wrong size");
    require(ring.slots.size() >= depth.least && ring.slots.size() <= std::max(depth.least, depth.wanted),
            "a ring has the wrong depth");
    return ring;
  }

  void take_channel(const ChannelUse& use, Tile tile, Direction direction, size_t descriptors) {
    const Channel channel = use.channel;
    require(channel.tile == tile && channel.direction == direction, "a channel is in the wrong place");
    require(channel.number >= 0 && channel.number < device_.limits(tile).channels,
            "a channel does not exist");
    require(channels_.insert(channel).second, "a channel is used twice");
    require(use.descriptors.size() == descriptors, "a channel has the wrong number of descriptors");
    for (const int descriptor : use.descriptors) {
      require(device_.can_use_descriptor(channel, descriptor), "a descriptor is outside its channel's pool");
      require(descriptors_.emplace(tile, descriptor).second, "a descriptor is used twice");
    }
    ++(direction == Direction::ToMemory ? use_[tile].input_channels : use_[tile].output_channels);
    use_[tile].descriptors += static_cast<int>(descriptors);
  }

  void check_node(NetlistNodeId number) {
    const NetlistNode& node = faults_.enter("node", netlist_.nodes, number);
    const NodeLayout& placed = layout_.nodes.at(number);
    require(exists(placed.tile) && device_.kind(placed.tile) == node.kind,
            "a node is on the wrong kind of tile");
    require(node.pin.value_or(placed.tile) == placed.tile, "a pin is ignored");
    for (const NetlistNodeId other : netlist_.nodes.ids()) {
      const bool may_share = other == number || (node.kind != TileKind::Compute && !node.exclusive);
      require(may_share || tile_of(other) != placed.tile, "a node does not have its tile to itself");
    }
    for (int i = 0; i < node.reservations.size(); ++i) {
      const Location location = placed.reservations.at(i);
      take_memory(location, node.reservations[i].bytes);
      if (node.kind == TileKind::Memory && require(location.tile == placed.tile, "a store left its tile"))
        continue;
      require(reaches(placed.tile, location.tile), "a reservation is out of reach");
      require(location.tile == placed.tile || (i > 0 && !node.reservations[i].own_tile),
              "a reservation left its tile");
      require(i > 0 || location.address == 0, "the stack is not at address 0");
    }
    require(placed.locks.size() == node.locks, "a node has the wrong number of locks");
    for (const int lock : placed.locks) take_lock(placed.tile, lock);
  }

  size_t depth_of_fifo(NetlistFifoId fifo) const {
    return layout_.rings.at(layout_.fifos.at(fifo).at(0).ring).slots.size();
  }

  void check_fifo(NetlistFifoId number) {
    const NetlistFifo& fifo = faults_.enter("fifo", netlist_.fifos, number);
    for (int i = 0; i < fifo.lane_bytes.size(); ++i) {
      const LaneLayout& lane = layout_.fifos.at(number).at(i);
      const Ring& ring = own_ring(lane.ring, fifo.lane_bytes[i], fifo.depth);
      require(ring.tile == tile_of(fifo.node), "a fifo is not in its node's tile");
      require(ring.slots.size() == depth_of_fifo(number), "a fifo's lanes differ in depth");
      take_locks(ring, lane.locks);
    }
  }

  void check_end(const Net& net, const NetEnd& end, const EndLayout& served, Direction direction,
                 Depth depth) {
    const Tile tile = tile_of(end.node);
    if (!is_core(end)) {
      require(!served.ring && !served.locks, "an end away from the cores has a ring or locks");
      const size_t descriptors =
          !end.fifo ? device_.limits(tile).queue_depth : depth_of_fifo(end.fifo) * end.descriptors_per_slot;
      take_channel(served.channel.value(), tile, direction, descriptors);
      require(!end.reaches_neighbours || served.channel->channel.number < kNeighbourChannels,
              "a channel does not reach its neighbours");
      return;
    }
    const Ring& ring = own_ring(served.ring, net.slot_bytes, depth);
    require(reaches(tile, ring.tile), "a ring is out of its core's reach");
    require(served.locks.has_value() == served.channel.has_value(), "locks and channel do not go together");
    if (!served.channel) return;
    if (served.locks) take_locks(ring, *served.locks);
    take_channel(*served.channel, ring.tile, direction, ring.slots.size() * end.descriptors_per_slot);
    require(net.slot_bytes <= kWordBytes * device_.limits(tile).max_length_words * end.descriptors_per_slot,
            "a slot is too long for its descriptors");
  }

  void check_ends(const Net& net, const NetLayout& placed) {
    Depth source_depth = placed.source.channel ? net.source.depth : Depth{1, 1};
    for (int i = 0; i < net.sinks.size(); ++i) {
      const NetEnd& sink = net.sinks[i];
      const EndLayout& served = placed.sinks.at(i);
      const bool is_loop = is_core(sink) && sink.node == net.source.node;
      if (served.channel) {
        require(!is_loop, "a core streams to itself");
        check_end(net, sink, served, Direction::ToMemory, sink.depth);
        continue;
      }
      const Ring& ring = layout_.rings.at(served.ring);
      require(served.ring == placed.source.ring, "a sink has neither a channel nor the source's ring");
      require(reaches(tile_of(sink.node), ring.tile), "a shared ring is out of a reader's reach");
      require(served.locks.has_value() != is_loop, "a reader has locks if and only if it is another core");
      if (served.locks) take_locks(ring, *served.locks);
      source_depth = {std::max(source_depth.least, sink.shared_depth.least),
                      std::max(source_depth.wanted, sink.shared_depth.wanted)};
    }
    check_end(net, net.source, placed.source, Direction::ToStream, source_depth);
  }

  // Follows the settings from the source's channel; they must lead to the sinks' and nowhere else.
  void check_route(const NetLayout& net) {
    using Place = std::pair<Tile, Port>;
    const auto place_of = [&](const ChannelUse& use) {
      return Place(use.channel.tile, device_.port_of(use.channel));
    };
    std::set<Place> wanted;
    for (const EndLayout& sink : net.sinks) {
      if (sink.channel) wanted.insert(place_of(*sink.channel));
    }
    require(wanted.empty() != net.source.channel.has_value(), "only one side of a stream has a channel");
    std::vector<Place> inputs;
    if (net.source.channel) inputs.push_back(place_of(*net.source.channel));
    std::set<Place> reached;
    std::set<std::pair<Tile, Tile>> edges;
    size_t followed = 0;
    while (!inputs.empty() && followed <= net.route.size()) {
      const auto [tile, input] = inputs.back();
      inputs.pop_back();
      const size_t before = followed;
      for (const Connection& connection : net.route) {
        if (connection.tile != tile || connection.input != input) continue;
        ++followed;
        require(device_.can_connect(device_.kind(tile), input, connection.output), "a switch cannot do that");
        const auto [user, is_free] =
            outputs_.try_emplace({tile, connection.output}, net.packet_id.has_value());
        require(is_free || (user->second && net.packet_id), "a switch output is used twice");
        if (const auto link = device_.across(tile, connection.output, layout_.columns)) {
          inputs.emplace_back(link->tile, link->input);
          edges.emplace(tile, link->tile);
        } else {
          reached.emplace(tile, connection.output);
        }
      }
      require(followed > before, "a route has a dead end");
    }
    require(reached == wanted, "a route does not end at its sinks");
    require(followed == net.route.size(), "a route has settings that carry nothing");
    hops_ += static_cast<int>(edges.size());
  }

  void check_use() {
    require(layout_.use.size() == use_.size(), "the wrong tiles are listed as used");
    for (const TileUse& listed : layout_.use) {
      const TileUse& counted = use_[listed.tile];
      require(listed.memory_bytes == counted.memory_bytes &&
                  listed.input_channels == counted.input_channels &&
                  listed.output_channels == counted.output_channels &&
                  listed.descriptors == counted.descriptors && listed.locks == counted.locks,
              "a tile's use is misreported");
    }
  }

  const Netlist& netlist_;
  const Device& device_;
  const Layout& layout_;
  FaultList faults_;
  std::map<Tile, std::vector<std::pair<int64_t, int64_t>>> memory_;
  std::map<Tile, TileUse> use_;
  std::set<std::pair<Tile, int>> locks_;
  std::set<std::pair<Tile, int>> descriptors_;
  std::map<std::pair<Tile, Port>, bool> outputs_;  // whether each carries packets
  std::set<Channel> channels_;
  std::set<RingId> owned_rings_;
  int hops_ = 0;
};

}  // namespace

std::vector<std::string> find_faults(const Netlist& netlist) {
  FaultList faults;
  for (const NetlistNodeId id : netlist.nodes.ids()) {
    const NetlistNode& node = faults.enter("node", netlist.nodes, id);
    faults.require(node.kind != TileKind::Interface || node.reservations.empty(),
                   "an interface node has reservations");
    faults.require(node.locks >= 0, "its number of locks is negative");
    for (const Reservation& reservation : node.reservations)
      faults.require(reservation.bytes >= 0, "a reservation's size is negative");
  }
  for (const NetlistFifoId id : netlist.fifos.ids()) {
    const NetlistFifo& fifo = faults.enter("fifo", netlist.fifos, id);
    faults.require(netlist.nodes.contains(fifo.node) && netlist.nodes[fifo.node].kind == TileKind::Memory,
                   "it is not at a memory node");
    faults.require(!fifo.lane_bytes.empty(), "it has no lane");
    for (const int64_t bytes : fifo.lane_bytes) faults.require(bytes > 0, "a lane is empty");
    check_depth(fifo.depth, faults);
  }
  for (const NetId id : netlist.nets.ids()) {
    const Net& net = faults.enter("net", netlist.nets, id);
    faults.require(!net.sinks.empty(), "it has no sink");
    faults.require(net.traffic >= 0, "its traffic is negative");
    check_net_end(netlist, net, net.source, faults);
    for (const NetEnd& sink : net.sinks) check_net_end(netlist, net, sink, faults);
  }
  return faults.take();
}

std::vector<std::string> find_faults(const Netlist& netlist, const Device& device, const Layout& layout) {
  return LayoutVerifier(netlist, device, layout).run();
}

}  // namespace tilewright
