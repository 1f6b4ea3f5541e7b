#include "placer/passes/channel_sharing.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "device/tile.h"
#include "placer/passes/fifo_spreading.h"
#include "placer/passes/timing.h"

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

bool can_interleave(const Flow& first, const Flow& second, bool may_pad) {
  const int host_sinks = first.count_sinks(Site::Host);
  if (first.source.place() != second.source.place() || first.source.site == Site::Fifo ||
      first.count_sinks(Site::Fifo) + second.count_sinks(Site::Fifo) > 0 ||
      host_sinks != second.count_sinks(Site::Host)) {
    return false;
  }
  const bool between_cores = first.source.site == Site::Core && host_sinks == 0;
  return first.parts == second.parts ||
         (may_pad && between_cores && first.parts.size() + second.parts.size() == 2);
}

// The flows that leave one place, or that reach it, and the ways to make them fewer.
class ChannelMerger {
 public:
  ChannelMerger(Plan& plan, PlanNode place, Direction direction, int limit)
      : plan_(plan), place_(place), leaving_(direction == Direction::ToStream), limit_(limit) {}

  // Combines flows that already have the same ends, the cheapest way first.
  void merge_parallel() {
    const auto interleaving = [](bool may_pad) {
      return [may_pad](const Flow& a, const Flow& b) {
        return have_same_ends(a, b) && can_interleave(a, b, may_pad);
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
    combine_pairs([](const Flow& a, const Flow& b) { return can_interleave(a, b, true); }, interleave);
  }

  // A result that goes to several host views goes to a FIFO, which sends it again and again on one channel.
  void repeat_writes() {
    const auto views = [](const Flow& flow) { return flow.count_sinks(Site::Host); };
    while (excess() > 0) {
      const auto most = std::ranges::max_element(plan_.flows, {}, views);
      const int times = std::min(views(*most), kMaxRepeats);
      if (times < 2) return;
      // Host sinks sort last.
      std::vector<int> sinks(views(*most) / times * times);
      std::iota(sinks.begin(), sinks.end(), static_cast<int>(most->sinks.size()) - views(*most));
      const FifoId fifo = add_fifo(plan_, "repeats for", most->sinks.back());
      const FlowId onward =
          route_through(plan_, FlowId(most - plan_.flows.begin()), sinks, fifo, most->transfers);
      plan_.flows[onward] = repeat(std::move(plan_.flows[onward]), times);
      time_transfers(plan_);
    }
  }

  // Puts FIFOs between the place and groups of up to `fan` flows.
  void merge_through_fifos(int fan) {
    while (excess() > 0) {
      const std::vector<FlowEnd> group = find_group(std::min(fan, excess() + 1));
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
    const auto never_changes = [&](const ObjectAccess& access) {
      return plan_.graph().buffers[plan_.views[access.view()].buffer].bytes_written == 0;
    };
    if (flow.source.site == Site::Host && std::ranges::all_of(flow.source.accesses, never_changes))
      return true;
    return std::ranges::equal(made_times(flow), other.transfers, std::less_equal{});
  }

  bool can_move_together(const Flow& first, const Flow& second, bool only_to_host) const {
    if (!in_step(first, second, kSlack)) return false;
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

  // At least two and at most `size` ends that can share a channel, or none.
  std::vector<FlowEnd> find_group(int size) const {
    std::vector<FlowEnd> members = ends();
    // Taking the least combined first keeps a tree shallow.
    std::ranges::stable_sort(members, {}, [&](FlowEnd end) { return plan_.flows[end.flow].parts.size(); });
    const bool to_host = !leaving_ && place_.site == Site::Host;
    for (auto first = members.begin(); first != members.end(); ++first) {
      std::vector<FlowEnd> group;
      for (auto next = first; next != members.end() && std::ssize(group) < size; ++next) {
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

void share_host_channels(Plan& plan, int channels, int fan) {
  for (const Direction direction : kDirections) {
    ChannelMerger merger(plan, PlanNode(), direction, channels);
    merger.merge_parallel();
    if (direction == Direction::ToMemory) merger.repeat_writes();
    merger.merge_through_fifos(fan);
    merger.multicast();
  }
}

}  // namespace tilewright
