#include "simulator/engine/dma_channel.h"

#include <algorithm>
#include <array>
#include <utility>

#include "array/routes.h"
#include "device/packet_header.h"
#include "simulator/engine/sequencer.h"
#include "simulator/memory/padding.h"
#include "support/arithmetic.h"

namespace tilewright::simulation {
namespace {

// What executing a descriptor costs the simulator, against a core operation.
constexpr int kTransferSteps = 4;
constexpr int kResolveSteps = 64;

constexpr RunPattern kOneWord{.bytes = kWordBytes, .run = kWordBytes, .reach = kWordBytes};

RunPattern pattern_of(const Descriptor& descriptor, int dimensions) {
  std::array<Stride, RunPattern::kMaxStrides> strides;
  std::ranges::transform(descriptor.dimensions, strides.begin(),
                         [](const Dimension& d) { return Stride{d.wrap, d.step_bytes}; });
  return RunPattern::of(descriptor.bytes, std::span(strides).first(dimensions));
}

}  // namespace

DmaChannel::DmaChannel(ArrayState& state, Channel id, std::span<Transfer> transfers, const Sequencer& host)
    : StreamEnd(Endpoint::of(id)),
      state_(state),
      host_(host),
      id_(id),
      name_(id.str()),
      is_host_(state.device().kind(id.tile) == TileKind::Interface),
      transfers_(transfers),
      windows_(state.registers.windows(id)) {}

void DmaChannel::push(const Task& task) {
  const int depth = state_.device().limits(id_.tile).queue_depth;
  // On the chip a running task has left the queue. Without a Fabric we are stricter, to be safe.
  if (tasks() == depth + (state_.has_fabric ? 1 : 0)) {
    throw BundleError({.id = "queue-overflow",
                       .message = format("{} is given a task while it has {} unfinished; the chip drops it",
                                         name_, tasks())});
  }
  const TileConfiguration& tile = state_.registers.at(id_.tile);
  ChannelControl control = decode_channel_control(tile.kind, state_.registers.at(id_).control);
  control.controller_id = 0;
  if (state_.has_fabric && id_.direction == Direction::ToMemory) {
    mode_ = {.finish_on_last = control.finish_on_last, .out_of_order = control.out_of_order};
  }
  if (control != mode_) fail_unmodelled("the mode of " + name_);

  // The chip reads a descriptor when it comes to it. Here the whole chain is read at once, which is the
  // same, since Engine::retire_descriptor lets nothing rewrite one in between.
  QueuedTask queued{.task = task, .token_arrives = task.issues_token && reaches_firmware()};
  if (ignores_tasks_) {
    tasks_.push_back(queued);
    return finish_task();
  }
  for (int id = task.descriptor; !mode_.out_of_order && (id >= 64 || (queued.descriptors >> id & 1) == 0);) {
    resolve(id);
    queued.descriptors |= uint64_t{1} << id;
    if (transfers_[id].next == nullptr) break;
    id = static_cast<int>(transfers_[id].next - transfers_.data());
  }
  tasks_.push_back(queued);
  if (stream() != nullptr && id_.direction == Direction::ToStream && arbiters_.empty() && !is_gated_) {
    for (const Arbiter& arbiter : stream()->circuit().arbiters) arbiters_.push_back(&state_.lock_of(arbiter));
  }
  if (phase_ == Phase::Idle) {
    phase_ = Phase::Starting;
    state_.scheduler.wake(*this);
  }
}

void DmaChannel::resolve(int id) {
  state_.scheduler.spend(kResolveSteps);
  const auto require_usable = [&](int descriptor) {
    if (state_.device().can_use_descriptor(id_, descriptor)) return;
    throw BundleError(
        {.id = "descriptor-unusable", .message = format("{} cannot use descriptor {}", name_, descriptor)});
  };
  require_usable(id);
  const Descriptor descriptor = state_.registers.at(id_.tile).descriptor(id);
  const std::string name = format("descriptor {} on {}", id, name_);
  if (!descriptor.valid) throw BundleError({.id = "descriptor-unusable", .message = name + " is not valid"});
  if (descriptor.has_next) require_usable(descriptor.next);
  const bool sends = id_.direction == Direction::ToStream;
  const bool pads = sends && is_padded(descriptor);
  if (descriptor.compressed) fail_unmodelled("the compression of " + name);
  if (pads && !state_.has_fabric) fail_unmodelled("the padding of " + name);
  // Only a sender makes a header, and its stream was traced for one id.
  if (sends && !state_.has_fabric &&
      (descriptor.packet ? std::optional(descriptor.packet_id) : std::nullopt) !=
          stream()->circuit().packet_id) {
    fail_unmodelled("the packet header of " + name);
  }

  Transfer& transfer = transfers_[id];
  transfer.pattern = pattern_of(descriptor, state_.device().limits(id_.tile).dimensions);
  // The iteration runs on from task to task, until the descriptor is written again.
  if (std::exchange(transfer.rewritten, false)) {
    transfer.iteration = descriptor.iteration % descriptor.iterations;
  }
  transfer.iterations = descriptor.iterations;
  transfer.iteration_step = descriptor.iteration_step_bytes;
  transfer.padded = pads ? std::make_unique<Descriptor>(descriptor) : nullptr;
  if (pads)
    transfer.pattern = {
        .bytes = descriptor.bytes, .run = descriptor.bytes, .reach = padded_reach(descriptor)};
  transfer.ends_packet = sends ? !descriptor.suppress_last : mode_.finish_on_last != 0;
  transfer.header.reset();
  if (sends && descriptor.packet) {
    const Tile source{id_.tile.column + state_.device().first_column, id_.tile.row};
    transfer.header = encode(
        PacketHeader{descriptor.packet_id, descriptor.out_of_order_id, descriptor.packet_type, source});
  }
  const int64_t reach = transfer.pattern.reach + (transfer.iterations - 1) * transfer.iteration_step;
  transfer.memory.address = is_host_ ? state_.host_memory(descriptor.address, reach, name)
                                     : state_.memory(windows_, descriptor.address, reach, name);
  transfer.memory.host_buffer = is_host_ ? ArrayState::host_buffer_at(descriptor.address) : -1;

  const auto lock = [&](int number) { return &state_.lock(windows_, number, name); };
  transfer.acquires = descriptor.acquires ? lock(descriptor.acquire_lock) : nullptr;
  transfer.acquire_count = -descriptor.acquire_value;
  transfer.releases = descriptor.release_value != 0 ? lock(descriptor.release_lock) : nullptr;
  transfer.release_count = descriptor.release_value;
  transfer.next = descriptor.has_next && !mode_.out_of_order ? &transfers_[descriptor.next] : nullptr;
}

bool DmaChannel::reaches_firmware() {
  const TileKind kind = state_.device().kind(id_.tile);
  const int controller = decode_channel_control(kind, state_.registers.at(id_).control).controller_id;
  if (routed_controller_ != controller) {
    if (!has_token_route(state_.registers, id_.tile, controller)) return false;
    routed_controller_ = controller;
  }
  return true;
}

void DmaChannel::resume() {
  if (prepare()) announce_offer();
}

inline bool DmaChannel::prepare() {
  Scheduler& scheduler = state_.scheduler;
  while (true) {
    if (current_ == nullptr) [[unlikely]] {
      phase_ = tasks_.empty() ? Phase::Idle : Phase::Starting;
      if (tasks_.empty()) return false;
      if (mode_.out_of_order) {
        phase_ = Phase::ReadingHeader;
        offer({reinterpret_cast<std::byte*>(&received_header_)}, kOneWord, 0);
        return true;
      }
      current_ = &transfers_[tasks_.front().task.descriptor];
      if (DelayModel* delays = scheduler.delays()) {
        scheduler.wake_after(*this, delays->task(scheduler.now(), id_));
        return false;
      }
    }
    const Transfer& transfer = *current_;
    if (phase_ != Phase::Arbitrating && transfer.acquires != nullptr &&
        !scheduler.acquire(*transfer.acquires, transfer.acquire_count, *this)) {
      phase_ = Phase::Acquiring;
      return false;
    }
    if (!arbiters_.empty() && !arbitrate()) return false;
    if (transfer.pattern.bytes > 0) [[likely]] {
      offer(transfer.memory, transfer.pattern, transfer.iteration * transfer.iteration_step);
      if (state_.has_fabric) [[unlikely]] {
        offer_to_fabric(transfer);
      }
      phase_ = Phase::Moving;
      return true;
    }
    finish_transfer();
  }
}

void DmaChannel::offer_to_fabric(const Transfer& transfer) {
  header_ = transfer.header;
  minds_packet_end_ = transfer.ends_packet;
  if (!transfer.padded) return;
  gather_padded(*transfer.padded, transfer.memory.address + transfer.iteration * transfer.iteration_step,
                padded_words_);
  offer({padded_words_.data()}, transfer.pattern, 0);
}

void DmaChannel::take_header() {
  const int id = decode_packet_header(received_header_).descriptor;
  resolve(id);
  current_ = &transfers_[id];
}

inline void DmaChannel::finish_transfer() {
  Transfer& transfer = *current_;
  state_.scheduler.spend(kTransferSteps);
  if (++transfer.iteration == transfer.iterations) transfer.iteration = 0;
  for (; arbiters_held_ > 0; --arbiters_held_) {
    if (!is_gated_) state_.scheduler.release(*arbiters_[arbiters_held_ - 1], 1);
  }
  if (transfer.releases != nullptr) state_.scheduler.release(*transfer.releases, transfer.release_count);
  current_ = transfer.next;
  if (current_ == nullptr) finish_chain();
}

// A packet keeps each arbiter while it waits for the next.
bool DmaChannel::arbitrate() {
  phase_ = Phase::Arbitrating;
  for (; arbiters_held_ < arbiters_.size(); ++arbiters_held_) {
    if (!state_.scheduler.acquire(*arbiters_[arbiters_held_], 1, *this)) return false;
  }
  phase_ = Phase::Starting;
  return true;
}

void DmaChannel::replace_arbiters(Lock* gate) {
  is_gated_ = true;
  arbiters_.assign(gate != nullptr ? 1 : 0, gate);
}

bool DmaChannel::offer_taken() {
  if (phase_ == Phase::ReadingHeader) [[unlikely]] {
    take_header();
  } else {
    finish_transfer();
  }
  return prepare();
}

void DmaChannel::finish_chain() {
  QueuedTask& queued = tasks_.front();
  // Out of order, a task's repeats count packets.
  if (--queued.task.repeats == 0) return finish_task();
  if (!mode_.out_of_order) current_ = &transfers_[queued.task.descriptor];
}

void DmaChannel::finish_task() {
  const QueuedTask& queued = tasks_.front();
  if (queued.token_arrives) {
    ++tokens_;
    if (token_waiter_ != nullptr) state_.scheduler.wake(*std::exchange(token_waiter_, nullptr));
  } else if (queued.task.issues_token) {
    lost_token_ = true;
  }
  tasks_.erase(tasks_.begin());
}

bool DmaChannel::take_token(Actor& actor) {
  if (tokens_ == 0) {
    token_waiter_ = &actor;
    return false;
  }
  --tokens_;
  return true;
}

bool DmaChannel::uses_descriptor(int descriptor) const {
  return std::ranges::any_of(tasks_,
                             [&](const QueuedTask& task) { return task.descriptors >> descriptor & 1; });
}

Wait DmaChannel::current_wait() const {
  if (phase_ == Phase::Acquiring) return {.who = name_, .lock = current_->acquires};
  if (phase_ == Phase::Arbitrating) {
    return {.who = name_,
            .reason = format("waits for a link of {} that another packet holds",
                             stream()->circuit().arbiters[arbiters_held_].tile.str())};
  }
  if (lost_token_) {
    return {.who = name_,
            .reason = "issued its token, but no route takes it from the tile's Control port to the firmware"};
  }
  if (phase_ == Phase::Moving || phase_ == Phase::ReadingHeader) return {.who = name_, .end = this};
  return {.who = name_, .reason = "has no task", .on = host_.finished() ? nullptr : &host_};
}

bool DmaChannel::releases(const Lock& lock) const {
  for (int id = 0; id < std::ssize(transfers_); ++id) {
    if (transfers_[id].releases == &lock && uses_descriptor(id)) return true;
  }
  return false;
}

void DmaChannel::add_to(Snapshot& snapshot) const {
  snapshot.insert(snapshot.end(),
                  {static_cast<int>(phase_), current_ != nullptr ? current_ - transfers_.data() : -1,
                   bytes_left(), tokens_, lost_token_, tasks()});
  for (const QueuedTask& queued : tasks_)
    snapshot.insert(snapshot.end(), {queued.task.descriptor, queued.task.repeats, queued.token_arrives});
  for (const Transfer& transfer : transfers_)
    snapshot.push_back(transfer.rewritten ? -1 : transfer.iteration);
}

}  // namespace tilewright::simulation
