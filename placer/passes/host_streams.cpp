#include "placer/passes/host_streams.h"

#include <algorithm>
#include <map>

#include "support/format.h"

namespace tilewright {
namespace {

// For each byte of a buffer, the last move of one stream that touched it.
class Footprint {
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
  HazardFinder(const Plan& plan, std::vector<HostStream>& streams) : plan_(plan), streams_(streams) {}

  void run() {
    const std::vector<Touch> touches = contested_touches();
    if (touches.empty()) return;
    trace_lineage(touches);
    for (const Touch touch : touches) order_after_earlier(touch);
  }

 private:
  struct Touch {
    int stream;
    int move;
  };

  const HostMove& move_of(Touch touch) const { return streams_[touch.stream].moves[touch.move]; }
  int traced_at(const HostMove& move) const { return plan_.schedule->steps[move.view.step].traced_at; }

  // The moves, in trace order, of buffers that are written and that no single stream keeps in that order.
  std::vector<Touch> contested_touches() const {
    std::map<int, std::vector<Touch>> by_buffer;
    for (int stream = 0; stream < std::ssize(streams_); ++stream) {
      for (int move = 0; move < std::ssize(streams_[stream].moves); ++move) {
        const int buffer = streams_[stream].moves[move].view.buffer;
        if (plan_.graph().buffers[buffer].bytes_written > 0) by_buffer[buffer].push_back({stream, move});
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
      std::vector<int>& lineage = lineage_.try_emplace(touch.stream, schedule.size(), -1).first->second;
      lineage[move_of(touch).view.step] = std::max(lineage[move_of(touch).view.step], touch.move);
    }
    for (auto& [stream, lineage] : lineage_) {
      for (int step = 0; step < schedule.size(); ++step) {
        const StepForm& form = schedule.form(step);
        for (int i = 0; i < std::ssize(form.operands); ++i) {
          if (form.operands[i].origin != Origin::Result) continue;
          lineage[step] = std::max(lineage[step], lineage[schedule.producer(step, i)]);
        }
        const NodeKind kind = form.node < 0 ? NodeKind::Kernel : plan_.graph().nodes[form.node].kind;
        if (kind == NodeKind::Split || kind == NodeKind::Concat) lineage[step] = -1;
      }
    }
  }

  void order_after_earlier(Touch touch) {
    const HostView& view = move_of(touch).view;
    const AccessPattern& pattern = plan_.patterns[view.pattern];
    std::map<int, Footprint>& footprints = footprints_[view.buffer];
    for (const auto& [stream, footprint] : footprints) {
      if (!streams_[stream].writes() && !streams_[touch.stream].writes()) continue;
      int earlier = -1;
      pattern.for_each_run([&, &footprint = footprint](int64_t run) {
        earlier =
            std::max(earlier, footprint.last_move_in(view.offset + run, view.offset + run + pattern.run));
      });
      if (earlier >= 0) order({stream, earlier}, touch);
    }
    Footprint& own = footprints[touch.stream];
    pattern.for_each_run([&](int64_t run) {
      const int64_t begin = view.offset + run;
      own.mark(begin, begin + pattern.run,
               std::max(touch.move, own.last_move_in(begin, begin + pattern.run)));
    });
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
    const Time limit = move_of(later).time - (first.writes() ? 1 : 0);
    const auto after = static_cast<int>(std::ranges::upper_bound(first.moves, limit, {}, &HostMove::time) -
                                        first.moves.begin()) -
                       1;
    if (after < earlier.move) refuse(earlier, later);
    HostWait& latest =
        latest_waits_.try_emplace({later.stream, earlier.stream}, HostWait{0, 0, -1}).first->second;
    if (latest.before <= later.move && latest.after >= earlier.move) return;
    latest = {later.move, earlier.stream, after};
    streams_[later.stream].waits.push_back(latest);
  }

  [[noreturn]] void refuse(Touch earlier, Touch later) const {
    const auto line_of = [&](Touch touch) {
      return plan_.graph().lines[plan_.schedule->form(move_of(touch).view.step).line];
    };
    const HostBuffer& buffer = plan_.graph().buffers[move_of(later).view.buffer];
    throw MappingError(
        {.id = "host-order",
         .message = format("two overlapping views of '{}' cannot be moved in the order of the callgraph",
                           buffer.shown_name()),
         .where = line_of(later),
         .notes = {"must come after " + line_of(earlier).str()},
         .hint = "write each result where it is made, or write to a separate array"},
        Certainty::NotFound);
  }

  const Plan& plan_;
  std::vector<HostStream>& streams_;
  std::map<int, std::vector<int>> lineage_;
  std::map<int, std::map<int, Footprint>> footprints_;  // by buffer, then stream
  std::map<std::pair<int, int>, HostWait> latest_waits_;
};

HostStream stream_of(const Plan& plan, int flow, int sink, std::vector<Access> accesses) {
  std::ranges::sort(accesses, {}, [](const Access& access) { return std::pair(access.object, access.part); });
  HostStream stream{flow, sink};
  for (const Access& access : accesses) {
    stream.moves.push_back({plan.views[access.port], plan.flows[flow].transfers[access.object]});
  }
  return stream;
}

}  // namespace

std::vector<HostStream> find_host_streams(const Plan& plan) {
  std::vector<HostStream> streams;
  for (int index = 0; index < std::ssize(plan.flows); ++index) {
    const Flow& flow = plan.flows[index];
    if (flow.source.site == Site::Host) streams.push_back(stream_of(plan, index, -1, flow.source.accesses));
    for (int sink = 0; sink < std::ssize(flow.sinks); ++sink) {
      if (flow.sinks[sink].site == Site::Host)
        streams.push_back(stream_of(plan, index, sink, flow.sinks[sink].accesses));
    }
  }
  HazardFinder(plan, streams).run();
  return streams;
}

}  // namespace tilewright
