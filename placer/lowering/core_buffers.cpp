// What a core keeps in its own buffers: values that are updated in place, and those that a loop uses.
#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "placer/lowering/passes.h"

namespace tilewright::lowering {
namespace {

StepList::CopyStep plain_copy(GraphNodeId owner, Use use, int64_t bytes) {
  return {owner, {use}, {{.run = bytes}}, bytes};
}

// The heir keeps the buffer, and all that else use the result get a copy.
void fork(StepList& list, const std::vector<Consumers::Consumer>& users, Consumers::Consumer heir) {
  const Use result = list.use(heir.step, heir.index);
  const ListedId producer = result.producer();
  const ListedId copy = list.add_copy(plain_copy(list.node(producer), result, list.whole_bytes(result)),
                                      list.head(producer).line, list[producer].guard);
  list.put_after(producer, copy);
  for (const auto [user, index] : users) {
    if (user != heir.step || index != heir.index)
      list.set_use(user, index, list.rebased(list.use(user, index), list.result(copy)));
  }
}

bool is_zeros(const StepList& list, Use use) {
  return list[use].origin == Origin::Constant &&
         list.graph().constants[ConstantId(use.position)].view().find_first_not_of('\0') ==
             std::string_view::npos;
}

// Whether an operand that is updated in place can stay in its buffer.
bool can_stay(const StepList& list, const Consumers& consumers, ListedId step, Use use) {
  if (list[use].origin != Origin::Result) return false;
  const ListedId producer = use.producer();
  if (!list.runs_on_core(producer) || list.core_of(producer) != list.core_of(step)) return false;
  if (list[step].carries) return true;  // its rivals have been given a copy
  if (list[producer].guard != list[step].guard) return false;
  const auto is_rival = [&](const Consumers::Consumer& other) {
    const Use theirs = list.use(other.step, other.index);
    return theirs.position == use.position && list[theirs].port == list[use].port &&
           list[theirs].origin == Origin::Result;
  };
  return std::ranges::count_if(consumers.of(producer), is_rival) == 1;
}

}  // namespace

void own_updated_operands(StepList& list) {
  const auto updates = [](const Node& node) { return !node.kernel.in_place.empty(); };
  if (std::ranges::none_of(list.graph().nodes, updates)) return;
  const auto for_each_update = [&](const Consumers& consumers, const auto& visit) {
    for (const ListedId step : consumers.order()) {
      for (int index = 0; index < list[step].use_count; ++index) {
        if (list.graph().output_in_place(list.node(step), index)) visit(step, index, list.use(step, index));
      }
    }
  };
  if (!list.graph().run_time.loops.empty()) {
    const Consumers consumers(list);
    for_each_update(consumers, [&](ListedId step, int index, Use use) {
      if (!list[step].carries || list[use].origin != Origin::Result) return;
      if (const auto users = consumers.of(use.producer(), list[use].port); users.size() > 1)
        fork(list, users, {step, index});
    });
  }
  const Consumers consumers(list);
  // Decided first, since a use that is given a copy is still read from the old buffer.
  std::vector<Consumers::Consumer> copied;
  for_each_update(consumers, [&](ListedId step, int index, Use use) {
    if (!can_stay(list, consumers, step, use)) copied.push_back({step, index});
  });
  std::map<int64_t, bool> zeros;  // by constant
  for (const auto [step, index] : copied) {
    const Use use = list.use(step, index);
    StepList::CopyStep copy = plain_copy(list.node(step), use, list[use].type.bytes());
    if (list[use].origin == Origin::Constant) {
      if (!zeros.contains(use.position)) zeros[use.position] = is_zeros(list, use);
      if (zeros[use.position]) copy = {.owner = copy.owner, .bytes = copy.bytes};
    }
    const ListedId added = list.add_copy(copy, list.head(step).line, list[step].guard);
    list.put_before(step, added);
    list.set_use(step, index, list.result(added));
  }
}

void hold_invariants(StepList& list) {
  const RunTimeTable& table = list.graph().run_time;
  if (table.loops.empty()) return;
  IdVector<RunTimeLoopId, std::pair<ListedId, ListedId>> ends(table.loops.size());
  const std::vector<ListedId> order = list.order();
  for (const ListedId step : order) {
    for (GuardId guard = list[step].guard; guard; guard = table.outer_of(guard)) {
      auto& [first, last] = ends[table.guards[guard].loop];
      if (!first) first = step;
      last = step;
    }
  }
  std::set<std::tuple<ListedId, int, GraphNodeId, RunTimeLoopId>> held;
  for (const ListedId step : order) {
    for (int index = 0; index < list[step].use_count; ++index) {
      const Use use = list.use(step, index);
      if (list[use].origin != Origin::Result || list.graph().output_in_place(list.node(step), index))
        continue;
      const GuardId made = list[use.producer()].guard;
      GuardId guard = list[step].guard;
      if (guard == made) continue;
      ensure(table.lies_in(guard, made) && list.runs_on_core(step),
             "only a core uses a result from outside its loop");
      while (table.outer_of(guard) != made) guard = table.outer_of(guard);
      const RunTimeLoopId loop = table.guards[guard].loop;
      if (!held.emplace(use.producer(), list[use].port, list.node(step), loop).second) continue;
      const auto hold = [&] {
        return list.add_copy({list.node(step), {list.whole(use)}}, list.head(step).line, made);
      };
      list.put_before(ends[loop].first, hold());
      list.put_after(ends[loop].second, hold());
    }
  }
}

}  // namespace tilewright::lowering
