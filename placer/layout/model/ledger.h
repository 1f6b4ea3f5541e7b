// In: demands on tiles and streams between them, added and removed one by one. Out: what is overused, and
// what the load costs, kept up to date as it goes.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "placer/layout/model/claims.h"
#include "placer/layout/model/tile_grid.h"

namespace tilewright::layout {

// What one stream hop costs. Every other preference is stated against it.
inline constexpr int64_t kHop = 256;
// The violation of one channel too many.
inline constexpr int64_t kUnitViolation = 16;

struct Cost {
  int64_t violation = 0;   // by how much hard limits are exceeded; zero where everything fits
  int64_t preference = 0;  // what ranks the placements that fit

  void add(Cost other, int times = 1) {
    violation += times * other.violation;
    preference += times * other.preference;
  }
  int64_t weighted(int64_t violation_weight) const { return violation * violation_weight + preference; }
  auto operator<=>(const Cost&) const = default;
};

enum class Resource { Fields, InputChannels, OutputChannels, Memory, Descriptors, Locks, DescriptorPools };

int64_t amount(const Demand& demand, Resource resource);
int64_t supply(const TileLimits& limits, Resource resource);

// What `tiles` tiles of one kind would run out of, pools aside.
std::optional<Resource> overused(const Demand& demand, const TileLimits& limits, int tiles = 1);

// A descriptor pool for each of one tile's channels, such that no pool runs out of descriptors or of
// channels, if there is one. `descriptors` chooses between the least depths and the wanted ones.
std::optional<std::vector<int>> assign_pools(std::span<const Demand> channels, const TileLimits& limits,
                                             int64_t Demand::* descriptors = &Demand::descriptors);

class Ledger {
 public:
  Ledger(const TileGrid& grid, const Claims& claims);

  // `times` is 1 to add and -1 to remove.
  void book(int tile, const Demand& demand, int times);
  void book(int tile, std::span<const Claim> claims, int times);
  void book_stream(int source, TileSet sinks, int times);

  Cost cost() const { return cost_; }
  // How much cost() would rise if a compute tile took `demand` too.
  Cost price(int tile, const Demand& demand) const;

  const Demand& use(int tile) const { return accounts_[tile].use; }
  Cost cost(int tile) const { return accounts_[tile].cost; }
  std::optional<Resource> overused(int tile) const;
  // By position in TileGrid::cuts().
  int streams_across(int cut) const { return streams_[cut]; }

  // Puts a toll on the last two streams that now cross a cut, and on any more. Each call raises the toll.
  void penalize(int cut);

  // roll_back() undoes every booking since the last mark().
  void mark();
  void roll_back();

 private:
  struct TileAccount {
    Demand use;
    Cost cost;
    std::vector<Demand> channels;  // only where descriptors come in pools
  };
  // The links of a cut, or those one way between a column's memory tile and its cores. The latter have a toll
  // but no capacity, as a stream can detour through another column.
  struct LinkGroup {
    int capacity = 0;
    int toll_free = 0;
    int64_t toll = 0;  // for each stream beyond `toll_free`
  };

  TileAccount& open(int tile);
  void enter(int tile, const Demand& demand, int times);
  void reassess(int tile);
  Cost assess(int tile, const Demand& use) const;
  Cost assess_pools(int tile) const;
  void cross(int group, int times);

  const TileGrid& grid_;
  std::vector<const TileLimits*> limits_;
  std::array<int64_t, 3> even_traffic_{};  // by TileKind: the busiest tile's, if traffic is spread evenly
  std::vector<LinkGroup> link_groups_;

  std::vector<TileAccount> accounts_;
  std::vector<int> streams_;
  Cost cost_;

  TileSet opened_ = 0;
  std::vector<TileAccount> marked_accounts_;
  std::vector<int> marked_streams_;
  Cost marked_cost_;
};

}  // namespace tilewright::layout
