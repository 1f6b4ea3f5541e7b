#include "placer/passes/buffering.h"

#include <algorithm>
#include <map>
#include <utility>

#include "placer/passes/iterations.h"
#include "placer/passes/timing.h"
#include "support/format.h"

namespace tilewright {
namespace {

// The deepest ring that leaves room for a core's others: half of the memory, and 3/8 of the descriptors. That
// is one and a half times an even share among the core's four channels.
int preferred_depth_limit(const Flow& flow, const TileLimits& core) {
  return static_cast<int>(std::min<int64_t>(core.descriptors * 3 / 8, core.memory_bytes / 2 / flow.bytes()));
}

// The deepest ring that a core could have at all. One that no DMA fills needs no descriptors, and one that
// stays in a core no locks.
int64_t hard_depth_limit(const Flow& flow, const Terminal& sink, const TileLimits& core) {
  const int64_t slots = core.memory_bytes / flow.bytes();
  if (flow.is_local(sink)) return slots;
  return std::min<int64_t>(slots, flow.source.site == Site::Core ? core.max_lock_value : core.descriptors);
}

// Whether a sink's backlog is too deep for a compute tile, and a relay would shorten it.
bool is_backlogged(const Flow& flow, const Terminal& sink, const TileLimits& core) {
  const bool from_core = flow.source.site == Site::Core;
  if (sink.site != Site::Core && !from_core) return false;
  const int held = from_core ? shared_depth(flow, sink) : sink_depth(flow, sink);
  const int64_t room =
      flow.is_local(sink) ? hard_depth_limit(flow, sink, core) : preferred_depth_limit(flow, core);
  return held > room && held > 1 + (sink.site == Site::Core ? live_depth(flow, sink) : 1);
}

// When a sink needs each object. Those after the last that it uses are discarded, one in each step.
std::vector<Time> needed_times(const Terminal& sink, std::span<const Time> arrivals) {
  std::vector<Time> needed = first_needed(sink, static_cast<int>(arrivals.size()));
  for (size_t n = 1; n < needed.size(); ++n) {
    if (needed[n] == kNever) needed[n] = std::max(needed[n - 1], arrivals[n]) + kStepTime;
  }
  return needed;
}

[[noreturn]] void refuse_backlog(const Plan& plan, FlowId flow, const Terminal& sink, int backlog, int excess,
                                 const Device& device) {
  const Flow& waiting = plan.flows[flow];
  // Larger blocks help only where descriptors ran out, and memory is far from it.
  const bool has_memory =
      2 * waiting.bytes() * backlog <= device.columns * device.limits(TileKind::Memory).memory_bytes &&
      8 * waiting.bytes() <= device.limits(TileKind::Compute).memory_bytes;
  throw MappingError(
      {.id = "long-backlog",
       .message =
           format("{} of {} from '{}' would wait for '{}'; the {} memory tiles of {} can keep {} waiting",
                  counted(backlog, "block"), counted(waiting.bytes(), "byte"), waiting.source.name, sink.name,
                  device.columns, device.name, grouped(backlog - excess)),
       .where = plan.graph().lines[sink.line],
       .hint = format("write each block to {}{}",
                      sink.site == Site::Host ? format("'{}' as soon as it is made", sink.name)
                                              : "a host array as soon as it is made, and read it back",
                      has_memory ? ", or pass fewer and larger ones" : "")},
      Certainty::NotFound);
}

// A backlog too long for one memory tile passes through several, each handing on what it cannot hold. Returns
// the flow that now reaches the sink.
FlowId relay(Plan& plan, FlowId flow, int sink, const Device& device) {
  const TileLimits& memory = device.limits(TileKind::Memory);
  const Flow& original = plan.flows[flow];
  const int objects = original.objects;
  const Terminal served = original.sinks[sink];
  const int64_t slots = memory.memory_bytes / original.bytes();
  const int pool = memory.descriptors / memory.descriptor_pools;
  // Leaves a sixth of the descriptors and a quarter of the memory to the tile's other FIFOs.
  const auto capacity =
      static_cast<int>(std::clamp<int64_t>(memory.memory_bytes * 3 / 4 / original.bytes(), 2, pool * 5 / 6));
  std::vector<Time> deadlines =
      original.source.site == Site::Core ? made_times(original) : original.transfers;
  const std::vector<Time> needed = needed_times(served, deadlines);
  const int backlog = max_live(deadlines, needed);

  FlowId onward = flow;
  for (int relays = 1;; ++relays) {
    onward = route_through(plan, onward, {&sink, 1}, add_fifo(plan, "backlog of", served), deadlines);
    sink = 0;
    const int held = max_live(deadlines, needed);
    if (held <= capacity) return onward;
    if (relays == device.columns) {
      const auto most = static_cast<int>(std::min<int64_t>(slots, pool));
      if (held <= most) return onward;
      refuse_backlog(plan, flow, served, backlog, held - most, device);
    }
    for (int n = 0; n < objects; ++n) {
      const Time full = n + capacity < objects ? deadlines[n + capacity - 1] : kNever;
      deadlines[n] = std::min(full, transfer_time(step_at(needed[n])));
    }
  }
}

// A core that uses each object at once and again much later, as in `k(y[r], y[r - 30])`, holds all those
// between. If no ring could, the late uses become a sink of their own, which gets the objects again through a
// relay.
void relay_late_uses(Plan& plan, FlowId flow, int sink, const Device& device) {
  const TileLimits& core = device.limits(TileKind::Compute);
  for (int relays = 0; relays < device.columns; ++relays) {
    Flow& original = plan.flows[flow];
    Terminal& all = original.sinks[sink];
    if (live_depth(original, all) <= hard_depth_limit(original, all, core)) return;

    const int window = std::max(preferred_depth_limit(original, core), 1);
    Terminal prompt{all.site, all.index, all.name, all.line};
    Terminal late = prompt;
    std::ranges::stable_sort(all.accesses, {},
                             [](const ObjectAccess& use) { return std::pair(use.time, -use.object); });
    for (int newest = 0; const ObjectAccess& use : all.accesses) {
      newest = std::max(newest, use.object);
      (newest - use.object < window ? prompt : late).accesses.push_back(use);
    }
    if (late.accesses.empty() || live_depth(original, prompt) > window) return;
    all = std::move(prompt);
    original.sinks.push_back(std::move(late));
    flow = relay(plan, flow, static_cast<int>(original.sinks.size()) - 1, device);
    sink = 0;
  }
}

int local_depth(const Flow& flow) {
  return flow.sinks.empty() ? source_depth(flow) : shared_depth(flow, flow.sinks[0]);
}

}  // namespace

void broadcast_host_reads(Plan& plan, int slack) {
  std::map<std::vector<int64_t>, std::vector<FlowId>> by_views;
  for (const FlowId index : plan.flows.ids()) {
    Flow& flow = plan.flows[index];
    if (flow.source.site != Site::Host || flow.is_copy()) continue;
    std::vector<int64_t> views;
    for (const ObjectAccess& access : flow.source.accesses) {
      const HostView& view = plan.views[access.view()];
      views.insert(views.end(), {view.buffer.index, view.pattern.index, view.offset, view.shift.index});
    }
    std::vector<FlowId>& broadcasts = by_views[std::move(views)];
    const auto joined = std::ranges::find_if(broadcasts, [&](FlowId id) {
      const Flow& other = plan.flows[id];
      return in_step(other, flow, slack) && share_iterations(plan, other, flow) &&
             can_read_early(plan, flow, other) && can_read_early(plan, other, flow);
    });
    if (joined == broadcasts.end()) {
      broadcasts.push_back(index);
      continue;
    }
    Flow& broadcast = plan.flows[*joined];
    std::ranges::move(std::exchange(flow, {}).sinks, std::back_inserter(broadcast.sinks));
    tidy_sinks(broadcast);
  }
  time_transfers(plan);
}

void relay_backlogs(Plan& plan, const Device& device) {
  for (const FlowId flow : plan.flows.ids()) {
    const FifoId first_relay(plan.fifos.size());
    // Cores sort first, and stay where they are.
    for (int sink = 0; sink < plan.flows[flow].count_sinks(Site::Core); ++sink)
      relay_late_uses(plan, flow, sink, device);
    // A relay's own sink sorts among the others, so look afresh after each.
    for (bool found = true; found;) {
      const std::vector<Terminal>& sinks = plan.flows[flow].sinks;
      const auto sink = std::ranges::find_if(sinks, [&](const Terminal& candidate) {
        return (candidate.site != Site::Fifo || candidate.fifo() < first_relay) &&
               is_backlogged(plan.flows[flow], candidate, device.limits(TileKind::Compute));
      });
      found = sink != sinks.end();
      if (found) relay(plan, flow, static_cast<int>(sink - sinks.begin()), device);
    }
  }
  time_transfers(plan);
}

void relay_early_writes(Plan& plan) {
  for (size_t number = plan.flows.size(); number-- > 0;) {
    const FlowId index(number);
    // Host sinks sort last, so those still to be looked at keep their distance from the end.
    for (int later = plan.flows[index].count_sinks(Site::Host); later-- > 0;) {
      const Flow& flow = plan.flows[index];
      const int sink = static_cast<int>(flow.sinks.size()) - 1 - later;
      const auto is_early = [&](const ObjectAccess& write) {
        return flow.transfers[write.object] < write.time;
      };
      if (flow.sinks.size() == 1 || std::ranges::none_of(flow.sinks[sink].accesses, is_early)) continue;
      route_through(plan, index, {&sink, 1}, add_fifo(plan, "writes to", flow.sinks[sink]), flow.transfers);
    }
  }
  time_transfers(plan);
}

void pool_local_rings(Plan& plan) {
  std::map<std::pair<CoreId, int64_t>, std::vector<Flow*>> pools;
  for (Flow& flow : plan.flows) {
    if (!flow.is_local() || flow.parts.size() > 1) continue;
    std::vector<Flow*>& candidates = pools[{flow.source.core(), flow.bytes()}];
    // A tie is worth taking: two rings of one slot make one of two, which any number more can then join.
    const auto absorbs = [&](Flow* pool) {
      Flow pooled = interleave(*pool, flow);
      if (local_depth(pooled) > local_depth(*pool) + local_depth(flow) || !keeps_iterations(plan, pooled))
        return false;
      *pool = std::move(pooled);
      flow = {};
      return true;
    };
    if (std::ranges::none_of(candidates, absorbs)) candidates.push_back(&flow);
  }
  time_transfers(plan);
}

}  // namespace tilewright
