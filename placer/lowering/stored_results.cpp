#include <algorithm>
#include <map>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "device/dma_tasks.h"
#include "placer/lowering/passes.h"
#include "placer/lowering/result_views.h"
#include "placer/passes/timing.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

using Consumer = Consumers::Consumer;

// Up to one for each column of the widest device, one-shot nodes of one line may be meant to work in
// parallel.
constexpr size_t kMaxSeparateOneShots = 8;

// The most objects that a ring should hold, leaving room for the tile's others.
int64_t ring_limit(const TileLimits& tile, int64_t bytes) {
  return std::clamp<int64_t>(tile.memory_bytes / 2 / bytes, 1,
                             tile.descriptors / tile.descriptor_pools * 3 / 8);
}

struct Lifetime {
  int first = 0;  // places in the list
  int last = 0;
};

struct SlotChoice {
  std::vector<int64_t> slots;  // one for each lifetime
  int64_t count = 0;
};

// Slots are reused oldest first, so that their addresses stay regular. Spare ones let a write overlap the
// reads before it, and let several share one wait.
SlotChoice choose_slots(std::span<const Lifetime> lifetimes, int64_t bytes, int64_t room) {
  const auto assign = [&](int64_t spare_until) {
    SlotChoice choice;
    std::priority_queue<std::pair<int, int64_t>, std::vector<std::pair<int, int64_t>>, std::greater<>> taken;
    for (const auto [first, last] : lifetimes) {
      const bool reuses = choice.count >= spare_until && taken.top().first < first;
      choice.slots.push_back(reuses ? taken.top().second : choice.count++);
      if (reuses) taken.pop();
      taken.emplace(last, choice.slots.back());
    }
    return choice;
  };
  const int64_t least = assign(1).count;
  return assign(std::clamp(room / bytes, least, 2 * least));
}

bool crosses_iterations(const StepList& list, ListedId producer, ListedId consumer) {
  const GuardId made = list[producer].guard;
  const GuardId used = list[consumer].guard;
  // A core can hold what it has been sent. A DMA sends it once, whether or not the iteration happens.
  return made != used && !(list.runs_on_core(consumer) && list.graph().run_time.lies_in(used, made));
}

class StageStorer {
 public:
  explicit StageStorer(Lowering& lowering) : lowering_(lowering), list_(lowering.list), consumers_(list_) {}

  void run() {
    std::map<int, std::pair<ListedId, std::optional<Use>>> stored;  // by place
    for (const std::vector<ListedId>& steps : families()) {
      if (!must_be_stored(steps)) continue;
      const std::vector<Use> slots = can_read_sources(steps) ? std::vector<Use>() : make_slots(steps);
      for (size_t i = 0; i < steps.size(); ++i)
        stored[consumers_.place_of(steps[i])] = {steps[i],
                                                 slots.empty() ? std::nullopt : std::optional(slots[i])};
    }
    // In order, so that each finds its operands where an earlier one has left them.
    for (const auto& [place, each] : stored) store(each.first, each.second);
  }

 private:
  const Node& node_of(ListedId step) const { return list_.graph().nodes[list_.node(step)]; }

  int64_t bytes_of(ListedId step) const {
    const std::vector<ArrayType>& results = list_.head(step).results;
    return results[0].bytes() * std::ssize(results);
  }

  // The firings of each memory-tile node with each size of block. Many one-shot nodes of one line count as
  // one.
  std::vector<std::vector<ListedId>> families() const {
    std::map<std::pair<GraphNodeId, int64_t>, std::vector<ListedId>> by_node;
    std::map<std::tuple<LineId, NodeKind, int64_t, size_t>, std::vector<ListedId>> one_shots;
    for (const ListedId step : consumers_.order()) {
      if (list_.is_write(step) || list_.runs_on_core(step)) continue;
      const Node& node = node_of(step);
      if (node.firings == 1 && node.kind != NodeKind::Pad) {
        one_shots[{node.line, node.kind, bytes_of(step), node.outputs.size()}].push_back(step);
      } else {
        by_node[{list_.node(step), bytes_of(step)}].push_back(step);
      }
    }
    std::vector<std::vector<ListedId>> all;
    for (auto& [key, steps] : one_shots) {
      if (steps.size() > kMaxSeparateOneShots) {
        all.push_back(std::move(steps));
      } else {
        for (const ListedId step : steps) all.push_back({step});
      }
    }
    for (auto& [key, steps] : by_node) all.push_back(std::move(steps));
    return all;
  }

  bool must_be_stored(const std::vector<ListedId>& steps) const {
    const Node& node = node_of(steps[0]);
    const int64_t bytes = bytes_of(steps[0]);
    const int64_t tile_bytes = lowering_.memory_tile().memory_bytes;
    if (node.kind == NodeKind::Pad || (node.kind == NodeKind::PassThrough && bytes > tile_bytes)) return true;
    if (std::ranges::any_of(steps, [&](ListedId step) { return has_odd_legs(step); })) return true;
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      if (!can_queue_views(steps, port)) return true;
    }
    // A depth that the user has pinned asks for a queue.
    if (node.depth) return false;
    const Spill spill = lowering_.options.spill;
    if (spill == Spill::All || (spill == Spill::Backlogs && bytes > tile_bytes / 2)) return true;
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      if (waits_long(steps, port)) return true;
    }
    return false;
  }

  bool has_odd_legs(ListedId step) const {
    if (node_of(step).kind == NodeKind::Split) return list_.head(step).results[0].bytes() % kWordBytes != 0;
    for (int index = 0; node_of(step).kind == NodeKind::Concat && index < list_[step].use_count; ++index) {
      if (list_[list_.use(step, index)].type.bytes() % kWordBytes != 0) return true;
    }
    return false;
  }

  // A FIFO sends every object in the same view. A kernel can also pick parts out of a small one.
  bool can_queue_views(const std::vector<ListedId>& steps, int port) const {
    const bool is_small = list_.head(steps[0]).results[port].bytes() <= lowering_.core().memory_bytes / 4;
    std::set<AccessPattern> views;
    bool are_runs = true;
    for (OperandId latest; const ListedId step : steps) {
      for (const auto [consumer, index] : consumers_.of(step)) {
        const Use use = list_.use(consumer, index);
        if (list_[use].port != port) continue;
        if (list_[use].shift || crosses_iterations(list_, step, consumer)) return false;
        are_runs &= !needs_taking(list_, consumer, index) && (is_small || list_.is_whole(use));
        if (std::exchange(latest, use.operand) != use.operand) views.insert(list_[use].pattern);
      }
    }
    return are_runs || (views.size() == 1 && !views.begin()->dimensions.empty() &&
                        describe(*views.begin(), lowering_.memory_tile()));
  }

  // Whether a core would have to hold more than its ring should; or, if backlogs are spilled, the FIFO.
  bool waits_long(const std::vector<ListedId>& steps, int port) const {
    struct Times {
      std::vector<Time> made, first, last;
    };
    std::map<GraphNodeId, Times> by_user;
    for (const ListedId step : steps) {
      for (const auto [consumer, index] : consumers_.of(step)) {
        if (list_[list_.use(consumer, index)].port != port) continue;
        Times& times = by_user[list_.node(consumer)];
        const Time made = consumers_.place_of(step);
        const Time used = consumers_.place_of(consumer);
        if (times.made.empty() || times.made.back() != made) {
          times.made.push_back(made);
          times.first.push_back(used);
          times.last.emplace_back();
        }
        times.last.back() = used;
      }
    }
    const int64_t bytes = list_.head(steps[0]).results[port].bytes();
    for (auto& [user, times] : by_user) {
      const bool is_in_order = std::ranges::is_sorted(times.first);
      suffix_min(times.first);
      prefix_max(times.last);
      if (list_.graph().runs_on_core(user)) {
        if (max_live(times.first, times.last) > ring_limit(lowering_.core(), bytes)) return true;
      } else if (user && !is_in_order) {
        return true;
      }
      if (lowering_.options.spill == Spill::Backlogs &&
          (!is_in_order ||
           max_live(times.made, times.last) > ring_limit(lowering_.memory_tile(), bytes_of(steps[0])))) {
        return true;
      }
    }
    return false;
  }

  std::vector<Lifetime> lifetimes_of(const std::vector<ListedId>& steps) const {
    std::vector<Lifetime> lifetimes;
    lifetimes.reserve(steps.size());
    for (const ListedId step : steps) {
      const std::span<const Consumer> users = consumers_.of(step);
      lifetimes.push_back(
          {consumers_.place_of(step), consumers_.place_of(users.empty() ? step : users.back().step)});
    }
    return lifetimes;
  }

  // A copy in host memory of what already lies there is of no use, and nor is one that a core must pick
  // apart.
  bool can_read_sources(const std::vector<ListedId>& steps) const {
    const NodeKind kind = node_of(steps[0]).kind;
    const auto is_lasting = [&](ListedId step) {
      const Use use = list_.use(step, 0);
      const Operand& source = list_[use];
      return source.origin == Origin::Host && !list_.is_written(use) && source.pattern.dimensions.empty() &&
             !source.shift;
    };
    if ((kind != NodeKind::PassThrough && kind != NodeKind::Split) || !std::ranges::all_of(steps, is_lasting))
      return false;
    const int64_t bytes = bytes_of(steps[0]);
    return has_odd_legs(steps[0]) ||
           choose_slots(lifetimes_of(steps), bytes, 0).count * bytes > lowering_.largest_store();
  }

  std::vector<Use> make_slots(const std::vector<ListedId>& steps) {
    const int64_t bytes = bytes_of(steps[0]);
    const int64_t pitch = round_up(bytes, kWordBytes);
    const SlotChoice choice =
        choose_slots(lifetimes_of(steps), pitch, lowering_.memory_tile().memory_bytes * 3 / 4);
    const HostBufferId buffer = list_.add_buffer(node_of(steps[0]).name, choice.count * pitch);
    BufferFacts& facts = lowering_.facts[buffer];

    std::vector<Use> slots;
    for (size_t i = 0; i < steps.size(); ++i) {
      slots.push_back(list_.view(buffer, run_of(bytes, choice.slots[i] * pitch)));

      if (facts.nodes.empty() || facts.nodes.back() != list_.node(steps[i]))
        facts.nodes.push_back(list_.node(steps[i]));
    }
    // All the firings of a Pad leave the same bytes unwritten.
    if (node_of(steps[0]).kind == NodeKind::Pad) facts.zeroing = Zeroing::AtLoad;
    return slots;
  }

  void store(ListedId step, std::optional<Use> slot) {
    const StepForm& form = list_.head(step);
    const Use whole = slot ? *slot : list_.use(step, 0);
    int64_t offset = whole.position;
    for (int index = 0; slot && index < list_[step].use_count; ++index) {
      const Use value = list_.use(step, index);
      const int64_t bytes = list_[value].type.bytes();
      const AccessPattern place =
          form.layouts.empty() ? run_of(bytes, offset) : shifted(form.layouts[index], whole.position);
      list_.put_before(
          step, list_.add_write(value, list_.with_pattern(whole, place), form.line, list_[step].guard));
      offset += bytes;
    }
    const int64_t bytes = form.results[0].bytes();
    for (const auto [consumer, index] : consumers_.of(step)) {
      const Use view = list_.use(consumer, index);
      const Use piece = list_.with_pattern(whole, run_of(bytes, whole.position + list_[view].port * bytes));
      list_.set_use(consumer, index, list_.rebased(view, piece));
    }
    list_.take_out(step);
  }

  Lowering& lowering_;
  StepList& list_;
  const Consumers consumers_;
};

class Spiller {
 public:
  explicit Spiller(Lowering& lowering) : lowering_(lowering), list_(lowering.list), consumers_(list_) {}

  void run() {
    std::map<std::tuple<GraphNodeId, int, int64_t>, std::vector<ListedId>> outputs;  // by node, port and size
    for (const ListedId step : consumers_.order()) {
      for (int port = 0; list_.runs_on_core(step) && port < std::ssize(list_.head(step).results); ++port)
        outputs[{list_.node(step), port, list_.head(step).results[port].bytes()}].push_back(step);
    }
    for (const auto& [key, steps] : outputs) spill(steps, std::get<1>(key), std::get<2>(key));
  }

 private:
  bool is_spilled(const std::vector<ListedId>& steps, size_t number, int64_t bytes, Consumer user) const {
    const ListedId step = steps[number];
    const Use use = list_.use(user.step, user.index);
    const bool is_update = list_.graph().output_in_place(list_.node(user.step), user.index).has_value();
    if (is_update && list_[user.step].carries) return false;
    if (list_[use].shift || crosses_iterations(list_, step, user.step)) return true;
    if (lowering_.options.spill == Spill::Necessary) return false;
    const size_t crowding = number + ring_limit(lowering_.core(), bytes);
    if (crowding < steps.size() && consumers_.place_of(steps[crowding]) < consumers_.place_of(user.step))
      return true;
    if (lowering_.options.spill == Spill::Backlogs) return false;
    // What is used at once, and only there, needs no slot.
    const bool is_next =
        consumers_.of(step).size() == 1 && consumers_.place_of(user.step) == consumers_.place_of(step) + 1;
    const bool stays = list_.runs_on_core(user.step) && list_.core_of(user.step) == list_.core_of(step);
    return !(is_next && list_.is_write(user.step) && list_.is_whole(use)) &&
           !(stays && (is_next || is_update));
  }

  void spill(const std::vector<ListedId>& steps, int port, int64_t bytes) {
    std::vector<std::pair<ListedId, std::vector<Consumer>>> spilled;
    std::vector<Lifetime> lifetimes;
    for (size_t number = 0; number < steps.size(); ++number) {
      std::vector<Consumer> users;
      for (const Consumer user : consumers_.of(steps[number])) {
        const Operand& operand = list_[list_.use(user.step, user.index)];
        if (operand.origin == Origin::Result && operand.port == port &&
            is_spilled(steps, number, bytes, user))
          users.push_back(user);
      }
      if (users.empty()) continue;
      lifetimes.push_back({consumers_.place_of(steps[number]), consumers_.place_of(users.back().step)});
      spilled.emplace_back(steps[number], std::move(users));
    }
    if (spilled.empty()) return;
    const Node& node = list_.graph().nodes[list_.node(steps[0])];
    const int64_t pitch = round_up(bytes, kWordBytes);
    const SlotChoice choice = choose_slots(lifetimes, pitch, lowering_.memory_tile().memory_bytes * 3 / 4);
    const HostBufferId buffer = list_.add_buffer(
        format("backlog of {}.{}", node.name, node.outputs[port].name), choice.count * pitch);
    for (size_t i = 0; i < spilled.size(); ++i) {
      const auto& [step, users] = spilled[i];
      const Use slot = list_.view(buffer, run_of(bytes, choice.slots[i] * pitch));
      list_.put_after(
          step, list_.add_write(list_.result(step, port), slot, list_.head(step).line, list_[step].guard));
      for (const auto [user, index] : users)
        list_.set_use(user, index, list_.rebased(list_.use(user, index), slot));
    }
  }

  Lowering& lowering_;
  StepList& list_;
  const Consumers consumers_;
};

}  // namespace

void store_staged_results(Lowering& lowering) {
  const auto is_staged = [](const Node& node) {
    return node.kind != NodeKind::Kernel && node.kind != NodeKind::Copy;
  };
  if (std::ranges::any_of(lowering.list.graph().nodes, is_staged)) StageStorer(lowering).run();
}

void spill_results(Lowering& lowering) {
  if (lowering.options.spill != Spill::Necessary || !lowering.list.graph().run_time.empty())
    Spiller(lowering).run();
}

}  // namespace tilewright::lowering
