#include "simulator/engine/stream.h"

#include <algorithm>
#include <utility>

namespace tilewright::simulation {
namespace {

CopyKind kind_of_copy(const ArrayState& state, Place to, Place from) {
  if (to.host_buffer < 0) return from.host_buffer < 0 ? CopyKind::Local : CopyKind::FromHost;
  if (from.host_buffer >= 0) return CopyKind::BetweenHosts;
  return state.host_buffers[to.host_buffer].bytes < kLargeHostBytes ? CopyKind::ToHost
                                                                    : CopyKind::ToLargeHost;
}

[[gnu::always_inline]] inline void transfer_run(ArrayState& state, Place to, Place from, int64_t bytes) {
  const CopyKind kind = kind_of_copy(state, to, from);
  copy_run(state.marks, to.address, from.address, bytes, kind, to.host_buffer);
  if (state.log != nullptr) [[unlikely]] {
    state.log->add_copy(to, from, bytes, kind);
  }
}

}  // namespace

Stream::Stream(ArrayState& state, Circuit circuit, std::vector<StreamEnd*> ends)
    : state_(state),
      without_offer_(static_cast<int>(ends.size()) + (circuit.fault.empty() ? 0 : 1)),
      ends_(std::move(ends)),
      circuit_(std::move(circuit)) {
  for (StreamEnd* end : ends_) end->stream_ = this;
}

void Stream::resume() {
  complete(in_flight_);
  pump();
}

void Stream::pump() {
  Scheduler& scheduler = state_.scheduler;
  while (without_offer_ == 0) {
    int64_t bytes = INT64_MAX;
    for (const StreamEnd* end : ends_) bytes = std::min(bytes, end->remaining_);
    if (DelayModel* delays = scheduler.delays()) [[unlikely]] {
      in_flight_ = delays->burst(bytes);
      HostEnds host{ends_[0]->host_end()};
      for (const StreamEnd* sink : std::span(ends_).subspan(1)) {
        if (sink->host_end().buffer >= 0) host.written = sink->host_end();
      }
      scheduler.wake_after(*this, delays->transfer(scheduler.now(), circuit_, in_flight_, host));
      return;
    }
    complete(bytes);
  }
}

void Stream::complete(int64_t bytes) {
  if (state_.has_data()) copy(bytes);
  state_.scheduler.spend(std::ssize(ends_));
  for (StreamEnd* end : ends_) {
    end->remaining_ -= bytes;
    if (end->remaining_ == 0 && !end->offer_taken()) ++without_offer_;
  }
}

void Stream::copy(int64_t bytes) {
  StreamEnd& source = *ends_[0];
  const auto gather = [&](Place to, int64_t size) {
    source.walker_.walk(size, [&](int64_t offset, int64_t run) {
      transfer_run(state_, to, source.memory_ + offset, run);
      to = to + run;
    });
  };
  const auto scatter = [&](size_t first_sink, Place whole, int64_t size) {
    for (StreamEnd* sink : std::span(ends_).subspan(first_sink)) {
      Place from = whole;
      sink->walker_.walk(size, [&](int64_t offset, int64_t run) {
        transfer_run(state_, sink->memory_ + offset, from, run);
        from = from + run;
      });
    }
  };
  if (source.walker_.is_contiguous_for(bytes)) {
    scatter(1, source.memory_ + source.walker_.skip(bytes), bytes);
  } else if (StreamEnd& sink = *ends_[1];
             sink.walker_.is_contiguous_for(bytes) && (sink.memory_.host_buffer < 0 || ends_.size() == 2)) {
    // The other sinks copy from this one, which therefore must keep the marks.
    const Place gathered = sink.memory_ + sink.walker_.skip(bytes);
    gather(gathered, bytes);
    scatter(2, gathered, bytes);
  } else {
    const Place bounce{state_.bounce()};
    for (int64_t left = bytes; left > 0; left -= ArrayState::kBounceBytes) {
      const int64_t size = std::min(left, ArrayState::kBounceBytes);
      gather(bounce, size);
      scatter(1, bounce, size);
    }
  }
}

}  // namespace tilewright::simulation
