#include "placer/passes/flows.h"

#include <algorithm>
#include <array>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

#include "placer/passes/timing.h"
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
    add_copies();
    for (const GraphNodeId node : graph_.nodes.ids()) {
      add_host_reads(node);
      for (int port = 0; port < std::ssize(graph_.nodes[node].outputs); ++port) add_results(node, port);
    }
    return std::move(plan_);
  }

 private:
  GraphNodeId node_of(StepId step) const { return schedule_.form(step).node; }

  static int64_t bytes_of(const ArrayType& type) { return round_up(type.bytes(), kWordBytes); }

  void add_to_core(GraphNodeId index) {
    const auto [core, is_new] = cores_.try_emplace(graph_.core_key(index), plan_.cores.size());
    if (is_new) plan_.cores.emplace_back();
    plan_.cores[core_of_[index] = core->second].push_back(index);
  }

  static Fifo fifo_for(const Node& node, const StepForm& form) {
    Fifo fifo{node.name, form.line, {}, node.depth};
    if (node.kind == NodeKind::Concat) {
      for (const Operand& leg : form.operands) fifo.leg_bytes.push_back(bytes_of(leg.type));
    } else {
      fifo.leg_bytes.assign(form.results.size(), bytes_of(form.operands[0].type) / std::ssize(form.results));
    }
    for (int leg = 0; leg < std::ssize(form.layouts); ++leg) {
      if (form.layouts[leg].run > 0) fifo.sent_as[leg] = form.layouts[leg];
    }
    return fifo;
  }

  void add_cores_and_fifos() {
    core_of_.resize(graph_.nodes.size());
    for (const GraphNodeId index : graph_.nodes.ids()) {
      if (graph_.runs_on_core(index)) {
        if (!schedule_.firings[index].empty()) add_to_core(index);
        continue;
      }
      for (const StepId step : wiring_.firings(index)) {
        plan_.fifos.resize(std::max<size_t>(plan_.fifos.size(), wiring_.fifo_of(step).index + 1));
        Fifo& fifo = plan_.fifos[wiring_.fifo_of(step)];
        if (fifo.leg_bytes.empty()) fifo = fifo_for(graph_.nodes[index], schedule_.form(step));
        if (fifo.nodes.empty() || fifo.nodes.back() != node_of(step)) fifo.nodes.push_back(node_of(step));
      }
    }
  }

  Terminal node_terminal(StepId step, bool is_input, int port) const {
    const Node& node = graph_.nodes[node_of(step)];
    const LineId line = schedule_.form(step).line;
    if (graph_.runs_on_core(node_of(step))) {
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

  void add_access(Terminal& terminal, StepId step, bool is_input, int port, int object) const {
    if (terminal.site == Site::Fifo) return terminal.accesses.push_back({transfer_time(step), object});
    const Node& node = graph_.nodes[node_of(step)];
    terminal.accesses.push_back(
        {firing_time(step), object, 0, (is_input ? node.inputs : node.outputs)[port].parameter});
    // The kernels of a cascade run at once, so each holds its buffers from the first's call to the last's.
    if (const auto [first, last] = schedule_.cascade_of(step); first != last) {
      for (const StepId end : {first, last})
        terminal.accesses.push_back({firing_time(end), object, 0, kHeld});
    }
  }

  StoreId store_of(StepId step, int operand) const {
    return schedule_.storage.store_of(schedule_.form(step).operands[operand].buffer());
  }

  Terminal host_terminal(StepId step, int operand) const {
    const HostBuffer& buffer = graph_.buffers[schedule_.form(step).operands[operand].buffer()];
    return {Site::Host, PlanNode(store_of(step, operand)).index, buffer.shown_name(),
            schedule_.form(step).line};
  }

  ObjectAccess host_access(StepId step, int operand, int object) {
    const Operand& view = schedule_.form(step).operands[operand];
    const PatternId pattern(patterns_(view.pattern));
    if (pattern.index == std::ssize(plan_.patterns)) plan_.patterns.push_back(view.pattern);
    const ViewId added =
        plan_.views.add({view.buffer(), pattern, schedule_.position(step, operand), step, view.shift});
    return {transfer_time(step), object, 0, added.index};
  }

  void add_copies() {
    std::map<std::pair<StoreId, StoreId>, Flow> by_ends;
    for (const StepId step : schedule_.steps.ids()) {
      const StepForm& form = schedule_.form(step);
      if (!form.is_host_write() || form.operands[0].origin != Origin::Host) continue;
      Flow& flow = by_ends[{store_of(step, 0), store_of(step, 1)}];
      if (flow.objects == 0) flow = {0, {0}, host_terminal(step, 0), {host_terminal(step, 1)}};
      flow.parts[0] = std::max(flow.parts[0], bytes_of(form.operands[0].type));
      flow.source.accesses.push_back(host_access(step, 0, flow.objects));
      flow.sinks[0].accesses.push_back(host_access(step, 1, flow.objects++));
    }
    for (auto& [ends, flow] : by_ends) plan_.flows.push_back(std::move(flow));
  }

  void add_host_reads(GraphNodeId node) {
    for (int port = 0; port < std::ssize(graph_.nodes[node].inputs); ++port) {
      std::map<std::tuple<FifoId, StoreId, int64_t>, Flow> flows;
      for (const StepId step : wiring_.firings(node)) {
        const Operand& operand = schedule_.form(step).operands[port];
        if (operand.origin != Origin::Host) continue;
        Flow& flow = flows[{wiring_.fifo_of(step), store_of(step, port), bytes_of(operand.type)}];
        if (flow.objects == 0)
          flow = {0, {bytes_of(operand.type)}, host_terminal(step, port), {node_terminal(step, true, port)}};
        flow.source.accesses.push_back(host_access(step, port, flow.objects));
        add_access(flow.sinks[0], step, true, port, flow.objects++);
      }
      for (auto& [key, flow] : flows) plan_.flows.push_back(std::move(flow));
    }
  }

  // A result that is updated in place is the same object as the result of that.
  bool is_updated(StepId step, int port) const {
    const std::span<const ResultUse> taken = wiring_.uses(wiring_.result_of(step, port));
    return !taken.empty() && graph_.output_in_place(node_of(taken.back().step), taken.back().operand);
  }

  void add_making(Terminal& source, StepId step, int port, int object) const {
    for (bool is_named = false;;) {
      add_access(source, step, false, port, object);
      // A sum that leaves a run-time loop is known by the kernel that updates it.
      if (object == 0 && graph_.is_kernel(node_of(step)) && !std::exchange(is_named, true))
        source.name = node_terminal(step, false, port).name;
      const std::vector<Operand>& operands = schedule_.form(step).operands;
      int input = 0;
      while (input < std::ssize(operands) && graph_.output_in_place(node_of(step), input) != port) ++input;
      if (input == std::ssize(operands)) return;
      port = operands[input].port;
      step = schedule_.producer(step, input);
      // Lowering leaves no other use of it but a copy, made on the same core before the update.
      const std::span<const ResultUse> taken = wiring_.uses(wiring_.result_of(step, port));
      for (const ResultUse& use : taken.first(taken.size() - 1))
        add_access(source, use.step, true, use.operand, object);
    }
  }

  void add_results(GraphNodeId node, int port) {
    // Kernels that take one and the same result are served by one flow.
    boost::adjacency_list<boost::setS, boost::vecS, boost::undirectedS> share_a_result(graph_.nodes.size());
    std::vector<StepId> firings = wiring_.firings(node);
    std::erase_if(firings, [&](StepId step) { return is_updated(step, port); });
    std::vector<int> circuits;
    for (const StepId step : firings) {
      const ResultId result = wiring_.result_of(step, port);
      circuits.push_back(wiring_.circuit_of(result));
      if (circuits.back() != 0) continue;
      const std::span<const ResultUse> taken = wiring_.uses(result);
      for (size_t i = 1; i < taken.size(); ++i)
        boost::add_edge(node_of(taken[i].step).index, node_of(taken[0].step).index, share_a_result);
    }
    std::vector<int> reader_sets(graph_.nodes.size());
    boost::connected_components(share_a_result, reader_sets.data());

    Numbering<std::array<int64_t, 5>> numbering;
    std::vector<std::vector<StepId>> groups;
    // What is held throughout a run-time loop cannot share a ring with what comes and goes in it.
    const auto is_hold = [&](const ResultUse& use) {
      return node_of(use.step) && schedule_.form(use.step).results.empty();
    };
    for (size_t i = 0; i < firings.size(); ++i) {
      const std::span<const ResultUse> taken = wiring_.uses(wiring_.result_of(firings[i], port));
      const bool by_reader_set = graph_.runs_on_core(node) && circuits[i] == 0 && !taken.empty();
      const int reader_set = by_reader_set ? reader_sets[node_of(taken[0].step).index] : -1;
      const int group = numbering({wiring_.fifo_of(firings[i]).index, circuits[i], reader_set,
                                   bytes_of(schedule_.form(firings[i]).results[port]),
                                   graph_.runs_on_core(node) && std::ranges::any_of(taken, is_hold)});
      groups.resize(numbering.size());
      groups[group].push_back(firings[i]);
    }
    for (std::vector<StepId>& steps : groups) {
      if (graph_.runs_on_core(node)) {
        order_for_dma(steps, port);
        if (const std::vector<StepId> lingering = take_lingering(steps, port); !lingering.empty())
          add_result_flow(lingering, port);
      }
      add_result_flow(steps, port);
    }
  }

  // A ring gives its slots back in order, so one result that lives long would keep all that follow it.
  //
  //   ref = f(x[0]);  sub(f(x[r]), ref) for each r   ->   ref is taken out of `steps`, for a ring of its own
  std::vector<StepId> take_lingering(std::vector<StepId>& steps, int port) const {
    constexpr size_t kOvertaken = 5;
    // A FIFO's leg has one writer.
    const std::vector<Destination> destinations = wiring_.destinations(wiring_.result_of(steps[0], port));
    if (std::ranges::count(destinations, Site::Fifo, &Destination::site) > 0) return {};
    const auto end_of = [&](StepId step) {
      const std::span<const ResultUse> taken = wiring_.uses(wiring_.result_of(step, port));
      return taken.empty() ? step : taken.back().step;
    };
    std::vector<StepId> brief;
    std::vector<StepId> lingering;
    for (const StepId step : std::views::reverse(steps)) {
      const bool lingers =
          brief.size() >= kOvertaken && end_of(step) > end_of(brief[brief.size() - kOvertaken]);
      (lingers ? lingering : brief).push_back(step);
    }
    if (lingering.empty()) return {};
    std::ranges::reverse(brief);
    std::ranges::reverse(lingering);
    const auto depth_of = [&](const std::vector<StepId>& ring) {
      std::vector<Time> from;
      std::vector<Time> until;
      for (const StepId step : ring) {
        from.push_back(firing_time(step));
        until.push_back(firing_time(end_of(step)));
      }
      suffix_min(from);
      prefix_max(until);
      return max_live(from, until);
    };
    // The second ring may cost a channel.
    if (3 * (depth_of(brief) + depth_of(lingering)) > 2 * depth_of(steps)) return {};
    steps = std::move(brief);
    return lingering;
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
    Flow flow{0, {bytes_of(schedule_.form(steps[0]).results[port])}, node_terminal(steps[0], false, port)};
    std::map<Destination, Terminal> sinks;
    for (const StepId producer : steps) {
      const ResultId result = wiring_.result_of(producer, port);
      add_making(flow.source, producer, port, flow.objects);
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
        if (to_host) {
          sink.accesses.push_back(host_access(step, 1, flow.objects));
        } else {
          add_access(sink, step, true, operand, flow.objects);
        }
      }
      ++flow.objects;
    }
    // A FIFO's leg that nobody reads is simply overwritten.
    if (sinks.empty() && flow.source.site != Site::Core) return;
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
  std::map<CoreKey, CoreId> cores_;
  Numbering<AccessPattern> patterns_;
  Plan plan_;
};

}  // namespace

Plan find_flows(const Schedule& schedule) { return FlowFinder(schedule).run(); }

}  // namespace tilewright
