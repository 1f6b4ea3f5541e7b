#include "codegen/generate/core_programs.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "placer/ir/slots.h"
#include "placer/passes/timing.h"

namespace tilewright {
namespace {

// A ring as this core uses it, as its writer or as a reader.
struct RingCursor {
  int ring = 0;
  std::vector<int> takes;  // the locks that it acquires, and those that it releases
  std::vector<int> gives;
  std::vector<int64_t> part_offsets;
  int position = 0;  // the objects given back so far
};

// Something that happens to a queue. At one time they happen in the order of their kinds.
struct RingEvent {
  enum Kind { AcquireInput, AcquireOutput, Use, Fire, Release, Guard };

  Time time;
  Kind kind;
  int queue = 0;
  int count = 0;  // of objects; for a use, which object
  int part = 0;
  int parameter = 0;
};

// The key of any other symbol begins with the kind of its event.
constexpr int64_t kClearKey = -1;
constexpr int64_t kCopyKey = -2;

class ProgramWriter {
 public:
  ProgramWriter(const Mapping& mapping, CoreId core, const IdVector<GraphNodeId, int>& instance_of)
      : mapping_(mapping),
        schedule_(*mapping.schedule),
        graph_(*schedule_.graph),
        core_(core),
        instance_of_(instance_of),
        data_(mapping.cores[core]),
        node_(mapping.layout_of(core)),
        windows_(mapping.device->core_windows(node_.tile)),
        program_{.tile = node_.tile} {}

  CoreProgram run() && {
    for (const FlowId flow : mapping_.plan.flows.ids()) {
      add_queues(mapping_.plan.flows[flow], mapping_.layout_of(flow));
    }
    for (const GraphNodeId kernel : mapping_.plan.cores[core_]) {
      for (int firing = 0; const StepId step : schedule_.firings[kernel]) {
        events_.push_back({firing_time(step), RingEvent::Fire, 0, firing++});
      }
    }
    std::ranges::stable_sort(events_, {},
                             [](const RingEvent& event) { return std::pair(event.time, event.kind); });
    for (const RingEvent& event : events_) record(event);

    if (data_.needs_start_lock)
      program_.body.push_back({AcquireOp{window(node_.tile).lock_base + node_.locks[0]}});
    std::vector<const int64_t*> strides;
    append(std::move(folder_).finish(), strides, program_.body);
    return std::move(program_);
  }

 private:
  const Window& window(Tile tile) const {
    const auto found = std::ranges::find(windows_, tile, &Window::tile);
    ensure(found != windows_.end(), "a core reaches the memories that it uses");
    return *found;
  }

  uint32_t address_of_reservation(int index) const {
    return window(node_.reservations[index].tile).address_base + node_.reservations[index].address;
  }

  void add_queues(const Flow& flow, const NetLayout& net) {
    const PlanNode here = core_;
    const bool writes = flow.source.place() == here;
    if (writes) {
      // The writer waits for room at every reader of its ring: its own DMA, and neighbouring cores.
      std::vector<const EndLayout*> readers = {&net.source};
      for (const EndLayout& sink : net.sinks) {
        if (sink.ring == net.source.ring) readers.push_back(&sink);
      }
      add_queue(flow, readers, &LockPair::free, &LockPair::full);
      add_batches(first_needed(flow.source, flow.objects), RingEvent::AcquireOutput);
      add_uses(flow.source);
      // Straight after the call, and so before the core waits for anything that these results may cause.
      std::vector<Time> written = made_times(flow);
      for (Time& time : written) --time;
      add_batches(written, RingEvent::Release);
    }
    for (size_t index = 0; index < flow.sinks.size(); ++index) {
      const Terminal& sink = flow.sinks[index];
      if (sink.place() != here) continue;
      // A core reads its own results behind its writing position, and needs no lock for that.
      if (!writes) {
        add_queue(flow, {&net.sinks[index]}, &LockPair::full, &LockPair::free);
        const std::vector<Time> finished = finished_times(flow, sink);
        std::vector<Time> needed = first_needed(sink, flow.objects);
        std::ranges::transform(needed, finished, needed.begin(), std::ranges::min);
        add_batches(needed, RingEvent::AcquireInput);
        add_batches(finished, RingEvent::Release);
      }
      add_uses(sink);
    }
  }

  void add_queue(const Flow& flow, const std::vector<const EndLayout*>& ends, int LockPair::* take,
                 int LockPair::* give) {
    const Ring& ring = mapping_.layout.rings[ends[0]->ring];
    const Window& view = window(ring.tile);
    RingCursor queue{.ring = static_cast<int>(program_.rings.size()),
                     .part_offsets = part_offsets(flow, *mapping_.device)};
    for (const EndLayout* end : ends) {
      if (!end->locks) continue;
      queue.takes.push_back(view.lock_base + (*end->locks).*take);
      queue.gives.push_back(view.lock_base + (*end->locks).*give);
    }
    queues_.push_back(std::move(queue));
    program_.rings.push_back({ring.slots, ring.slot_bytes});
    for (uint32_t& slot : program_.rings.back().slots) slot += view.address_base;
  }

  // One event for each run of objects that have the same time.
  void add_batches(const std::vector<Time>& times, RingEvent::Kind kind) {
    for (size_t object = 0; object < times.size(); ++object) {
      if (object == 0 || times[object] != times[object - 1]) {
        events_.push_back({times[object], kind, static_cast<int>(queues_.size()) - 1});
      }
      ++events_.back().count;
    }
  }

  void add_uses(const Terminal& terminal) {
    for (const auto [time, object, part, parameter] : terminal.accesses) {
      if (parameter == kHeld) continue;
      events_.push_back(
          {time, RingEvent::Use, static_cast<int>(queues_.size()) - 1, object, part, parameter});
    }
  }

  // Feeds the folder. The operations of a symbol hold zero for each of its values, which `append` fills in.
  template <typename Make>
  void emit(const std::vector<int64_t>& key, std::span<const int64_t> values, Make make) {
    const auto [symbol, is_new] = symbols_.try_emplace(key, operations_.size());
    if (is_new) operations_.push_back(make());
    folder_.add(symbol->second, values);
  }

  void record(const RingEvent& event) {
    if (event.kind == RingEvent::Use) return uses_.push_back(event);
    if (const GuardId guard = schedule_.guard_at(event.time); guard != guard_) record_guard(guard);
    if (event.kind == RingEvent::Fire) {
      const StepId step = step_at(event.time);
      graph_.is_kernel(schedule_.form(step).node) ? record_call(step, event.count) : record_copy(step);
      return uses_.clear();
    }
    RingCursor& queue = queues_[event.queue];
    const bool releases = event.kind == RingEvent::Release;
    if (releases) queue.position += event.count;
    emit({event.kind, event.queue, event.count}, {}, [&] {
      std::vector<CoreOp> ops;
      for (const int lock : releases ? queue.gives : queue.takes) {
        ops.push_back(releases ? CoreOp{ReleaseOp{lock, event.count}} : CoreOp{AcquireOp{lock, event.count}});
      }
      if (releases) ops.push_back({AdvanceOp{queue.ring, event.count}});
      return ops;
    });
  }

  void record_guard(GuardId guard) {
    guard_ = guard;
    const RunTimeTable& table = graph_.run_time;
    GuardOp op;
    std::vector<int64_t> key = {RingEvent::Guard};
    std::vector<int64_t> indices;
    for (; guard; guard = table.outer_of(guard)) {
      const BoundValue& count = data_.bound[data_.counts.at(table.loops[table.guards[guard].loop].count)];
      op.iterations.push_back(
          {static_cast<uint32_t>(address_of_reservation(count.reservation) + count.offset)});
      key.push_back(op.iterations.back().count_address);
      indices.push_back(table.guards[guard].index);
    }
    emit(key, indices, [&] { return std::vector<CoreOp>{{std::move(op)}}; });
  }

  // A step's buffers by parameter, and the slot of each.
  struct StepBuffers {
    std::vector<BufferArgument> buffers;
    std::vector<int64_t> slots;
  };

  StepBuffers buffers_of(StepId step, size_t parameters) {
    const StepForm& form = schedule_.form(step);
    const Node& node = graph_.nodes[form.node];
    StepBuffers found{std::vector<BufferArgument>(parameters), std::vector<int64_t>(parameters)};
    auto& [buffers, slots] = found;
    for (const RingEvent& use : uses_) {
      const RingCursor& queue = queues_[use.queue];
      buffers[use.parameter] = {queue.ring, {}, queue.part_offsets[use.part]};
      slots[use.parameter] = use.count - queue.position;
    }
    for (size_t port = 0; port < form.results.size(); ++port)
      buffers[node.outputs[port].parameter].bytes = form.results[port].bytes();
    for (int index = 0; index < std::ssize(form.operands); ++index) {
      const Operand& operand = form.operands[index];
      const int parameter = node.inputs[index].parameter;
      if (operand.origin == Origin::Constant)
        std::tie(buffers[parameter].ring, slots[parameter]) =
            constant_slot(form.node, index, ConstantId(schedule_.position(step, index)));
      buffers[parameter].offset += operand.pattern.offset;
      buffers[parameter].bytes = operand.type.bytes();
    }
    return found;
  }

  void record_copy(StepId step) {
    const StepForm& form = schedule_.form(step);
    if (form.results.empty()) return;
    const Node& node = graph_.nodes[form.node];
    const auto [buffers, slots] = buffers_of(step, form.operands.size() + 1);
    const int result = node.outputs[0].parameter;
    const BufferArgument& to = buffers[result];
    int64_t covered = 0;
    for (const StridedCopy& copy : form.copies) covered += copy.destination().bytes();
    if (node.kernel.in_place.empty() && covered < to.bytes)
      emit({kClearKey, to.ring, to.offset, to.bytes}, {&slots[result], 1},
           [&] { return std::vector<CoreOp>{{ClearOp{to}}}; });
    for (int index = 0; index < std::ssize(form.copies); ++index) {
      const BufferArgument& from = buffers[index];
      if (form.copies[index].run == 0) continue;
      emit({kCopyKey, to.ring, to.offset, from.ring, from.offset, schedule_.steps[step].form.index, index},
           std::array{slots[index], slots[result]},
           [&] { return std::vector<CoreOp>{{CopyOp{from, to, form.copies[index]}}}; });
    }
  }

  void record_call(StepId step, int firing) {
    const StepForm& form = schedule_.form(step);
    const Node& node = graph_.nodes[form.node];
    auto [buffers, values] = buffers_of(step, node.kernel.type->parameters.size());
    CallOp call{instance_of_[form.node], {buffers.begin(), buffers.end()}, form.line.index, form.cycles};
    std::vector<int64_t> key = {RingEvent::Fire, call.instance, call.line, call.cycles};
    for (const BufferArgument& buffer : buffers)
      key.insert(key.end(), {buffer.ring, buffer.offset, buffer.bytes});
    for (int index = 0; const ScalarSource& source : data_.scalars.at(form.node)) {
      const int parameter = node.scalars[index].parameter;
      if (source.kind == ScalarSource::Kind::Computed) {
        call.arguments[parameter] = ImmediateArgument{};
        values[parameter] = static_cast<int64_t>(schedule_.scalar(step, index));
      } else {
        call.arguments[parameter] = MemoryArgument{{}, source.bytes};
        values[parameter] = address_of_reservation(source.reservation) +
                            source.offsets[source.kind == ScalarSource::Kind::Table ? firing : 0];
      }
      ++index;
    }
    emit(key, values, [&] { return std::vector<CoreOp>{{std::move(call)}}; });
  }

  // The constants of one size that a port takes form a ring that never advances.
  std::pair<int, int64_t> constant_slot(GraphNodeId kernel, int port, ConstantId constant) {
    const int reservation = data_.constants.at(constant);
    const int64_t bytes = data_.reservations[reservation].bytes;
    const auto [ring, is_new_ring] =
        constant_rings_.try_emplace({kernel, port, bytes}, program_.rings.size());
    if (is_new_ring) program_.rings.push_back({{}, bytes});
    std::vector<uint32_t>& slots = program_.rings[ring->second].slots;
    const auto [slot, is_new_slot] = constant_slots_.try_emplace({ring->second, constant}, slots.size());
    if (is_new_slot) slots.push_back(address_of_reservation(reservation));
    return {ring->second, slot->second};
  }

  // `strides` points, for each enclosing loop, at the strides of the next value.
  void append(std::span<const Term> terms, std::vector<const int64_t*>& strides,
              std::vector<CoreOp>& out) const {
    for (const Term& term : terms) {
      if (term.is_loop()) {
        LoopOp loop{term.count};
        strides.push_back(term.strides.data());
        append(term.body, strides, loop.body);
        strides.pop_back();
        out.push_back({std::move(loop)});
        continue;
      }
      out.insert(out.end(), operations_[term.symbol].begin(), operations_[term.symbol].end());
      for (size_t index = 0; index < term.values.size(); ++index) {
        Affine value{term.values[index]};
        for (const int64_t*& stride : strides) value.strides.push_back(*stride++);
        while (!value.strides.empty() && value.strides.back() == 0) value.strides.pop_back();
        variable_of(out.back(), index) = std::move(value);
      }
    }
  }

  static Affine& variable_of(CoreOp& each, size_t index) {
    if (auto* guard = std::get_if<GuardOp>(&each.op)) return guard->iterations[index].index;
    if (auto* clear = std::get_if<ClearOp>(&each.op)) return clear->buffer.slot;
    if (auto* copy = std::get_if<CopyOp>(&each.op)) return (index == 0 ? copy->from : copy->to).slot;
    CoreArgument& argument = std::get<CallOp>(each.op).arguments[index];
    if (auto* buffer = std::get_if<BufferArgument>(&argument)) return buffer->slot;
    if (auto* memory = std::get_if<MemoryArgument>(&argument)) return memory->address;
    return std::get<ImmediateArgument>(argument).bits;
  }

  const Mapping& mapping_;
  const Schedule& schedule_;
  const Graph& graph_;
  CoreId core_;
  const IdVector<GraphNodeId, int>& instance_of_;
  const CoreData& data_;
  const NodeLayout& node_;
  std::vector<Window> windows_;
  CoreProgram program_;

  std::vector<RingCursor> queues_;
  std::vector<RingEvent> events_;
  std::vector<RingEvent> uses_;  // of the next call
  std::map<std::tuple<GraphNodeId, int, int64_t>, int> constant_rings_;
  std::map<std::pair<int, ConstantId>, int64_t> constant_slots_;
  std::map<std::vector<int64_t>, int> symbols_;
  std::vector<std::vector<CoreOp>> operations_;  // of each symbol
  LoopFolder folder_;
  GuardId guard_;  // of the latest event
};

}  // namespace

std::vector<CoreProgram> core_programs(const Mapping& mapping) {
  IdVector<GraphNodeId, int> instance_of;
  for (int instances = 0; const Node& node : mapping.plan.graph().nodes) {
    instance_of.push_back(node.kind == NodeKind::Kernel && node.firings > 0 ? instances++ : -1);
  }
  std::vector<CoreProgram> programs;
  programs.reserve(mapping.cores.size());
  for (const CoreId core : mapping.cores.ids())
    programs.push_back(ProgramWriter(mapping, core, instance_of).run());
  return programs;
}

}  // namespace tilewright
