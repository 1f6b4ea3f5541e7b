#include "placer/ir/plan.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/format.h"

namespace tilewright {
namespace {

void absorb(Terminal& into, const Terminal& other) {
  constexpr size_t kLongestName = 80;
  if (into.name.find(other.name) == std::string::npos && !into.name.ends_with("...")) {
    into.name += into.name.size() < kLongestName ? " + " + other.name : " + ...";
  }
  into.accesses.insert(into.accesses.end(), other.accesses.begin(), other.accesses.end());
  into.legs.insert(into.legs.end(), other.legs.begin(), other.legs.end());
}

template <typename Change>
void change_accesses(Flow& flow, Change change) {
  std::ranges::for_each(flow.source.accesses, change);
  for (Terminal& sink : flow.sinks) std::ranges::for_each(sink.accesses, change);
}

// Sinks at FIFOs and at the host pair up in order; cores need not be common to both.
void join_terminals(Flow& into, Flow other) {
  absorb(into.source, other.source);
  auto partner =
      std::ranges::find_if(into.sinks, [](const Terminal& sink) { return sink.site != Site::Core; });
  std::vector<Terminal> cores;
  for (Terminal& sink : other.sinks) {
    if (sink.site == Site::Core) {
      cores.push_back(std::move(sink));
      continue;
    }
    ensure(partner != into.sinks.end() && partner->place() == sink.place(),
           "combined flows have the same ends");
    absorb(*partner++, sink);
  }
  std::ranges::move(cores, std::back_inserter(into.sinks));
  tidy_sinks(into);
}

}  // namespace

int64_t Flow::bytes() const { return std::reduce(parts.begin(), parts.end()); }

bool Flow::is_local() const {
  return source.site == Site::Core &&
         std::ranges::all_of(sinks, [&](const Terminal& sink) { return is_local(sink); });
}

int Flow::count_sinks(Site site) const {
  return static_cast<int>(std::ranges::count(sinks, site, &Terminal::site));
}

int64_t bytes_moved(const Plan& plan, const Flow& flow) {
  if (!flow.is_copy()) return flow.objects * flow.bytes();
  int64_t bytes = 0;
  for (const ObjectAccess& read : flow.source.accesses)
    bytes += plan.patterns[plan.views[read.view()].pattern].bytes();
  return bytes;
}

void tidy_sinks(Flow& flow) {
  std::ranges::stable_sort(flow.sinks, {}, &Terminal::place);
  std::vector<Terminal> distinct;
  for (Terminal& sink : flow.sinks) {
    if (sink.site == Site::Core && !distinct.empty() && distinct.back().place() == sink.place()) {
      absorb(distinct.back(), sink);
    } else {
      distinct.push_back(std::move(sink));
    }
  }
  flow.sinks = std::move(distinct);
}

Flow interleave(Flow first, Flow second) {
  std::vector<Time> transfers;
  std::vector<int> first_numbers;
  std::vector<int> second_numbers;
  for (int a = 0, b = 0; a < first.objects || b < second.objects;) {
    const bool take_first =
        b == second.objects || (a < first.objects && first.transfers[a] <= second.transfers[b]);
    (take_first ? first_numbers : second_numbers).push_back(a + b);
    transfers.push_back(take_first ? first.transfers[a++] : second.transfers[b++]);
  }
  change_accesses(first, [&](ObjectAccess& access) { access.object = first_numbers[access.object]; });
  change_accesses(second, [&](ObjectAccess& access) { access.object = second_numbers[access.object]; });
  first.objects += second.objects;
  first.transfers = std::move(transfers);
  if (second.bytes() > first.bytes()) first.parts = second.parts;
  join_terminals(first, std::move(second));
  return first;
}

Flow zip(Flow first, Flow second) {
  change_accesses(second, [&](ObjectAccess& access) { access.part += static_cast<int>(first.parts.size()); });
  first.parts.insert(first.parts.end(), second.parts.begin(), second.parts.end());
  for (int n = 0; n < first.objects; ++n)
    first.transfers[n] = std::min(first.transfers[n], second.transfers[n]);
  join_terminals(first, std::move(second));
  return first;
}

Flow repeat(Flow flow, int times) {
  const std::vector<int64_t> parts = flow.parts;
  const std::vector<int> legs = flow.source.legs;
  for (int time = 1; time < times; ++time) {
    flow.parts.insert(flow.parts.end(), parts.begin(), parts.end());
    flow.source.legs.insert(flow.source.legs.end(), legs.begin(), legs.end());
  }
  for (int index = 0; Terminal & sink : std::exchange(flow.sinks, {})) {
    const int time = index++ % times;
    for (ObjectAccess& access : sink.accesses) access.part += time * static_cast<int>(parts.size());
    if (time == 0) {
      flow.sinks.push_back(std::move(sink));
    } else {
      absorb(flow.sinks.back(), sink);
    }
  }
  return flow;
}

FlowId route_through(Plan& plan, FlowId flow, std::span<const int> sinks, FifoId fifo,
                     std::vector<Time> deadlines) {
  Flow& original = plan.flows[flow];
  Fifo& buffer = plan.fifos[fifo];
  Terminal leg{Site::Fifo,  fifo.index, buffer.name,
               buffer.line, {},         {static_cast<int>(buffer.leg_bytes.size())}};
  buffer.leg_bytes.push_back(original.bytes());
  for (int n = 0; n < original.objects; ++n) leg.accesses.push_back({deadlines[n], n});

  Flow onward{original.objects, original.parts, leg, {}, std::move(deadlines)};
  std::vector<Terminal> kept = {std::move(leg)};
  for (int i = 0; i < std::ssize(original.sinks); ++i) {
    (std::ranges::binary_search(sinks, i) ? onward.sinks : kept).push_back(std::move(original.sinks[i]));
  }
  original.sinks = std::move(kept);
  tidy_sinks(original);
  return plan.flows.add(std::move(onward));
}

FifoId add_fifo(Plan& plan, std::string_view purpose, const Terminal& served) {
  return plan.fifos.add({format("{} {}", purpose, served.name), served.line});
}

}  // namespace tilewright
