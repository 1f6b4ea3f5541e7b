#include "placer/passes/stage_spreading.h"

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
std::vector<ByteRange> ranges_of(const Stage& stage, const std::vector<int>& all,
                                 const std::vector<int>& legs) {
  std::vector<ByteRange> ranges;
  int64_t position = 0;
  for (const int leg : all) {
    if (std::ranges::count(legs, leg) > 0) {
      if (ranges.empty() || ranges.back().first + ranges.back().count != position)
        ranges.push_back({position});
      ranges.back().count += stage.leg_bytes[leg];
    }
    position += stage.leg_bytes[leg];
  }
  return ranges;
}

// The wide flow, cut down to `legs`. The views that it adds to the plan do no harm if it is not used.
std::optional<Flow> cut_down(Plan& plan, const Flow& wide, const std::vector<int>& legs, int new_stage) {
  Flow flow = wide;
  const bool is_split = flow.source.site == Site::Host;
  Terminal& host = is_split ? flow.source : flow.sinks[0];
  Terminal& stage = is_split ? flow.sinks[0] : flow.source;
  const std::vector<ByteRange> ranges = ranges_of(plan.stages[stage.index], stage.legs, legs);
  std::erase_if(stage.legs, [&](int leg) { return std::ranges::count(legs, leg) == 0; });
  stage.index = new_stage;

  const std::vector<Access> whole_views = std::exchange(host.accesses, {});
  flow.parts.clear();
  for (const auto [first, count] : ranges) {
    std::map<int, std::pair<int, int64_t>> cuts;  // for each pattern, the part's pattern and offset
    for (const Access& access : whole_views) {
      HostView view = plan.views[access.port];
      if (!cuts.contains(view.pattern)) {
        std::optional<AccessPattern> part = plan.patterns[view.pattern].part(first, count);
        if (!part) return std::nullopt;
        cuts[view.pattern] = {plan.patterns.size(), std::exchange(part->offset, 0)};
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

bool spread_stage(Plan& plan, int stage, int fan, int columns) {
  using End = std::pair<Flow*, Terminal*>;
  std::vector<End> inputs;
  std::vector<End> outputs;
  const std::pair place(Site::Stage, stage);
  for (Flow& flow : plan.flows) {
    if (flow.source.place() == place) outputs.emplace_back(&flow, &flow.source);
    for (Terminal& sink : flow.sinks) {
      if (sink.place() == place) inputs.emplace_back(&flow, &sink);
    }
  }
  const bool is_split = inputs.size() == 1;
  if (!is_split && outputs.size() != 1) return false;
  Flow& wide = *(is_split ? inputs : outputs)[0].first;
  const std::vector<End>& narrow = is_split ? outputs : inputs;
  const int64_t groups = divide_up(std::ssize(narrow), fan);
  if (groups > columns || wide.sinks.size() != 1 || wide.parts.size() != 1 ||
      (is_split ? wide.source : wide.sinks[0]).site != Site::Host) {
    return false;
  }

  const auto stage_for = [&](int64_t group) {
    return group == 0 ? stage : static_cast<int>(plan.stages.size() + group - 1);
  };
  const auto group_of = [&](int64_t end) { return end * groups / std::ssize(narrow); };
  std::vector<std::vector<int>> legs(groups);
  for (int64_t end = 0; end < std::ssize(narrow); ++end) {
    std::ranges::copy(narrow[end].second->legs, std::back_inserter(legs[group_of(end)]));
  }
  std::vector<Flow> parts;
  for (int64_t group = 0; group < groups; ++group) {
    std::optional<Flow> part = cut_down(plan, wide, legs[group], stage_for(group));
    if (!part) return false;
    parts.push_back(std::move(*part));
  }

  for (int64_t end = 0; end < std::ssize(narrow); ++end) narrow[end].second->index = stage_for(group_of(end));
  for (const auto& [flow, terminal] : narrow) tidy_sinks(*flow);
  wide = {};
  plan.stages.resize(plan.stages.size() + groups - 1, Stage(plan.stages[stage]));
  std::ranges::move(parts, std::back_inserter(plan.flows));
  return true;
}

}  // namespace tilewright
