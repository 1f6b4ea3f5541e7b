#include "placer/passes/host_streams.h"

#include <algorithm>
#include <climits>
#include <map>
#include <tuple>

#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

// For each byte of a buffer, the last move of one stream that touched it.
class LastMoves {
 public:
  // -1 if no move touched the range.
  int last_move_in(int64_t begin, int64_t end) const {
    int last = -1;
    for (auto run = std::prev(moves_.upper_bound(begin)); run != moves_.end() && run->first < end; ++run) {
      last = std::max(last, run->second);
    }
    return last;
  }

  void mark(int64_t begin, int64_t end, int move) {
    const auto after = moves_.try_emplace(end, std::prev(moves_.upper_bound(end))->second).first;
    const auto first = moves_.insert_or_assign(begin, move).first;
    moves_.erase(std::next(first), after);
  }

 private:
  std::map<int64_t, int> moves_ = {{0, -1}};  // from each key to the next
};

class HazardFinder {
 public:
  HazardFinder(const Plan& plan, HostStreams& streams) : plan_(plan), streams_(streams) {}

  void run() {
    const std::vector<Touch> touches = contested_touches();
    if (touches.empty()) return;
    trace_lineage(touches);
    for (const Touch touch : touches) order_after_earlier(touch);
  }

 private:
  struct Touch {
    HostStreamId stream;
    int move;
  };

  // Equal for buffers that may share bytes: scratch arrays with one home.
  using Space = std::tuple<HostBufferId, Home::Kind, StoreId>;
  Space space_of(HostBufferId buffer) const {
    if (plan_.graph().buffers[buffer].role != BufferRole::Scratch) return {buffer, {}, {}};
    const Home& home = plan_.schedule->storage.homes[buffer];
    return {{}, home.kind, home.store};
  }

  const HostMove& move_of(Touch touch) const { return streams_[touch.stream].moves[touch.move]; }
  int traced_at(const HostMove& move) const { return plan_.schedule->steps[move.view.step].traced_at; }

  // The moves, in trace order, of buffers that are written and that no single stream keeps in that order.
  std::vector<Touch> contested_touches() const {
    std::map<Space, std::vector<Touch>> by_buffer;
    for (const HostStreamId stream : streams_.ids()) {
      for (int move = 0; move < std::ssize(streams_[stream].moves); ++move) {
        const HostBufferId buffer = streams_[stream].moves[move].view.buffer;
        if (buffer && plan_.graph().buffers[buffer].bytes_written > 0 &&
            !plan_.schedule->storage.unordered.contains(buffer))
          by_buffer[space_of(buffer)].push_back({stream, move});
      }
    }
    const auto in_trace = [&](Touch touch) { return traced_at(move_of(touch)); };
    std::vector<Touch> contested;
    for (const auto& [buffer, touches] : by_buffer) {
      if (touches.front().stream == touches.back().stream && std::ranges::is_sorted(touches, {}, in_trace))
        continue;
      contested.insert(contested.end(), touches.begin(), touches.end());
    }
    std::ranges::stable_sort(contested, {}, in_trace);
    return contested;
  }

  // For each step and each contested stream of reads, the last move that must be complete before the step's
  // result exists. A split or a concat passes on its first leg before its last has arrived, so proves
  // nothing.
  void trace_lineage(const std::vector<Touch>& touches) {
    const Schedule& schedule = *plan_.schedule;
    for (const Touch touch : touches) {
      if (streams_[touch.stream].writes()) continue;
      IdVector<StepId, int>& lineage = lineage_.try_emplace(touch.stream, schedule.size(), -1).first->second;
      lineage[move_of(touch).view.step] = std::max(lineage[move_of(touch).view.step], touch.move);
    }
    for (auto& [stream, lineage] : lineage_) {
      for (const StepId step : schedule.steps.ids()) {
        const StepForm& form = schedule.form(step);
        for (int i = 0; i < std::ssize(form.operands); ++i) {
          if (form.operands[i].origin != Origin::Result) continue;
          // What came from another iteration shows nothing, since that one may not have happened.
          if (!plan_.graph().run_time.lies_in(schedule.steps[step].guard,
                                              schedule.steps[schedule.producer(step, i)].guard))
            continue;
          lineage[step] = std::max(lineage[step], lineage[schedule.producer(step, i)]);
        }
        const NodeKind kind = form.is_host_write() ? NodeKind::Kernel : plan_.graph().nodes[form.node].kind;
        if (kind == NodeKind::Split || kind == NodeKind::Concat) lineage[step] = -1;
      }
    }
  }

  bool is_of_operator(const HostMove& move) const {
    return plan_.graph().operator_at(plan_.schedule->form(move.view.step).line) != nullptr;
  }

  void order_after_earlier(Touch touch) {
    const HostView& view = move_of(touch).view;
    AccessPattern pattern = footprint(plan_.patterns[view.pattern]);
    // A stage of operators never writes within the reach of what it reads, so one run will do, which is
    // quick.
    if (const auto [least, most] = plan_.graph().run_time.bounds_of(view.shift);
        view.shift || is_of_operator(move_of(touch)))
      pattern = run_of(pattern.end() - pattern.begin() + most - least, pattern.begin() + least);
    std::map<HostStreamId, LastMoves>& by_stream = last_moves_[space_of(view.buffer)];
    for (const auto& [stream, last_moves] : by_stream) {
      if (!streams_[stream].writes() && !streams_[touch.stream].writes()) continue;
      int earlier = -1;
      pattern.for_each_run([&, &last_moves = last_moves](int64_t run) {
        earlier =
            std::max(earlier, last_moves.last_move_in(view.offset + run, view.offset + run + pattern.run));
      });
      if (earlier >= 0 && streams_[stream].writes() && streams_[touch.stream].writes())
        earlier = before_stage({stream, earlier}, touch);
      if (earlier >= 0) order({stream, earlier}, touch);
    }
    LastMoves& own = by_stream[touch.stream];
    pattern.for_each_run([&](int64_t run) {
      const int64_t begin = view.offset + run;
      own.mark(begin, begin + pattern.run,
               std::max(touch.move, own.last_move_in(begin, begin + pattern.run)));
    });
  }

  // The tiles of a stage of operators overlap only with equal values, so their order does not matter.
  // Gives the last move of `earlier`'s stream, up to that one, which `later` must still follow.
  int before_stage(Touch earlier, Touch later) const {
    const auto line_of = [&](const HostMove& move) { return plan_.schedule->form(move.view.step).line; };
    const LineId line = line_of(move_of(later));
    if (line_of(move_of(earlier)) != line || !is_of_operator(move_of(later))) return earlier.move;
    const auto moves = std::span(streams_[earlier.stream].moves).first(earlier.move);
    return static_cast<int>(std::ranges::partition_point(
                                moves, [&](const HostMove& move) { return line_of(move) != line; }) -
                            moves.begin()) -
           1;
  }

  bool follows_at_once(Touch touch) const {
    return traced_at(move_of(touch)) == traced_at(move_of({touch.stream, touch.move - 1})) + 1;
  }

  // In a resident workspace: the last fill of the same batch, or the last read before the reader next waits.
  // A task ends there anyway.
  int end_of_batch(Touch touch) const {
    const HostStream& stream = streams_[touch.stream];
    if (!stream.writes()) {
      const auto wait = std::ranges::upper_bound(stream.waits, touch.move, {}, &HostWait::before);
      return wait == stream.waits.end() ? INT_MAX : wait->before - 1;
    }
    while (touch.move + 1 < std::ssize(stream.moves) && follows_at_once({touch.stream, touch.move + 1}))
      ++touch.move;
    return touch.move;
  }

  void order(Touch earlier, Touch later) {
    const HostStream& first = streams_[earlier.stream];
    if (earlier.stream == later.stream) {
      if (earlier.move > later.move) refuse(earlier, later);
      return;
    }
    const auto lineage = lineage_.find(earlier.stream);
    if (lineage != lineage_.end() && lineage->second[move_of(later).view.step] >= earlier.move) return;

    // Waiting for all that the other stream has moved by now spares later moves a wait of their own.
    // At one time, reads come before writes.
    const Time limit =
        move_of(later).time - (first.writes() || first.flow == streams_[later.stream].flow ? 1 : 0);
    auto after = static_cast<int>(std::ranges::upper_bound(first.moves, limit, {}, &HostMove::time) -
                                  first.moves.begin()) -
                 1;
    if (after < earlier.move) refuse(earlier, later);
    // A ring's next fill is meant to overlap these reads.
    if (first.writes() && first.store && plan_.schedule->storage.stores[first.store].wraps)
      after = earlier.move;
    HostWait& latest =
        latest_waits_.try_emplace({later.stream, earlier.stream}, HostWait{.after = -1}).first->second;
    if (latest.before <= later.move && latest.after >= earlier.move) return;
    if (plan_.graph().buffers[move_of(later).view.buffer].is_resident) {
      after = std::min(after, end_of_batch(earlier));
      std::vector<HostWait>& waits = streams_[later.stream].waits;
      // One wait serves a whole batch of fills.
      while (!first.writes() && later.move > 0 && follows_at_once(later)) --later.move;
      if (!waits.empty() && waits.back().before == later.move && latest.after >= 0 &&
          latest.before == later.move)
        waits.pop_back();
    }
    latest = {later.move, earlier.stream, after};
    streams_[later.stream].waits.push_back(latest);
  }

  [[noreturn]] void refuse(Touch earlier, Touch later) const {
    const auto line_of = [&](Touch touch) {
      return plan_.graph().lines[plan_.schedule->form(move_of(touch).view.step).line];
    };
    const HostBuffer& buffer = plan_.graph().buffers[move_of(later).view.buffer];
    throw HostOrderError(
        {.id = "host-order",
         .message = format("two overlapping views of '{}' cannot be moved in the order of the callgraph",
                           buffer.shown_name()),
         .where = line_of(later),
         .notes = {"must come after " + line_of(earlier).str()},
         .hint = "write each result where it is made, or write to a separate array"});
  }

  const Plan& plan_;
  HostStreams& streams_;
  std::map<HostStreamId, IdVector<StepId, int>> lineage_;
  std::map<Space, std::map<HostStreamId, LastMoves>> last_moves_;
  std::map<std::pair<HostStreamId, HostStreamId>, HostWait> latest_waits_;
};

class StreamLister {
 public:
  StreamLister(Plan& plan, const Device& device)
      : plan_(plan),
        storage_(plan.schedule->storage),
        tile_bytes_(device.limits(TileKind::Memory).memory_bytes) {}

  HostStream stream_of(FlowId id, int sink) {
    const Flow& flow = plan_.flows[id];
    const Terminal& end = sink < 0 ? flow.source : flow.sinks[sink];
    std::vector<ObjectAccess> accesses = end.accesses;
    std::ranges::sort(accesses, {},
                      [](const ObjectAccess& access) { return std::pair(access.object, access.part); });
    HostStream stream{id, end.store(), sink};
    stream.moves.reserve(accesses.size());
    for (const ObjectAccess& access : accesses) {
      HostMove move{plan_.views[access.view()], flow.transfers[access.object]};
      const int64_t padding =
          flow.is_copy() ? 0 : flow.parts[access.part] - plan_.patterns[move.view.pattern].bytes();
      if (storage_.homes.contains(move.view.buffer))
        move.view.offset += storage_.homes[move.view.buffer].offset;
      add(stream, move);
      if (padding > 0)
        add(stream,
            {{{}, number(run_of(padding)), stream.store ? 0 : storage_.filler.value(), move.view.step},
             move.time});
    }
    return stream;
  }

 private:
  PatternId number(const AccessPattern& pattern) {
    const auto [found, is_new] = patterns_.try_emplace(pattern, plan_.patterns.size());
    if (is_new) plan_.patterns.push_back(pattern);
    return found->second;
  }

  void add(HostStream& stream, HostMove move) {
    const Store* store = stream.store ? &storage_.stores[stream.store] : nullptr;
    if (store == nullptr || (!store->wraps && !store->first_column)) return stream.moves.push_back(move);
    const AccessPattern view = shifted(plan_.patterns[move.view.pattern], move.view.offset);
    for (AccessPattern part : cut_at_multiples(view, store->wraps ? store->bytes : tile_bytes_)) {
      move.view.offset = std::exchange(part.offset, 0) % store->bytes;
      move.view.pattern = number(part);
      stream.moves.push_back(move);
    }
  }

  Plan& plan_;
  const Storage& storage_;
  int64_t tile_bytes_;
  std::map<AccessPattern, PatternId> patterns_;
};

}  // namespace

HostStreams find_host_streams(Plan& plan, const Device& device) {
  StreamLister lister(plan, device);
  HostStreams streams;
  for (const FlowId index : plan.flows.ids()) {
    const Flow& flow = plan.flows[index];
    if (flow.source.site == Site::Host) streams.push_back(lister.stream_of(index, -1));
    for (int sink = 0; sink < std::ssize(flow.sinks); ++sink) {
      if (flow.sinks[sink].site == Site::Host) streams.push_back(lister.stream_of(index, sink));
    }
  }
  HazardFinder(plan, streams).run();
  return streams;
}

}  // namespace tilewright
