#include "validator/chip/call_checker.h"

#include <algorithm>

namespace tilewright::validation::chip {

CallChecker::CallChecker(const DecodedBundle& decoded, int64_t host_buffers, Findings& findings)
    : decoded_(decoded),
      device_(decoded.device),
      findings_(findings),
      state_(decoded.configuration),
      host_buffers_(host_buffers),
      knows_routes_(decoded.why_routes_are_unknown.empty()) {}

// Which transfers a wait implies follows from what the cores do, so any may have ended.
void CallChecker::assume_progress(auto may_cover) {
  for (auto& [channel, state] : channels_) {
    state.queue.assume_ended();
    state.is_implied = state.is_implied || may_cover(channel);
  }
}

void CallChecker::adopt_configured_tasks() {
  for (const Channel channel : decoded_.started) {
    for (const Task& task : state_.at(channel).tasks) {
      if (task.issues_token) channels_[channel].queue.push({.issues_token = true});
    }
  }
  assume_progress([](Channel) { return true; });
}

bool CallChecker::run() {
  const int64_t before = findings_.count();
  for (const Instruction& instruction : decoded_.instructions) {
    for_each_write(instruction, [&](const MaskWrite& word) {
      if (findings_.count() == before) write(word);
    });
    if (const auto* patch = std::get_if<AddressPatch>(&instruction)) apply(*patch);
    if (const auto* sync = std::get_if<Sync>(&instruction)) await(*sync);
    if (std::holds_alternative<MaskPoll>(instruction)) {
      findings_.leave_unchecked("whether the instructions' polls end");
      assume_progress([](Channel) { return true; });
    }
    if (findings_.count() > before) return false;
    ++number_;
  }
  if (number_ == std::ssize(decoded_.bundle.instructions)) check_all_awaited();
  return findings_.count() == before;
}

void CallChecker::report(Diagnostic fault) {
  fault.message = format("instruction {} {}", number_, fault.message);
  findings_.add(std::move(fault));
}

void CallChecker::report_race(const Diagnostic& race) {
  if (!noted_races_.insert(race.id).second) return;
  findings_.leave_unchecked(
      format("{}, which depends on timing here: instruction {} {}", race.id, number_, race.message));
}

void CallChecker::report_unpatched(const DescriptorUse& use) {
  report({.id = "host-unpatched", .message = format("starts {}, which points at no host buffer", use.str())});
}

// Events and timers are often set up across the whole array, which does no harm.
bool CallChecker::may_write(const Register& target, uint32_t address) const {
  return state_.contains(target.tile) || classify(device_, address).kind == RegisterKind::Instrumentation;
}

void CallChecker::write(const MaskWrite& word) {
  const Register target = state_.write(word.address, word.value, word.mask);
  if (!may_write(target, word.address)) {
    return report({.id = "instruction-register",
                   .message = format("writes {:#x} of {}, which a call may not change",
                                     locate(word.address).offset, target.tile.str())});
  }
  if (word.mask == 0) return;
  if (target.kind == RegisterKind::Descriptor) {
    check_not_live(target);
    if (target.part == kHostAddressWord) patches_.erase({target.tile, target.index});
  } else if (target.kind == RegisterKind::ChannelQueue) {
    start(target.channel(), state_.at(target.channel()).tasks.back());
  }
  after_write(target, word);
}

void CallChecker::check_not_live(const Register& descriptor) {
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

void CallChecker::apply(const AddressPatch& patch) {
  const Register target = classify(device_, patch.address);
  if (!state_.contains(target.tile) || device_.kind(target.tile) != TileKind::Interface ||
      target.kind != RegisterKind::Descriptor || target.part != kHostAddressWord) {
    report({.id = "patch-target",
            .message = format("patches {:#010x}, which is not the address of an interface tile's descriptor",
                              patch.address)});
  } else if (patch.buffer >= host_buffers_) {
    report(
        {.id = "host-buffer", .message = format("names host buffer {}, of {}", patch.buffer, host_buffers_)});
  } else {
    check_not_live(target);
    patches_[{target.tile, target.index}] = patch;
  }
}

void CallChecker::start(Channel channel, Task task) {
  const TileConfiguration& tile = state_.at(channel.tile);
  const std::optional<Chain> chain = check_task(decoded_, state_, channel, task, findings_);
  if (!chain) return;
  if (!follows_tasks_in(tile.kind)) {
    findings_.leave_unchecked(
        "the bounds, locks and ends of the tasks that the instructions start inside the array");
    if (!task.issues_token) return;
  }
  LiveTask live{number_, 0, task.issues_token};
  for (const int id : chain->descriptors) {
    live.descriptors |= uint64_t{1} << id;
    if (!follows_tasks_in(tile.kind)) continue;
    const auto patch = patches_.find({channel.tile, id});
    check_host_transfer({channel, id, tile.descriptor(id)},
                        patch != patches_.end() ? &patch->second : nullptr);
  }
  after_start(channel, *chain);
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

// An empty descriptor only passes a lock on, and needs no address.
void CallChecker::check_host_transfer(const DescriptorUse& use, const AddressPatch* patch) {
  if (patch == nullptr && use.descriptor.bytes != 0) report_unpatched(use);
}

void CallChecker::await(const Sync& sync) {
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
  after_sync(sync);
}

// Only a wait for output covers other channels: input can end long before the output that it causes.
void CallChecker::after_sync(const Sync& sync) {
  assume_progress(
      [&](Channel other) { return sync.channel.direction == Direction::ToMemory && other != sync.channel; });
}

void CallChecker::take_token(Channel channel) {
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

// A call needs to wait only for its results, and a trace is none.
bool CallChecker::must_be_awaited(Channel channel) const {
  if (channel.direction != Direction::ToMemory || device_.kind(channel.tile) != TileKind::Interface)
    return false;
  return std::ranges::none_of(decoded_.routes, [&](const Route& route) {
    return route.source.port.kind == PortKind::Trace &&
           std::ranges::any_of(route.sinks, [&](const RouteEnd& sink) { return sink.channel == channel; });
  });
}

void CallChecker::check_all_awaited() {
  for (const auto& [channel, state] : channels_) {
    if (!state.queue.is_unawaited() || !must_be_awaited(channel)) continue;
    if (state.is_implied || !knows_routes_) {
      findings_.leave_unchecked(
          format("whether the output on {} ends before the call does: nothing waits for it", channel.str()));
      continue;
    }
    findings_.add({.id = "transfer-not-awaited",
                   .message = format("the call can end before the {} that instruction {} starts on {}",
                                     channel.direction == Direction::ToMemory ? "output" : "input",
                                     state.last_start, channel.str())});
  }
}

void check_instructions(const DecodedBundle& decoded, Findings& findings) {
  if (decoded.instructions.empty()) return;
  CallChecker checker(decoded, decoded.bundle.origin.declared_buffers, findings);
  checker.adopt_configured_tasks();
  checker.run();
}

}  // namespace tilewright::validation::chip
