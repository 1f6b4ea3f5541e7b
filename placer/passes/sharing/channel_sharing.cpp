#include "placer/passes/sharing/channel_sharing.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "device/tile.h"
#include "placer/passes/iterations.h"
#include "placer/passes/sharing/fifo_spreading.h"
#include "placer/passes/timing.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

// How many objects one flow may run ahead of another that shares its channel. Each costs a slot.
constexpr int kSlack = 2;
// How often a FIFO may send one object. Each time costs a descriptor.
constexpr int kMaxRepeats = 12;

std::vector<PlanNode> remote_sinks(const Flow& flow) {
  std::vector<PlanNode> places;
  for (const Terminal& sink : flow.sinks) {
    if (!flow.is_local(sink)) places.push_back(sink.place());
  }
  return places;
}

bool have_same_ends(const Flow& first, const Flow& second) {
  return first.source.place() == second.source.place() && remote_sinks(first) == remote_sinks(second);
}

std::vector<PlanNode> host_sinks(const Flow& flow) {
  std::vector<PlanNode> places = remote_sinks(flow);
  std::erase_if(places, [](PlanNode place) { return place.site != Site::Host; });
  return places;
}

// Whether a short object can be filled up to its ring's size. A store has bytes to read, but none to spoil.
bool can_pad(const Plan& plan, const Flow& flow) {
  const bool has_filler = plan.schedule->storage.filler.has_value();
  if (flow.source.site == Site::Host) return flow.source.store() || has_filler;
  return std::ranges::all_of(host_sinks(flow),
                             [&](PlanNode place) { return place == PlanNode() && has_filler; });
}

bool can_interleave(const Plan& plan, const Flow& first, const Flow& second, bool may_pad) {
  if (first.source.place() != second.source.place() || first.source.site == Site::Fifo || first.is_copy() ||
      first.count_sinks(Site::Fifo) + second.count_sinks(Site::Fifo) > 0 ||
      host_sinks(first) != host_sinks(second)) {
    return false;
  }
  if (first.parts != second.parts &&
      (!may_pad || first.parts.size() + second.parts.size() != 2 || !can_pad(plan, first)))
    return false;
  return plan.graph().run_time.loops.empty() || keeps_iterations(plan, interleave(first, second));
}

// The flows that leave one place, or that reach it, and the ways to make them fewer.
class ChannelMerger {
 public:
  ChannelMerger(Plan& plan, PlanNode place, Direction direction, int limit)
      : plan_(plan), place_(place), leaving_(direction == Direction::ToStream), limit_(limit) {}

  // Combines flows that already have the same ends, the cheapest way first.
  void merge_parallel() {
    const auto interleaving = [this](bool may_pad) {
      return [this, may_pad](const Flow& a, const Flow& b) {
        return have_same_ends(a, b) && can_interleave(plan_, a, b, may_pad);
      };
    };
    combine_pairs(interleaving(false), interleave);
    combine_pairs(
        [&](const Flow& a, const Flow& b) { return have_same_ends(a, b) && can_move_together(a, b, false); },
        zip);
    combine_pairs(interleaving(true), interleave);
  }

  // Sends flows of one source to all of their cores, which let pass what is not theirs.
  void multicast() {
    combine_pairs([&](const Flow& a, const Flow& b) { return can_interleave(plan_, a, b, true); },
                  interleave);
  }

  // A result that goes to several host views goes to a FIFO, which sends it again and again on one channel.
  void repeat_writes() {
    const auto views = [&](const Flow& flow) {
      return static_cast<int>(std::ranges::count(flow.sinks, place_, &Terminal::place));
    };
    while (excess() > 0) {
      const auto most = std::ranges::max_element(plan_.flows, {}, views);
      const int times = std::min(views(*most), kMaxRepeats);
      if (times < 2) return;

      std::vector<int> sinks(views(*most) / times * times);
      std::iota(
          sinks.begin(), sinks.end(),
          static_cast<int>(std::ranges::find(most->sinks, place_, &Terminal::place) - most->sinks.begin()));
      const FifoId fifo = add_fifo(plan_, "repeats for", most->sinks.back());
      const FlowId onward =
          route_through(plan_, FlowId(most - plan_.flows.begin()), sinks, fifo, most->transfers);
      plan_.flows[onward] = repeat(std::move(plan_.flows[onward]), times);
      time_transfers(plan_);
    }
  }

  // Puts FIFOs between the place and groups of up to `fan` flows.
  void merge_through_fifos(int fan) {
    // At the host, groups of one size load its channels evenly, and their views fold into few tasks.
    const int even_size =
        place_.site == Site::Host ? static_cast<int>(divide_up(excess() + limit_, limit_)) : fan;
    while (excess() > 0) {
      const std::vector<FlowEnd> group = find_group(std::min({fan, excess() + 1, even_size}));
      if (group.empty()) return;
      const FifoId fifo = add_fifo(plan_, leaving_ ? "scatter of" : "gather of", terminal(group[0]));
      std::vector<FlowId> shared;
      for (const auto [flow, sink] : group) {
        const FlowId onward =
            route_through(plan_, flow, leaving_ ? remote_sink_numbers(plan_.flows[flow]) : std::vector{sink},
                          fifo, plan_.flows[flow].transfers);
        shared.push_back(leaving_ ? flow : onward);
      }
      Flow& first = plan_.flows[shared[0]];
      for (const FlowId flow : std::span(shared).subspan(1))
        first = zip(std::move(first), std::exchange(plan_.flows[flow], {}));
      time_transfers(plan_);
    }
  }

  int excess() const { return static_cast<int>(ends().size()) - limit_; }

 private:
  struct FlowEnd {
    FlowId flow;
    int sink;  // -1 for the source
  };

  std::vector<FlowEnd> ends() const {
    std::vector<FlowEnd> found;
    for (const FlowId index : plan_.flows.ids()) {
      const Flow& flow = plan_.flows[index];
      if (flow.objects == 0 || flow.is_local()) continue;
      if (leaving_ && flow.source.place() == place_) found.push_back({index, -1});
      for (int sink = 0; !leaving_ && sink < std::ssize(flow.sinks); ++sink) {
        if (flow.sinks[sink].place() == place_ && !flow.is_local(flow.sinks[sink]))
          found.push_back({index, sink});
      }
    }
    return found;
  }

  const Terminal& terminal(FlowEnd end) const {
    return leaving_ ? plan_.flows[end.flow].source : plan_.flows[end.flow].sinks[end.sink];
  }

  static std::vector<int> remote_sink_numbers(const Flow& flow) {
    std::vector<int> sinks;
    for (int i = 0; i < std::ssize(flow.sinks); ++i) {
      if (!flow.is_local(flow.sinks[i])) sinks.push_back(i);
    }
    return sinks;
  }

  // Whether `flow` can deliver each object by the time that `other` delivers its own.
  bool can_keep_up(const Flow& flow, const Flow& other) const {
    if (flow.source.site == Site::Host) return can_read_early(plan_, flow, other);
    return std::ranges::equal(made_times(flow), other.transfers, std::less_equal{});
  }

  bool can_move_together(const Flow& first, const Flow& second, bool only_to_host) const {
    if (first.is_copy() || second.is_copy() || !in_step(first, second, kSlack) ||
        !share_iterations(plan_, first, second))
      return false;
    only_to_host |=
        std::ranges::all_of(remote_sinks(first), [](auto place) { return place.site == Site::Host; }) &&
        have_same_ends(first, second);
    return only_to_host || (can_keep_up(first, second) && can_keep_up(second, first));
  }

  template <typename Suits>
  void combine_pairs(Suits suits, Flow (*combine)(Flow, Flow)) {
    const std::vector<FlowEnd> members = ends();
    bool changed = false;
    for (auto first = members.begin(); first != members.end() && excess() > 0; ++first) {
      for (auto second = first + 1; second != members.end(); ++second) {
        Flow& a = plan_.flows[first->flow];
        Flow& b = plan_.flows[second->flow];
        if (&a == &b || a.objects == 0 || b.objects == 0 || !suits(a, b) || excess() <= 0) continue;
        a = combine(std::move(a), std::exchange(b, {}));
        changed = true;
      }
    }
    if (changed) time_transfers(plan_);
  }

  // The places that get the narrowest broadcast that `place` gets. They will lie close together.
  std::set<PlanNode> companions(PlanNode place) const {
    std::optional<std::pair<size_t, int>> narrowest;  // among equals, the one to its last parameter
    std::vector<PlanNode> places;
    for (const Flow& flow : plan_.flows) {
      const auto sink = std::ranges::find(flow.sinks, place, &Terminal::place);
      if (flow.sinks.size() < 2 || sink == flow.sinks.end() || sink->accesses.empty()) continue;
      const std::pair width(flow.sinks.size(), -sink->accesses.front().port);
      if (narrowest && *narrowest <= width) continue;
      narrowest = width;
      places = remote_sinks(flow);
    }
    return {places.begin(), places.end()};
  }

  // At least two and at most `size` ends that can share a channel, or none.
  std::vector<FlowEnd> find_group(int size) const {
    std::vector<FlowEnd> members = ends();
    // Taking the least combined first keeps a tree shallow.
    std::ranges::stable_sort(members, {}, [&](FlowEnd end) { return plan_.flows[end.flow].parts.size(); });
    const bool to_host = !leaving_ && place_.site == Site::Host;
    for (auto first = members.begin(); first != members.end(); ++first) {
      std::vector<FlowEnd> others(first, members.end());
      if (to_host) {
        const std::set<PlanNode> near = companions(plan_.flows[first->flow].source.place());
        std::ranges::stable_partition(others, [&](FlowEnd end) {
          return end.flow == first->flow || near.contains(plan_.flows[end.flow].source.place());
        });
      }
      std::vector<FlowEnd> group;
      for (auto next = others.begin(); next != others.end() && std::ssize(group) < size; ++next) {
        const auto agrees = [&](FlowEnd end) {
          return end.flow != next->flow &&
                 can_move_together(plan_.flows[end.flow], plan_.flows[next->flow], to_host);
        };
        if (std::ranges::all_of(group, agrees)) group.push_back(*next);
      }
      if (group.size() > 1) return group;
    }
    return {};
  }

  Plan& plan_;
  PlanNode place_;
  bool leaving_;
  int limit_;
};

constexpr std::array kDirections = {Direction::ToStream, Direction::ToMemory};

}  // namespace

void pair_fifo_legs(Plan& plan) {
  for (const FifoId fifo : plan.fifos.ids()) {
    for (const Direction direction : kDirections) ChannelMerger(plan, fifo, direction, 1).merge_parallel();
  }
}

void narrow_fifos(Plan& plan, int fan, int columns) {
  for (const FifoId fifo : plan.fifos.ids()) {
    for (const Direction direction : kDirections) {
      ChannelMerger merger(plan, fifo, direction, fan);
      if (merger.excess() <= 0) continue;
      ChannelMerger(plan, fifo, direction, 1).merge_parallel();
      if (merger.excess() > 0 && !spread_fifo(plan, fifo, fan, columns)) merger.merge_through_fifos(fan);
    }
  }
  time_transfers(plan);
}

void share_core_channels(Plan& plan, int channels, int fan) {
  for (const CoreId core : plan.cores.ids()) {
    for (const Direction direction : kDirections) {
      ChannelMerger merger(plan, core, direction, channels);
      merger.merge_parallel();
      merger.multicast();
      merger.merge_through_fifos(fan);
    }
  }
}

void share_host_channels(Plan& plan, StoreId store, int channels, int fan) {
  for (const Direction direction : kDirections) {
    ChannelMerger merger(plan, store, direction, channels);
    merger.merge_parallel();
    if (direction == Direction::ToMemory) merger.repeat_writes();
    merger.merge_through_fifos(fan);
    merger.multicast();
  }
}

}  // namespace tilewright
