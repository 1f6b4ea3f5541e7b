#include "codegen/generate/array_setup.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "codegen/generate/switch_setup.h"
#include "device/dma_tasks.h"
#include "device/registers.h"
#include "placer/ir/slots.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

// A ring as one DMA channel sees it. Without locks it is overwritten freely.
struct ServedRing {
  const Ring* ring;
  std::optional<LockPair> locks;
};

class SetupWriter {
 public:
  explicit SetupWriter(const Mapping& mapping)
      : mapping_(mapping), plan_(mapping.plan), layout_(mapping.layout), device_(*mapping.device) {}

  std::vector<Command> run() && {
    for (const FifoId fifo : plan_.fifos.ids()) lanes_.push_back(find_lanes(plan_, fifo));
    const CoreControl enable{.enabled = true};
    const CoreControl reset{.reset = true};
    set_core_control(enable, {});
    reset_core_channels(true);
    load_memories();
    clear_stores();
    reset_core_channels(false);
    set_core_control(reset, reset);
    set_core_control(reset, {});
    set_locks();
    for (const FlowId flow : plan_.flows.ids()) start_channels(plan_.flows[flow], mapping_.layout_of(flow));
    std::ranges::move(switch_setup(mapping_), std::back_inserter(commands_));
    set_core_control(enable, enable);
    return std::move(commands_);
  }

 private:
  template <typename Visit>
  void for_each_end(Visit visit) const {
    for (const FlowId index : plan_.flows.ids()) {
      const Flow& flow = plan_.flows[index];
      visit(flow, flow.source, mapping_.layout_of(index).source);
      for (size_t sink = 0; sink < flow.sinks.size(); ++sink)
        visit(flow, flow.sinks[sink], mapping_.layout_of(index).sinks[sink]);
    }
  }

  void set_core_control(const CoreControl& field, const CoreControl& value) {
    for (const CoreId core : plan_.cores.ids()) {
      commands_.emplace_back(
          MaskWrite{core_control_address(mapping_.layout_of(core).tile), encode(field), encode(value)});
    }
  }

  // A channel that an earlier application left running would write over what is loaded.
  void reset_core_channels(bool is_held) {
    const uint32_t reset = encode(TileKind::Compute, ChannelControl{.reset = true});
    for (const Tile tile : compute_tiles()) {
      for (const Direction direction : {Direction::ToMemory, Direction::ToStream}) {
        for (int number = 0; number < device_.limits(tile).channels; ++number) {
          commands_.emplace_back(
              MaskWrite{control_address(device_, {tile, direction, number}), reset, is_held ? reset : 0});
        }
      }
    }
  }

  std::set<Tile> compute_tiles() const {
    std::set<Tile> tiles;
    for (const CoreId core : plan_.cores.ids()) tiles.insert(mapping_.layout_of(core).tile);
    return tiles;
  }

  void load_memories() {
    for (const CoreId core : plan_.cores.ids()) {
      for (size_t index = 0; const std::string& contents : mapping_.cores[core].contents) {
        const Location place = mapping_.layout_of(core).reservations[index++];
        if (contents.empty()) continue;
        BlockWrite block{address_of({place.tile, place.address}),
                         std::vector<uint32_t>(contents.size() / kWordBytes)};
        std::memcpy(block.words.data(), contents.data(), contents.size());
        commands_.emplace_back(std::move(block));
      }
    }
  }

  void clear_stores() {
    const IdVector<StoreId, Store>& stores = mapping_.schedule->storage.stores;
    const int64_t tile_bytes = device_.limits(TileKind::Memory).memory_bytes;
    for (const StoreId store : stores.ids()) {
      for (const AccessPattern& run : stores[store].zeroed) {
        for (const AccessPattern& part : cut_at_multiples(run, tile_bytes)) {
          const auto [tile, address] = mapping_.places_of(store)[part.offset / tile_bytes];
          commands_.emplace_back(
              BlockWrite{address_of({tile, static_cast<uint32_t>(address + part.offset % tile_bytes)}),
                         std::vector<uint32_t>(part.run / kWordBytes)});
        }
      }
    }
  }

  void set_lock(Tile tile, int id, size_t value) {
    commands_.emplace_back(
        Write{lock_address(device_, {tile, id}), encode_lock_value(static_cast<int>(value))});
  }

  void set_locks() {
    for (const Tile tile : compute_tiles()) {
      for (int id = 0; id < device_.limits(tile).locks; ++id) set_lock(tile, id, 0);
    }
    const auto set_pair = [&](const Ring& ring, const LockPair& locks) {
      set_lock(ring.tile, locks.free, ring.slots.size());
      set_lock(ring.tile, locks.full, 0);
    };
    for_each_end([&](const Flow&, const Terminal&, const EndLayout& end) {
      if (end.locks) set_pair(layout_.rings[end.ring], *end.locks);
    });
    for (const FifoId fifo : lanes_.ids()) {
      for (const ServedRing& lane : fifo_rings(fifo)) {
        if (lane.locks) set_pair(*lane.ring, *lane.locks);
      }
    }
  }

  std::vector<ServedRing> fifo_rings(FifoId fifo) const {
    std::vector<ServedRing> rings;
    for (size_t index = 0; const LaneLayout& lane : mapping_.layout_of(fifo)) {
      const bool is_read = static_cast<bool>(lanes_[fifo][index++].reader);
      rings.push_back({&layout_.rings[lane.ring], is_read ? std::optional(lane.locks) : std::nullopt});
    }
    return rings;
  }

  void start_channels(const Flow& flow, const NetLayout& net) {
    start_channel(flow, flow.source, net.source, net.packet_id);
    for (size_t sink = 0; sink < flow.sinks.size(); ++sink)
      start_channel(flow, flow.sinks[sink], net.sinks[sink], {});
  }

  void start_channel(const Flow& flow, const Terminal& terminal, const EndLayout& end,
                     std::optional<int> packet_id) {
    if (!end.channel || terminal.site == Site::Host) return;
    if (terminal.site == Site::Core) {
      start_cycle(*end.channel, {{&layout_.rings[end.ring], end.locks}}, core_pieces(flow, device_),
                  packet_id);
    } else {
      start_cycle(*end.channel, fifo_rings(terminal.fifo()),
                  fifo_pieces(plan_.fifos[terminal.fifo()], lanes_[terminal.fifo()], terminal,
                              end.channel->channel.direction, device_),
                  packet_id);
    }
  }

  // A chain of descriptors that goes round the slots for ever. A ring's first piece acquires; its last
  // releases.
  void start_cycle(const ChannelUse& use, const std::vector<ServedRing>& rings,
                   const std::vector<Piece>& pieces, std::optional<int> packet_id) {
    const Tile tile = use.channel.tile;
    const Window own = device_.channel_windows(use.channel).front();
    const bool fills = use.channel.direction == Direction::ToMemory;
    const size_t count = rings[0].ring->slots.size() * pieces.size();
    ensure(use.descriptors.size() >= count, "a channel has a descriptor for each piece of each slot");
    for (size_t index = 0; index < count; ++index) {
      const auto piece = pieces.begin() + static_cast<int64_t>(index % pieces.size());
      const auto& [ring, locks] = rings[piece->lane];
      const auto in_ring = [&](const Piece& other) { return other.lane == piece->lane; };
      const AccessPattern order = piece->order != nullptr ? *piece->order : run_of(piece->bytes);
      Descriptor descriptor = describe(order, device_.limits(tile)).value();
      descriptor.address =
          own.address_base + ring->slots[index / pieces.size()] + piece->offset + order.offset;
      descriptor.has_next = true;
      descriptor.next = use.descriptors[(index + 1) % count];
      descriptor.packet = packet_id.has_value();
      descriptor.packet_id = packet_id.value_or(0);
      if (locks && std::none_of(pieces.begin(), piece, in_ring)) {
        descriptor.acquires = true;
        descriptor.acquire_lock = own.lock_base + (fills ? locks->free : locks->full);
        descriptor.acquire_value = -1;
      }
      if (locks && std::none_of(piece + 1, pieces.end(), in_ring)) {
        descriptor.release_lock = own.lock_base + (fills ? locks->full : locks->free);
        descriptor.release_value = 1;
      }
      commands_.emplace_back(BlockWrite{descriptor_address(device_, tile, use.descriptors[index]),
                                        encode(device_.kind(tile), descriptor)});
    }
    commands_.emplace_back(
        Write{queue_address(device_, use.channel), encode(device_.kind(tile), Task{use.descriptors[0]})});
  }

  const Mapping& mapping_;
  const Plan& plan_;
  const Layout& layout_;
  const Device& device_;
  IdVector<FifoId, std::vector<Lane>> lanes_;
  std::vector<Command> commands_;
};

}  // namespace

std::vector<Command> array_setup(const Mapping& mapping) { return SetupWriter(mapping).run(); }

}  // namespace tilewright
