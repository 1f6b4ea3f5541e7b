#include "placer/verify.h"

#include "tests/placer/passes/pass_test.h"

namespace tilewright {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Forms : public PassTest {
 protected:
  // Each change is made to a copy of `sound`, and must give the fault beside it.
  template <typename Form>
  static void expect_faults(const Form& sound,
                            std::initializer_list<std::pair<const char*, void (*)(Form&)>> changes) {
    for (const auto& [fault, change] : changes) {
      Form form = sound;
      change(form);
      EXPECT_THAT(find_faults(form), Contains(HasSubstr(fault)));
    }
  }
};

TEST_F(Forms, AGraphPrintsAsLoops) {
  trace_chain(4);
  end_trace();
  EXPECT_EQ(to_text(graph), R"(buffer0 'x': (4, 64) uint8
buffer1 'y': (4, 64) uint8
node0 'a': kernel, 4 firings
node1 'b': kernel, 4 firings
for i0 < 4:
  a(x[64*i0] 64 bytes)
  b(a.p1[i0])
  y[64*i0] 64 bytes = b.p1[i0]
)");
}

TEST_F(Forms, FaultsOfAGraphAreFound) {
  trace_chain(4);
  end_trace();
  expect_faults(graph, {{"outside its host buffer", [](Graph& g) { g.steps[0].body[0].values[0] = 4; }},
                        {"not made yet", [](Graph& g) { g.steps[0].body[1].values[0] = 1; }},
                        {"fires 3 times, not 4", [](Graph& g) { g.steps[0].count = 3; }},
                        {"do not match", [](Graph& g) { g.nodes.back().inputs.clear(); }},
                        {"another's name", [](Graph& g) { g.nodes.back().name = "a"; }}});
}

TEST_F(Forms, FaultsOfAScheduleAreFound) {
  trace_chain(2);
  end_trace();
  expect_faults(schedule,
                {{"each step of the graph once", [](Schedule& s) { s.steps.back() = s.steps.front(); }},
                 {"not made yet", [](Schedule& s) { std::swap(s.steps[StepId(0)], s.steps[StepId(1)]); }},
                 {"another order", [](Schedule& s) { std::swap(s.steps[StepId(0)], s.steps[StepId(3)]); }},
                 {"lists of firings", [](Schedule& s) { s.firings.front().clear(); }}});
}

TEST_F(Forms, FaultsOfAPlanAreFound) {
  trace_fan_out(2, 2);
  make_timed_plan();
  // The flows go from the host, to each core, from each core, and to the host.
  expect_faults(plan, {{"on two cores", [](Plan& p) { p.cores.back() = p.cores.front(); }},
                       {"no place", [](Plan& p) { p.flows.front().sinks[0].index = 9; }},
                       {"skip or repeat", [](Plan& p) { p.flows.back().sinks[0].accesses.pop_back(); }},
                       {"overtake", [](Plan& p) { std::ranges::reverse(p.flows.front().transfers); }},
                       {"used before it arrives", [](Plan& p) { p.flows[FlowId(1)].transfers.back() = 99; }},
                       {"before it is made", [](Plan& p) { p.flows[FlowId(3)].transfers.front() = 0; }},
                       {"leaves before it arrives", [](Plan& p) { p.flows.front().transfers.back() = 99; }},
                       {"never filled", [](Plan& p) { p.flows.erase(p.flows.begin()); }},
                       {"each argument", [](Plan& p) { p.flows[FlowId(1)].sinks[0].accesses.pop_back(); }},
                       {"host view once", [](Plan& p) { p.flows.pop_back(); }}});
}

TEST_F(Forms, TheMapperShowsEachPassInOrder) {
  trace_chain(2);
  end_trace();
  std::vector<std::string> passes;
  const Mapping mapping = map(graph, {}, {}, [&](std::string_view pass, IntermediateForm form) {
    passes.emplace_back(pass);
    expect_sound(pass, form);
  });
  EXPECT_THAT(passes,
              testing::ElementsAre("trace_order", "lower", "find_flows", "share_tiles", "time_transfers",
                                   "broadcast_host_reads", "relay_backlogs", "pool_local_rings",
                                   "narrow_fifos", "relay_layouts", "netlist_of", "lay_out"));
  EXPECT_THAT(to_text(mapping), HasSubstr("stream1: writes 2 views for net2\n"));
  expect_faults(mapping, {{"not on its core's tile", [](Mapping& m) { m.tiles.front() = m.tiles.back(); }}});
}

}  // namespace
}  // namespace tilewright
