#include "bundle/host/transfers.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <variant>

#include "device/dma_tasks.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

// As MLIR-AIE sets it: a normal access, which the bus may merge and split.
constexpr int kModifiableAccess = 2;

struct PlannedTask {
  int buffer = 0;
  DmaTask task;
  int first_move = 0;
  int64_t first_byte = 0;  // of the stream
  bool is_awaited = false;
};

struct ChannelTasks {
  std::vector<PlannedTask> tasks;
  int known_done = 0;
};

struct TaskEvent {
  int channel;
  int task;
  bool is_wait;
};

class TaskScheduler {
 public:
  TaskScheduler(const HostProgram& program, const Device& device, CallValues& values)
      : program_(program),
        programs_(program.channels),
        device_(device),
        values_(values),
        channels_(programs_.size()) {}

  std::vector<Instruction> run() && {
    // A task must end where another channel waits for it, and begin where it waits itself.
    std::vector<std::set<int>> cuts(programs_.size());
    for (size_t index = 0; index < programs_.size(); ++index) {
      for (const ChannelWait& wait : programs_[index].waits) {
        cuts[index].insert(wait.before);
        cuts[wait.channel].insert(wait.after + 1);
      }
      cuts[index].insert(static_cast<int>(programs_[index].moves.size()));
    }
    for (size_t index = 0; index < programs_.size(); ++index)
      channels_[index].tasks = plan_tasks(programs_[index], cuts[index]);
    order_events();
    for (const ChannelProgram& each : programs_) name_tokens(each.channel);
    for (const TaskEvent& event : events_) {
      if (event.is_wait) {
        out_.emplace_back(Sync{programs_[event.channel].channel});
      } else {
        issue(programs_[event.channel], channels_[event.channel].tasks[event.task], event.task);
      }
    }
    return std::move(out_);
  }

 private:
  std::vector<PlannedTask> plan_tasks(const ChannelProgram& channel, const std::set<int>& cuts) {
    std::vector<PlannedTask> tasks;
    std::vector<int64_t> move_starts = {0};  // a move that the call leaves out is empty
    std::vector<BufferPattern> patterns;
    int64_t position = 0;
    auto cut = cuts.upper_bound(0);
    for (const ChannelMove& move : channel.moves) {
      move_starts.push_back(move_starts.back());
      if (values_.holds(move.guard)) {
        const auto& [buffer, pattern] = program_.shapes[move.shape];
        patterns.push_back({buffer, shifted(pattern, move.offset + values_[move.shift])});
        move_starts.back() += pattern.bytes();
      }
      if (*cut != std::ssize(move_starts) - 1) continue;
      ++cut;
      for (const BufferPattern& folded : fold_patterns(std::exchange(patterns, {}))) {
        for (const DmaTask& task : lower(folded.pattern, device_.limits(channel.channel.tile))) {
          if (++task_count_ > kMaxTasks) refuse_length();
          const auto first_move = std::ranges::upper_bound(move_starts, position) - move_starts.begin() - 1;
          tasks.push_back({folded.buffer, task, static_cast<int>(first_move), position});
          position += task.bytes();
        }
      }
    }
    return tasks;
  }

  [[noreturn]] static void refuse_length() {
    throw MappingError(
        {.id = "too-many-tasks",
         .message = format("the host's views need more than {} DMA tasks in one call", grouped(kMaxTasks)),
         .hint = "visit the array in a regular order, or pass larger blocks"},
        Certainty::Proven);
  }

  // The number of a channel's tasks that begin before a move.
  int tasks_before(int channel, int move) const {
    const std::vector<PlannedTask>& tasks = channels_[channel].tasks;
    return static_cast<int>(std::ranges::lower_bound(tasks, move, {}, &PlannedTask::first_move) -
                            tasks.begin());
  }

  // Tasks of a channel end in order, so only the last of them needs a token.
  void await(int index, int tasks) {
    ChannelTasks& channel = channels_[index];
    if (tasks <= channel.known_done) return;
    channel.known_done = tasks;
    channel.tasks[tasks - 1].is_awaited = true;
    events_.push_back({index, tasks - 1, true});
  }

  void order_events() {
    using Start = std::tuple<int32_t, int, int64_t, int, int>;
    std::vector<Start> starts;
    std::multimap<std::pair<int, int>, const ChannelWait*> waits;
    for (int index = 0; index < std::ssize(programs_); ++index) {
      const ChannelProgram& channel = programs_[index];
      for (int number = 0; const PlannedTask& task : channels_[index].tasks)
        starts.emplace_back(channel.moves[task.first_move].time, channel.rank, task.first_byte, index,
                            number++);
      for (const ChannelWait& wait : channel.waits)
        waits.insert({{index, tasks_before(index, wait.before)}, &wait});
    }
    std::ranges::sort(starts);
    for (const auto& [time, rank, byte, index, task] : starts) {
      for (auto [wait, end] = waits.equal_range({index, task}); wait != end; ++wait)
        await(wait->second->channel, tasks_before(wait->second->channel, wait->second->after + 1));
      // Makes room in the queue, and frees the descriptor that this task takes.
      const ChannelProgram& channel = programs_[index];
      await(index, task + 1 -
                       std::min(device_.limits(channel.channel.tile).queue_depth,
                                static_cast<int>(channel.descriptors.size())));
      events_.push_back({index, task, false});
    }
    for (int index = 0; index < std::ssize(programs_); ++index)
      await(index, static_cast<int>(channels_[index].tasks.size()));
  }

  void name_tokens(Channel channel) {
    const TileKind kind = device_.kind(channel.tile);
    const auto field = [&](int id) { return encode(kind, ChannelControl{.controller_id = id}); };
    out_.emplace_back(
        MaskWrite{control_address(device_, channel), field(kPacketIds - 1), field(token_packet_id(kind))});
  }

  void issue(const ChannelProgram& program, const PlannedTask& planned, int number) {
    const TileKind kind = device_.kind(program.channel.tile);
    const int id = program.descriptors[number % program.descriptors.size()];
    const uint32_t address = descriptor_address(device_, program.channel.tile, id);
    Descriptor descriptor = planned.task.descriptor;
    if (kind == TileKind::Interface) {
      descriptor.burst_code = device_.largest_burst_code;
      descriptor.cache = kModifiableAccess;
    } else {
      descriptor.address = planned.buffer * device_.limits(kind).memory_bytes + planned.task.offset;
    }
    out_.emplace_back(BlockWrite{address, encode(kind, descriptor)});
    if (kind == TileKind::Interface)
      out_.emplace_back(
          AddressPatch::to(address + kHostAddressWord * kWordBytes, planned.buffer, planned.task.offset));
    out_.emplace_back(Write{queue_address(device_, program.channel),
                            encode(kind, Task{id, planned.task.repeats, planned.is_awaited})});
  }

  const HostProgram& program_;
  const std::vector<ChannelProgram>& programs_;
  const Device& device_;
  CallValues& values_;
  std::vector<ChannelTasks> channels_;
  std::vector<TaskEvent> events_;
  int64_t task_count_ = 0;
  std::vector<Instruction> out_;
};

}  // namespace

std::vector<Instruction> transfer_instructions(const HostProgram& program, const Device& device,
                                               CallValues& values) {
  return TaskScheduler(program, device, values).run();
}

std::vector<Instruction> instructions_for(std::span<const Instruction> other, const HostProgram& program,
                                          const Device& device, CallValues& values) {
  std::map<uint32_t, uint32_t> words;
  for (const auto& [address, formula, element] : program.bound_words) {
    // A count far below zero is as good as any other.
    const int64_t value =
        element == ElementType::Int32 ? std::max<int64_t>(values[formula], INT32_MIN) : values[formula];
    const uint64_t bits = encode_scalar(element, value, "a scalar that is worked out at run time");
    for (int byte = 0; byte < size_of(element); byte += kWordBytes)
      words[address + byte] = static_cast<uint32_t>(bits >> 8 * byte);
  }
  std::vector<Instruction> instructions;
  for (const Instruction& instruction : other) {
    const auto* write = std::get_if<Write>(&instruction);
    if (write == nullptr && !program.channels.empty()) break;
    const auto bound = write == nullptr ? words.end() : words.find(write->address);
    instructions.push_back(bound == words.end() ? instruction : Write{bound->first, bound->second});
  }
  std::ranges::move(transfer_instructions(program, device, values), std::back_inserter(instructions));
  return instructions;
}

}  // namespace tilewright
