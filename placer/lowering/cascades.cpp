#include <algorithm>
#include <array>
#include <map>
#include <queue>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "placer/lowering/passes.h"
#include "support/format.h"

namespace tilewright::lowering {
namespace {

using Cascade = std::vector<GraphNodeId>;

[[noreturn]] void refuse_cascade(const Graph& graph, LineId line, std::string message, std::string hint) {
  throw GraphError(
      {.id = "cascade", .message = std::move(message), .where = graph.lines[line], .hint = std::move(hint)});
}

// Those whose kernels fire, each from its first sender to its last receiver.
std::vector<Cascade> find_cascades(const Graph& graph) {
  std::set<GraphNodeId> receivers;
  for (const Node& node : graph.nodes) {
    if (node.cascade_to) receivers.insert(node.cascade_to);
  }
  std::vector<Cascade> cascades;
  for (const GraphNodeId head : graph.nodes.ids()) {
    if (!graph.nodes[head].cascade_to || receivers.contains(head) || graph.nodes[head].firings == 0) continue;
    Cascade& cascade = cascades.emplace_back();
    for (GraphNodeId node = head; node; node = graph.nodes[node].cascade_to) cascade.push_back(node);
  }
  return cascades;
}

// Lays cascades along free tiles. The stream goes only south and east.
class CascadePlacer {
 public:
  CascadePlacer(const Lowering& lowering, bool prefers_south)
      : graph_(lowering.list.graph()),
        device_(lowering.device),
        columns_(lowering.columns),
        prefers_south_(prefers_south) {
    for (const Node& node : graph_.nodes) {
      if (node.kernel.tile && node.firings > 0)
        pinned_.insert({node.kernel.tile->first, node.kernel.tile->second});
    }
  }

  bool place(const Cascade& cascade) {
    for (int column = 0; column < columns_; ++column) {
      for (int row = device_.rows; row-- > 0;) {
        if (extend(cascade, {column, row})) return true;
      }
    }
    return false;
  }

  std::map<GraphNodeId, Tile> tiles;

 private:
  bool extend(std::span<const GraphNodeId> rest, Tile tile) {
    if (!device_.contains(tile) || tile.column >= columns_ || device_.kind(tile) != TileKind::Compute)
      return false;
    const auto& pin = graph_.nodes[rest.front()].kernel.tile;
    if (pin ? Tile{pin->first, pin->second} != tile : pinned_.contains(tile) || taken_.contains(tile))
      return false;
    std::array next = {Tile{tile.column, tile.row - 1}, Tile{tile.column + 1, tile.row}};
    if (!prefers_south_) std::ranges::reverse(next);
    const auto goes_on = [&](Tile neighbour) {
      // A core has one setting for each end of the cascade, whichever of its kernels uses it.
      const auto agrees = [&](const auto& link) {
        return (link.first == tile) == (link.second == neighbour);
      };
      if (!std::ranges::all_of(links_, agrees) || !extend(rest.subspan(1), neighbour)) return false;
      links_.emplace(tile, neighbour);
      return true;
    };
    if (rest.size() > 1 && std::ranges::none_of(next, goes_on)) return false;
    taken_.insert(tiles[rest.front()] = tile);
    return true;
  }

  const Graph& graph_;
  const Device& device_;
  int columns_;
  bool prefers_south_;
  std::set<Tile> pinned_;
  std::set<Tile> taken_;
  std::set<std::pair<Tile, Tile>> links_;
};

// Orders the steps as they stand, but with each group of cascaded firings in the place of its last.
class CascadeSorter {
 public:
  explicit CascadeSorter(StepList& list)
      : list_(list),
        graph_(list.graph()),
        order_(list.order()),
        place_(list.id_count()),
        groups_(order_.size()) {}

  void run(const std::vector<Cascade>& cascades) {
    IdVector<GraphNodeId, std::vector<ListedId>> firings(graph_.nodes.size());
    for (int place = 0; const ListedId step : order_) {
      groups_[place] = {step};
      place_[step] = place++;
      if (list_.node(step)) firings[list_.node(step)].push_back(step);
    }
    for (const Cascade& cascade : cascades) group(cascade, firings);
    followers_.resize(order_.size());
    waiting_.resize(order_.size());
    for (const std::vector<ListedId>& steps : firings) {
      for (size_t i = 1; i < steps.size(); ++i) require(steps[i - 1], steps[i]);
    }
    require_data();
    list_.reorder(sorted());
  }

 private:
  void group(const Cascade& cascade, const IdVector<GraphNodeId, std::vector<ListedId>>& firings) {
    const Node& last = graph_.nodes[cascade.back()];
    const std::vector<ListedId>& ends = firings[cascade.back()];
    for (const GraphNodeId node : std::views::reverse(cascade) | std::views::drop(1)) {
      const std::vector<ListedId>& steps = firings[node];
      const auto is_paired = [&](ListedId step, ListedId end) {
        return place_[step] < place_[end] && list_[step].guard == list_[end].guard;
      };
      if (!std::ranges::equal(steps, ends, is_paired)) {
        refuse_cascade(graph_, last.line,
                       format("each call of '{}' must follow one of '{}', which feeds its cascade; they are "
                              "called {} and {} times",
                              last.name, graph_.nodes[node].name, ends.size(), steps.size()),
                       "call the kernels of a cascade in its order, once each, in the same loop");
      }
      for (size_t i = 0; i < steps.size(); ++i) {
        groups_[place_[steps[i]]].clear();
        place_[steps[i]] = place_[ends[i]];
        groups_[place_[ends[i]]].insert(groups_[place_[ends[i]]].begin(), steps[i]);
      }
    }
  }

  void require(ListedId before, ListedId after) {
    if (!before || before == after) return;
    followers_[place_[before]].push_back(place_[after]);
    ++waiting_[place_[after]];
  }

  void require_data() {
    IdVector<HostBufferId, ListedId> last_write(graph_.buffers.size());
    IdVector<HostBufferId, std::vector<ListedId>> reads(graph_.buffers.size());
    for (const ListedId step : order_) {
      for (int index = 0; index < list_[step].use_count; ++index) {
        const Use use = list_.use(step, index);
        if (list_[use].origin == Origin::Result) require(use.producer(), step);
        if (!list_.is_written(use)) continue;
        const HostBufferId buffer = list_[use].buffer();
        require(last_write[buffer], step);
        if (!list_.is_write(step) || index == 0) {
          reads[buffer].push_back(step);
          continue;
        }
        for (const ListedId read : std::exchange(reads[buffer], {})) require(read, step);
        last_write[buffer] = step;
      }
    }
  }

  // Boost's topological sort takes no priority.
  std::vector<ListedId> sorted() {
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int place = 0; place < std::ssize(order_); ++place) {
      if (waiting_[place] == 0) ready.push(place);
    }
    std::vector<ListedId> steps;
    while (!ready.empty()) {
      const int place = ready.top();
      ready.pop();
      std::ranges::copy(groups_[place], std::back_inserter(steps));
      for (const int follower : followers_[place]) {
        if (--waiting_[follower] == 0) ready.push(follower);
      }
    }
    for (int place = 0; steps.size() < order_.size(); ++place) {
      if (waiting_.at(place) == 0 || groups_[place].size() < 2) continue;
      const StepForm& form = list_.head(groups_[place].back());
      refuse_cascade(
          graph_, form.line,
          format("'{}' needs a result of the kernels that feed its cascade, which run at the same time",
                 graph_.nodes[form.node].name),
          "use their results only after the last call of the cascade");
    }
    return steps;
  }

  StepList& list_;
  const Graph& graph_;
  std::vector<ListedId> order_;
  IdVector<ListedId, int> place_;  // of its group
  std::vector<std::vector<ListedId>> groups_;
  std::vector<std::vector<int>> followers_;
  std::vector<int> waiting_;
};

}  // namespace

void pin_cascades(Lowering& lowering) {
  Graph& graph = lowering.list.graph();
  const std::vector<Cascade> cascades = find_cascades(graph);
  auto stuck = cascades.begin();
  for (const bool prefers_south : {true, false}) {
    CascadePlacer placer(lowering, prefers_south);
    stuck = std::ranges::find_if_not(cascades, [&](const Cascade& cascade) { return placer.place(cascade); });
    if (stuck != cascades.end()) continue;
    for (const auto& [node, tile] : placer.tiles) graph.nodes[node].kernel.tile = {tile.column, tile.row};
    return;
  }
  const Node& head = graph.nodes[stuck->front()];
  throw MappingError(
      {.id = "cascade-tiles",
       .message = format(
           "no {} free tiles in {} of {} each lie south or east of the last, for the cascade from '{}'",
           stuck->size(), counted(lowering.columns, "column"), lowering.device.name, head.name),
       .where = graph.lines[head.line],
       .hint =
           "use fewer or shorter cascades; a pinned kernel's next must be one row lower, or one column on"},
      Certainty::NotFound);
}

void pair_cascades(StepList& list) {
  if (const std::vector<Cascade> cascades = find_cascades(list.graph()); !cascades.empty())
    CascadeSorter(list).run(cascades);
}

}  // namespace tilewright::lowering
