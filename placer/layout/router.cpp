#include "placer/layout/router.h"

#include <algorithm>
#include <boost/range/iterator_range.hpp>
#include <functional>
#include <map>
#include <numeric>
#include <queue>
#include <set>
#include <tuple>

#include "device/registers.h"
#include "placer/layout/model/port_graph.h"
#include "support/error.h"
#include "support/random.h"
#include "support/system/interruption.h"

namespace tilewright::layout {
namespace {

constexpr int64_t kHopCost = 64;
constexpr int64_t kFirstSharingCost = kHopCost / 2;
constexpr int64_t kMaxSharingCost = 64 * kHopCost;
// A detour of this length is better than a link that is shared.
constexpr int64_t kPacketCost = 4 * kHopCost;
constexpr int64_t kForbidden = int64_t{1} << 32;
constexpr int kNegotiationRounds = 64;
constexpr int kShorteningPasses = 2;
constexpr int kTriesPerTree = 24;

struct RouteTree {
  struct Branch {
    int vertex = 0;
    int parent = -1;
  };
  std::vector<Branch> branches;  // each after its parent
  std::vector<int> channels;
  int hops = 0;
  bool may_share = false;
};

class Router {
 public:
  Router(const TileGrid& grid, const std::vector<RouteRequest>& streams, uint64_t seed)
      : grid_(grid),
        ports_(grid),
        streams_(streams),
        random_(seed),
        trees_(streams.size()),
        states_(ports_.size()),
        tile_costs_(grid.size()) {}

  void reserve_token_link(int tile) {
    for (int vertex = 0; vertex < ports_.size(); ++vertex) {
      const SwitchPort& port = ports_[vertex];
      if (port.tile == tile && port.is_output && port.port == kMemoryTokenPort) states_[vertex].users = 1;
    }
  }

  Routing run() {
    if (negotiate()) {
      shorten();
    } else if (std::vector<CongestedLink> links = congested(); !share_links()) {
      return {.congested = std::move(links)};
    }
    Routing routing;
    for (int next_id = 0; const RouteTree& tree : trees_) {
      routing.routes.push_back(describe(tree));
      if (!is_shared(tree)) continue;
      if (next_id == kTokenPacketId) ++next_id;
      routing.routes.back().packet_id = next_id++;
    }
    return routing;
  }

 private:
  struct VertexState {
    int users = 0;
    int sharers = 0;      // of the users, those that may share it
    int64_t history = 0;  // PathFinder's cost for congestion in earlier rounds
    int tree = 0;         // the last tree that was grown through it
    int search = 0;       // the last search that reached it; `cost` and `parent` are of that search
    int64_t cost = 0;
    int parent = -1;
  };
  // Estimated total, hops still to go, vertex.
  using FrontierEntry = std::tuple<int64_t, int, int>;

  void occupy(const RouteTree& tree, int times) {
    for (const RouteTree::Branch& branch : tree.branches) {
      states_[branch.vertex].users += times;
      if (tree.may_share && ports_[branch.vertex].channel < 0) states_[branch.vertex].sharers += times;
    }
  }

  // An input has a slot for each stream whose packets it takes.
  static bool is_overused(const VertexState& state) {
    return state.users > 1 && (state.sharers < state.users || state.users > kPacketSlots);
  }

  bool is_shared(const RouteTree& tree) const {
    return std::ranges::any_of(tree.branches,
                               [&](const RouteTree::Branch& b) { return states_[b.vertex].users > 1; });
  }

  bool share_links() {
    if (std::ranges::none_of(streams_, &RouteRequest::may_share)) return false;
    uses_packets_ = true;
    sharing_cost_ = kFirstSharingCost;
    for (VertexState& state : states_) state.history = 0;
    if (!negotiate()) return false;
    // Each output that carries packets takes one of its switch's arbiters.
    std::vector<std::set<int>> outputs(grid_.size());
    int streams = 0;
    for (const RouteTree& tree : trees_) {
      if (!is_shared(tree)) continue;
      ++streams;
      for (const RouteTree::Branch& branch : tree.branches) {
        if (ports_[branch.vertex].is_output) outputs[ports_[branch.vertex].tile].insert(branch.vertex);
      }
    }
    return streams < kPacketIds &&
           std::ranges::all_of(
               outputs, [](const std::set<int>& each) { return each.size() <= kTokenArbiter; });
  }
  bool is_contested(const RouteTree& tree) const {
    return std::ranges::any_of(tree.branches,
                               [&](const RouteTree::Branch& b) { return is_overused(states_[b.vertex]); });
  }

  bool serves(int vertex, const RouteTerminal& terminal) const {
    const int pools = grid_.device().limits(grid_.kind(terminal.tile)).descriptor_pools;
    const SwitchPort& port = ports_[vertex];
    return port.tile == terminal.tile && (!terminal.pool || port.channel % pools == *terminal.pool) &&
           (!terminal.reaches_neighbours || port.channel < kNeighbourChannels);
  }
  int64_t price(int vertex) const {
    const VertexState& state = states_[vertex];
    const bool can_join = may_share_ && state.sharers == state.users && state.users < kPacketSlots;
    return state.history + state.users * (can_join ? kPacketCost : sharing_cost_);
  }

  int least_hops(const RouteRequest& stream) const {
    TileSet terminals = tile_bit(stream.source.tile);
    for (const RouteTerminal& sink : stream.sinks) terminals |= tile_bit(sink.tile);
    return grid_.tree_hops(terminals);
  }

  bool negotiate() {
    // Short streams have the fewest ways to go, so they choose first.
    std::vector<int> order(streams_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return least_hops(streams_[a]) < least_hops(streams_[b]); });
    for (int round = 0; round < kNegotiationRounds; ++round) {
      for (const int stream : order) {
        RouteTree& tree = trees_[stream];
        // Every eighth round reroutes the uncontested streams too, as one may hold a port that another needs.
        if (round % 8 != 0 && !is_contested(tree)) continue;
        occupy(tree, -1);
        tree = grow(streams_[stream], round > 0);
        occupy(tree, 1);
      }
      bool settled = true;
      for (VertexState& state : states_) {
        if (!is_overused(state)) continue;
        settled = false;
        state.history += kHopCost / 4 + sharing_cost_ / 8;
      }
      if (settled) return true;
      sharing_cost_ = std::min(sharing_cost_ * 5 / 4, kMaxSharingCost);
      random_.shuffle(order);
      check_interruption();
    }
    return false;
  }

  // Negotiation leaves needless detours, and a tree depends on the order in which its sinks are joined.
  void shorten() {
    sharing_cost_ = kForbidden;
    for (VertexState& state : states_) state.history = 0;
    for (int pass = 0; pass < kShorteningPasses; ++pass) {
      for (int stream = 0; stream < streams_.size(); ++stream) {
        RouteTree& tree = trees_[stream];
        const int least = least_hops(streams_[stream]);
        const int tries = streams_[stream].sinks.size() > 1 ? kTriesPerTree : 1;
        occupy(tree, -1);
        for (int i = 0; i < tries && tree.hops > least; ++i) {
          RouteTree other = grow(streams_[stream], i > 0);
          occupy(other, 1);
          const bool is_better = other.hops < tree.hops && !is_contested(other);
          occupy(other, -1);
          if (is_better) tree = std::move(other);
        }
        occupy(tree, 1);
      }
    }
  }

  // Joins the sinks one by one, the nearest to the tree first. With `varied`, the first sink and ties are
  // random.
  RouteTree grow(const RouteRequest& stream, bool varied) {
    ++trees_grown_;
    may_share_ = uses_packets_ && stream.may_share;
    RouteTree tree{.channels = std::vector<int>(1 + stream.sinks.size()), .may_share = may_share_};
    std::vector<int> waiting(stream.sinks.size());
    std::iota(waiting.begin(), waiting.end(), 0);
    std::vector<int> gaps;
    gaps.reserve(stream.sinks.size());
    for (const RouteTerminal& sink : stream.sinks)
      gaps.push_back(grid_.distance(stream.source.tile, sink.tile));
    if (varied) random_.shuffle(waiting);
    while (!waiting.empty()) {
      const bool any = varied && tree.branches.empty();
      const auto next = any ? waiting.begin()
                            : std::min_element(waiting.begin(), waiting.end(),
                                               [&](int a, int b) { return gaps[a] < gaps[b]; });
      const int sink = *next;
      waiting.erase(next);
      bias_towards_sinks(stream, waiting, varied);

      const size_t old_size = tree.branches.size();
      const int exit = find_path(tree, stream.source, stream.sinks[sink]);
      add_path(tree, exit);
      tree.channels[1 + sink] = ports_[exit].channel;
      for (size_t i = old_size; i < tree.branches.size(); ++i) {
        const int tile = ports_[tree.branches[i].vertex].tile;
        for (const int other : waiting)
          gaps[other] = std::min(gaps[other], grid_.distance(tile, stream.sinks[other].tile));
      }
    }
    tree.channels.front() = ports_[tree.branches.front().vertex].channel;
    return tree;
  }

  // Among paths of one length, prefers those that pass close to the sinks still to be joined.
  void bias_towards_sinks(const RouteRequest& stream, const std::vector<int>& waiting, bool varied) {
    constexpr int kFarthest = 4;
    for (int tile = 0; tile < grid_.size(); ++tile) {
      int gap = waiting.empty() ? 0 : kFarthest;
      for (const int sink : waiting) gap = std::min(gap, grid_.distance(tile, stream.sinks[sink].tile));
      tile_costs_[tile] = gap + (varied && !waiting.empty() ? random_.below(3) : 0);
    }
  }

  // A* from the whole tree to a channel of `sink`. Boost's Dijkstra on reduced costs finds the same paths,
  // but it needs its maps cleared for each search and an exception to stop: with it, route() ran 28% more
  // instructions (callgrind, on a GEMM, an edge detector and a multicast).
  int find_path(const RouteTree& tree, const RouteTerminal& source, const RouteTerminal& sink) {
    ++searches_;
    std::priority_queue<FrontierEntry, std::vector<FrontierEntry>, std::greater<>> frontier;
    const auto reach = [&](int vertex, int parent, int64_t cost) {
      VertexState& state = states_[vertex];
      if (state.search == searches_ && state.cost <= cost) return;
      state.search = searches_;
      state.cost = cost;
      state.parent = parent;
      const int remaining = grid_.distance(ports_[vertex].tile, sink.tile);
      frontier.emplace(cost + kHopCost * remaining, ports_[vertex].is_output ? -1 : remaining, vertex);
    };
    for (const RouteTree::Branch& branch : tree.branches) {
      if (!ports_[branch.vertex].is_output) reach(branch.vertex, -1, 0);
    }
    if (tree.branches.empty()) {
      for (const int entry : ports_.entries(source.tile)) {
        if (serves(entry, source)) reach(entry, -1, price(entry));
      }
    }
    while (true) {
      ensure(!frontier.empty(), "the switches join every two tiles");
      const auto [estimate, remaining, vertex] = frontier.top();
      frontier.pop();
      if (ports_[vertex].is_output) return vertex;
      const int64_t cost = states_[vertex].cost;
      if (estimate != cost + kHopCost * remaining) continue;
      for (const int output : boost::make_iterator_range(adjacent_vertices(vertex, ports_.graph()))) {
        if (states_[output].tree == trees_grown_) continue;
        if (ports_[output].channel >= 0) {
          if (serves(output, sink)) reach(output, vertex, cost + price(output));
          continue;
        }
        // A wired output has one way on, so the search steps over it.
        const int input = *adjacent_vertices(output, ports_.graph()).first;
        const int64_t onward = cost + price(output) + kHopCost + tile_costs_[ports_[input].tile];
        if (states_[input].search == searches_ && states_[input].cost <= onward) continue;
        states_[output].parent = vertex;
        reach(input, output, onward);
      }
    }
  }

  void add_path(RouteTree& tree, int exit) {
    const auto old_size = static_cast<std::ptrdiff_t>(tree.branches.size());
    for (int vertex = exit; vertex >= 0 && states_[vertex].tree != trees_grown_;
         vertex = states_[vertex].parent) {
      states_[vertex].tree = trees_grown_;
      tree.branches.push_back({vertex, states_[vertex].parent});
      if (ports_[vertex].is_output && ports_[vertex].channel < 0) ++tree.hops;
    }
    std::reverse(tree.branches.begin() + old_size, tree.branches.end());
  }

  RoutedStream describe(const RouteTree& tree) const {
    RoutedStream route{.channels = tree.channels};
    std::set<std::pair<int, PortKind>> edges;
    for (const auto [vertex, parent] : tree.branches) {
      const SwitchPort& port = ports_[vertex];
      if (!port.is_output) continue;
      route.connections.push_back({grid_.tile(port.tile), ports_[parent].port, port.port});
      if (port.channel < 0) edges.emplace(port.tile, port.port.kind);
    }
    route.hops = static_cast<int>(edges.size());
    return route;
  }

  std::vector<CongestedLink> congested() const {
    std::map<std::pair<int, PortKind>, CongestedLink> links;
    const auto link_of = [&](int vertex) {
      const SwitchPort& port = ports_[vertex];
      return std::pair(port.tile, port.channel < 0 ? port.port.kind : PortKind::Dma);
    };
    const auto is_counted = [&](int vertex) {
      return ports_[vertex].is_output || ports_[vertex].channel >= 0;
    };
    for (int vertex = 0; vertex < ports_.size(); ++vertex) {
      if (states_[vertex].users <= 1 || !is_counted(vertex)) continue;
      const auto [tile, heading] = link_of(vertex);
      links[{tile, heading}] = {grid_.tile(tile), heading};
    }
    for (int stream = 0; stream < trees_.size(); ++stream) {
      for (const RouteTree::Branch& branch : trees_[stream].branches) {
        const auto link = links.find(link_of(branch.vertex));
        if (is_counted(branch.vertex) && link != links.end()) link->second.streams.push_back(stream);
      }
    }
    std::vector<CongestedLink> result;
    result.reserve(links.size());
    for (auto& [link, congestion] : links) result.push_back(std::move(congestion));
    return result;
  }

  const TileGrid& grid_;
  PortGraph ports_;
  const std::vector<RouteRequest>& streams_;
  Random random_;
  std::vector<RouteTree> trees_;
  std::vector<VertexState> states_;
  std::vector<int> tile_costs_;
  int64_t sharing_cost_ = kFirstSharingCost;
  int trees_grown_ = 0;
  int searches_ = 0;
  bool uses_packets_ = false;
  bool may_share_ = false;  // of the stream whose tree is growing
};

}  // namespace

Routing route(const TileGrid& grid, const std::vector<RouteRequest>& streams, uint64_t seed,
              std::span<const int> token_tiles) {
  Router router(grid, streams, seed);
  for (const int tile : token_tiles) router.reserve_token_link(tile);
  return router.run();
}

}  // namespace tilewright::layout
