// Where the registers are: one table serves both to make an address and to classify one.
#include <algorithm>

#include "device/registers.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace tilewright {
namespace {

constexpr int kColumnShift = 25;
constexpr int kRowShift = 20;
constexpr uint32_t kTileBytes = 1U << kRowShift;
constexpr int kAddressableRows = 1 << (kColumnShift - kRowShift);
constexpr int kAddressableColumns = 1 << (32 - kColumnShift);

// `count` registers of `parts` words each, `stride` bytes apart.
struct Bank {
  RegisterKind kind;
  uint32_t base;
  int count = 1;
  int stride = kWordBytes;
  int parts = 1;
  Direction direction = Direction::ToMemory;
};

constexpr Direction kToStream = Direction::ToStream;

constexpr Bank kInterfaceBanks[] = {
    {RegisterKind::Descriptor, 0x1D000, 16, 0x20, 8},
    {RegisterKind::ChannelQueue, 0x1D204, 2, 8},
    {RegisterKind::ChannelQueue, 0x1D214, 2, 8, 1, kToStream},
    {RegisterKind::ChannelControl, 0x1D200, 2, 8},
    {RegisterKind::ChannelControl, 0x1D210, 2, 8, 1, kToStream},
    {RegisterKind::ChannelStatus, 0x1D220, 2},
    {RegisterKind::ChannelStatus, 0x1D228, 2, 4, 1, kToStream},
    {RegisterKind::Lock, 0x14000, 16, 0x10},
    {RegisterKind::SwitchOutput, 0x3F000, 22},
    {RegisterKind::SwitchInput, 0x3F100, 23},
    {RegisterKind::SwitchSlot, 0x3F200, 23, 0x10, kPacketSlots},
    {RegisterKind::Mux, 0x1F000},
    {RegisterKind::Demux, 0x1F004},
    {RegisterKind::Instrumentation, 0x15000, 0x400},
    {RegisterKind::Instrumentation, 0x31000, 0x1400},
    {RegisterKind::Instrumentation, 0x3FF00, 2},
};

constexpr Bank kMemoryBanks[] = {
    {RegisterKind::DataMemory, 0, 0x20000},
    {RegisterKind::Descriptor, 0xA0000, 48, 0x20, 8},
    {RegisterKind::ChannelQueue, 0xA0604, 6, 8},
    {RegisterKind::ChannelQueue, 0xA0634, 6, 8, 1, kToStream},
    {RegisterKind::ChannelControl, 0xA0600, 6, 8},
    {RegisterKind::ChannelControl, 0xA0630, 6, 8, 1, kToStream},
    {RegisterKind::ChannelStatus, 0xA0660, 6},
    {RegisterKind::ChannelStatus, 0xA0680, 6, 4, 1, kToStream},
    {RegisterKind::PadValue, 0xA06E0, 6, 4, 1, kToStream},
    {RegisterKind::Lock, 0xC0000, 64, 0x10},
    {RegisterKind::SwitchOutput, 0xB0000, 17},
    {RegisterKind::SwitchInput, 0xB0100, 18},
    {RegisterKind::SwitchSlot, 0xB0200, 18, 0x10, kPacketSlots},
    {RegisterKind::Instrumentation, 0x91000, 0x40},
    {RegisterKind::Instrumentation, 0x94000, 0x400},
    {RegisterKind::Instrumentation, 0xB0F00, 2},
};

constexpr Bank kComputeBanks[] = {
    {RegisterKind::DataMemory, 0, 0x4000},
    {RegisterKind::ProgramMemory, 0x20000, 0x1000},
    {RegisterKind::Descriptor, 0x1D000, 16, 0x20, 6},
    {RegisterKind::ChannelQueue, 0x1DE04, 2, 8},
    {RegisterKind::ChannelQueue, 0x1DE14, 2, 8, 1, kToStream},
    {RegisterKind::ChannelControl, 0x1DE00, 2, 8},
    {RegisterKind::ChannelControl, 0x1DE10, 2, 8, 1, kToStream},
    {RegisterKind::ChannelStatus, 0x1DF00, 2},
    {RegisterKind::ChannelStatus, 0x1DF10, 2, 4, 1, kToStream},
    {RegisterKind::Lock, 0x1F000, 16, 0x10},
    {RegisterKind::SwitchOutput, 0x3F000, 23},
    {RegisterKind::SwitchInput, 0x3F100, 25},
    {RegisterKind::SwitchSlot, 0x3F200, 25, 0x10, kPacketSlots},
    {RegisterKind::CoreControl, 0x32000},
    {RegisterKind::CoreStatus, 0x32004},
    {RegisterKind::Cascade, 0x36060},
    {RegisterKind::Instrumentation, 0x11000, 0x40},
    {RegisterKind::Instrumentation, 0x14000, 0x400},
    {RegisterKind::Instrumentation, 0x31500, 0x40},
    {RegisterKind::Instrumentation, 0x34000, 0x400},
    {RegisterKind::Instrumentation, 0x3FF00, 2},
};

std::span<const Bank> banks_of(TileKind tile) {
  if (tile == TileKind::Interface) return kInterfaceBanks;
  if (tile == TileKind::Memory) return kMemoryBanks;
  return kComputeBanks;
}

const Bank& bank_of(TileKind tile, RegisterKind kind, Direction direction = Direction::ToMemory) {
  for (const Bank& bank : banks_of(tile)) {
    if (bank.kind == kind && bank.direction == direction) return bank;
  }
  fail_invariant("the tile has the register", std::source_location::current());
}

uint32_t address_in(TileKind tile, const Register& target) {
  const Bank& bank = bank_of(tile, target.kind, target.direction);
  ensure(target.index >= 0 && target.index < bank.count && target.part >= 0 && target.part < bank.parts,
         "the tile has a register of this number");
  return address_of({target.tile, bank.base + target.index * bank.stride + target.part * kWordBytes});
}

uint32_t address_in(const Device& device, const Register& target) {
  ensure(device.contains(target.tile), "a register's tile is on the device");
  return address_in(device.kind(target.tile), target);
}

// Every device has the same switches.
using PortOrder = std::array<std::vector<Port>, 3>;
PortOrder port_order(const Device& device, int (Device::*count)(TileKind, PortKind) const) {
  PortOrder order;
  for (size_t tile = 0; tile < order.size(); ++tile) {
    for (int k = 0; k < kPortKinds; ++k) {
      const auto kind = static_cast<PortKind>(k);
      for (int n = 0; n < (device.*count)(static_cast<TileKind>(tile), kind); ++n)
        order[tile].push_back({kind, n});
    }
  }
  return order;
}

int index_in(std::span<const Port> ports, Port port) {
  const auto found = std::lower_bound(ports.begin(), ports.end(), port);
  ensure(found != ports.end() && *found == port, "the switch has the port");
  return static_cast<int>(found - ports.begin());
}

}  // namespace

uint32_t address_of(TileAddress place) {
  const auto [column, row] = place.tile;
  ensure(column >= 0 && column < kAddressableColumns && row >= 0 && row < kAddressableRows &&
             place.offset < kTileBytes,
         "a tile and an offset fit an address");
  return static_cast<uint32_t>(column) << kColumnShift | static_cast<uint32_t>(row) << kRowShift |
         place.offset;
}

TileAddress locate(uint32_t address) {
  return {
      {static_cast<int>(address >> kColumnShift), static_cast<int>(address >> kRowShift) % kAddressableRows},
      address % kTileBytes};
}

uint32_t program_address(Tile core, uint32_t offset) {
  return address_in(TileKind::Compute,
                    {core, RegisterKind::ProgramMemory, static_cast<int>(offset / kWordBytes)}) +
         offset % kWordBytes;
}

uint32_t descriptor_address(const Device& device, Tile tile, int descriptor) {
  return address_in(device, {tile, RegisterKind::Descriptor, descriptor});
}

uint32_t control_address(const Device& device, Channel channel) {
  return address_in(device,
                    {channel.tile, RegisterKind::ChannelControl, channel.number, 0, channel.direction});
}

uint32_t queue_address(const Device& device, Channel channel) {
  return address_in(device, {channel.tile, RegisterKind::ChannelQueue, channel.number, 0, channel.direction});
}

uint32_t lock_address(const Device& device, TileLock lock) {
  return address_in(device, {lock.tile, RegisterKind::Lock, lock.id});
}

uint32_t output_address(const Device& device, Tile tile, Port output) {
  return address_in(device,
                    {tile, RegisterKind::SwitchOutput, output_index(device, device.kind(tile), output)});
}

uint32_t input_address(const Device& device, Tile tile, Port input) {
  return address_in(device, {tile, RegisterKind::SwitchInput, input_index(device, device.kind(tile), input)});
}

uint32_t slot_address(const Device& device, Tile tile, Port input, int slot) {
  return address_in(device,
                    {tile, RegisterKind::SwitchSlot, input_index(device, device.kind(tile), input), slot});
}

uint32_t core_control_address(Tile core) {
  return address_in(TileKind::Compute, {core, RegisterKind::CoreControl});
}

uint32_t cascade_address(Tile core) { return address_in(TileKind::Compute, {core, RegisterKind::Cascade}); }

std::span<const Port> input_ports(const Device& device, TileKind tile) {
  static const PortOrder order = port_order(device, &Device::inputs);
  return order[static_cast<size_t>(tile)];
}

std::span<const Port> output_ports(const Device& device, TileKind tile) {
  static const PortOrder order = port_order(device, &Device::outputs);
  return order[static_cast<size_t>(tile)];
}

int input_index(const Device& device, TileKind tile, Port input) {
  return index_in(input_ports(device, tile), input);
}

int output_index(const Device& device, TileKind tile, Port output) {
  return index_in(output_ports(device, tile), output);
}

Register classify(const Device& device, uint32_t address) {
  const auto [tile, offset] = locate(address);
  if (!device.contains(tile) || offset % kWordBytes != 0) return {tile};
  for (const Bank& bank : banks_of(device.kind(tile))) {
    if (offset - bank.base >= static_cast<uint32_t>(bank.count * bank.stride)) continue;
    const auto within = static_cast<int>(offset - bank.base);
    const int part = within % bank.stride / kWordBytes;
    if (part >= bank.parts || (bank.kind == RegisterKind::PadValue && !device.has_pad_values)) continue;
    const bool is_memory = bank.kind == RegisterKind::DataMemory || bank.kind == RegisterKind::ProgramMemory;
    return {tile, bank.kind, is_memory ? within : within / bank.stride, part, bank.direction};
  }
  return {tile};
}

int descriptor_words(TileKind tile) { return bank_of(tile, RegisterKind::Descriptor).parts; }

RegisterField mux_setting(const Device& device, Channel channel) {
  ensure(device.kind(channel.tile) == TileKind::Interface && (channel.number == 0 || channel.number == 1),
         "only an interface tile's channels have a mux");
  constexpr uint32_t kFieldMask = 3;
  constexpr uint32_t kSelectDma = 1;
  const bool inward = channel.direction == Direction::ToStream;
  const int shift = inward ? 10 + 4 * channel.number : 4 + 2 * channel.number;
  return {address_in(device, {channel.tile, inward ? RegisterKind::Mux : RegisterKind::Demux}),
          kFieldMask << shift, kSelectDma << shift};
}

}  // namespace tilewright
