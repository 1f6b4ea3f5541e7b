#include "placer/passes/channel_sharing.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "device/tile.h"
#include "placer/passes/stage_spreading.h"
#include "placer/passes/timing.h"

namespace tilewright {
namespace {

// How many objects one flow may run ahead of another that shares its channel. Each costs a slot.
constexpr int kSlack = 2;
// How often a stage may send one object. Each time costs a descriptor.
constexpr int kMaxRepeats = 12;

std::vector<std::pair<Site, int>> remote_sinks(const Flow& flow) {
  std::vector<std::pair<Site, int>> places;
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
  if (first.source.place() != second.source.place() || first.source.site == Site::Stage ||
      first.count_sinks(Site::Stage) + second.count_sinks(Site::Stage) > 0 ||
      host_sinks != second.count_sinks(Site::Host)) {
    return false;
  }
  const bool between_cores = first.source.site == Site::Core && host_sinks == 0;
  return first.parts == second.parts ||
         (may_pad && between_cores && first.parts.size() + second.parts.size() == 2);
}

// The flows that leave one place, or that reach it, and the ways to make them fewer.
class Crowd {
 public:
  Crowd(Plan& plan, std::pair<Site, int> place, Direction direction, int limit)
      : plan_(plan), place_(place), leaving_(direction == Direction::ToStream), limit_(limit) {}

  // Combines flows that already have the same ends, the cheapest way first.
  void pair_up() {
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

  // A result that goes to several host views goes to a stage, which sends it again and again on one channel.
  void repeat_writes() {
    const auto views = [](const Flow& flow) { return flow.count_sinks(Site::Host); };
    while (excess() > 0) {
      const auto most = std::ranges::max_element(plan_.flows, {}, views);
      const int times = std::min(views(*most), kMaxRepeats);
      if (times < 2) return;
      // Host sinks sort last.
      std::vector<int> sinks(views(*most) / times * times);
      std::iota(sinks.begin(), sinks.end(), static_cast<int>(most->sinks.size()) - views(*most));
      const int stage = add_stage(plan_, "repeats for", most->sinks.back());
      const int onward =
          route_through(plan_, static_cast<int>(most - plan_.flows.begin()), sinks, stage, most->transfers);
      plan_.flows[onward] = repeat(std::move(plan_.flows[onward]), times);
      time_transfers(plan_);
    }
  }

  // Puts stages between the place and groups of up to `fan` flows.
  void funnel(int fan) {
    while (excess() > 0) {
      const std::vector<End> group = find_group(std::min(fan, excess() + 1));
      if (group.empty()) return;
      const int stage = add_stage(plan_, leaving_ ? "scatter of" : "gather of", terminal(group[0]));
      std::vector<int> shared;
      for (const auto [flow, sink] : group) {
        const int onward =
            route_through(plan_, flow, leaving_ ? far_sinks(plan_.flows[flow]) : std::vector{sink}, stage,
                          plan_.flows[flow].transfers);
        shared.push_back(leaving_ ? flow : onward);
      }
      Flow& first = plan_.flows[shared[0]];
      for (const int flow : std::span(shared).subspan(1))
        first = zip(std::move(first), std::exchange(plan_.flows[flow], {}));
      time_transfers(plan_);
    }
  }

  int excess() const { return static_cast<int>(ends().size()) - limit_; }

 private:
  struct End {
    int flow;
    int sink;  // -1 for the source
  };

  std::vector<End> ends() const {
    std::vector<End> found;
    for (int index = 0; index < std::ssize(plan_.flows); ++index) {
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

  const Terminal& terminal(End end) const {
    return leaving_ ? plan_.flows[end.flow].source : plan_.flows[end.flow].sinks[end.sink];
  }

  static std::vector<int> far_sinks(const Flow& flow) {
    std::vector<int> sinks;
    for (int i = 0; i < std::ssize(flow.sinks); ++i) {
      if (!flow.is_local(flow.sinks[i])) sinks.push_back(i);
    }
    return sinks;
  }

  // Whether `flow` can deliver each object by the time that `other` delivers its own.
  bool can_keep_up(const Flow& flow, const Flow& other) const {
    const auto never_changes = [&](const Access& access) {
      return plan_.graph().buffers[plan_.views[access.port].buffer].bytes_written == 0;
    };
    if (flow.source.site == Site::Host && std::ranges::all_of(flow.source.accesses, never_changes))
      return true;
    return std::ranges::equal(made_times(flow), other.transfers, std::less_equal{});
  }

  bool can_move_together(const Flow& first, const Flow& second, bool only_to_host) const {
    if (!in_step(first, second, kSlack)) return false;
    only_to_host |=
        std::ranges::all_of(remote_sinks(first), [](auto place) { return place.first == Site::Host; }) &&
        have_same_ends(first, second);
    return only_to_host || (can_keep_up(first, second) && can_keep_up(second, first));
  }

  template <typename Suits>
  void combine_pairs(Suits suits, Flow (*combine)(Flow, Flow)) {
    const std::vector<End> members = ends();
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
  std::vector<End> find_group(int size) const {
    std::vector<End> members = ends();
    // Taking the least combined first keeps a tree shallow.
    std::ranges::stable_sort(members, {}, [&](End end) { return plan_.flows[end.flow].parts.size(); });
    const bool to_host = !leaving_ && place_.first == Site::Host;
    for (auto first = members.begin(); first != members.end(); ++first) {
      std::vector<End> group;
      for (auto next = first; next != members.end() && std::ssize(group) < size; ++next) {
        const auto agrees = [&](End end) {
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
  std::pair<Site, int> place_;
  bool leaving_;
  int limit_;
};

constexpr std::array kDirections = {Direction::ToStream, Direction::ToMemory};

}  // namespace

void pair_stage_legs(Plan& plan) {
  for (int stage = 0; stage < std::ssize(plan.stages); ++stage) {
    for (const Direction direction : kDirections) Crowd(plan, {Site::Stage, stage}, direction, 1).pair_up();
  }
}

void narrow_stages(Plan& plan, int fan, int columns) {
  const auto stages = static_cast<int>(plan.stages.size());
  for (int stage = 0; stage < stages; ++stage) {
    for (const Direction direction : kDirections) {
      Crowd crowd(plan, {Site::Stage, stage}, direction, fan);
      if (crowd.excess() <= 0) continue;
      Crowd(plan, {Site::Stage, stage}, direction, 1).pair_up();
      if (crowd.excess() > 0 && !spread_stage(plan, stage, fan, columns)) crowd.funnel(fan);
    }
  }
  time_transfers(plan);
}

void share_core_channels(Plan& plan, int channels, int fan) {
  for (int core = 0; core < std::ssize(plan.cores); ++core) {
    for (const Direction direction : kDirections) {
      Crowd crowd(plan, {Site::Core, core}, direction, channels);
      crowd.pair_up();
      crowd.multicast();
      crowd.funnel(fan);
    }
  }
}

void share_host_channels(Plan& plan, int channels, int fan) {
  for (const Direction direction : kDirections) {
    Crowd crowd(plan, {Site::Host, 0}, direction, channels);
    crowd.pair_up();
    if (direction == Direction::ToMemory) crowd.repeat_writes();
    crowd.funnel(fan);
    crowd.multicast();
  }
}

}  // namespace tilewright
