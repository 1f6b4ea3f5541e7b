// In: a call's instructions, followed in order. Out: where they write outside the partition, start a bad
// task, or wait for a token that cannot come. A task is live until it, or a later one on its channel, is
// awaited.
//
// The chip lets a call count on timing, and on waits that imply other transfers. A stricter set of rules
// derives from this, and overrides the hooks.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "validator/chip/rules.h"
#include "validator/chip/task_queue.h"

namespace tilewright::validation::chip {

class CallChecker {
 public:
  // A patch may name any of `host_buffers`.
  CallChecker(const DecodedBundle& decoded, int64_t host_buffers, Findings& findings);
  virtual ~CallChecker() = default;

  // Lets the instructions wait for tasks that the configuration started.
  void adopt_configured_tasks();
  // After a fault the state is in doubt, so it stops at the first. Returns whether there was none.
  bool run();

 protected:
  virtual bool may_write(const Register& target, uint32_t address) const;
  virtual void after_write(const Register& /*target*/, const MaskWrite& /*word*/) {}
  // Whether tasks in tiles of this kind are followed as the host's own are.
  virtual bool follows_tasks_in(TileKind kind) const { return kind == TileKind::Interface; }
  // For each descriptor of such a task. `patch` is null if it has none.
  virtual void check_host_transfer(const DescriptorUse& use, const AddressPatch* patch);
  virtual void after_start(Channel /*channel*/, const Chain& /*chain*/) {}
  virtual void after_sync(const Sync& sync);
  // For what works only if earlier tasks end soon enough.
  virtual void report_race(const Diagnostic& race);
  virtual bool must_be_awaited(Channel channel) const;

  // Adds the number of the current instruction.
  void report(Diagnostic fault);
  void report_unpatched(const DescriptorUse& use);

  const DecodedBundle& decoded() const { return decoded_; }
  const Configuration& state() const { return state_; }
  Findings& findings() { return findings_; }

 private:
  struct ChannelState {
    TaskQueue queue;
    int64_t last_start = 0;   // an instruction
    bool is_implied = false;  // a later wait for something else may cover its tasks
  };

  void assume_progress(auto may_cover);
  void write(const MaskWrite& word);
  void check_not_live(const Register& descriptor);
  void apply(const AddressPatch& patch);
  void start(Channel channel, Task task);
  void await(const Sync& sync);
  void take_token(Channel channel);
  void check_all_awaited();

  const DecodedBundle& decoded_;
  const Device& device_;
  Findings& findings_;
  Configuration state_;
  int64_t host_buffers_;
  bool knows_routes_;
  int64_t number_ = 0;  // of the current instruction
  std::map<Channel, ChannelState> channels_;
  std::set<std::string> noted_races_;
  std::map<std::pair<Tile, int>, AddressPatch> patches_;  // by descriptor
  std::set<std::pair<Tile, int>> routed_tokens_;          // tile and controller id
};

}  // namespace tilewright::validation::chip
