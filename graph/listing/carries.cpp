#include "graph/listing/carries.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

// The steps of one execution of a loop, by iteration.
struct LoopBody {
  RunTimeLoopId id;
  std::map<int64_t, std::vector<ListedId>> iterations;
};

class CarryResolver {
 public:
  CarryResolver(StepList& list, const Consumers& consumers, const LoopBody& body)
      : list_(list),
        table_(list.graph().run_time),
        consumers_(consumers),
        body_(body),
        outer_(table_.loops[body.id].outer),
        first_(body.iterations.begin()->second.front()),
        last_(body.iterations.rbegin()->second.back()) {}

  void run() {
    for (const auto& [index, steps] : body_.iterations) {
      for (const ListedId step : steps) {
        for (int port = 0; port < std::ssize(list_.head(step).results); ++port) resolve(step, port, index);
      }
    }
  }

 private:
  using Consumer = Consumers::Consumer;

  // None for a step outside the loop.
  std::optional<int64_t> iteration_of(ListedId step) const {
    for (GuardId guard = list_[step].guard; guard; guard = table_.outer_of(guard)) {
      if (table_.guards[guard].loop == body_.id) return table_.guards[guard].index;
    }
    return std::nullopt;
  }

  bool is_inside(Use use) const {
    return list_[use].origin == Origin::Result && iteration_of(use.producer());
  }

  void resolve(ListedId step, int port, int64_t iteration) {
    std::vector<Consumer> later = consumers_.of(step, port);
    std::erase_if(later, [&](const Consumer& consumer) { return iteration_of(consumer.step).has_value(); });
    const bool is_last = iteration == body_.iterations.rbegin()->first;
    // A running sum needs its buffer, even if nothing takes its last value.
    if (later.empty() && is_last && body_.iterations.size() > 1 && !is_updated_again(step, port))
      keep_in_place(step, port);
    if (later.empty()) return;
    if (!is_last) refuse(later.front().step, iteration);
    const std::optional<Use> kept = keep_in_place(step, port);
    const Use last = kept ? *kept : keep_in_cell(step, port);
    for (const auto [consumer, index] : later)
      list_.set_use(consumer, index, list_.rebased(list_.use(consumer, index), last));
  }

  [[noreturn]] void refuse(ListedId user, int64_t iteration) const {
    throw GraphError(
        {.id = "run-time-loop",
         .message = format("this takes a result of iteration {} of {}, which a call may not reach", iteration,
                           table_.loops[body_.id].name),
         .where = list_.graph().lines[list_.head(user).line],
         .hint = "use it inside the loop, or write it to a tw.scratch array there"});
  }

  bool is_updated_again(ListedId step, int port) const {
    return std::ranges::any_of(consumers_.of(step, port), [&](const Consumer& consumer) {
      return list_.graph().output_in_place(list_.node(consumer.step), consumer.index).has_value();
    });
  }

  // The operand that became this result, if it was updated in place.
  std::optional<int> updated_operand(ListedId step, int port) const {
    for (int index = 0; index < list_[step].use_count; ++index) {
      if (list_.graph().output_in_place(list_.node(step), index) == port) return index;
    }
    return std::nullopt;
  }

  // The updates that lead to a result, last first, if they all lie on one core and start before the loop.
  std::vector<Consumer> updates_of(ListedId step, int port) const {
    std::vector<Consumer> updates;
    while (const std::optional<int> index = updated_operand(step, port)) {
      updates.push_back({step, *index});
      const Use use = list_.use(step, *index);
      if (!is_inside(use))
        return list_.is_written(use) && is_written_before(step, use) ? std::vector<Consumer>() : updates;
      const ListedId producer = use.producer();
      if (!list_.is_whole(use) || !list_.runs_on_core(producer) ||
          updated_.contains({producer, list_[use].port}) || list_.core_of(producer) != list_.core_of(step)) {
        break;
      }
      step = producer;
      port = list_[use].port;
    }
    return {};
  }

  // Whether the loop writes a view's buffer before it comes to `step`.
  bool is_written_before(ListedId step, Use view) const {
    for (ListedId each = first_; each != step; each = list_[each].next) {
      if (list_.is_write(each) && list_[list_.use(each, 1)].source == list_[view].source) return true;
    }
    return false;
  }

  std::optional<Use> keep_in_place(ListedId step, int port) {
    const std::vector<Consumer> updates = updates_of(step, port);
    std::set<int64_t> visited;
    for (const Consumer& update : updates) visited.insert(*iteration_of(update.step));
    // The buffer must hold, at the end of each iteration, what the statement that made the result gave.
    if (visited.size() != body_.iterations.size() || !ends_each_iteration(updates, step)) return std::nullopt;

    const GraphNodeId node = list_.node(step);
    const LineId line = list_.head(step).line;
    const int64_t bytes = list_.head(step).results[port].bytes();
    const auto keep = [&](Use use) { return list_.add_copy({node, {use}, {}, bytes, true}, line, outer_); };
    for (const auto [update, index] : updates) {
      list_.set_carries(update);
      updated_.emplace(update, *list_.graph().output_in_place(list_.node(update), index));
    }
    const auto [head, index] = updates.back();
    const ListedId entry = keep(list_.use(head, index));
    list_.put_before(first_, entry);
    list_.set_use(head, index, list_.result(entry));
    const ListedId exit = keep(list_.result(step, port));

    list_.set_carries(exit);
    list_.put_after(end_of_loop(), exit);
    return list_.result(exit);
  }

  bool ends_each_iteration(const std::vector<Consumer>& updates, ListedId last) const {
    for (std::optional<int64_t> seen; const Consumer& update : updates) {
      const std::optional<int64_t> iteration = iteration_of(update.step);
      if (std::exchange(seen, iteration) != iteration && counterpart(last, *iteration, true) != update.step)
        return false;
    }
    return true;
  }

  ListedId end_of_loop() const {
    ListedId last = last_;
    while (list_[last].next && iteration_of(list_[last].next)) last = list_[last].next;
    return last;
  }

  // The step of another iteration that comes from the same statement: from the same line, and as far from
  // the iteration's end, or else its start, among those of that line.
  ListedId counterpart(ListedId step, int64_t iteration, bool from_end) const {
    const auto alike_in = [&](int64_t index) {
      const StepForm& form = list_.head(step);
      std::vector<ListedId> alike = body_.iterations.at(index);
      std::erase_if(alike, [&](ListedId other) {
        const StepForm& theirs = list_.head(other);
        // Each stage of operators has lines of its own, and their nodes do the same at all of them.
        const bool is_same_line = list_.graph().operator_at(form.line) != nullptr ? theirs.node == form.node
                                                                                  : theirs.line == form.line;
        return !is_same_line || theirs.results != form.results ||
               list_[other].use_count != list_[step].use_count;
      });
      if (from_end) std::ranges::reverse(alike);
      return alike;
    };
    const std::vector<ListedId> own = alike_in(*iteration_of(step));
    const std::vector<ListedId> others = alike_in(iteration);
    const auto rank = static_cast<size_t>(std::ranges::find(own, step) - own.begin());
    return rank < others.size() ? others[rank] : ListedId();
  }

  // What stands in the first iteration where the second takes this statement's result from the first.
  std::optional<Use> initial_value(ListedId step, int port) const {
    const int64_t first = body_.iterations.begin()->first;
    const ListedId earliest = counterpart(step, first, true);
    if (!earliest) return std::nullopt;
    for (const auto [consumer, index] : consumers_.of(earliest, port)) {
      if (iteration_of(consumer) != first + 1 || !list_.is_whole(list_.use(consumer, index))) continue;
      const ListedId before = counterpart(consumer, first, false);
      if (!before) continue;
      const Use use = list_.use(before, index);
      if (!is_inside(use) && !list_.is_written(use) &&
          list_[use].type.bytes() == list_.head(step).results[port].bytes())
        return use;
    }
    return std::nullopt;
  }

  Use keep_in_cell(ListedId step, int port) {
    const StepForm& form = list_.head(step);
    const int64_t bytes = form.results[port].bytes();
    const Use cell =
        list_.view(list_.add_buffer("last of " + list_.graph().nodes[form.node].name, bytes), run_of(bytes));
    if (const std::optional<Use> initial = initial_value(step, port)) {
      list_.put_before(first_, list_.add_write(*initial, cell, form.line, outer_));
    } else {
      table_.loops[body_.id].least = 1;
    }
    bool is_first = true;
    for (const auto& [iteration, steps] : body_.iterations) {
      const ListedId each = counterpart(step, iteration, true);
      if (!each) continue;
      if (std::exchange(is_first, false) && table_.loops[body_.id].least > 0)
        table_.loops[body_.id].least = iteration + 1;

      list_.put_after(each, list_.add_write(list_.result(each, port), cell, form.line, list_[each].guard));
    }
    const ListedId exit = list_.add_pass_through(cell, form.node, port, form.line, outer_);
    list_.put_after(end_of_loop(), exit);
    return list_.result(exit);
  }

  StepList& list_;
  RunTimeTable& table_;
  const Consumers& consumers_;
  const LoopBody& body_;
  GuardId outer_;
  ListedId first_;
  ListedId last_;
  std::set<std::pair<ListedId, int>> updated_;  // the results that have been given a buffer to stay in
};

}  // namespace

void resolve_carries(StepList& list) {
  const RunTimeTable& table = list.graph().run_time;
  IdVector<GuardId, int> depths;
  for (const GuardId guard : table.guards.ids())
    depths.push_back(table.outer_of(guard) ? depths[table.outer_of(guard)] + 1 : 0);
  // Inner loops first: what leaves one is then a result of the iteration around it.
  for (int depth = depths.empty() ? -1 : std::ranges::max(depths); depth >= 0; --depth) {
    const Consumers consumers(list);
    std::map<RunTimeLoopId, LoopBody> bodies;
    for (const ListedId step : consumers.order()) {
      GuardId guard = list[step].guard;
      while (guard && depths[guard] > depth) guard = table.outer_of(guard);
      if (!guard || depths[guard] < depth) continue;
      const auto [loop, index] = table.guards[guard];
      bodies.try_emplace(loop, LoopBody{loop}).first->second.iterations[index].push_back(step);
    }
    for (const auto& [loop, body] : bodies) CarryResolver(list, consumers, body).run();
  }
}

}  // namespace tilewright
