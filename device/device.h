// In: a device's name. Out: its geometry, limits and switch rules. Nothing outside device/ knows a chip.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "device/tile.h"

namespace tilewright {

// What each tile of one kind has.
struct TileLimits {
  int64_t memory_bytes;
  int64_t program_bytes;
  int banks;
  int channels;          // in each direction
  int descriptors;       // of all channels together
  int descriptor_pools;  // channel k may use only pool k % descriptor_pools, an equal share of consecutive
                         // ids
  int locks;
  int64_t max_lock_value;

  // What one descriptor and one task can hold.
  int64_t max_length_words;
  int dimensions;
  int64_t max_step_words;  // of a dimension or the iteration
  int64_t max_wrap;        // of every dimension but the outermost, which has no wrap
  int64_t max_iterations;
  int64_t max_repeats;
  int queue_depth;
};

// How many of a memory tile's channels, each way, also reach its neighbours.
inline constexpr int kNeighbourChannels = 4;

// How a core or a DMA addresses the memory and the locks of a tile that it can reach.
struct Window {
  Tile tile;
  uint32_t address_base = 0;
  int lock_base = 0;
};

struct Device {
  std::string_view name;                  // "npu1"
  int architecture;                       // of the cores: 20 for AIE2, 21 for AIE2P
  std::string_view core_name;             // as compilers name that architecture: "aie2"
  int generation;                         // as transaction streams name it
  int columns;                            // that a design may use
  int first_column;                       // the physical column of the first of them
  bool aligns_partitions;                 // whether a partition starts at a multiple of its width
  int rows;                               // of all kinds
  int contexts;                           // applications that the driver holds at once
  int vector_alignment;                   // bytes, of the widest access
  int operations_per_cycle;               // of one column
  int largest_burst_code;                 // of an interface tile's DMA
  bool has_pad_values;                    // whether a memory tile can pad with other values than zero
  std::span<const int> clocks;            // MHz, ascending
  std::array<TileLimits, 3> tile_limits;  // by TileKind

  // Throws GraphError for a name that is not in all().
  static const Device& named(std::string_view name);
  static std::span<const Device> all();

  TileKind kind(Tile tile) const {
    return tile.row == 0 ? TileKind::Interface : tile.row == 1 ? TileKind::Memory : TileKind::Compute;
  }
  const TileLimits& limits(TileKind kind) const { return tile_limits.at(static_cast<size_t>(kind)); }
  const TileLimits& limits(Tile tile) const { return limits(kind(tile)); }
  bool contains(Tile tile) const {
    return tile.column >= 0 && tile.column < columns && tile.row >= 0 && tile.row < rows;
  }

  // The tiles of one kind in the first `width` columns, column by column, bottom first.
  std::vector<Tile> tiles(TileKind kind, int width) const;
  // The physical columns at which a partition of `width` may start.
  std::vector<int> start_columns(int width) const;

  // The memories that a core reaches, its own first; and those that a channel reaches, likewise.
  std::vector<Window> core_windows(Tile core) const;
  std::vector<Window> channel_windows(Channel channel) const;
  // What a range of addresses or a lock number means through `windows`, if it lies within one of them.
  std::optional<TileAddress> resolve_memory(std::span<const Window> windows, uint64_t address,
                                            int64_t bytes) const;
  std::optional<TileLock> resolve_lock(std::span<const Window> windows, int lock) const;
  bool can_use_descriptor(Channel channel, int descriptor) const;

  // How many switch inputs and outputs of a kind a tile has, whether or not they lead anywhere.
  int inputs(TileKind tile, PortKind kind) const;
  int outputs(TileKind tile, PortKind kind) const;
  bool can_connect(TileKind tile, Port input, Port output) const;
  // The switch input that a ToStream channel feeds, or the output that feeds a ToMemory channel.
  Port port_of(Channel channel) const;

  struct Link {
    Tile tile;
    Port input;
  };
  // Where an output leads in a partition of `width` columns, if it leads to another switch.
  std::optional<Link> across(Tile tile, Port output, int width) const;
};

}  // namespace tilewright
