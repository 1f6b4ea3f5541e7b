// Traces small graphs of toy kernels, and runs the passes on them one at a time.
#pragma once

#include <gmock/gmock.h>

#include "graph/tracer.h"
#include "placer/passes/flows.h"
#include "placer/passes/timing.h"
#include "placer/print.h"
#include "tests/graph/toy_kernel.h"
#include "tests/placer/expect_sound.h"

namespace tilewright {

class PassTest : public testing::Test {
 protected:
  Value array(std::string name, std::vector<int64_t> shape) {
    return trace.argument(bytes_of_shape(std::move(shape)), std::move(name));
  }

  NodeId kernel(const std::string& name, int inputs = 1, int scalars = 0) {
    KernelInstance instance = toy_kernel("k", inputs + 1, scalars);
    instance.name = name;
    return trace.add_kernel(instance);
  }

  // The result is like the first input.
  Value call(NodeId node, const std::vector<Value>& inputs, int64_t cycles = 0) {
    std::vector<Argument> arguments(inputs.begin(), inputs.end());
    arguments.emplace_back(bytes_of_shape({inputs[0].type().bytes()}));
    return trace.call(node, arguments, cycles)[0];
  }

  // y[r] = b(a(x[r]))
  void trace_chain(int rows) {
    const Value x = array("x", {rows, 64});
    const Value y = array("y", {rows, 64});
    const NodeId a = kernel("a");
    const NodeId b = kernel("b");
    for (int row = 0; row < rows; ++row) trace.write(y[row], call(b, {call(a, {x[row]})}));
  }

  // y[r] = concat(k(piece) for piece in split(x[r])), where piece i goes to kernel i % kernels.
  void trace_fan_out(int ways, int kernels) {
    const Value x = array("x", {2, ways, 64});
    const Value y = array("y", {2, ways, 64});
    const NodeId split = trace.add_split(ways);
    const NodeId concat = trace.add_concat();
    std::vector<NodeId> workers(kernels);
    for (NodeId& worker : workers) worker = kernel("w");
    for (int row = 0; row < 2; ++row) {
      std::vector<Value> legs = trace.buffer(split, {x[row]});
      for (int i = 0; i < ways; ++i) legs[i] = call(workers[i % kernels], {legs[i]});
      trace.write(y[row], trace.buffer(concat, legs)[0]);
    }
  }

  void end_trace() {
    graph = std::move(trace).finish();
    schedule = trace_order(graph);
    expect_sound("trace", &graph);
    expect_sound("trace_order", &schedule);
  }

  void make_flows() {
    end_trace();
    plan = find_flows(schedule);
    expect_sound("find_flows", &plan);
  }

  void make_timed_plan() {
    make_flows();
    run(time_transfers);
  }

  template <typename Pass, typename... Arguments>
  void run(Pass pass, const Arguments&... arguments) {
    pass(plan, arguments...);
    expect_sound("the pass", &plan);
  }

  // The DMA channels that a place needs.
  int64_t flows_from(PlanNode place) const {
    return std::ranges::count_if(plan.flows, [&](const Flow& flow) { return flow.source.place() == place; });
  }
  int64_t flows_to(PlanNode place) const {
    int64_t count = 0;
    for (const Flow& flow : plan.flows) count += std::ranges::count(flow.sinks, place, &Terminal::place);
    return count;
  }

  const Device& device = Device::named("npu1");
  const PlanNode host;
  Tracer trace{"pass"};
  Graph graph;
  Schedule schedule;
  Plan plan;
};

}  // namespace tilewright
