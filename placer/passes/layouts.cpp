#include "placer/passes/layouts.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "device/dma_tasks.h"
#include "placer/passes/timing.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

// Fewer than this many tasks are not worth a FIFO's channels.
constexpr int64_t kTasksToSave = 32;

// The part of a host view that fills or empties one leg.
struct LegView {
  AccessPattern ascending;  // from the view's offset
  AccessPattern order;      // in which the leg's bytes then move
};

class LayoutRelay {
 public:
  LayoutRelay(Plan& plan, const Device& device) : plan_(plan), device_(device) {}

  // Returns whether it has changed the flow.
  bool run(FlowId id) {
    const Flow& flow = plan_.flows[id];
    reads_ = flow.source.site == Site::Host;
    if (flow.is_copy() || flow.sinks.empty() || host_of(id).place() != PlanNode() ||
        (!reads_ && flow.sinks.size() > 1))
      return false;
    const Terminal& far = reads_ ? flow.sinks[0] : flow.source;
    const bool has_fifo = far.site == Site::Fifo && flow.sinks.size() == 1;
    std::vector<int64_t> legs = flow.parts;
    if (has_fifo) {
      const Fifo& fifo = plan_.fifos[far.fifo()];
      if (!reads_ && !fifo.sent_as.empty()) return false;
      legs.clear();
      for (const int leg : far.legs) legs.push_back(fifo.leg_bytes[leg]);
    }
    const bool sends_legs_once = std::set(far.legs.begin(), far.legs.end()).size() == far.legs.size();
    if (!(has_fifo ? sends_legs_once : legs.size() == 1) || !find_leg_views(id, legs)) return false;
    std::vector<HostView> views = leg_views(id);
    if (count_tasks(views) + kTasksToSave > count_tasks(own_views(id))) return false;

    if (!has_fifo) {
      std::vector<int> sinks(flow.sinks.size());
      std::iota(sinks.begin(), sinks.end(), 0);
      const FlowId onward =
          route_through(plan_, id, sinks, add_fifo(plan_, "layout of", host_of(id)), flow.transfers);
      if (!reads_) id = onward;
    }
    apply(id, legs, views);
    return true;
  }

 private:
  Terminal& host_of(FlowId id) { return reads_ ? plan_.flows[id].source : plan_.flows[id].sinks[0]; }

  // Each part must have one pattern throughout, and be made of whole legs.
  bool find_leg_views(FlowId id, const std::vector<int64_t>& legs) {
    const Flow& flow = plan_.flows[id];
    std::vector<PatternId> patterns(flow.parts.size());
    for (const ObjectAccess& access : host_of(id).accesses) {
      const PatternId pattern = plan_.views[access.view()].pattern;
      if (!patterns[access.part]) patterns[access.part] = pattern;
      if (patterns[access.part] != pattern) return false;
    }
    by_part_.assign(flow.parts.size(), {});
    bool is_permuted = false;
    auto leg = legs.begin();
    for (size_t part = 0; part < patterns.size(); ++part) {
      const AccessPattern& whole = plan_.patterns[patterns[part]];
      if (whole.bytes() != flow.parts[part]) return false;
      for (int64_t done = 0; done < whole.bytes(); done += *leg++) {
        const std::optional<AccessPattern> view =
            done + *leg <= whole.bytes() ? whole.part(done, *leg) : std::nullopt;
        if (!view) return false;
        // A view may lie before its own offset, and a hull is taken of addresses.
        const int64_t lead = view->begin();
        const Hull hull = hull_of(shifted(*view, -lead));
        const std::optional<AccessPattern> order =
            in_source_order(hull.within, hull.outer.bytes(), run_of(*leg));
        if (!order || !describe(*order, device_.limits(TileKind::Memory))) return false;
        is_permuted |= !order->dimensions.empty();
        by_part_[part].push_back({shifted(hull.outer, lead), *order});
      }
    }
    return is_permuted;
  }

  std::vector<HostView> own_views(FlowId id) {
    std::vector<ObjectAccess>& accesses = host_of(id).accesses;
    std::ranges::sort(accesses, {},
                      [](const ObjectAccess& access) { return std::pair(access.object, access.part); });
    std::vector<HostView> views;
    views.reserve(accesses.size());
    for (const ObjectAccess& access : accesses) views.push_back(plan_.views[access.view()]);
    return views;
  }

  // By object, and then by leg.
  std::vector<HostView> leg_views(FlowId id) {
    std::vector<std::vector<PatternId>> patterns;
    for (const std::vector<LegView>& legs : by_part_) {
      std::vector<PatternId>& of_part = patterns.emplace_back();
      for (const LegView& leg : legs)
        of_part.push_back(plan_.patterns.add(shifted(leg.ascending, -leg.ascending.offset)));
    }
    std::vector<HostView> views;
    for (size_t index = 0; const HostView& whole : own_views(id)) {
      const size_t part = index++ % by_part_.size();
      for (size_t leg = 0; leg < by_part_[part].size(); ++leg)
        views.push_back({whole.buffer, patterns[part][leg],
                         whole.offset + by_part_[part][leg].ascending.offset, whole.step, whole.shift});
    }
    return views;
  }

  int64_t count_tasks(const std::vector<HostView>& views) const {
    // The start of a long stream shows what the rest is like.
    constexpr size_t kSample = 1024;
    std::vector<BufferPattern> patterns;
    for (const HostView& view : std::span(views).first(std::min(views.size(), kSample)))
      patterns.push_back({view.buffer.index, shifted(plan_.patterns[view.pattern], view.offset)});
    int64_t tasks = 0;
    for (const BufferPattern& folded : fold_patterns(std::move(patterns)))
      tasks += std::ssize(lower(folded.pattern, device_.limits(TileKind::Interface)));
    return tasks * divide_up(std::ssize(views), kSample);
  }

  void apply(FlowId id, const std::vector<int64_t>& legs, const std::vector<HostView>& views) {
    Flow& flow = plan_.flows[id];
    Terminal& far = reads_ ? flow.sinks[0] : flow.source;
    Fifo& fifo = plan_.fifos[far.fifo()];
    for (auto leg = far.legs.begin(); const std::vector<LegView>& of_part : by_part_) {
      for (const LegView& view : of_part) (reads_ ? fifo.filled_as : fifo.sent_as)[*leg++] = view.order;
    }
    flow.parts = legs;
    for (ObjectAccess& access : far.accesses) access.part = 0;
    std::vector<ObjectAccess>& accesses = host_of(id).accesses;
    accesses.clear();
    for (int index = 0; const HostView& view : views) {
      const auto count = static_cast<int>(legs.size());
      accesses.push_back(
          {transfer_time(view.step), index / count, index % count, plan_.views.add(view).index});
      ++index;
    }
  }

  Plan& plan_;
  const Device& device_;
  bool reads_ = false;
  std::vector<std::vector<LegView>> by_part_;
};

}  // namespace

void relay_layouts(Plan& plan, const Device& device) {
  bool changed = false;
  for (const FlowId flow : plan.flows.ids()) changed |= LayoutRelay(plan, device).run(flow);
  if (changed) time_transfers(plan);
}

}  // namespace tilewright
