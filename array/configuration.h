// In: the register writes that load an application. Out: the configured array, as a value that keeps all
// that they wrote. The simulator, the validator and `inspect` all start from this.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "array/operations.h"
#include "device/registers.h"

namespace tilewright {

struct ChannelConfiguration {
  uint32_t control = 0;     // see decode_channel_control
  std::vector<Task> tasks;  // in the order queued, even past the queue's depth
  uint32_t pad_value = 0;

  bool operator==(const ChannelConfiguration&) const = default;
};

struct TileConfiguration {
  Tile tile;
  TileKind kind = TileKind::Compute;
  std::vector<std::array<uint32_t, kMaxDescriptorWords>> descriptors;
  std::array<std::vector<ChannelConfiguration>, 2> channels;  // by Direction, then number
  std::vector<int> locks;
  // The switch's registers, in the order of output_ports and input_ports.
  std::vector<uint32_t> outputs;
  std::vector<uint32_t> inputs;
  std::vector<std::array<uint32_t, kPacketSlots>> slots;
  uint32_t mux = 0;
  uint32_t demux = 0;
  uint32_t core_control = encode(CoreControl{.reset = true});
  uint32_t cascade = 0;  // see decode_cascade_control
  // Each from offset 0 to the last word written; the rest is zero.
  std::vector<uint32_t> memory;
  std::vector<uint32_t> program;
  std::map<uint32_t, uint32_t> inert;  // by offset: events, timers, trace and status, which move no data

  bool operator==(const TileConfiguration&) const = default;
  int64_t program_bytes() const { return std::ssize(program) * static_cast<int64_t>(sizeof(uint32_t)); }
  Descriptor descriptor(int id) const { return decode_descriptor(kind, descriptors.at(id)); }
  bool core_runs() const { return decode_core_control(core_control) == CoreControl{.enabled = true}; }
};

// A write that reached no register that we model, or no tile of the partition.
struct StrayWrite {
  int64_t command = 0;
  uint32_t address = 0;  // the first such of its command

  bool operator==(const StrayWrite&) const = default;
};

class Configuration {
 public:
  // `columns` is from 1 to device.columns. Any commands will do.
  Configuration(const Device& device, int columns, std::span<const Command> commands);

  bool operator==(const Configuration&) const = default;

  const Device& device() const { return *device_; }
  int columns() const { return columns_; }
  bool contains(Tile tile) const { return device_->contains(tile) && tile.column < columns_; }

  // Column by column, bottom first.
  std::span<const TileConfiguration> tiles() const { return tiles_; }
  const TileConfiguration& at(Tile tile) const { return tiles_.at(tile.column * device_->rows + tile.row); }
  const ChannelConfiguration& at(Channel channel) const {
    return at(channel.tile).channels.at(static_cast<size_t>(channel.direction)).at(channel.number);
  }
  std::span<const StrayWrite> strays() const { return strays_; }

  // False for an interface tile's channel until its mux or demux is set.
  bool is_joined_to_switch(Channel channel) const;
  // Whether each packet that arrives names its own descriptor, so that a task has no chain.
  bool runs_out_of_order(Channel channel) const;
  // Every channel of the partition.
  std::vector<Channel> channels() const;
  // Those of Device::channel_windows that lie in the partition.
  std::vector<Window> windows(Channel channel) const;

  // Applies one more write. Returns the register that it reached, which is Unknown for a stray write.
  Register write(uint32_t address, uint32_t value, uint32_t mask = ~uint32_t{0});

 private:
  const Device* device_;
  int columns_;
  std::vector<TileConfiguration> tiles_;
  std::vector<StrayWrite> strays_;
};

// The descriptors that a task runs, in order, each once. It stops before an id that the tile does not have,
// and after a descriptor that is not valid.
struct Chain {
  std::vector<int> descriptors;
  bool cyclic = false;  // the last leads back to one of them
};

Chain follow_chain(const TileConfiguration& tile, int first);

}  // namespace tilewright
