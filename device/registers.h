// In: a tile's settings as typed values, in bytes. Out: register addresses and words; and the way back.
// Both generations have the same registers.
//
//   Write{queue_address(device, channel), encode(TileKind::Memory, Task{.descriptor = 24})}
//
// An encoder throws InternalError for a value that its field cannot hold, so nothing is ever truncated.
// Any word decodes; bits that belong to no field are dropped.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "device/device.h"

namespace tilewright {

// Addresses.

uint32_t address_of(TileAddress place);  // data memory starts at offset 0
TileAddress locate(uint32_t address);

uint32_t program_address(Tile core, uint32_t offset);
uint32_t descriptor_address(const Device& device, Tile tile, int descriptor);
uint32_t control_address(const Device& device, Channel channel);
uint32_t queue_address(const Device& device, Channel channel);
uint32_t lock_address(const Device& device, TileLock lock);
uint32_t output_address(const Device& device, Tile tile, Port output);
uint32_t input_address(const Device& device, Tile tile, Port input);
uint32_t slot_address(const Device& device, Tile tile, Port input, int slot);
uint32_t core_control_address(Tile core);
uint32_t cascade_address(Tile core);

// A switch's ports in the order of its registers.
std::span<const Port> input_ports(const Device& device, TileKind tile);
std::span<const Port> output_ports(const Device& device, TileKind tile);
int input_index(const Device& device, TileKind tile, Port input);
int output_index(const Device& device, TileKind tile, Port output);

inline constexpr int kPacketSlots = 4;  // of each switch input
inline constexpr int kPacketIds = 32;
// The controller ids that MLIR-AIE gives an interface tile and a memory tile.
inline constexpr int kTokenPacketId = 15;
constexpr int token_packet_id(TileKind tile) { return tile == TileKind::Interface ? kTokenPacketId : 26; }
// The last of a switch's six arbiters, and the select, that it gives tokens.
inline constexpr int kTokenArbiter = 5;
inline constexpr int kTokenSelect = 3;
// The link that we keep for a memory tile's tokens.
inline constexpr Port kMemoryTokenPort{PortKind::South, 3};

enum class RegisterKind {
  Unknown,  // also outside the device, or not on a word
  DataMemory,
  ProgramMemory,
  Descriptor,
  ChannelControl,
  ChannelQueue,
  ChannelStatus,
  PadValue,
  Lock,
  SwitchOutput,
  SwitchInput,
  SwitchSlot,
  Mux,
  Demux,
  CoreControl,
  CoreStatus,
  Cascade,
  Instrumentation,  // events, interrupts, timers, counters and trace, none of which moves data
};

struct Register {
  Tile tile;
  RegisterKind kind = RegisterKind::Unknown;
  int index = 0;  // the byte offset in a memory; or which descriptor, channel, lock or port (see input_ports)
  int part = 0;   // which word of a descriptor, or which slot of an input
  Direction direction = Direction::ToMemory;

  Channel channel() const { return {tile, direction, index}; }
  bool operator==(const Register&) const = default;
};

Register classify(const Device& device, uint32_t address);

// Buffer descriptors.

struct Dimension {
  int64_t wrap = 0;  // steps before the next dimension moves; 0 never carries. The outermost has none.
  int64_t step_bytes = 4;
  int pad_before = 0;  // steps; a memory tile's three inner dimensions only
  int pad_after = 0;

  bool operator==(const Dimension&) const = default;
};

// Word k is at address + iteration * iteration_step_bytes + the sum of index[d] * dimensions[d].step_bytes.
struct Descriptor {
  bool valid = true;
  int64_t address = 0;  // as the DMA sees it (Device::channel_windows); the host's for an interface tile
  int64_t bytes = 0;
  std::array<Dimension, 4> dimensions{};  // innermost first; the defaults are linear
  int64_t iterations = 1;
  int64_t iteration_step_bytes = 4;
  int64_t iteration = 0;  // the current one

  bool acquires = false;
  int acquire_lock = 0;   // as the DMA sees it
  int acquire_value = 0;  // -n waits for at least n and takes n; any other value waits for equality
  int release_lock = 0;
  int release_value = 0;  // is added; 0 does nothing
  bool has_next = false;
  int next = 0;

  bool packet = false;
  int packet_id = 0;
  int packet_type = 0;
  int out_of_order_id = 0;
  bool suppress_last = false;
  bool compressed = false;

  // An interface tile's bus settings.
  int burst_code = 0;
  int cache = 0;
  int quality_of_service = 0;
  int stream_id = 0;
  bool secure = false;

  bool operator==(const Descriptor&) const = default;
};

inline constexpr int kMaxDescriptorWords = 8;
// The word of an interface tile's descriptor that an address patch names.
inline constexpr int kHostAddressWord = 1;

int descriptor_words(TileKind tile);
std::vector<uint32_t> encode(TileKind tile, const Descriptor& descriptor);
Descriptor decode_descriptor(TileKind tile, std::span<const uint32_t> words);

// One past the highest byte that any iteration touches, counted from `address`.
int64_t extent_bytes(const Descriptor& descriptor);

// Channels.

// Writing one to a channel's queue starts it.
struct Task {
  int descriptor = 0;
  int repeats = 1;  // how many times the chain runs
  bool issues_token = false;

  bool operator==(const Task&) const = default;
};

uint32_t encode(TileKind tile, const Task& task);
Task decode_task(TileKind tile, uint32_t word);

struct ChannelControl {
  int controller_id = 0;  // the packet id of its tokens
  int finish_on_last = 0;
  bool out_of_order = false;
  bool compression = false;  // not in an interface tile
  bool reset = false;
  bool pause_stream = false;  // only in an interface tile
  bool pause_memory = false;

  bool operator==(const ChannelControl&) const = default;
};

uint32_t encode(TileKind tile, const ChannelControl& control);
ChannelControl decode_channel_control(TileKind tile, uint32_t word);

// Switches.

struct SwitchOutput {
  bool enabled = false;
  int input = 0;  // of a circuit: see input_index
  bool packet = false;
  bool drops_header = false;
  int arbiter = 0;
  int selects = 0;  // a mask

  bool operator==(const SwitchOutput&) const = default;
};

struct SwitchInput {
  bool enabled = false;
  bool packet = false;

  bool operator==(const SwitchInput&) const = default;
};

// Sends packets whose id equals `id` under `mask` to the outputs of `arbiter` that take `select`.
struct SwitchSlot {
  bool enabled = false;
  int id = 0;
  int mask = 0;
  int arbiter = 0;
  int select = 0;

  bool operator==(const SwitchSlot&) const = default;
};

uint32_t encode(const SwitchOutput& output);
uint32_t encode(const SwitchInput& input);
uint32_t encode(const SwitchSlot& slot);
SwitchOutput decode_switch_output(uint32_t word);
SwitchInput decode_switch_input(uint32_t word);
SwitchSlot decode_switch_slot(uint32_t word);

struct RegisterField {
  uint32_t address = 0;
  uint32_t mask = 0;
  uint32_t value = 0;
};

// The setting of an interface tile's mux or demux that joins a channel to its South port.
RegisterField mux_setting(const Device& device, Channel channel);

// Cores and locks.

struct CoreControl {
  bool enabled = false;
  bool reset = false;

  bool operator==(const CoreControl&) const = default;
};

uint32_t encode(const CoreControl& control);
CoreControl decode_core_control(uint32_t word);

// After a reset, the cascade comes from the north and goes to the south.
struct CascadeControl {
  bool receives_west = false;
  bool sends_east = false;

  bool operator==(const CascadeControl&) const = default;
};

uint32_t encode(const CascadeControl& control);
CascadeControl decode_cascade_control(uint32_t word);

uint32_t encode_lock_value(int value);
int decode_lock_value(uint32_t word);

}  // namespace tilewright
