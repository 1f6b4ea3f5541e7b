#include "placer/configurations.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "graph/listing/form_writer.h"
#include "placer/lowering/memory_plan.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

// Puts all the firings of one node before those of the next, as far as their data allows. A loop over rows
// through many kernels can then be cut between them.
void sort_by_node(StepList& list) {
  const Graph& graph = list.graph();
  if (!graph.run_time.loops.empty() ||
      std::ranges::any_of(graph.nodes, [](const Node& node) { return node.cascade_to.index >= 0; }))
    return;
  IdVector<ListedId, int> ranks(list.id_count());
  IdVector<GraphNodeId, int> latest(graph.nodes.size());
  IdVector<HostBufferId, int> last_read(graph.buffers.size());
  IdVector<HostBufferId, int> last_written(graph.buffers.size());
  std::vector<ListedId> order = list.order();
  for (const ListedId step : order) {
    const GraphNodeId node = list.node(step);
    int& rank = ranks[step] = node ? std::max(node.index, latest[node]) : 0;
    for (const bool is_noting : {false, true}) {
      for (int index = 0; index < list[step].use_count; ++index) {
        const Use use = list.use(step, index);
        if (list[use].origin == Origin::Result) rank = std::max(rank, ranks[use.producer()]);
        if (!list.is_written(use)) continue;
        const HostBufferId buffer = list[use].buffer();
        const bool writes = !node && index == 1;
        rank = std::max({rank, last_written[buffer], writes ? last_read[buffer] : 0});
        if (int& last = (writes ? last_written : last_read)[buffer]; is_noting) last = std::max(last, rank);
      }
    }
    if (node) latest[node] = rank;
  }
  std::ranges::stable_sort(order, {}, [&](ListedId step) { return ranks[step]; });
  list.reorder(order);
}

class Cutter {
 public:
  explicit Cutter(const Graph& graph) : list_(graph) {
    sort_by_node(list_);
    order_ = list_.order();
    price_cuts();
  }

  int size() const { return static_cast<int>(order_.size()); }

  // The place, within a part, that best halves its nodes.
  std::optional<int> best_cut(int first, int last) const {
    const std::vector<int> before = count_nodes(std::views::iota(first, last));
    const std::vector<int> after = count_nodes(std::views::iota(first, last) | std::views::reverse);
    const int all = before.back();
    std::optional<int> best;
    const auto cost = [&](int cut) {
      const int left = before[cut - first - 1];
      const int right = after[last - cut - 1];
      // Any cut in the middle half will do, so the bytes that cross choose among those.
      return std::tuple(std::max({left, right, (3 * all + 3) / 4 - 1}), left + right, *prices_[cut],
                        std::abs(left - right));
    };
    for (int cut = first + 1; cut < last; ++cut) {
      if (prices_[cut] && std::get<0>(cost(cut)) < all && (!best || cost(cut) < cost(*best))) best = cut;
    }
    return best;
  }

  // The graph of each part. `ends` are ascending, and the last is size().
  std::vector<Graph> parts(std::span<const int> ends) const {
    StepList list = list_.copy();
    std::vector<ListedId> firsts = {order_[0]};
    IdVector<ListedId, int> part_of(list.id_count());
    for (int place = 0; place < size(); ++place) {
      if (place == ends[firsts.size() - 1]) firsts.push_back(order_[place]);
      part_of[order_[place]] = static_cast<int>(firsts.size()) - 1;
    }
    MemoryPlan memory;
    carry_scratch(list, part_of, memory);
    carry_results(list, part_of, memory);
    firsts.emplace_back();
    std::vector<Graph> graphs;
    graphs.reserve(ends.size());
    for (size_t part = 0; part < ends.size(); ++part)
      graphs.push_back(graph_of(list, firsts[part], firsts[part + 1]));
    return graphs;
  }

 private:
  std::vector<int> count_nodes(auto places) const {
    std::set<GraphNodeId> seen;
    std::vector<int> counts;
    for (const int place : places) {
      if (list_.node(order_[place])) seen.insert(list_.node(order_[place]));
      counts.push_back(static_cast<int>(seen.size()));
    }
    return counts;
  }

  // No cut may pass through a run-time loop or a cascade, nor part a loop from the uses of what it has made.
  void price_cuts() {
    const Consumers consumers(list_);
    std::vector<int64_t> bytes(order_.size() + 1);
    std::vector<int> bars(order_.size() + 1);
    const auto bar = [&](int first, int last) { ++bars[first + 1], --bars[last + 1]; };
    std::map<GraphNodeId, std::deque<int>> senders;
    for (int place = 0; const ListedId step : order_) {
      if (const auto users = consumers.of(step); !users.empty()) {
        const int last = consumers.place_of(users.back().step);
        for (const ArrayType& result : list_.head(step).results) {
          bytes[place + 1] += result.bytes();
          bytes[last + 1] -= result.bytes();
        }
        if (list_[step].guard) bar(place, last);
      }
      if (place > 0 && list_[step].guard && list_[order_[place - 1]].guard) bar(place - 1, place);
      if (const GraphNodeId node = list_.node(step)) {
        if (std::deque<int>& waiting = senders[node]; !waiting.empty()) {
          bar(waiting.front(), place);
          waiting.pop_front();
        }
        if (const GraphNodeId next = list_.graph().nodes[node].cascade_to) senders[next].push_back(place);
      }
      ++place;
    }
    std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
    std::partial_sum(bars.begin(), bars.end(), bars.begin());
    for (size_t cut = 0; cut < order_.size(); ++cut)
      prices_.push_back(bars[cut] == 0 ? std::optional(bytes[cut]) : std::nullopt);
  }

  // The runner clears them before the first configuration, so each keeps its bytes to itself.
  void carry_scratch(StepList& list, const IdVector<ListedId, int>& part_of, MemoryPlan& memory) const {
    std::map<HostBufferId, int> first_parts;
    for (const ListedId step : order_) {
      for (int index = 0; index < list[step].use_count; ++index) {
        const Operand& view = list[list.use(step, index)];
        if (view.origin != Origin::Host) continue;
        HostBuffer& buffer = list.graph().buffers[view.buffer()];
        if (buffer.role != BufferRole::Scratch ||
            first_parts.try_emplace(view.buffer(), part_of[step]).first->second == part_of[step])
          continue;
        buffer.role = BufferRole::Carried;
        buffer.carried_at = memory.take(buffer.type.bytes(), {});
      }
    }
  }

  void carry_results(StepList& list, const IdVector<ListedId, int>& part_of, MemoryPlan& memory) const {
    const Consumers consumers(list);
    std::map<std::tuple<int, GraphNodeId, int>, std::pair<HostBufferId, int>>
        buffers;  // and the last part that reads each
    for (const ListedId step : order_) {
      for (int port = 0; port < std::ssize(list.head(step).results); ++port) {
        std::vector<Consumers::Consumer> later = consumers.of(step, port);
        std::erase_if(later,
                      [&](const Consumers::Consumer& user) { return part_of[user.step] == part_of[step]; });
        if (later.empty()) continue;
        auto& [buffer, last] = buffers[{part_of[step], list.node(step), port}];
        if (!buffer)
          buffer = list.add_buffer("results of " + list.graph().nodes[list.node(step)].name, 0,
                                   BufferRole::Carried);
        last = std::max(last, part_of[later.back().step]);
        const int64_t bytes = list.head(step).results[port].bytes();
        int64_t& size = list.graph().buffers[buffer].type.shape[0];
        const Use slot =
            list.view(buffer, run_of(bytes, std::exchange(size, size + round_up(bytes, kWordBytes))));
        list.put_after(step, list.add_write(list.result(step, port), slot, list.head(step).line, {}));
        for (const auto [user, index] : later)
          list.set_use(user, index, list.rebased(list.use(user, index), slot));
      }
    }
    for (const auto& [key, use] : buffers) {
      HostBuffer& buffer = list.graph().buffers[use.first];
      buffer.carried_at = memory.take(buffer.type.bytes(), {std::get<0>(key), use.second});
    }
  }

  static Graph graph_of(const StepList& list, ListedId first, ListedId end) {
    FormWriter writer(list);
    LoopFolder folder;
    std::vector<int64_t> values;
    for (ListedId step = first; step != end; step = list[step].next) {
      values.clear();
      const FormId form = writer.add(step, values);
      if (list[step].guard) values.push_back(list[step].guard.index);
      folder.add(form.index, values);
    }
    Graph graph = std::move(writer).finish();
    graph.steps = std::move(folder).finish();
    return graph;
  }

  StepList list_;
  std::vector<ListedId> order_;
  std::vector<std::optional<int64_t>> prices_;  // of a cut before each step: the bytes that cross
};

}  // namespace

std::vector<Mapping> map_in_parts(const Graph& graph, const MapOne& map_one, int most) {
  const Cutter cutter(graph);
  std::vector<int> ends = {cutter.size()};
  const auto cut = [&](size_t part) {
    const std::optional<int> place =
        std::ssize(ends) < most ? cutter.best_cut(part == 0 ? 0 : ends[part - 1], ends[part]) : std::nullopt;
    if (place) ends.insert(ends.begin() + static_cast<int64_t>(part), *place);
    return place.has_value();
  };
  if (!cut(0)) return {};
  // A later cut moves what an earlier part carries, so the parts are settled first, and mapped for good
  // afterwards.
  std::vector<Graph> parts = cutter.parts(ends);
  std::vector<Mapping> mappings;
  size_t stale = 0;
  while (mappings.size() < parts.size()) {
    std::optional<Mapping> mapping;
    try {
      mapping = map_one(parts[mappings.size()]);
    } catch (const MappingError& error) {
      if (error.certainty() == Certainty::Proven) return {};
    }
    if ((!mapping || mapping->is_cramped) && cut(mappings.size())) {
      parts = cutter.parts(ends);
      stale = mappings.size();
    } else if (mapping) {
      mappings.push_back(std::move(*mapping));
    } else {
      return {};
    }
  }
  for (size_t part = 0; part < stale; ++part) mappings[part] = map_one(parts[part]);
  const int columns = std::ranges::max(
      mappings | std::views::transform([](const Mapping& each) { return each.layout.columns; }));
  for (Mapping& mapping : mappings) mapping.layout.columns = columns;
  return mappings;
}

}  // namespace tilewright
