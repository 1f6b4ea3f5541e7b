// The instructions, replayed in order: queues do not overflow, live descriptors are left alone, transfers
// stay inside their host buffers, and every wait gets a token. A task is live until it, or a later one on its
// channel, has been awaited.
#include <algorithm>

#include "support/arithmetic.h"
#include "validator/foreign_limits.h"
#include "validator/rules.h"
#include "validator/size_parameters.h"
#include "validator/task_queue.h"

namespace tilewright::rules {
namespace {

struct ChannelState {
  TaskQueue queue;
  int64_t last_start = 0;   // an instruction
  bool is_implied = false;  // in another tool's file: a later wait for something else may cover its tasks
};

using DescriptorId = std::pair<Tile, int>;

class Replay {
 public:
  Replay(const Subject& subject, Findings& findings)
      : subject_(subject),
        device_(subject.device),
        findings_(findings),
        state_(subject.configuration),
        knows_routes_(why_routes_are_unknown(subject).empty()) {
    if (subject.foreign) take_over_configured_tasks();
  }

  // After a fault the state is in doubt, so it stops at the first faulty instruction.
  void run() {
    const int64_t before = findings_.count();
    for (const Instruction& instruction : subject_.instructions) {
      for_each_write(instruction, [&](const MaskWrite& word) {
        if (findings_.count() == before) write(word);
      });
      if (const auto* patch = std::get_if<AddressPatch>(&instruction)) apply(*patch);
      if (const auto* sync = std::get_if<Sync>(&instruction)) await(*sync);
      const bool polls = std::holds_alternative<MaskPoll>(instruction);
      if (!subject_.foreign && (polls || std::holds_alternative<OpaqueOperation>(instruction))) {
        report({.id = "instruction-unknown", .message = "is an operation that is not simulated"});
      } else if (polls) {
        findings_.leave_unchecked("whether the instructions' polls end");
        assume_progress([](Channel) { return true; });
      }
      if (findings_.count() > before) return;
      ++number_;
    }
    if (number_ == std::ssize(subject_.bundle.instructions)) check_all_awaited();
    check_parameters();
  }

 private:
  void report(Diagnostic fault) {
    fault.message = format("instruction {} {}", number_, fault.message);
    findings_.add(std::move(fault));
  }

  // What works only if earlier tasks end soon enough. Other tools count on that, and their designs run.
  void report_race(Diagnostic race) {
    if (!subject_.foreign) return report(std::move(race));
    if (!noted_races_.insert(race.id).second) return;
    findings_.leave_unchecked(
        format("{}, which depends on timing here: instruction {} {}", race.id, number_, race.message));
  }

  // The instructions may wait for a task that the configuration started.
  void take_over_configured_tasks() {
    for (const Channel channel : subject_.started) {
      for (const Task& task : state_.at(channel).tasks) {
        if (task.issues_token) channels_[channel].queue.push({.issues_token = true});
      }
    }
    assume_progress([](Channel) { return true; });
  }

  // Other tools know from their cores' programs which transfers a wait implies; we cannot.
  void assume_progress(auto may_cover) {
    for (auto& [channel, state] : channels_) {
      state.queue.assume_ended();
      state.is_implied = state.is_implied || may_cover(channel);
    }
  }

  bool may_write(const Register& target) const {
    if (!state_.contains(target.tile)) return false;
    if (subject_.foreign) return true;
    if (target.kind == RegisterKind::DataMemory || target.kind == RegisterKind::Lock) return true;
    return device_.kind(target.tile) == TileKind::Interface &&
           (target.kind == RegisterKind::Descriptor || target.kind == RegisterKind::ChannelQueue ||
            target.kind == RegisterKind::ChannelControl);
  }

  void write(const MaskWrite& word) {
    const Register target = state_.write(word.address, word.value, word.mask);
    if (!may_write(target) && !subject_.tolerates(word.address)) {
      return report({.id = "instruction-register",
                     .message = format("writes {:#x} of {}, which a call may not change",
                                       locate(word.address).offset, target.tile.str())});
    }
    if (word.mask == 0) return;
    if (target.kind == RegisterKind::Descriptor) {
      check_not_live(target);
      if (target.part == kHostAddressWord) patches_.erase({target.tile, target.index});
    } else if (target.kind == RegisterKind::ChannelControl) {
      check_control(subject_, target.channel(), state_.at(target.channel()).control, findings_);
    } else if (target.kind == RegisterKind::ChannelQueue) {
      start(target.channel(), state_.at(target.channel()).tasks.back());
    } else if (target.kind == RegisterKind::DataMemory && !subject_.foreign) {
      if (data_moves_)
        report({.id = "parameter-late", .message = "writes a parameter after the cores may have started"});
      uint32_t& stored = parameters_[locate(word.address)];
      stored = (stored & ~word.mask) | (word.value & word.mask);
    } else if (target.kind == RegisterKind::Lock) {
      data_moves_ = true;
    }
  }

  void check_not_live(const Register& descriptor) {
    for (auto entry = channels_.lower_bound({descriptor.tile});
         entry != channels_.end() && entry->first.tile == descriptor.tile; ++entry) {
      const LiveTask* user = entry->second.queue.user_of(descriptor.index);
      if (user == nullptr) continue;
      return report_race(
          {.id = "descriptor-live",
           .message =
               format("rewrites descriptor {} of {}, which instruction {} started and nothing has awaited",
                      descriptor.index, entry->first.str(), user->instruction)});
    }
  }

  void apply(const AddressPatch& patch) {
    const Register target = classify(device_, patch.address);
    const int64_t buffers =
        subject_.foreign ? subject_.bundle.origin.declared_buffers : std::ssize(subject_.manifest.buffers);
    if (!state_.contains(target.tile) || device_.kind(target.tile) != TileKind::Interface ||
        target.kind != RegisterKind::Descriptor || target.part != kHostAddressWord) {
      report(
          {.id = "patch-target",
           .message = format("patches {:#010x}, which is not the address of an interface tile's descriptor",
                             patch.address)});
    } else if (patch.buffer >= buffers) {
      report({.id = "host-buffer", .message = format("names host buffer {}, of {}", patch.buffer, buffers)});
    } else {
      check_not_live(target);
      patches_[{target.tile, target.index}] = patch;
    }
  }

  void start(Channel channel, Task task) {
    data_moves_ = true;
    const TileConfiguration& tile = state_.at(channel.tile);
    const std::optional<Chain> chain = check_task(subject_, state_, channel, task, findings_);
    if (!chain) return;
    if (tile.kind != TileKind::Interface) {
      findings_.leave_unchecked(
          "the bounds, locks and ends of the tasks that the instructions start inside the array");
      if (!task.issues_token) return;
    }
    LiveTask live{number_, 0, task.issues_token};
    for (const int id : chain->descriptors) {
      live.descriptors |= uint64_t{1} << id;
      if (tile.kind == TileKind::Interface) check_transfer({channel, id, tile.descriptor(id)});
    }
    if (chain->cyclic && !subject_.foreign) {
      report({.id = "descriptor-chain",
              .message = format("starts a chain on {} that never ends", channel.str())});
    }
    ChannelState& state = channels_[channel];
    state.last_start = number_;
    state.is_implied = false;
    state.queue.push(live);
    const int depth = device_.limits(tile.kind).queue_depth;
    if (state.queue.size() <= depth) return;
    report_race({.id = "queue-overflow",
                 .message = format("makes {} on {} that nothing has awaited; its queue holds {}",
                                   counted(state.queue.size(), "task"), channel.str(), depth)});
    state.queue.assume_ended(depth);
  }

  void check_transfer(const DescriptorUse& use) {
    const auto patch = patches_.find({use.channel.tile, use.id});
    if (patch == patches_.end()) {
      if (subject_.foreign && use.descriptor.bytes == 0) return;  // it only passes a lock on
      return report({.id = "host-unpatched",
                     .message = format("starts {}, which points at no host buffer", use.str())});
    }
    if (subject_.foreign) return;
    const Descriptor& descriptor = use.descriptor;
    if (descriptor.address != 0 || descriptor.acquires || descriptor.release_value != 0) {
      return report({.id = "descriptor-field",
                     .message = format("starts {}, which has an address or locks of its own", use.str())});
    }
    const ManifestBuffer& buffer = subject_.manifest.buffers[patch->second.buffer];
    const bool reads = use.channel.direction == Direction::ToStream;
    const int64_t limit = reads ? buffer.bytes_read : buffer.bytes_written;
    const int64_t first = patch->second.byte_offset();
    const int64_t end = first + extent_bytes(descriptor);
    if (first >= 0 && first % kWordBytes == 0 && end <= limit) return;
    report({.id = "host-bounds",
            .message = format("{} bytes {} to {} of '{}', where only whole words of the first {} may be",
                              reads ? "reads" : "writes", grouped(first), grouped(end), buffer.name,
                              grouped(limit))});
  }

  void await(const Sync& sync) {
    const Channel first = sync.channel;
    const Tile last{first.tile.column + sync.columns - 1, first.tile.row + sync.rows - 1};
    if (sync.columns < 1 || sync.rows < 1 || !state_.contains(first.tile) || !state_.contains(last)) {
      return report({.id = "sync-without-token",
                     .message = format("waits for the tiles from {} to {}, which the partition does not have",
                                       first.tile.str(), last.str())});
    }
    for (Channel channel = first; channel.tile.column <= last.column; ++channel.tile.column) {
      for (channel.tile.row = first.tile.row; channel.tile.row <= last.row; ++channel.tile.row)
        take_token(channel);
    }
    if (!subject_.foreign) return;
    // Input can end long before the output that it causes.
    assume_progress([&](Channel other) { return first.direction == Direction::ToMemory && other != first; });
  }

  void take_token(Channel channel) {
    if (!channels_[channel].queue.take_token()) {
      return report({.id = "sync-without-token",
                     .message = format("waits for {}, where no task will issue a token", channel.str())});
    }
    if (!knows_routes_) return;
    const int controller =
        decode_channel_control(device_.kind(channel.tile), state_.at(channel).control).controller_id;
    if (!routed_tokens_.insert({channel.tile, controller}).second ||
        has_token_route(state_, channel.tile, controller))
      return;
    report({.id = "token-route",
            .message = format("waits for {}, but no route takes tokens with id {} from Control to South 0",
                              channel.str(), controller)});
  }

  // Other tools wait only for results, and a trace is none.
  bool must_be_awaited(Channel channel) const {
    if (!subject_.foreign) return true;
    if (channel.direction != Direction::ToMemory || device_.kind(channel.tile) != TileKind::Interface)
      return false;
    return std::ranges::none_of(subject_.routes, [&](const Route& route) {
      return route.source.port.kind == PortKind::Trace &&
             std::ranges::any_of(route.sinks, [&](const RouteEnd& sink) { return sink.channel == channel; });
    });
  }

  void check_all_awaited() {
    for (const auto& [channel, state] : channels_) {
      if (!state.queue.is_unawaited() || !must_be_awaited(channel)) continue;
      if (state.is_implied || !knows_routes_) {
        findings_.leave_unchecked(format(
            "whether the output on {} ends before the call does: nothing waits for it", channel.str()));
        continue;
      }
      findings_.add({.id = "transfer-not-awaited",
                     .message = format("the call can end before the {} that instruction {} starts on {}",
                                       channel.direction == Direction::ToMemory ? "output" : "input",
                                       state.last_start, channel.str())});
    }
  }

  void check_parameters() {
    for (const ManifestInstance& instance : subject_.manifest.instances) {
      for (const ManifestParameter& parameter : instance.parameters) {
        if (!parameter.runtime) continue;
        const TileAddress low{parameter.runtime->tile, parameter.runtime->address};
        const bool wide = size_of(*parameter.element) > kWordBytes;
        const TileAddress high{low.tile, low.offset + kWordBytes};
        if (!parameters_.contains(low) || (wide && !parameters_.contains(high))) {
          findings_.add({.id = "parameter-unwritten",
                         .message = format("no instruction writes parameter '{}' of '{}'", parameter.name,
                                           instance.name)});
          continue;
        }
        const uint64_t bits = parameters_.at(low) | (wide ? uint64_t{parameters_.at(high)} << 32 : 0);
        if (auto fault = size_parameter_fault(instance.name, parameter, bits))
          findings_.add(std::move(*fault));
      }
    }
  }

  const Subject& subject_;
  const Device& device_;
  Findings& findings_;
  Configuration state_;
  bool knows_routes_;
  int64_t number_ = 0;  // of the current instruction
  bool data_moves_ = false;
  std::map<Channel, ChannelState> channels_;
  std::set<std::string> noted_races_;
  std::map<DescriptorId, AddressPatch> patches_;
  std::set<std::pair<Tile, int>> routed_tokens_;  // tile and controller id
  std::map<TileAddress, uint32_t> parameters_;    // the words written to the tiles' memories
};

}  // namespace

void check_instructions(const Subject& subject, Findings& findings) {
  if (subject.foreign && subject.instructions.empty()) return;
  Replay(subject, findings).run();
}

}  // namespace tilewright::rules
