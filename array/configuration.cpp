#include "array/configuration.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/error.h"

namespace tilewright {
namespace {

TileConfiguration after_reset(const Device& device, Tile tile) {
  const TileLimits& limits = device.limits(tile);
  TileConfiguration blank{.tile = tile, .kind = device.kind(tile)};
  blank.descriptors.resize(limits.descriptors);
  for (auto& channels : blank.channels) channels.resize(limits.channels);
  blank.locks.resize(limits.locks);
  blank.outputs.resize(output_ports(device, blank.kind).size());
  blank.inputs.resize(input_ports(device, blank.kind).size());
  blank.slots.resize(blank.inputs.size());
  return blank;
}

}  // namespace

Configuration::Configuration(const Device& device, int columns, std::span<const Command> commands)
    : device_(&device), columns_(columns) {
  ensure(columns >= 1 && columns <= device.columns, "a partition fits its device");
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < device.rows; ++row) tiles_.push_back(after_reset(device, {column, row}));
  }
  for (int64_t number = 0; number < std::ssize(commands); ++number) {
    for_each_write(commands[number], [&](const MaskWrite& word) {
      if (write(word.address, word.value, word.mask).kind != RegisterKind::Unknown) return;
      if (strays_.empty() || strays_.back().command != number) strays_.push_back({number, word.address});
    });
  }
}

bool Configuration::is_joined_to_switch(Channel channel) const {
  const TileConfiguration& tile = at(channel.tile);
  if (tile.kind != TileKind::Interface) return true;
  const RegisterField joined = mux_setting(*device_, channel);
  return ((channel.direction == Direction::ToStream ? tile.mux : tile.demux) & joined.mask) == joined.value;
}

bool Configuration::runs_out_of_order(Channel channel) const {
  return channel.direction == Direction::ToMemory &&
         decode_channel_control(device_->kind(channel.tile), at(channel).control).out_of_order;
}

std::vector<Channel> Configuration::channels() const {
  std::vector<Channel> all;
  for (const TileConfiguration& tile : tiles_) {
    for (const Direction direction : {Direction::ToMemory, Direction::ToStream}) {
      for (int n = 0; n < device_->limits(tile.kind).channels; ++n) all.push_back({tile.tile, direction, n});
    }
  }
  return all;
}

std::vector<Window> Configuration::windows(Channel channel) const {
  std::vector<Window> reached = device_->channel_windows(channel);
  std::erase_if(reached, [&](const Window& window) { return !contains(window.tile); });
  return reached;
}

Register Configuration::write(uint32_t address, uint32_t value, uint32_t mask) {
  const Register target = classify(*device_, address);
  if (!contains(target.tile)) return {target.tile};
  if (mask == 0) return target;
  TileConfiguration& tile = tiles_[target.tile.column * device_->rows + target.tile.row];
  auto& channels = tile.channels[static_cast<size_t>(target.direction)];
  const auto merge = [&](uint32_t& word) { return word = (word & ~mask) | (value & mask); };
  switch (target.kind) {
    case RegisterKind::DataMemory:
    case RegisterKind::ProgramMemory: {
      std::vector<uint32_t>& memory = target.kind == RegisterKind::DataMemory ? tile.memory : tile.program;
      const size_t word = target.index / kWordBytes;
      if (word >= memory.size()) memory.resize(word + 1);
      merge(memory[word]);
      break;
    }
    case RegisterKind::Descriptor:
      merge(tile.descriptors[target.index][target.part]);
      break;
    case RegisterKind::ChannelControl:
      if (decode_channel_control(tile.kind, merge(channels[target.index].control)).reset) {
        channels[target.index].tasks.clear();
      }
      break;
    case RegisterKind::ChannelQueue:
      channels[target.index].tasks.push_back(decode_task(tile.kind, value & mask));
      break;
    case RegisterKind::Lock: {
      uint32_t word = encode_lock_value(tile.locks[target.index]);
      tile.locks[target.index] = decode_lock_value(merge(word));
      break;
    }
    case RegisterKind::SwitchOutput:
      merge(tile.outputs[target.index]);
      break;
    case RegisterKind::SwitchInput:
      merge(tile.inputs[target.index]);
      break;
    case RegisterKind::SwitchSlot:
      merge(tile.slots[target.index][target.part]);
      break;
    case RegisterKind::Mux:
      merge(tile.mux);
      break;
    case RegisterKind::Demux:
      merge(tile.demux);
      break;
    case RegisterKind::CoreControl:
      merge(tile.core_control);
      break;
    case RegisterKind::Cascade:
      merge(tile.cascade);
      break;
    case RegisterKind::PadValue:
      merge(channels[target.index].pad_value);
      break;
    case RegisterKind::ChannelStatus:
    case RegisterKind::CoreStatus:
    case RegisterKind::Instrumentation:
      merge(tile.inert[locate(address).offset]);
      break;
    case RegisterKind::Unknown:
      break;
  }
  return target;
}

Chain follow_chain(const TileConfiguration& tile, int first) {
  Chain chain;
  for (int id = first; id >= 0 && id < std::ssize(tile.descriptors);) {
    chain.cyclic =
        std::find(chain.descriptors.begin(), chain.descriptors.end(), id) != chain.descriptors.end();
    if (chain.cyclic) break;
    chain.descriptors.push_back(id);
    const Descriptor descriptor = tile.descriptor(id);
    if (!descriptor.valid || !descriptor.has_next) break;
    id = descriptor.next;
  }
  return chain;
}

}  // namespace tilewright
