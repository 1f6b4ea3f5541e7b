#include "placer/passes/flows.h"

#include <algorithm>
#include <array>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>
#include <utility>

#include "placer/passes/wiring.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

class FlowFinder {
 public:
  explicit FlowFinder(const Schedule& schedule)
      : schedule_(schedule), graph_(*schedule.graph), wiring_(schedule), plan_{.schedule = &schedule} {}

  Plan run() && {
    add_cores_and_fifos();
    for (const GraphNodeId node : graph_.nodes.ids()) {
      add_host_reads(node);
      for (int port = 0; port < std::ssize(graph_.nodes[node].outputs); ++port) add_results(node, port);
    }
    return std::move(plan_);
  }

 private:
  GraphNodeId node_of(StepId step) const { return schedule_.form(step).node; }

  // Sizes that are not whole words are rounded up, so that a graph that cannot be built can still be drawn.
  static int64_t bytes_of(const NodePort& port) { return round_up(port.type.bytes(), kWordBytes); }

  void add_cores_and_fifos() {
    core_of_.resize(graph_.nodes.size());
    for (const GraphNodeId index : graph_.nodes.ids()) {
      const Node& node = graph_.nodes[index];
      if (graph_.is_kernel(index)) {
        core_of_[index] = plan_.cores.add({index});
        continue;
      }
      for (const StepId step : wiring_.firings(index)) {
        plan_.fifos.resize(std::max<size_t>(plan_.fifos.size(), wiring_.fifo_of(step).index + 1));
        Fifo& fifo = plan_.fifos[wiring_.fifo_of(step)];
        if (fifo.nodes.empty() || fifo.nodes.back() != node_of(step)) fifo.nodes.push_back(node_of(step));
        if (!fifo.leg_bytes.empty()) continue;
        fifo = {node.name, schedule_.form(step).line, {}, node.depth, fifo.nodes};
        for (const NodePort& leg : node.kind == NodeKind::Concat ? node.inputs : node.outputs) {
          fifo.leg_bytes.push_back(bytes_of(leg));
        }
      }
    }
  }

  Terminal node_terminal(StepId step, bool is_input, int port) const {
    const Node& node = graph_.nodes[node_of(step)];
    const LineId line = schedule_.form(step).line;
    if (node.kind == NodeKind::Kernel) {
      return {Site::Core, core_of_[node_of(step)].index,
              node.name + "." + (is_input ? node.inputs : node.outputs)[port].name, line};
    }
    Terminal terminal{Site::Fifo, wiring_.fifo_of(step).index, node.name, line};
    if (node.kind == (is_input ? NodeKind::Concat : NodeKind::Split)) {
      terminal.name += format("[{}]", port);
      terminal.legs = {port};
    } else {
      terminal.legs.resize(plan_.fifos[terminal.fifo()].leg_bytes.size());
      std::iota(terminal.legs.begin(), terminal.legs.end(), 0);
    }
    return terminal;
  }

  ObjectAccess node_access(StepId step, bool is_input, int port, int object) const {
    if (!graph_.is_kernel(node_of(step))) return {transfer_time(step), object};
    const Node& node = graph_.nodes[node_of(step)];
    return {firing_time(step), object, 0, (is_input ? node.inputs : node.outputs)[port].parameter};
  }

  Terminal host_terminal(StepId step, int operand) const {
    const HostBuffer& buffer = graph_.buffers[schedule_.form(step).operands[operand].buffer()];
    return {Site::Host, 0, buffer.shown_name(), schedule_.form(step).line};
  }

  ObjectAccess host_access(StepId step, int operand, int object) {
    const Operand& view = schedule_.form(step).operands[operand];
    const PatternId pattern(patterns_(view.pattern));
    if (pattern.index == std::ssize(plan_.patterns)) plan_.patterns.push_back(view.pattern);
    const ViewId added = plan_.views.add({view.buffer(), pattern, schedule_.position(step, operand), step});
    return {transfer_time(step), object, 0, added.index};
  }

  void add_host_reads(GraphNodeId node) {
    const std::vector<NodePort>& inputs = graph_.nodes[node].inputs;
    for (int port = 0; port < std::ssize(inputs); ++port) {
      std::map<FifoId, Flow> by_fifo;
      for (const StepId step : wiring_.firings(node)) {
        if (schedule_.form(step).operands[port].origin != Origin::Host) continue;
        Flow& flow = by_fifo[wiring_.fifo_of(step)];
        if (flow.objects == 0) {
          flow = {0, {bytes_of(inputs[port])}, host_terminal(step, port), {node_terminal(step, true, port)}};
        }
        flow.source.accesses.push_back(host_access(step, port, flow.objects));
        flow.sinks[0].accesses.push_back(node_access(step, true, port, flow.objects++));
      }
      for (auto& [fifo, flow] : by_fifo) plan_.flows.push_back(std::move(flow));
    }
  }

  void add_results(GraphNodeId node, int port) {
    // Kernels that take one and the same result are served by one flow.
    boost::disjoint_sets_with_storage<> reader_sets(graph_.nodes.size());
    const std::vector<StepId>& firings = wiring_.firings(node);
    std::vector<int> circuits;
    for (const StepId step : firings) {
      const ResultId result = wiring_.result_of(step, port);
      circuits.push_back(wiring_.circuit_of(result));
      if (circuits.back() != 0) continue;
      const std::span<const ResultUse> taken = wiring_.uses(result);
      for (const ResultUse& use : taken)
        reader_sets.union_set(node_of(use.step).index, node_of(taken[0].step).index);
    }

    Numbering<std::array<int, 3>> numbering;
    std::vector<std::vector<StepId>> groups;
    for (size_t i = 0; i < firings.size(); ++i) {
      const std::span<const ResultUse> taken = wiring_.uses(wiring_.result_of(firings[i], port));
      const bool by_reader_set = graph_.is_kernel(node) && circuits[i] == 0 && !taken.empty();
      const int reader_set =
          by_reader_set ? static_cast<int>(reader_sets.find_set(node_of(taken[0].step).index)) : -1;
      const int group = numbering({wiring_.fifo_of(firings[i]).index, circuits[i], reader_set});
      groups.resize(numbering.size());
      groups[group].push_back(firings[i]);
    }
    for (std::vector<StepId>& steps : groups) {
      if (graph_.is_kernel(node)) order_for_dma(steps, port);
      add_result_flow(steps, port);
    }
  }

  // A core can fill its ring in any order, so it follows the order in which a FIFO or the host takes from
  // it.
  void order_for_dma(std::vector<StepId>& steps, int port) {
    std::vector<std::pair<StepId, StepId>> by_use;
    for (const StepId step : steps) {
      const ResultId result = wiring_.result_of(step, port);
      const std::vector<Destination> sinks = wiring_.destinations(result);
      const auto rank = [](const Destination& sink) { return std::pair(sink.site == Site::Core, sink); };
      const auto leader = std::ranges::min_element(sinks, {}, rank);
      if (leader == sinks.end() || rank(*leader).first) return;
      by_use.emplace_back(wiring_.uses(result)[leader - sinks.begin()].step, step);
    }
    std::ranges::sort(by_use);
    for (size_t i = 0; i < steps.size(); ++i) steps[i] = by_use[i].second;
  }

  void add_result_flow(const std::vector<StepId>& steps, int port) {
    const Node& node = graph_.nodes[node_of(steps[0])];
    Flow flow{0, {bytes_of(node.outputs[port])}, node_terminal(steps[0], false, port)};
    std::map<Destination, Terminal> sinks;
    for (const StepId producer : steps) {
      const ResultId result = wiring_.result_of(producer, port);
      flow.source.accesses.push_back(node_access(producer, false, port, flow.objects));
      const std::vector<Destination> destinations = wiring_.destinations(result);
      for (size_t i = 0; i < destinations.size(); ++i) {
        const auto [step, operand] = wiring_.uses(result)[i];
        const bool to_host = !node_of(step);
        Terminal& sink = sinks[destinations[i]];
        if (sink.accesses.empty())
          sink = to_host ? host_terminal(step, 1) : node_terminal(step, true, operand);
        if (sink.site == Site::Fifo && !sink.accesses.empty() &&
            sink.accesses.back().time > transfer_time(step)) {
          refuse_order(flow.source, sink, step);
        }
        sink.accesses.push_back(to_host ? host_access(step, 1, flow.objects)
                                        : node_access(step, true, operand, flow.objects));
      }
      ++flow.objects;
    }
    // A FIFO's leg that nobody reads is simply overwritten.
    if (sinks.empty() && node.kind != NodeKind::Kernel) return;
    for (auto& [key, sink] : sinks) flow.sinks.push_back(std::move(sink));
    tidy_sinks(flow);
    plan_.flows.push_back(std::move(flow));
  }

  [[noreturn]] void refuse_order(const Terminal& source, const Terminal& sink, StepId step) const {
    throw MappingError(
        {.id = "stage-order",
         .message = format("'{}' takes the results of '{}' in another order than they are sent in", sink.name,
                           source.name),
         .where = graph_.lines[schedule_.form(step).line],
         .notes = {"a memory tile's buffers are first in, first out"},
         .hint = "keep one order, or put a kernel between the two"},
        Certainty::Proven);
  }

  const Schedule& schedule_;
  const Graph& graph_;
  Wiring wiring_;
  IdVector<GraphNodeId, CoreId> core_of_;
  Numbering<AccessPattern> patterns_;
  Plan plan_;
};

}  // namespace

Plan find_flows(const Schedule& schedule) { return FlowFinder(schedule).run(); }

}  // namespace tilewright
