#include "placer/layout/model/tile_grid.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "support/error.h"

namespace tilewright::layout {
namespace {

constexpr int kMaxTiles = std::numeric_limits<TileSet>::digits;
constexpr int kUnreachable = 1000;
constexpr std::array kHeadings = {PortKind::East, PortKind::West, PortKind::North, PortKind::South};

// The rows of one column are a set of tiles too: those of column 0.
constexpr TileSet row_bit(int row) { return tile_bit(row); }

// The hops from the lowest of the rows to the highest.
int extent(TileSet rows) { return static_cast<int>(std::bit_width(rows)) - 1 - std::countr_zero(rows); }

}  // namespace

int links_from(const Device& device, int columns, Tile tile, PortKind heading) {
  int links = 0;
  for (int port = 0; port < device.outputs(device.kind(tile), heading); ++port) {
    if (device.across(tile, {heading, port}, columns)) ++links;
  }
  return links;
}

TileGrid::TileGrid(const Device& device, int columns) : device_(device), columns_(columns) {
  ensure(columns * device.rows <= kMaxTiles, "a partition's tiles fit a TileSet");
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < device.rows; ++row) tiles_.push_back({column, row});
  }
  memories_.resize(size());
  reach_.resize(size());
  for (int tile = 0; tile < size(); ++tile) {
    by_kind_[static_cast<size_t>(kind(tile))].push_back(tile);
    if (kind(tile) != TileKind::Compute) continue;
    for (const Window& window : device.core_windows(tiles_[tile])) {
      if (window.tile.column >= columns) continue;
      memories_[tile].push_back(number(window.tile));
      reach_[tile] |= tile_bit(number(window.tile));
    }
  }
  for (int row = 0; row < device.rows; ++row) {
    if (links_from(device, columns, {0, row}, PortKind::East) > 0) crossable_rows_.push_back(row);
  }
  measure_distances();
  count_cuts();
}

void TileGrid::measure_distances() {
  distances_.assign(size() * size(), kUnreachable);
  for (int from = 0; from < size(); ++from) {
    for (int to = 0; to < size(); ++to) {
      const Tile a = tiles_[from];
      const Tile b = tiles_[to];
      int& distance = distances_[from * size() + to];
      if (a.column == b.column) distance = std::abs(a.row - b.row);
      for (const int row : crossable_rows_) {
        distance =
            std::min(distance, std::abs(a.row - row) + std::abs(a.column - b.column) + std::abs(b.row - row));
      }
    }
  }
}

int TileGrid::line_leaving(Tile tile, PortKind heading) {
  const int position = heading == PortKind::East || heading == PortKind::West ? tile.column : tile.row;
  return heading == PortKind::East || heading == PortKind::North ? position : position - 1;
}

void TileGrid::count_cuts() {
  cuts_.resize(2 * (columns_ - 1 + device_.rows - 1));
  for (const Tile tile : tiles_) {
    for (const PortKind heading : kHeadings) {
      const int links = links_from(device_, columns_, tile, heading);
      if (links == 0) continue;
      Cut& crossed = cuts_[cut_leaving(tile, heading)];
      crossed = {heading, line_leaving(tile, heading), crossed.capacity + links};
    }
  }
}

int TileGrid::tree_hops(TileSet terminals) const {
  const TileSet others = terminals & (terminals - 1);
  if (others == 0) return 0;
  if ((others & (others - 1)) == 0) return distance(std::countr_zero(terminals), std::countr_zero(others));

  // A search asks about the same few sets again and again.
  const int bits = 7 + columns_;
  if (tree_cache_.empty()) tree_cache_.resize(size_t{1} << bits);
  CachedTree& known = tree_cache_[terminals * 0x9E3779B97F4A7C15 >> (kMaxTiles - bits)];
  if (known.terminals != terminals) {
    known = {terminals, std::min(sweeping_tree_hops(terminals), spanning_tree_hops(terminals))};
  }
  return known.hops;
}

// The least tree that crosses from each column to the next just once. Dynamic programming picks the rows at
// which it crosses.
int TileGrid::sweeping_tree_hops(TileSet terminals) const {
  const auto rows_in = [&](int column) {
    return terminals >> (column * device_.rows) & (row_bit(device_.rows) - 1);
  };
  const int first = tiles_[std::countr_zero(terminals)].column;
  const int last = tiles_[std::bit_width(terminals) - 1].column;
  if (first == last) return extent(rows_in(first));

  std::vector<int> hops(2 * device_.rows);  // by the row that leaves a column; even and odd columns alternate
  const auto leaving = [&](int column, int row) -> int& { return hops[2 * row + column % 2]; };
  const auto least_through = [&](int column, TileSet rows) {
    int least = kUnreachable;
    for (const int row : crossable_rows_)
      least = std::min(least, leaving(column - 1, row) + extent(rows | row_bit(row)));
    return least;
  };
  for (const int row : crossable_rows_) leaving(first, row) = extent(rows_in(first) | row_bit(row));
  for (int column = first + 1; column < last; ++column) {
    for (const int row : crossable_rows_)
      leaving(column, row) = least_through(column, rows_in(column) | row_bit(row));
  }
  return least_through(last, rows_in(last)) + last - first;
}

// Prim's minimum spanning tree, which finds the U-shaped trees that a sweep cannot. This is in the annealer's
// inner loop: boost::prim_minimum_spanning_tree ran 8 times the instructions here, and 5% more in a whole
// placement (callgrind, on a GEMM, an edge detector and a multicast).
int TileGrid::spanning_tree_hops(TileSet terminals) const {
  std::array<int, kMaxTiles> gaps;
  gaps.fill(kUnreachable);
  int hops = 0;
  int joined = std::countr_zero(terminals);
  while ((terminals &= ~tile_bit(joined)) != 0) {
    int nearest = std::countr_zero(terminals);
    for (TileSet rest = terminals; rest != 0; rest &= rest - 1) {
      const int tile = std::countr_zero(rest);
      gaps[tile] = std::min(gaps[tile], distance(joined, tile));
      if (gaps[tile] < gaps[nearest]) nearest = tile;
    }
    hops += gaps[nearest];
    joined = nearest;
  }
  return hops;
}

}  // namespace tilewright::layout
