#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "device/firmware.h"
#include "placer/lowering/memory_plan.h"
#include "placer/lowering/passes.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

// A store is cleared by copying this many zeros of its own, again and again.
constexpr int64_t kZeroBytes = 1024;
// Each takes channels, of which a memory tile has six each way.
constexpr int kStoresPerTile = 2;
// Addresses in a transaction stream have 32 bits.
constexpr int64_t kMaxMemoryBytes = int64_t{1} << 32;

struct BufferLife {
  ListedId first_step;
  MemoryPlan::Life life;
  bool is_shifted = false;
};

class HomeFinder {
 public:
  explicit HomeFinder(Lowering& lowering)
      : lowering_(lowering),
        list_(lowering.list),
        graph_(list_.graph()),
        storage_(lowering.storage),
        tile_bytes_(lowering.memory_tile().memory_bytes),
        free_(lowering.columns, tile_bytes_ * lowering.options.store_quarters / 4) {}

  void run() {
    const std::vector<HostBufferId> by_first_use = find_lives();
    storage_.homes.resize(graph_.buffers.size());
    // Constants come first, so that they are the start of private memory.
    for (const HostBufferId buffer : graph_.buffers.ids()) {
      const HostBuffer& described = graph_.buffers[buffer];
      if (described.role == BufferRole::Carried)
        storage_.homes[buffer] = {Home::Kind::Carried, {}, described.carried_at};
      if (described.role == BufferRole::Filled) place_filled(buffer);
    }
    for (const HostBufferId buffer : by_first_use) {
      if (graph_.buffers[buffer].is_resident) {
        place_resident(buffer);
      } else if (graph_.buffers[buffer].role == BufferRole::Scratch && !place_in_store(buffer)) {
        place_in_host(buffer);
      }
    }
    place_callers_arrays();
    storage_.exchange_bytes = exchange_.bytes();
    storage_.private_bytes = private_.bytes();
    for (const StoreId store : storage_.stores.ids())
      storage_.stores[store].bytes = stores_[store].memory.bytes();
    if (const int64_t most = std::max(exchange_.bytes(), private_.bytes()); most > kMaxMemoryBytes)
      refuse(most);
  }

 private:
  struct OpenStore {
    MemoryPlan memory;
    int column = 0;  // against whose room it counts; the layout may choose another
    HostBufferId zeros;
    bool is_closed = false;  // to other arrays
  };

  std::vector<HostBufferId> find_lives() {
    std::vector<HostBufferId> order;
    for (int place = 0; const ListedId step : list_.order()) {
      for (int index = 0; index < list_[step].use_count; ++index) {
        const Operand& view = list_[list_.use(step, index)];
        if (view.origin != Origin::Host) continue;
        const auto [found, is_new] = lives_.try_emplace(view.buffer(), BufferLife{step, {place}});
        if (is_new) order.push_back(view.buffer());
        found->second.life.last = place;
        found->second.is_shifted |= static_cast<bool>(view.shift);
      }
      // What is cleared for a run-time loop or a cascade is cleared before all of it.
      if (!list_[step].guard && (list_.is_write(step) || !graph_.nodes[list_.node(step)].cascade_to)) ++place;
    }
    return order;
  }

  int64_t bytes_of(HostBufferId buffer) const { return graph_.buffers[buffer].type.bytes(); }

  void place_filled(HostBufferId buffer) {
    const std::vector<PlacedBytes>& contents = lowering_.facts[buffer].contents;
    const bool is_constant = !contents.empty();
    const int64_t offset = (is_constant ? private_ : exchange_).take(bytes_of(buffer), {});
    storage_.homes[buffer] = {is_constant ? Home::Kind::Private : Home::Kind::Exchange, {}, offset};
    for (const auto& [at, bytes] : contents) storage_.constants.push_back({offset + at, bytes});
  }

  void place_in_host(HostBufferId buffer) {
    const Zeroing zeroing = lowering_.facts[buffer].zeroing;
    const int64_t bytes = round_up(bytes_of(buffer), kWordBytes);
    if (zeroing == Zeroing::EachCall) {
      storage_.homes[buffer] = {Home::Kind::Exchange, {}, exchange_.take(bytes, {})};
      storage_.cleared.push_back(run_of(bytes_of(buffer), storage_.homes[buffer].offset));
    } else {
      const MemoryPlan::Life life = zeroing == Zeroing::AtLoad ? MemoryPlan::Life{} : lives_[buffer].life;
      storage_.homes[buffer] = {Home::Kind::Private, {}, private_.take(bytes, life)};
    }
  }

  void place_resident(HostBufferId buffer) {
    const StoreId store =
        storage_.stores.add({.name = "kept blocks", .line = list_.head(lives_[buffer].first_step).line});
    stores_.emplace_back().is_closed = true;
    storage_.homes[buffer] = {Home::Kind::Store, store, stores_.back().memory.take(bytes_of(buffer), {})};
  }

  // The room that an array's store may still grow by, or none if it cannot take the array.
  std::optional<int64_t> growth_in(StoreId store, HostBufferId buffer, int64_t bytes, MemoryPlan::Life life) {
    const Store& described = storage_.stores[store];
    if (described.wraps || stores_[store].is_closed || (described.first_column && lives_[buffer].is_shifted))
      return std::nullopt;
    const OpenStore& open = stores_[store];
    int64_t growth = open.memory.growth_for(bytes, life);
    if (lowering_.facts[buffer].zeroing == Zeroing::EachCall && !open.zeros) growth += kZeroBytes;
    return growth <= (described.first_column ? 0 : free_[open.column]) ? std::optional(growth) : std::nullopt;
  }

  StoreId open_store(HostBufferId buffer, int64_t bytes) {
    const auto tiles = static_cast<int>(divide_up(bytes, tile_bytes_));
    auto first = std::ranges::max_element(free_);
    if (tiles > 1) first = std::search_n(free_.begin(), free_.end(), tiles, tile_bytes_);
    if (first == free_.end() || bytes > lowering_.largest_store() ||
        (tiles > 1 ? lives_[buffer].is_shifted : *first < bytes) ||
        std::ssize(stores_) >= kStoresPerTile * lowering_.columns) {
      return {};
    }
    const auto column = static_cast<int>(first - free_.begin());
    std::fill_n(first, tiles - 1, 0);
    first[tiles - 1] += (tiles - 1) * tile_bytes_;  // the store's whole growth is charged to its last tile
    stores_.push_back({.column = column + tiles - 1});
    return storage_.stores.add({.name = graph_.buffers[buffer].shown_name(),
                                .line = list_.head(lives_[buffer].first_step).line,
                                .wraps = lowering_.facts[buffer].ring_bytes > 0,
                                .first_column = tiles > 1 ? std::optional(column) : std::nullopt});
  }

  // Memory that has fallen free, or else a store of its own, with channels of its own, or else more of
  // another.
  bool place_in_store(HostBufferId buffer) {
    const BufferFacts& facts = lowering_.facts[buffer];
    const bool is_cleared = facts.zeroing == Zeroing::EachCall;
    const int64_t bytes = facts.ring_bytes > 0
                              ? facts.ring_bytes
                              : round_up(bytes_of(buffer), is_cleared ? kZeroBytes : MemoryPlan::kAlignment);
    const MemoryPlan::Life life = facts.zeroing == Zeroing::AtLoad ? MemoryPlan::Life{} : lives_[buffer].life;
    StoreId store;
    int64_t least = INT64_MAX;
    for (const StoreId other : stores_.ids()) {
      const std::optional<int64_t> growth =
          facts.ring_bytes > 0 ? std::nullopt : growth_in(other, buffer, bytes, life);
      if (growth && *growth < least) std::tie(store, least) = std::pair(other, *growth);
    }
    if (least >= bytes) {
      if (const StoreId own =
              open_store(buffer, round_up(bytes, MemoryPlan::kAlignment) + (is_cleared ? kZeroBytes : 0)))
        store = own;
    }
    if (!store) return false;

    OpenStore& open = stores_[store];
    Store& described = storage_.stores[store];
    const int64_t before = open.memory.bytes();
    storage_.homes[buffer] = {Home::Kind::Store, store, open.memory.take(bytes, life)};
    if (facts.zeroing == Zeroing::AtLoad)
      described.zeroed.push_back(run_of(bytes, storage_.homes[buffer].offset));
    if (is_cleared) clear(buffer, bytes, store);
    free_[open.column] -= open.memory.bytes() - before;
    std::ranges::copy(facts.nodes, std::back_inserter(described.nodes));
    return true;
  }

  void clear(HostBufferId buffer, int64_t bytes, StoreId store) {
    OpenStore& open = stores_[store];
    if (!open.zeros) {
      open.zeros = list_.add_buffer("zeros", kZeroBytes);
      storage_.homes.push_back({Home::Kind::Store, store, open.memory.take(kZeroBytes, {})});
      storage_.stores[store].zeroed.push_back(run_of(kZeroBytes, storage_.homes.back().offset));
    }
    ListedId first = lives_[buffer].first_step;
    const LineId line = list_.head(first).line;
    const auto is_joined = [&](ListedId earlier) {
      return list_[first].guard ? static_cast<bool>(list_[earlier].guard)
                                : list_.node(earlier) && graph_.nodes[list_.node(earlier)].cascade_to;
    };
    while (list_[first].previous && is_joined(list_[first].previous)) first = list_[first].previous;
    graph_.buffers[buffer].type = {{bytes}};
    list_.put_before(first,
                     list_.add_write(list_.view(open.zeros, {0, {{bytes / kZeroBytes, 0}}, kZeroBytes}),
                                     list_.view(buffer, run_of(bytes)), line, {}));
  }

  // The NPU is handed few buffers. The largest arrays go as they are, and the runner copies the rest.
  void place_callers_arrays() {
    std::vector<HostBufferId> arrays = graph_.call_order;
    std::erase_if(arrays, [&](HostBufferId buffer) { return !lives_.contains(buffer); });
    const auto extent = [&](HostBufferId buffer) {
      return std::max(graph_.buffers[buffer].bytes_read, graph_.buffers[buffer].bytes_written);
    };
    std::ranges::stable_sort(arrays, std::greater{}, extent);
    const bool has_private = private_.bytes() > 0 || lowering_.options.spill != Spill::Necessary;
    int64_t room = kTranslatedBuffers - (has_private ? 1 : 0) -
                   (std::ranges::count(storage_.homes, Home::Kind::Carried, &Home::kind) > 0 ? 1 : 0);
    // Operators move whole words, which would pass the end of such an array.
    const auto is_cut_short = [&](HostBufferId buffer) {
      return !graph_.operators.empty() &&
             round_up(extent(buffer), kWordBytes) > graph_.buffers[buffer].type.bytes();
    };
    if (exchange_.bytes() > 0 || std::ssize(arrays) > room || std::ranges::any_of(arrays, is_cut_short))
      --room;
    if (has_private || std::ssize(arrays) < room) storage_.filler = private_.bytes();

    for (const HostBufferId buffer : arrays) {
      if (!is_cut_short(buffer) && room-- > 0) {
        storage_.homes[buffer].kind = Home::Kind::Own;
        continue;
      }
      storage_.homes[buffer] = {
          Home::Kind::Exchange, {}, exchange_.take(round_up(extent(buffer), kWordBytes), {})};
      // A call may write only part of an array, so all of it goes in.
      storage_.copies_in.push_back(
          {.from = buffer, .copy = {.to = storage_.homes[buffer].offset, .run = extent(buffer)}});
      if (const int64_t written = graph_.buffers[buffer].bytes_written; written > 0)
        storage_.copies_out.push_back(
            {.to = buffer, .copy = {.from = storage_.homes[buffer].offset, .run = written}});
    }
  }

  [[noreturn]] void refuse(int64_t bytes) const {
    throw MappingError(
        {.id = "host-memory",
         .message = format(
             "the constants, scratch arrays or copied arguments of '{}' take {}; one host buffer holds {}",
             graph_.name, counted(bytes, "byte"), grouped(kMaxMemoryBytes)),
         .hint = "pass the largest as arguments, or make several applications"},
        Certainty::NotFound);
  }

  Lowering& lowering_;
  StepList& list_;
  Graph& graph_;
  Storage& storage_;
  int64_t tile_bytes_;
  std::vector<int64_t> free_;  // of each memory tile
  std::map<HostBufferId, BufferLife> lives_;
  IdVector<StoreId, OpenStore> stores_;
  MemoryPlan exchange_;
  MemoryPlan private_;
};

}  // namespace

void find_homes(Lowering& lowering) { HomeFinder(lowering).run(); }

}  // namespace tilewright::lowering
