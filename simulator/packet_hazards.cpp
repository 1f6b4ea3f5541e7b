#include "simulator/packet_hazards.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <boost/graph/strong_components.hpp>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "simulator/dry_run.h"
#include "simulator/loader.h"
#include "support/format.h"

namespace tilewright {
namespace {

using namespace simulation;
using Digraph = boost::adjacency_list<boost::setS, boost::vecS, boost::directedS>;

// An edge that lies on a cycle, if any does.
std::optional<size_t> find_cyclic(const std::vector<std::pair<size_t, size_t>>& edges, size_t vertices) {
  const Digraph graph(edges.begin(), edges.end(), vertices);
  std::vector<int> components(vertices);
  boost::strong_components(graph, components.data());
  const auto found = std::ranges::find_if(
      edges, [&](auto edge) { return components[edge.first] == components[edge.second]; });
  return found == edges.end() ? std::nullopt : std::optional<size_t>(found - edges.begin());
}

// The streams that are ever found waiting for room while `held` is held back.
std::set<size_t> waiting_on(const Bundle& bundle, const std::vector<Circuit>& streams, size_t held) {
  const std::unique_ptr<Engine> engine = load(bundle, nullptr, nullptr);
  engine->state().scheduler.limit_steps(kMaxDryRunSteps);
  Lock gate{.limit = 1};
  for (size_t index = 0; index < streams.size(); ++index)
    engine->channel(streams[index].source.channel()).replace_arbiters(index == held ? &gate : nullptr);
  std::set<size_t> waiting;
  engine->settle();
  engine->call(bundle.instructions, declared_buffers(bundle), [&] {
    if (gate.waiters == nullptr) return false;
    for (size_t index = 0; index < streams.size(); ++index) {
      if (engine->channel(streams[index].source.channel()).bytes_left() > 0) waiting.insert(index);
    }
    engine->state().scheduler.release(gate, 1);
    return true;
  });
  return waiting;
}

Diagnostic hazard(std::string message) { return {.id = "packet-deadlock", .message = std::move(message)}; }

}  // namespace

std::optional<Diagnostic> find_packet_hazard(const Bundle& bundle) {
  const Configuration configuration(bundle.device(), bundle.manifest.columns, bundle.configuration);
  std::vector<Circuit> streams;
  for (const Channel channel : configuration.channels()) {
    if (channel.direction != Direction::ToStream || configuration.at(channel).tasks.empty()) continue;
    if (Circuit circuit = trace_circuit(configuration, Endpoint::of(channel)); circuit.packet_id)
      streams.push_back(std::move(circuit));
  }
  if (streams.empty()) return std::nullopt;

  std::map<Arbiter, size_t> arbiters;
  std::map<Arbiter, size_t> first_users;
  std::vector<std::pair<size_t, size_t>> onward;
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> sharing(streams.size());
  for (size_t index = 0; index < streams.size(); ++index) {
    for (std::optional<size_t> last; const Arbiter& arbiter : streams[index].arbiters) {
      const size_t number = arbiters.try_emplace(arbiter, arbiters.size()).first->second;
      if (last) onward.emplace_back(*last, number);
      last = number;
      boost::add_edge(index, first_users.try_emplace(arbiter, index).first->second, sharing);
    }
  }
  if (find_cyclic(onward, arbiters.size()))
    return hazard("packets can each hold a link that the next needs, in a circle");

  std::vector<size_t> groups(streams.size());
  boost::connected_components(sharing, groups.data());
  std::vector<std::pair<size_t, size_t>> waits;
  std::vector<std::pair<size_t, size_t>> between_links;
  for (size_t held = 0; held < streams.size(); ++held) {
    for (const size_t waiter : waiting_on(bundle, streams, held)) {
      waits.emplace_back(waiter, held);
      between_links.emplace_back(groups[waiter], groups[held]);
    }
  }
  const std::optional<size_t> cyclic = find_cyclic(between_links, streams.size());
  if (!cyclic) return std::nullopt;
  return hazard(format("a packet from {} can hold a link while it waits for room that needs a packet from {}",
                       streams[waits[*cyclic].first].source.str(),
                       streams[waits[*cyclic].second].source.str()));
}

}  // namespace tilewright
