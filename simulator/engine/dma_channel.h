// A DMA channel: it takes tasks from its queue, walks their descriptor chains, and offers its stream the
// memory of each descriptor between the acquire and the release.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "simulator/engine/stream.h"

namespace tilewright::simulation {

class Sequencer;

// A descriptor with its addresses and locks resolved.
struct Transfer {
  Place memory;
  RunPattern pattern;
  Lock* acquires = nullptr;
  Lock* releases = nullptr;
  int acquire_count = 0;
  int release_count = 0;
  Transfer* next = nullptr;
  int64_t iteration = 0;
  int64_t iterations = 1;
  int64_t iteration_step = 0;
  bool rewritten = true;  // since `iteration` was read from the registers
  // The rest only with a Fabric.
  bool ends_packet = false;
  std::optional<uint32_t> header;
  std::unique_ptr<Descriptor> padded;
};

class DmaChannel final : public Agent, public StreamEnd {
 public:
  // `transfers` are those of its tile, one for each descriptor. `host` gives it tasks during a call.
  DmaChannel(ArrayState& state, Channel id, std::span<Transfer> transfers, const Sequencer& host);

  void push(const Task& task);
  void resume() override;
  // Takes a token, or has `actor` resumed when there is one.
  bool take_token(Actor& actor);

  // Its packets then share no link. With a `gate`, each waits for a count of that instead.
  void replace_arbiters(Lock* gate);
  // Each later task ends at once, and moves nothing.
  void ignore_tasks() { ignores_tasks_ = true; }

  Channel id() const { return id_; }
  int64_t tasks() const { return std::ssize(tasks_); }
  int64_t tokens() const { return tokens_; }
  int64_t bytes_moved() const { return phase_ == Phase::Moving ? current_->pattern.bytes - bytes_left() : 0; }
  // Of the tasks that are queued or running.
  bool uses_descriptor(int descriptor) const;
  void add_to(Snapshot& snapshot) const;

  const Agent* owner() const override { return this; }
  Wait current_wait() const override;
  bool releases(const Lock& lock) const override;

 private:
  enum class Phase { Idle, Starting, Acquiring, Arbitrating, Moving, ReadingHeader };

  struct QueuedTask {
    Task task;
    uint64_t descriptors = 0;  // a bit for each one of its chain
    bool token_arrives = false;
  };

  void resolve(int id);
  bool reaches_firmware();
  // Goes on until it has to wait. Returns whether it has then made its stream an offer.
  bool prepare();
  void offer_to_fabric(const Transfer& transfer);
  void take_header();
  bool arbitrate();
  bool offer_taken() override;
  void finish_transfer();
  void finish_chain();
  void finish_task();

  ArrayState& state_;
  Phase phase_ = Phase::Idle;
  Transfer* current_ = nullptr;

  std::vector<Lock*> arbiters_;  // that each of its packets holds
  size_t arbiters_held_ = 0;
  bool is_gated_ = false;
  const Sequencer& host_;
  Channel id_;
  std::string name_;
  bool is_host_;
  std::span<Transfer> transfers_;
  std::vector<Window> windows_;
  std::vector<QueuedTask> tasks_;
  std::optional<int> routed_controller_;
  int64_t tokens_ = 0;
  bool lost_token_ = false;
  Actor* token_waiter_ = nullptr;
  ChannelControl mode_;
  bool ignores_tasks_ = false;
  uint32_t received_header_ = 0;  // which names the descriptor, out of order
  std::vector<std::byte> padded_words_;
};

}  // namespace tilewright::simulation
