#include "kernels/counting/scheduling.h"

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tilewright {
namespace {

// Iterations before a loop is taken to be steady, and then to measure it.
constexpr int kSettling = 3;
constexpr int kMeasured = 4;
// A load is held against only this many of the latest stores, so that the time stays linear.
constexpr size_t kWatchedStores = 32;

// The cycles at which one slot is taken.
class SlotTable {
 public:
  explicit SlotTable(int width = 1) : width_(width) {}

  // Gives the cycle of the last of `count` instructions, none of which goes before `earliest`.
  int64_t take(int64_t earliest, int count) {
    int64_t cycle = earliest;
    for (; count > 0; --count) {
      cycle = next_free(cycle);
      if (++used_[cycle] == width_) later_[cycle] = cycle + 1;
    }
    return cycle;
  }

 private:
  int64_t next_free(int64_t cycle) {
    int64_t free = cycle;
    for (auto full = later_.find(free); full != later_.end(); full = later_.find(free)) free = full->second;
    while (cycle != free) cycle = std::exchange(later_[cycle], free);
    return free;
  }

  int width_;
  std::unordered_map<int64_t, int> used_;
  std::unordered_map<int64_t, int64_t> later_;  // from a full cycle to one that may not be
};

class ListScheduler {
 public:
  ListScheduler(const llvm_ir::FlowGraph& graph, const Selection& selection, int block, const CoreModel& core,
                bool minds_memory)
      : graph_(graph),
        selection_(selection),
        block_(graph.blocks[block]),
        core_(core),
        minds_memory_(minds_memory),
        results_(block_.end - block_.first) {
    slots_[static_cast<size_t>(IssueSlot::Load)] = SlotTable(2);
  }

  // Adds the block once more, and gives the cycle by which all so far has finished.
  int64_t add_iteration() {
    const std::vector<Result> before = results_;
    for (int index = block_.first; index < block_.end; ++index) {
      const llvm_ir::IrInstruction& instruction = graph_[index];
      Result operands{barrier_, barrier_};
      for (const int operand : instruction.operands) {
        if (operand < block_.first || operand >= block_.end) continue;
        const Result& from = (instruction.opcode == "phi" ? before : results_)[operand - block_.first];
        operands = {std::max(operands.ready, from.ready), std::max(operands.ready_to_sum, from.ready_to_sum)};
      }
      results_[index - block_.first] = place(index, operands);
    }
    ++iteration_;
    return finish_;
  }

  // When the block's terminator can go.
  int64_t decided() const { return results_.back().ready; }

 private:
  struct Result {
    int64_t ready = 0;
    int64_t ready_to_sum = 0;  // for the multiplier, whose own results reach it sooner
  };
  struct PlacedStore {
    int index;
    int iteration;
    int64_t readable;
  };

  Result place(int index, Result operands) {
    const auto& [issue, access] = selection_[index];
    if (issue.routine_cycles > 0) {
      // A call's delay slots take in what went before, but its routine stands alone.
      const int64_t start = std::max(operands.ready, finish_ - core_.jump_cycles);
      barrier_ = finish_ = start + issue.routine_cycles;
      return {finish_, finish_};
    }
    if (issue.instructions() == 0)
      return {operands.ready + issue.latency, operands.ready_to_sum + issue.latency};

    int64_t start = issue.sum_latency > 0 ? operands.ready_to_sum : operands.ready;
    const bool is_narrow_store = access && access->writes && issue[IssueSlot::ScalarLoad] > 0;
    // It wants its data only when it writes the word back.
    if (is_narrow_store) start = std::max(barrier_, start - (core_.narrow_store_cycles - 1));
    if (access && !access->writes && minds_memory_) {
      for (const PlacedStore& store : stores_) {
        if (store.readable > start && selection_.may_meet(store.index, index, store.iteration == iteration_))
          start = store.readable;
      }
    }
    int64_t last = start;
    for (size_t slot = 0; slot < kIssueSlots; ++slot)
      last = std::max(last, slots_[slot].take(start, issue.slots[slot]));
    if (access && access->writes) {
      if (stores_.size() == kWatchedStores) stores_.pop_front();
      stores_.push_back({index, iteration_, last + access->delay});
    }
    const int64_t ready = last + issue.latency;
    finish_ = std::max(finish_, ready);
    return {ready, issue.sum_latency > 0 ? last + issue.sum_latency : ready};
  }

  const llvm_ir::FlowGraph& graph_;
  const Selection& selection_;
  const llvm_ir::BasicBlock& block_;
  const CoreModel& core_;
  bool minds_memory_;
  std::vector<Result> results_;
  std::array<SlotTable, kIssueSlots> slots_;
  std::deque<PlacedStore> stores_;
  int iteration_ = 0;
  int64_t barrier_ = 0;
  int64_t finish_ = 0;
};

// What a block asks of the core, whatever the order.
struct SlotDemand {
  std::array<double, kConstraints> cycles{};
  double loads = 0;
  bool has_routine = false;

  double& operator[](Constraint constraint) { return cycles[static_cast<size_t>(constraint)]; }
  Constraint greatest() const {
    return static_cast<Constraint>(std::ranges::max_element(cycles) - cycles.begin());
  }
  double most() const { return std::ranges::max(cycles); }
};

SlotDemand demand_of(const Selection& selection, const llvm_ir::BasicBlock& block) {
  using enum IssueSlot;
  SlotDemand demand;
  double scalar_accesses = 0;
  for (int index = block.first; index < block.end; ++index) {
    const Issue& issue = selection[index].issue;
    demand.has_routine |= issue.routine_cycles > 0;
    demand.loads += issue[Load];
    scalar_accesses += issue[ScalarLoad];
    demand[Constraint::Loads] += issue[Load] / 2.0;
    demand[Constraint::Stores] += issue[ScalarLoad] > 0 ? 0 : issue[Store];
    demand[Constraint::Moves] += issue[Move];
    demand[Constraint::Scalars] += issue[Scalar];
    demand[Constraint::Multiplier] += issue[Multiplier];
    // Ahead of the multiplier itself, where it makes up most of that.
    if (issue.emulates) demand[*issue.emulates] += issue.routine_cycles + 2 * issue[Multiplier];
  }
  demand[Constraint::Scalars] = std::max(demand[Constraint::Scalars], scalar_accesses);
  return demand;
}

// The cycles of an iteration once the loop is steady, and of the first.
std::pair<double, double> steady_state(ListScheduler scheduler) {
  const int64_t first = scheduler.add_iteration();
  int64_t settled = first;
  for (int iteration = 1; iteration < kSettling; ++iteration) settled = scheduler.add_iteration();
  int64_t last = settled;
  for (int iteration = 0; iteration < kMeasured; ++iteration) last = scheduler.add_iteration();
  return {static_cast<double>(last - settled) / kMeasured, static_cast<double>(first)};
}

}  // namespace

BlockSchedule schedule_block(const llvm_ir::FlowGraph& graph, const Selection& selection, int block,
                             const CoreModel& core, bool promises_trips) {
  const llvm_ir::BasicBlock& code = graph.blocks[block];
  const llvm_ir::IrInstruction& terminator = graph[code.end - 1];
  SlotDemand demand = demand_of(selection, code);
  const auto scheduler = [&](bool minds_memory) {
    return ListScheduler(graph, selection, block, core, minds_memory);
  };

  BlockSchedule schedule;
  double without_aliasing = 0;
  const bool is_hardware_loop =
      graph.is_loop(block) && !demand.has_routine && selection.is_counted_loop(block);
  const bool is_pipelined = is_hardware_loop && (promises_trips || selection.has_constant_trips(block));
  if (is_pipelined) {
    const auto [interval, first] = steady_state(scheduler(true));
    const double slots =
        std::max({1.0, demand[Constraint::Loads], demand[Constraint::Stores], demand[Constraint::Moves],
                  demand[Constraint::Scalars], demand[Constraint::Multiplier]});
    schedule.cycles = std::max(interval, slots);
    schedule.entry_cycles = std::max(first - schedule.cycles, 0.0) + core.jump_cycles;
    without_aliasing = std::max(steady_state(scheduler(false)).first, slots);
  } else {
    const bool falls_through =
        is_hardware_loop || (terminator.opcode == "br" && code.successors == std::vector{block + 1});
    const auto length = [&](ListScheduler once) {
      const int64_t finish = once.add_iteration();
      return static_cast<double>(falls_through ? finish
                                               : std::max(finish, once.decided() + core.jump_cycles));
    };
    schedule.cycles = length(scheduler(true));
    without_aliasing = length(scheduler(false));
    if (is_hardware_loop) {
      schedule.entry_cycles = core.jump_cycles;
      // A hint alone would not help a loop whose loads wait for its stores.
      if (3 * steady_state(scheduler(true)).first > 2 * schedule.cycles)
        without_aliasing = steady_state(scheduler(false)).first;
    }
  }
  schedule.paired_loads = std::max(demand.loads - schedule.cycles, 0.0);

  const Constraint greatest = demand.greatest();
  const bool is_scalar = greatest == Constraint::Scalars;
  schedule.constraint = is_scalar || 2 * demand.most() > schedule.cycles ? greatest
                        : 3 * without_aliasing < 2 * schedule.cycles     ? Constraint::Aliasing
                        : is_hardware_loop && !is_pipelined              ? Constraint::UnknownTrips
                                                                         : Constraint::Latency;
  return schedule;
}

}  // namespace tilewright
