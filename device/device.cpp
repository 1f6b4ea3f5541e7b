#include "device/device.h"

#include <algorithm>
#include <string>

#include "device/architecture.h"
#include "support/error.h"

namespace tilewright {
namespace {

// By TileKind. Both generations have the same tiles.
constexpr std::array<TileLimits, 3> kTileLimits = {{
    {.memory_bytes = 0,
     .program_bytes = 0,
     .banks = 0,
     .channels = 2,
     .descriptors = 16,
     .descriptor_pools = 1,
     .locks = 16,
     .max_lock_value = 63,
     .max_length_words = (int64_t{1} << 32) - 1,
     .dimensions = 3,
     .max_step_words = 1 << 20,
     .max_wrap = 1023,
     .max_iterations = 64,
     .max_repeats = 256,
     .queue_depth = 4},
    {.memory_bytes = 512 << 10,
     .program_bytes = 0,
     .banks = 8,
     .channels = 6,
     .descriptors = 48,
     .descriptor_pools = 2,
     .locks = 64,
     .max_lock_value = 63,
     .max_length_words = (1 << 17) - 1,
     .dimensions = 4,
     .max_step_words = 1 << 17,
     .max_wrap = 1023,
     .max_iterations = 64,
     .max_repeats = 256,
     .queue_depth = 4},
    {.memory_bytes = 64 << 10,
     .program_bytes = 16 << 10,
     .banks = 4,
     .channels = 2,
     .descriptors = 16,
     .descriptor_pools = 1,
     .locks = 16,
     .max_lock_value = 63,
     .max_length_words = (1 << 14) - 1,
     .dimensions = 3,
     .max_step_words = 1 << 13,
     .max_wrap = 255,
     .max_iterations = 64,
     .max_repeats = 256,
     .queue_depth = 4},
}};

constexpr std::array kPhoenixClocks = {800, 1024, 1309, 1600};
constexpr std::array kStrixClocks = {792, 1056, 1152, 1267, 1408, 1584, 1800};

constexpr std::array<Device, 2> kDevices = {{
    {.name = "npu1",
     .architecture = 20,
     .core_name = "aie2",
     .generation = 3,
     .columns = 4,
     .first_column = 1,
     .aligns_partitions = false,
     .rows = 6,
     .contexts = 6,
     .vector_alignment = 32,
     .operations_per_cycle = 2048,
     .largest_burst_code = 2,
     .has_pad_values = false,
     .clocks = kPhoenixClocks,
     .tile_limits = kTileLimits},
    {.name = "npu2",
     .architecture = 21,
     .core_name = "aie2p",
     .generation = 4,
     .columns = 8,
     .first_column = 0,
     .aligns_partitions = true,
     .rows = 6,
     .contexts = 16,
     .vector_alignment = 64,
     .operations_per_cycle = 4096,
     .largest_burst_code = 3,
     .has_pad_values = true,
     .clocks = kStrixClocks,
     .tile_limits = kTileLimits},
}};

static_assert(kDevices.front().architecture == kBaseArchitecture &&
              kDevices.front().vector_alignment == kBaseVectorAlignment);
static_assert(std::ranges::max(kDevices, {}, &Device::vector_alignment).vector_alignment ==
              kMaxVectorAlignment);

// By TileKind, then PortKind: Core, Dma, Control, Fifo, South, West, North, East, Trace.
using PortCounts = std::array<std::array<int, kPortKinds>, 3>;
constexpr PortCounts kInputs = {
    {{0, 0, 1, 1, 8, 4, 4, 4, 1}, {0, 6, 1, 0, 6, 0, 4, 0, 1}, {1, 2, 1, 1, 6, 4, 4, 4, 2}}};
constexpr PortCounts kOutputs = {
    {{0, 0, 1, 1, 6, 4, 6, 4, 0}, {0, 6, 1, 0, 4, 0, 6, 0, 0}, {1, 2, 1, 1, 4, 4, 6, 4, 0}}};

// A memory tile's higher channels reach only its own memory.

bool is_vertical(PortKind kind) { return kind == PortKind::South || kind == PortKind::North; }

bool compute_connects(Port input, Port output) {
  switch (input.kind) {
    case PortKind::Core:
      return output.kind != PortKind::Core;
    case PortKind::Control:
      return output.kind != PortKind::Dma && output.kind != PortKind::Control;
    case PortKind::Trace:
      return output.kind == PortKind::Fifo || output.kind == PortKind::South ||
             output == Port{PortKind::Dma, 0};
    default:
      return input.kind != output.kind || input.number == output.number;
  }
}

bool memory_connects(Port input, Port output) {
  constexpr Port kLastDma{PortKind::Dma, 5};
  if (input.kind == PortKind::Control) return is_vertical(output.kind) || output == kLastDma;
  if (input.kind == PortKind::Trace) return output.kind == PortKind::South || output == kLastDma;
  const bool keeps_number =
      input.kind == output.kind || (is_vertical(input.kind) && is_vertical(output.kind));
  return !keeps_number || input.number == output.number;
}

bool interface_connects(Port input, Port output) {
  switch (input.kind) {
    case PortKind::Control:
      return output.kind != PortKind::Control;
    case PortKind::Trace:
      return output.kind == PortKind::Fifo || output.kind == PortKind::South ||
             output == Port{PortKind::West, 0} || output == Port{PortKind::East, 0};
    case PortKind::South:
      return true;
    default:
      return input.kind != output.kind || input.number == output.number;
  }
}

}  // namespace

const Device& Device::named(std::string_view name) {
  std::vector<std::string> names;
  for (const Device& device : all()) {
    if (device.name == name) return device;
    names.emplace_back(device.name);
  }
  throw GraphError(
      {.id = "unknown-device",
       .message = format("there is no device '{}'; the devices are {}", name, quoted_list(names)),
       .hint = "use 'npu1' for Phoenix and Hawk Point, 'npu2' for Strix and Krackan"});
}

std::span<const Device> Device::all() { return kDevices; }

std::vector<Tile> Device::tiles(TileKind wanted, int width) const {
  std::vector<Tile> found;
  for (int column = 0; column < width; ++column) {
    for (int row = 0; row < rows; ++row) {
      if (kind({column, row}) == wanted) found.push_back({column, row});
    }
  }
  return found;
}

std::vector<int> Device::start_columns(int width) const {
  std::vector<int> starts;
  if (width < 1) return starts;
  for (int start = 0; start <= columns - width; start += aligns_partitions ? width : 1) {
    starts.push_back(first_column + start);
  }
  return starts;
}

std::vector<Window> Device::core_windows(Tile core) const {
  const auto [column, row] = core;
  std::vector<Window> windows = {{core, 0x70000, 48},
                                 {{column, row - 1}, 0x40000, 0},
                                 {{column - 1, row}, 0x50000, 16},
                                 {{column, row + 1}, 0x60000, 32}};
  std::erase_if(windows,
                [&](const Window& w) { return !contains(w.tile) || kind(w.tile) != TileKind::Compute; });
  return windows;
}

std::vector<Window> Device::channel_windows(Channel channel) const {
  const Tile tile = channel.tile;
  if (kind(tile) != TileKind::Memory) return {{tile, 0, 0}};
  std::vector<Window> windows = {{tile, 0x80000, 64}};
  if (channel.number < kNeighbourChannels) {
    if (tile.column > 0) windows.push_back({{tile.column - 1, tile.row}, 0, 0});
    if (tile.column + 1 < columns) windows.push_back({{tile.column + 1, tile.row}, 0x100000, 128});
  }
  return windows;
}

std::optional<TileAddress> Device::resolve_memory(std::span<const Window> windows, uint64_t address,
                                                  int64_t bytes) const {
  for (const Window& window : windows) {
    const auto size = static_cast<uint64_t>(limits(window.tile).memory_bytes);
    const uint64_t offset = address - window.address_base;
    if (offset < size && static_cast<uint64_t>(bytes) <= size - offset) {
      return TileAddress{window.tile, static_cast<uint32_t>(offset)};
    }
  }
  return std::nullopt;
}

std::optional<TileLock> Device::resolve_lock(std::span<const Window> windows, int lock) const {
  for (const Window& window : windows) {
    if (lock >= window.lock_base && lock < window.lock_base + limits(window.tile).locks) {
      return TileLock{window.tile, lock - window.lock_base};
    }
  }
  return std::nullopt;
}

bool Device::can_use_descriptor(Channel channel, int descriptor) const {
  const TileLimits& tile = limits(channel.tile);
  return descriptor >= 0 && descriptor < tile.descriptors &&
         descriptor / (tile.descriptors / tile.descriptor_pools) == channel.number % tile.descriptor_pools;
}

int Device::inputs(TileKind tile, PortKind kind) const {
  return kInputs[static_cast<size_t>(tile)][static_cast<size_t>(kind)];
}

int Device::outputs(TileKind tile, PortKind kind) const {
  return kOutputs[static_cast<size_t>(tile)][static_cast<size_t>(kind)];
}

bool Device::can_connect(TileKind tile, Port input, Port output) const {
  if (input.number < 0 || input.number >= inputs(tile, input.kind)) return false;
  if (output.number < 0 || output.number >= outputs(tile, output.kind)) return false;
  if (tile == TileKind::Interface) return interface_connects(input, output);
  return tile == TileKind::Memory ? memory_connects(input, output) : compute_connects(input, output);
}

Port Device::port_of(Channel channel) const {
  if (kind(channel.tile) != TileKind::Interface) return {PortKind::Dma, channel.number};
  return {PortKind::South,
          channel.direction == Direction::ToStream ? 3 + 4 * channel.number : 2 + channel.number};
}

std::optional<Device::Link> Device::across(Tile tile, Port output, int width) const {
  const auto [column, row] = tile;
  Link link;
  switch (output.kind) {
    case PortKind::South:
      link = {{column, row - 1}, {PortKind::North, output.number}};
      break;
    case PortKind::North:
      link = {{column, row + 1}, {PortKind::South, output.number}};
      break;
    case PortKind::West:
      link = {{column - 1, row}, {PortKind::East, output.number}};
      break;
    case PortKind::East:
      link = {{column + 1, row}, {PortKind::West, output.number}};
      break;
    default:
      return std::nullopt;
  }
  if (!contains(link.tile) || link.tile.column >= width) return std::nullopt;
  if (output.number >= inputs(kind(link.tile), link.input.kind)) return std::nullopt;
  return link;
}

}  // namespace tilewright
