#include "placer/verify.h"

#include <algorithm>
#include <map>
#include <set>

#include "support/format.h"

namespace tilewright {
namespace {

class PlanVerifier {
 public:
  explicit PlanVerifier(const Plan& plan) : plan_(plan), graph_(plan.graph()) {}

  std::vector<std::string> run() && {
    check_cores();
    for (const FlowId flow : plan_.flows.ids()) check_ends(flow);
    // The rest follows the indices that those have checked.
    if (faults_.empty()) {
      for (const FlowId flow : plan_.flows.ids()) check_times(flow);
      check_fifos();
      check_firings();
      check_host_writes();
    }
    return {faults_.begin(), faults_.end()};
  }

 private:
  void require(bool holds, std::string_view kind, int index, std::string_view fault) {
    if (!holds) faults_.insert(format("{}{}: {}", kind, index, fault));
  }

  void check_cores() {
    for (const CoreId core : plan_.cores.ids()) {
      std::set<std::pair<int, int>> pins;
      for (const GraphNodeId node : plan_.cores[core]) {
        require(core_of_.emplace(node, core).second, "node", node.index, "it is on two cores");
        if (const auto pin = graph_.pin_of(node)) pins.insert(*pin);
      }
      require(!plan_.cores[core].empty(), "core", core.index, "it has no kernel");
      require(pins.size() <= 1, "core", core.index, "its kernels are pinned to two tiles");
    }
    for (const GraphNodeId node : graph_.nodes.ids())
      require(core_of_.contains(node) == (graph_.runs_on_core(node) && graph_.nodes[node].firings > 0),
              "node", node.index, "only kernels, and all, have cores");
  }

  bool exists(const Terminal& end) const {
    if (end.site == Site::Core) return plan_.cores.contains(end.core());
    if (end.site == Site::Host) {
      return std::ranges::all_of(
          end.accesses, [&](const ObjectAccess& access) { return plan_.views.contains(access.view()); });
    }
    return plan_.fifos.contains(end.fifo()) && std::ranges::all_of(end.legs, [&](int leg) {
             return leg >= 0 && leg < std::ssize(plan_.fifos[end.fifo()].leg_bytes);
           });
  }

  // What an end that is a DMA's moves in one call.
  int64_t bytes_moved(const Flow& flow, const Terminal& end) const {
    int64_t bytes = 0;
    for (const int leg : end.legs) {
      const Fifo& fifo = plan_.fifos[end.fifo()];
      const bool is_view = &end == &flow.source && fifo.sent_as.contains(leg);
      bytes += (is_view ? fifo.sent_as.at(leg).bytes() : fifo.leg_bytes[leg]) * flow.objects;
    }
    if (end.site != Site::Host) return bytes;
    for (const ObjectAccess& access : end.accesses) bytes += flow.parts[access.part];
    return bytes;
  }

  void check_ends(FlowId id) {
    const Flow& flow = plan_.flows[id];
    const auto check = [&](bool holds, std::string_view fault) { require(holds, "flow", id.index, fault); };
    const auto check_end = [&](const Terminal& end) {
      const bool is_inside = std::ranges::all_of(end.accesses, [&](const ObjectAccess& access) {
        return access.object >= 0 && access.object < flow.objects && access.part < std::ssize(flow.parts);
      });
      check(exists(end), "an end is at no place of the plan's");
      check(is_inside, "an access is outside its objects");
      if (end.site != Site::Core && exists(end) && is_inside)
        check(bytes_moved(flow, end) == flow.objects * flow.bytes(), "a DMA would skip or repeat bytes");
    };
    check(flow.objects > 0 && flow.bytes() > 0, "it is empty");
    check(std::ranges::is_sorted(flow.sinks, {}, &Terminal::place), "its sinks are out of order");
    check(flow.transfers.empty() || std::ssize(flow.transfers) == flow.objects,
          "only some objects are timed");
    check_end(flow.source);
    std::ranges::for_each(flow.sinks, check_end);
  }

  void check_times(FlowId id) {
    const Flow& flow = plan_.flows[id];
    if (flow.transfers.empty()) return;
    const auto check = [&](bool holds, std::string_view fault) { require(holds, "flow", id.index, fault); };
    check(std::ranges::is_sorted(flow.transfers), "its objects overtake each other");
    if (flow.source.site == Site::Core) {
      for (const ObjectAccess& write : flow.source.accesses)
        check(write.time < flow.transfers[write.object], "an object moves before it is made");
    }
    for (const Terminal& sink : flow.sinks) {
      if (sink.site != Site::Core || flow.is_local(sink)) continue;
      for (const ObjectAccess& read : sink.accesses)
        check(flow.transfers[read.object] < read.time, "an object is used before it arrives");
    }
  }

  void check_fifos() {
    std::map<std::pair<FifoId, int>, FlowId> writers;
    std::map<std::pair<FifoId, int>, FlowId> readers;
    for (const FlowId id : plan_.flows.ids()) {
      for (const Terminal& sink : plan_.flows[id].sinks) {
        for (const int leg : sink.legs)
          require(writers.try_emplace({sink.fifo(), leg}, id).second, "fifo", sink.index,
                  "a leg is filled twice");
      }
    }
    for (const FlowId id : plan_.flows.ids()) {
      const Flow& output = plan_.flows[id];
      const auto check = [&](bool holds, std::string_view fault) {
        require(holds, "fifo", output.source.index, fault);
      };
      for (const int leg : output.source.legs) {
        const std::pair key(output.source.fifo(), leg);
        check(readers.try_emplace(key, id).first->second == id, "two flows empty one leg");
        check(writers.contains(key), "a leg is emptied but never filled");
        if (!writers.contains(key)) continue;
        const Flow& input = plan_.flows[writers[key]];
        check(input.objects == output.objects, "it gives another number of objects than it takes");
        if (output.transfers.empty()) continue;
        check(writers[key] < id, "an output is listed before its input");
        check(std::ranges::equal(input.transfers, output.transfers, std::less_equal{}),
              "an object leaves before it arrives");
      }
    }
  }

  // Each buffer argument of each firing, but for constants, is one access at the kernel's core.
  void check_firings() {
    std::map<std::tuple<Time, int, CoreId>, int> balance;
    for (const auto& [node, core] : core_of_) {
      const Node& kernel = graph_.nodes[node];
      for (const StepId step : plan_.schedule->firings[node]) {
        for (size_t i = 0; i < kernel.inputs.size(); ++i) {
          if (plan_.schedule->form(step).operands[i].origin != Origin::Constant &&
              !graph_.output_in_place(node, static_cast<int>(i)))
            ++balance[{firing_time(step), kernel.inputs[i].parameter, core}];
        }
        for (const NodePort& port : kernel.outputs) ++balance[{firing_time(step), port.parameter, core}];
      }
    }
    const auto serve = [&](const Terminal& end) {
      if (end.site != Site::Core) return;
      for (const ObjectAccess& access : end.accesses) {
        if (access.port != kHeld) --balance[{access.time, access.port, end.core()}];
      }
    };
    for (const Flow& flow : plan_.flows) {
      serve(flow.source);
      std::ranges::for_each(flow.sinks, serve);
    }
    for (const auto& [argument, unserved] : balance) {
      require(unserved == 0, "core", std::get<CoreId>(argument).index,
              "its flows do not serve each argument of each firing once");
    }
  }

  void check_host_writes() {
    const Schedule& schedule = *plan_.schedule;
    IdVector<StepId, int64_t> written(schedule.size());
    for (const Flow& flow : plan_.flows) {
      for (const Terminal& sink : flow.sinks) {
        if (sink.site != Site::Host) continue;
        for (const ObjectAccess& access : sink.accesses) {
          const HostView& view = plan_.views[access.view()];
          written[view.step] += plan_.patterns[view.pattern].bytes();
        }
      }
    }
    for (const StepId step : schedule.steps.ids()) {
      const StepForm& form = schedule.form(step);
      if (written[step] == (form.is_host_write() ? form.operands[1].pattern.bytes() : 0)) continue;
      return require(false, "step", step.index, "the flows do not write its host view once");
    }
  }

  const Plan& plan_;
  const Graph& graph_;
  std::map<GraphNodeId, CoreId> core_of_;
  std::set<std::string> faults_;
};

}  // namespace

std::vector<std::string> find_faults(const Schedule& schedule) {
  const Graph& graph = *schedule.graph;
  std::set<int> traced;
  for (const ScheduledStep& step : schedule.steps) traced.insert(step.traced_at);
  if (schedule.size() != graph.step_count || std::ssize(traced) != graph.step_count)
    return {"it does not have each step of the graph once"};

  IdVector<GraphNodeId, std::vector<StepId>> firings(graph.nodes.size());
  for (const StepId step : schedule.steps.ids()) {
    const StepForm& form = schedule.form(step);
    for (int i = 0; i < std::ssize(form.operands); ++i) {
      const Operand& operand = form.operands[i];
      if (operand.origin == Origin::Result &&
          schedule.position(step, i) >= std::ssize(firings[operand.node()]))
        return {format("step{}: it takes a result that is not made yet", step.index)};
    }
    if (!form.node) continue;
    std::vector<StepId>& earlier = firings[form.node];
    if (!earlier.empty() && schedule.steps[earlier.back()].traced_at > schedule.steps[step].traced_at)
      return {format("step{}: its node fires in another order than in the trace", step.index)};
    earlier.push_back(step);
  }
  if (firings != schedule.firings) return {"its lists of firings do not match its steps"};
  return {};
}

std::vector<std::string> find_faults(const Plan& plan) { return PlanVerifier(plan).run(); }

std::vector<std::string> find_faults(const Mapping& mapping) {
  std::vector<std::string> faults = find_faults(mapping.netlist, *mapping.device, mapping.layout);
  if (!faults.empty()) return faults;
  for (const CoreId core : mapping.plan.cores.ids()) {
    for (const GraphNodeId node : mapping.plan.cores[core]) {
      const auto pin = mapping.plan.graph().pin_of(node);
      const Tile tile = mapping.tiles[node];
      if (tile != mapping.layout_of(core).tile || (pin && tile != Tile{pin->first, pin->second}))
        faults.push_back(format("node{}: it is not on its core's tile, or on its pin", node.index));
    }
  }
  for (const HostStreamId id : mapping.host_streams.ids()) {
    const HostStream& stream = mapping.host_streams[id];
    for (const auto& [before, other, after] : stream.waits) {
      if (mapping.host_streams[other].moves[after].time > stream.moves[before].time)
        faults.push_back(format("stream{}: view {} waits for a later one", id.index, before));
    }
  }
  return faults;
}

}  // namespace tilewright
