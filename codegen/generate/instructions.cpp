#include "codegen/generate/instructions.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "codegen/generate/host_tasks.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Keeps the stream within the 64 MiB that the driver sets aside for instructions.
constexpr int64_t kMaxTasks = 400'000;
// As MLIR-AIE sets it: a normal access, which the bus may merge and split.
constexpr int kModifiableAccess = 2;

struct PlannedTask {
  HostBufferId buffer;
  HostTask task;
  int first_move = 0;
  int64_t first_byte = 0;  // of the stream
  bool is_awaited = false;
};

struct ChannelTasks {
  const ChannelUse* use = nullptr;
  std::vector<PlannedTask> tasks;
  int known_done = 0;
};

struct TaskEvent {
  HostStreamId stream;
  int task;
  bool is_wait;
};

class TaskScheduler {
 public:
  explicit TaskScheduler(const Mapping& mapping)
      : mapping_(mapping),
        streams_(mapping.host_streams),
        limits_(mapping.device->limits(TileKind::Interface)) {}

  void append_to(std::vector<Instruction>& out) && {
    // A task must end where another stream waits for it, and begin where it waits itself.
    IdVector<HostStreamId, std::set<int>> cuts(streams_.size());
    for (const HostStreamId stream : streams_.ids()) {
      for (const HostWait& wait : streams_[stream].waits) {
        cuts[stream].insert(wait.before);
        cuts[wait.stream].insert(wait.after + 1);
      }
      cuts[stream].insert(static_cast<int>(streams_[stream].moves.size()));
    }
    for (const HostStreamId stream : streams_.ids()) plan_tasks(streams_[stream], cuts[stream]);
    order_events();
    for (const ChannelTasks& channel : channels_) name_tokens(channel.use->channel, out);
    for (const TaskEvent& event : events_) {
      const ChannelTasks& channel = channels_[event.stream];
      if (event.is_wait) {
        out.emplace_back(Sync{channel.use->channel});
      } else {
        issue(*channel.use, channel.tasks[event.task], event.task, out);
      }
    }
  }

 private:
  void plan_tasks(const HostStream& stream, const std::set<int>& cuts) {
    ChannelTasks& channel = channels_.emplace_back();
    channel.use = &*mapping_.layout_of(stream).channel;

    std::vector<int64_t> move_starts = {0};
    std::vector<HostPattern> patterns;
    int64_t position = 0;
    for (const HostMove& move : stream.moves) {
      AccessPattern& pattern =
          patterns.emplace_back(HostPattern{move.view.buffer, mapping_.plan.patterns[move.view.pattern]})
              .pattern;
      pattern.offset = move.view.offset;
      move_starts.push_back(move_starts.back() + pattern.bytes());
      if (!cuts.contains(static_cast<int>(move_starts.size()) - 1)) continue;
      for (const HostPattern& folded : fold_patterns(std::exchange(patterns, {}))) {
        for (const HostTask& task : lower(folded.pattern, limits_)) {
          if (++task_count_ > kMaxTasks) refuse_length(move);
          const auto first_move = std::ranges::upper_bound(move_starts, position) - move_starts.begin() - 1;
          channel.tasks.push_back({folded.buffer, task, static_cast<int>(first_move), position});
          position += task.bytes();
        }
      }
    }
  }

  [[noreturn]] void refuse_length(const HostMove& move) const {
    throw MappingError(
        {.id = "too-many-tasks",
         .message = format("the host's views need more than {} DMA tasks in one call", grouped(kMaxTasks)),
         .where = mapping_.plan.graph().lines[mapping_.schedule->form(move.view.step).line],
         .hint = "visit the array in a regular order, or pass larger blocks"},
        Certainty::Proven);
  }

  // The number of a stream's tasks that begin before a move.
  int tasks_before(HostStreamId stream, int move) const {
    const std::vector<PlannedTask>& tasks = channels_[stream].tasks;
    return static_cast<int>(std::ranges::lower_bound(tasks, move, {}, &PlannedTask::first_move) -
                            tasks.begin());
  }

  // Tasks of a channel end in order, so only the last of them needs a token.
  void await(HostStreamId stream, int tasks) {
    ChannelTasks& channel = channels_[stream];
    if (tasks <= channel.known_done) return;
    channel.known_done = tasks;
    channel.tasks[tasks - 1].is_awaited = true;
    events_.push_back({stream, tasks - 1, true});
  }

  void order_events() {
    // At one time, reads come first, and a FIFO's input before its output. Flows are in that order.
    using Start = std::tuple<Time, bool, FlowId, int64_t, HostStreamId, int>;
    std::vector<Start> starts;
    std::multimap<std::pair<HostStreamId, int>, const HostWait*> waits;
    for (const HostStreamId index : streams_.ids()) {
      const HostStream& stream = streams_[index];
      for (int number = 0; const PlannedTask& task : channels_[index].tasks) {
        starts.emplace_back(stream.moves[task.first_move].time, stream.writes(), stream.flow, task.first_byte,
                            index, number++);
      }
      for (const HostWait& wait : stream.waits)
        waits.insert({{index, tasks_before(index, wait.before)}, &wait});
    }
    std::ranges::sort(starts);

    for (const auto& [time, writes, flow, byte, stream, task] : starts) {
      for (auto [wait, end] = waits.equal_range({stream, task}); wait != end; ++wait) {
        await(wait->second->stream, tasks_before(wait->second->stream, wait->second->after + 1));
      }
      // Makes room in the queue, and frees the descriptor that this task takes.
      const int live =
          std::min(limits_.queue_depth, static_cast<int>(channels_[stream].use->descriptors.size()));
      await(stream, task + 1 - live);
      events_.push_back({stream, task, false});
    }
    for (const HostStreamId stream : streams_.ids()) {
      await(stream, static_cast<int>(channels_[stream].tasks.size()));
    }
  }

  void name_tokens(Channel channel, std::vector<Instruction>& out) const {
    const auto field = [](int id) {
      return encode(TileKind::Interface, ChannelControl{.controller_id = id});
    };
    out.emplace_back(
        MaskWrite{control_address(*mapping_.device, channel), field(kPacketIds - 1), field(kTokenPacketId)});
  }

  void issue(const ChannelUse& use, const PlannedTask& planned, int number,
             std::vector<Instruction>& out) const {
    const Device& device = *mapping_.device;
    const std::vector<HostBufferId>& call_order = mapping_.plan.graph().call_order;
    const int id = use.descriptors[number % use.descriptors.size()];
    const uint32_t address = descriptor_address(device, use.channel.tile, id);
    Descriptor descriptor = planned.task.descriptor;
    descriptor.burst_code = device.largest_burst_code;
    descriptor.cache = kModifiableAccess;

    out.emplace_back(BlockWrite{address, encode(TileKind::Interface, descriptor)});
    out.emplace_back(
        AddressPatch::to(address + kHostAddressWord * kWordBytes,
                         static_cast<int>(std::ranges::find(call_order, planned.buffer) - call_order.begin()),
                         planned.task.offset));
    out.emplace_back(Write{queue_address(device, use.channel),
                           encode(TileKind::Interface, Task{id, planned.task.repeats, planned.is_awaited})});
  }

  const Mapping& mapping_;
  const HostStreams& streams_;
  const TileLimits& limits_;
  IdVector<HostStreamId, ChannelTasks> channels_;
  std::vector<TaskEvent> events_;
  int64_t task_count_ = 0;
};

}  // namespace

std::vector<Instruction> host_instructions(const Mapping& mapping, const Manifest& manifest) {
  std::vector<Instruction> instructions;
  for (const ManifestInstance& instance : manifest.instances) {
    for (const ManifestParameter& parameter : instance.parameters) {
      if (!parameter.runtime) continue;
      const auto& [tile, address, bits, is_size] = *parameter.runtime;
      for (int byte = 0; byte < size_of(*parameter.element); byte += kWordBytes) {
        instructions.emplace_back(
            Write{address_of({tile, address + byte}), static_cast<uint32_t>(bits >> 8 * byte)});
      }
    }
  }
  for (const CoreId core : mapping.cores.ids()) {
    const NodeLayout& node = mapping.layout_of(core);
    if (!mapping.cores[core].needs_start_lock) continue;
    instructions.emplace_back(
        Write{lock_address(*mapping.device, {node.tile, node.locks[0]}), encode_lock_value(1)});
  }
  TaskScheduler(mapping).append_to(instructions);
  return instructions;
}

}  // namespace tilewright
