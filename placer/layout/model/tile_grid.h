// In: a device and a width. Out: the partition as lookup tables, for the inner loop of the search: numbered
// tiles, the memories that each core reaches, distances, and the cuts that streams must cross.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "device/device.h"

namespace tilewright::layout {

// One bit for each tile's number.
using TileSet = uint64_t;

constexpr TileSet tile_bit(int tile) { return TileSet{1} << tile; }

// All the links that lead one way across a line through the partition.
struct Cut {
  PortKind heading = PortKind::North;
  int line = 0;  // between this column or row and the next
  int capacity = 0;
};

// How many streams can leave `tile` in one direction.
int links_from(const Device& device, int columns, Tile tile, PortKind heading);

class TileGrid {
 public:
  TileGrid(const Device& device, int columns);

  const Device& device() const { return device_; }
  int columns() const { return columns_; }
  int size() const { return static_cast<int>(tiles_.size()); }

  int number(Tile tile) const { return tile.column * device_.rows + tile.row; }
  Tile tile(int number) const { return tiles_[number]; }
  TileKind kind(int number) const { return device_.kind(tiles_[number]); }
  std::span<const int> tiles(TileKind kind) const { return by_kind_[static_cast<size_t>(kind)]; }

  // The memories that a tile's core reaches, its own first. Empty where there is no core.
  std::span<const int> memories(int tile) const { return memories_[tile]; }
  TileSet reach(int tile) const { return reach_[tile]; }

  // In hops, where no other stream is in the way.
  int distance(int from, int to) const { return distances_[from * size() + to]; }
  // An upper bound on the hops of the least Steiner tree that joins `terminals`.
  int tree_hops(TileSet terminals) const;

  const std::vector<Cut>& cuts() const { return cuts_; }
  // The position in cuts() of the one that leads across `line`.
  int cut(PortKind heading, int line) const {
    const bool vertical = heading == PortKind::North || heading == PortKind::South;
    const bool backward = heading == PortKind::West || heading == PortKind::South;
    return 2 * (vertical ? columns_ - 1 + line : line) + (backward ? 1 : 0);
  }
  int cut_leaving(Tile tile, PortKind heading) const { return cut(heading, line_leaving(tile, heading)); }

 private:
  struct CachedTree {
    TileSet terminals = 0;
    int hops = 0;
  };

  static int line_leaving(Tile tile, PortKind heading);
  void measure_distances();
  void count_cuts();
  int sweeping_tree_hops(TileSet terminals) const;
  int spanning_tree_hops(TileSet terminals) const;

  const Device& device_;
  int columns_;
  std::vector<Tile> tiles_;
  std::array<std::vector<int>, 3> by_kind_;
  std::vector<std::vector<int>> memories_;
  std::vector<TileSet> reach_;
  std::vector<int> distances_;
  std::vector<int> crossable_rows_;  // those with links to east and west
  std::vector<Cut> cuts_;
  mutable std::vector<CachedTree> tree_cache_;
};

}  // namespace tilewright::layout
