#include "placer/passes/sharing/fifo_spreading.h"

#include <algorithm>
#include <map>
#include <utility>

#include "support/arithmetic.h"

namespace tilewright {
namespace {

struct ByteRange {
  int64_t first = 0;
  int64_t count = 0;
};

// Where `legs` lie in an object that is made of `all`.
std::vector<ByteRange> ranges_of(const Fifo& fifo, const std::vector<int>& all,
                                 const std::vector<int>& legs) {
  std::vector<ByteRange> ranges;
  int64_t position = 0;
  for (const int leg : all) {
    if (std::ranges::count(legs, leg) > 0) {
      if (ranges.empty() || ranges.back().first + ranges.back().count != position)
        ranges.push_back({position});
      ranges.back().count += fifo.leg_bytes[leg];
    }
    position += fifo.leg_bytes[leg];
  }
  return ranges;
}

// The wide flow, cut down to `legs`. The views that it adds to the plan do no harm if it is not used.
std::optional<Flow> cut_down(Plan& plan, const Flow& wide, const std::vector<int>& legs, FifoId new_fifo) {
  Flow flow = wide;
  const bool is_split = flow.source.site == Site::Host;
  Terminal& host = is_split ? flow.source : flow.sinks[0];
  Terminal& fifo = is_split ? flow.sinks[0] : flow.source;
  const std::vector<ByteRange> ranges = ranges_of(plan.fifos[fifo.fifo()], fifo.legs, legs);
  std::erase_if(fifo.legs, [&](int leg) { return std::ranges::count(legs, leg) == 0; });
  fifo.index = new_fifo.index;

  const std::vector<ObjectAccess> whole_views = std::exchange(host.accesses, {});
  flow.parts.clear();
  for (const auto [first, count] : ranges) {
    std::map<PatternId, std::pair<PatternId, int64_t>>
        cuts;  // for each pattern, the part's pattern and offset
    for (const ObjectAccess& access : whole_views) {
      HostView view = plan.views[access.view()];
      if (!cuts.contains(view.pattern)) {
        std::optional<AccessPattern> part = plan.patterns[view.pattern].part(first, count);
        if (!part) return std::nullopt;
        cuts[view.pattern] = {PatternId(plan.patterns.size()), std::exchange(part->offset, 0)};
        plan.patterns.push_back(part->simplified());
      }
      view.offset += cuts[view.pattern].second;
      view.pattern = cuts[view.pattern].first;
      host.accesses.push_back({access.time, access.object, static_cast<int>(flow.parts.size()),
                               static_cast<int>(plan.views.size())});
      plan.views.push_back(view);
    }
    flow.parts.push_back(count);
  }
  return flow;
}

}  // namespace

bool spread_fifo(Plan& plan, FifoId fifo, int fan, int columns) {
  using FifoEnd = std::pair<Flow*, Terminal*>;
  std::vector<FifoEnd> inputs;
  std::vector<FifoEnd> outputs;
  const PlanNode place = fifo;
  for (Flow& flow : plan.flows) {
    if (flow.source.place() == place) outputs.emplace_back(&flow, &flow.source);
    for (Terminal& sink : flow.sinks) {
      if (sink.place() == place) inputs.emplace_back(&flow, &sink);
    }
  }
  const bool is_split = inputs.size() == 1;
  if (!is_split && outputs.size() != 1) return false;
  Flow& wide = *(is_split ? inputs : outputs)[0].first;
  const std::vector<FifoEnd>& narrow = is_split ? outputs : inputs;
  const int64_t groups = divide_up(std::ssize(narrow), fan);
  if (groups > columns || wide.sinks.size() != 1 || wide.parts.size() != 1 ||
      (is_split ? wide.source : wide.sinks[0]).site != Site::Host) {
    return false;
  }

  const auto fifo_for = [&](int64_t group) {
    return group == 0 ? fifo : FifoId(plan.fifos.size() + group - 1);
  };
  const auto group_of = [&](int64_t end) { return end * groups / std::ssize(narrow); };
  std::vector<std::vector<int>> legs(groups);
  for (int64_t end = 0; end < std::ssize(narrow); ++end) {
    std::ranges::copy(narrow[end].second->legs, std::back_inserter(legs[group_of(end)]));
  }
  std::vector<Flow> parts;
  for (int64_t group = 0; group < groups; ++group) {
    std::optional<Flow> part = cut_down(plan, wide, legs[group], fifo_for(group));
    if (!part) return false;
    parts.push_back(std::move(*part));
  }

  for (int64_t end = 0; end < std::ssize(narrow); ++end)
    narrow[end].second->index = fifo_for(group_of(end)).index;
  for (const auto& [flow, terminal] : narrow) tidy_sinks(*flow);
  wide = {};
  plan.fifos.resize(plan.fifos.size() + groups - 1, Fifo(plan.fifos[fifo]));
  std::ranges::move(parts, std::back_inserter(plan.flows));
  return true;
}

}  // namespace tilewright
