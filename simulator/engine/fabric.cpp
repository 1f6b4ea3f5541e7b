#include "simulator/engine/fabric.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "device/packet_header.h"
#include "support/arithmetic.h"

namespace tilewright::simulation {

namespace {

// A transposition moves a word or two at a time, which are not worth a call.
void copy_words(void* to, const void* from, int64_t bytes) {
  if (bytes == kWordBytes) {
    std::memcpy(to, from, kWordBytes);
  } else if (bytes == 2 * kWordBytes) {
    std::memcpy(to, from, 2 * kWordBytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace

void StreamEnd::announce_to_fabric() { fabric_->offered(*this); }

void Fabric::add_source(StreamEnd& source) {
  source.fabric_ = this;
  way_of(senders_.try_emplace(&source, *this, source).first->second, std::nullopt);
}

const Fabric::JoinedWay& Fabric::way_of(Sender& sender, std::optional<int> packet_id) {
  const auto [entry, is_new] = sender.ways.try_emplace(packet_id);
  JoinedWay& joined = entry->second;
  if (!is_new) return joined;
  joined.way = trace_way(state_.registers, sender.end.endpoint(), packet_id);
  for (const Endpoint& sink : joined.way.circuit.sinks) {
    StreamEnd& end = end_at_(sink);
    Inbox& inbox = *joined.inboxes.emplace_back(&inboxes_[&end]);
    inbox.end = &end;
    end.fabric_ = this;
    if (std::ranges::count(inbox.senders, &sender) == 0) inbox.senders.push_back(&sender);
  }
  return joined;
}

void Fabric::offered(StreamEnd& end) {
  if (end.endpoint().direction == Direction::ToStream) return pump(senders_.at(&end));
  Inbox& inbox = inboxes_.at(&end);
  while (!inbox.words.empty() && absorb(end, inbox.words.front().bytes, inbox.words.front().is_last) > 0)
    inbox.words.pop_front();
  for (Sender* sender : inbox.senders) pump(*sender);
}

// Whoever made it, the first word of a packet is its header.
void Fabric::begin_packet(Sender& sender) {
  const StreamEnd& end = sender.end;
  sender.current = &sender.ways.begin()->second;
  if (sender.current->way.circuit.arbiters.empty()) return;
  uint32_t header = end.header_.value_or(0);
  if (!end.header_) {
    Walker(end.walker_).walk(kWordBytes, [&](int64_t at, int64_t) {
      std::memcpy(&header, end.memory_.address + at, kWordBytes);
    });
  }
  sender.current = &way_of(sender, decode_packet_header(header).id);
  sender.is_at_header = true;
}

void Fabric::pump(Sender& sender) {
  if (sender.is_waiting || sender.end.remaining_ == 0) return;
  if (sender.current == nullptr) begin_packet(sender);
  const auto& [way, inboxes] = *sender.current;
  if (!way.circuit.fault.empty()) return;

  Scheduler& scheduler = state_.scheduler;
  for (; sender.arbiters_held < way.circuit.arbiters.size(); ++sender.arbiters_held) {
    sender.is_waiting =
        !scheduler.acquire(state_.lock_of(way.circuit.arbiters[sender.arbiters_held]), 1, sender);
    if (sender.is_waiting) return;
  }
  // A sink that is ready has emptied its inbox.
  int64_t bytes = sender.end.remaining_;
  for (size_t i = 0; i < inboxes.size(); ++i) {
    const int64_t ready = inboxes[i]->end->remaining_;
    bytes = std::min(
        bytes,
        ready > 0 ? ready : way.branches[i].buffered_bytes - std::ssize(inboxes[i]->words) * kWordBytes);
  }
  if (bytes <= 0) return;
  sender.in_flight = scheduler.delays()->burst(bytes);
  HostEnds host{sender.end.host_end()};
  for (const Inbox* inbox : inboxes) {
    if (inbox->end->host_end().buffer >= 0) host.written = inbox->end->host_end();
  }
  sender.is_waiting = true;
  scheduler.wake_after(sender,
                       scheduler.delays()->transfer(scheduler.now(), way.circuit, sender.in_flight, host));
}

void Fabric::Sender::resume() {
  is_waiting = false;
  if (in_flight > 0) fabric.arrive(*this);
  fabric.pump(*this);
}

void Fabric::arrive(Sender& sender) {
  StreamEnd& source = sender.end;
  const int64_t moved = std::exchange(sender.in_flight, 0);
  if (std::ssize(staging_) < moved + kWordBytes) staging_.resize(moved + kWordBytes);
  std::byte* filled = staging_.data();
  const auto stage = [&](const void* from, int64_t size) {
    copy_words(std::exchange(filled, filled + size), from, size);
  };
  if (const std::optional<uint32_t> header = std::exchange(source.header_, std::nullopt))
    stage(&*header, kWordBytes);
  source.walker_.walk(moved, [&](int64_t at, int64_t size) { stage(source.memory_.address + at, size); });
  source.remaining_ -= moved;
  const bool is_last = source.remaining_ == 0 && source.minds_packet_end_;
  state_.scheduler.spend(moved / kWordBytes);

  const auto& [way, inboxes] = *sender.current;
  for (size_t i = 0; i < inboxes.size(); ++i) {
    std::span<const std::byte> bytes(staging_.data(), filled);
    if (sender.is_at_header && !way.branches[i].keeps_header) bytes = bytes.subspan(kWordBytes);
    if (inboxes[i]->words.empty()) bytes = bytes.subspan(absorb(*inboxes[i]->end, bytes, is_last));
    for (; !bytes.empty(); bytes = bytes.subspan(kWordBytes))
      inboxes[i]->words.push_back(
          {{bytes[0], bytes[1], bytes[2], bytes[3]}, is_last && bytes.size() == kWordBytes});
  }
  sender.is_at_header = false;
  if (is_last) {
    for (const Arbiter& arbiter : way.circuit.arbiters) state_.scheduler.release(state_.lock_of(arbiter), 1);
    sender.arbiters_held = 0;
    sender.current = nullptr;
  }
  if (source.remaining_ == 0) source.offer_taken();
}

// Gives the sink as much as it has room for, and returns how much that was.
size_t Fabric::absorb(StreamEnd& sink, std::span<const std::byte> bytes, bool is_last) {
  const bool is_watched = state_.is_watched(sink.endpoint().tile);
  size_t taken = 0;
  while (taken < bytes.size() && sink.remaining_ > 0) {
    const int64_t size = std::min<int64_t>(sink.remaining_, bytes.size() - taken);
    sink.walker_.walk(size, [&](int64_t at, int64_t run) {
      copy_words(sink.memory_.address + at, &bytes[std::exchange(taken, taken + run)], run);
      if (is_watched) state_.note_write(sink.endpoint().tile, sink.memory_.address + at, run);
    });
    sink.remaining_ = is_last && taken == bytes.size() && sink.minds_packet_end_ ? 0 : sink.remaining_ - size;
    if (sink.remaining_ == 0) sink.offer_taken();
  }
  return taken;
}

Fabric::Obstacle Fabric::obstacle_to(const StreamEnd& end) const {
  if (const auto inbox = inboxes_.find(&end); inbox != inboxes_.end()) {
    // One that has something to send says most, as it is held up elsewhere.
    const auto bytes = [](const Sender* sender) { return sender->end.remaining_; };
    return {&(*std::ranges::max_element(inbox->second.senders, {}, bytes))->end};
  }
  const auto found = senders_.find(&end);
  if (found == senders_.end()) return {.reason = "no route leads to it"};
  const Sender& sender = found->second;
  const auto& [way, inboxes] = *sender.current;
  if (!way.circuit.fault.empty()) return {.reason = way.circuit.fault};
  if (sender.arbiters_held < way.circuit.arbiters.size()) {
    const Arbiter& awaited = way.circuit.arbiters[sender.arbiters_held];
    for (const auto& [other_end, other] : senders_) {
      if (other.current == nullptr) continue;
      if (std::ranges::count(std::span(other.current->way.circuit.arbiters).first(other.arbiters_held),
                             awaited) > 0)
        return {other_end};
    }
  }
  return {
      (*std::ranges::max_element(inboxes, {}, [](const Inbox* inbox) { return inbox->words.size(); }))->end};
}

}  // namespace tilewright::simulation
