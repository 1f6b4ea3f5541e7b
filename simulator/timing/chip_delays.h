// The DelayModel that takes the chip's own time, and notes when each core, stream and the sequencer is busy.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "device/registers.h"
#include "simulator/engine/delay_model.h"
#include "simulator/timing/timed_call.h"
#include "support/arithmetic.h"

namespace tilewright {

class ChipDelays final : public simulation::DelayModel {
 public:
  // `counts`, by instance, take the place of those that the bundle has. They must outlive it.
  ChipDelays(const Device& device, int64_t activities, std::span<const CountedCall> counts = {})
      : device_(device), timing_(Timing::of(device)), max_activities_(activities), counts_(counts) {}

  int64_t wake_up() override { return 0; }
  int64_t burst(int64_t bytes) override { return std::min(bytes, kBurstBytes); }

  int64_t compute(int64_t now, const simulation::Computation& computation) override {
    TrackBuilder*& builder = builders_[&computation];
    if (builder == nullptr) {
      builder = &cores_[computation.core.column * device_.rows + computation.core.row];
      builder->track.kind = Track::Kind::Core;
      builder->track.tile = computation.core;
      if (computation.kernel >= 0) builder->track.instances.insert(computation.kernel);
    }
    const auto [cycles, stalls] =
        computation.kernel < 0 ? std::pair(computation.cycles, int64_t{0}) : fire(computation);
    builder->stalls += stalls;
    const int64_t taken = cycles + stalls + computation.overhead;
    if (computation.operator_line >= 0) {
      OperatorWork& work = operators_[computation.operator_line];
      work = {work.cycles + taken, std::max(work.ended_at, now + taken)};
    }
    return record(*builder, now, taken, computation.kernel);
  }

  int64_t task(int64_t /*now*/, const Channel& channel) override {
    if (!is_host(channel.tile)) return 0;
    const bool first = started_.insert(channel).second;
    return channel.direction == Direction::ToStream
               ? timing_.read_task_cycles + (first ? timing_.first_read_task_cycles : 0)
               : timing_.write_task_cycles + (first ? timing_.first_write_task_cycles : 0);
  }

  int64_t transfer(int64_t now, const Circuit& circuit, int64_t bytes,
                   const simulation::HostEnds& host) override {
    auto [entry, is_new] = streams_.try_emplace(&circuit);
    TrackBuilder& builder = entry->second;
    if (is_new) builder.track = {.kind = Track::Kind::Stream, .circuit = circuit};
    builder.track.bytes += bytes;

    // The switches are a pipeline, so only a stream that has drained pays for crossing them.
    const bool drained = is_new || now > builder.busy_until;
    int64_t end = now + bytes / bytes_per_cycle(timing_, circuit);
    if (drained) end += circuit.switches * timing_.switch_cycles;
    if (host.read.buffer >= 0) {
      builder.track.buffers_read.insert(host.read.buffer);
      end = std::max(end, use_host(reads_, now, bytes, host.read.run));
    }
    if (host.written.buffer >= 0) {
      builder.track.buffers_written.insert(host.written.buffer);
      end = std::max(end, use_host(writes_, now, bytes, host.written.run));
    }
    return record(builder, now, end - now);
  }

  int64_t instruction(int64_t now, const Instruction& instruction) override {
    int64_t cycles = timing_.write_cycles;
    if (const auto* block = std::get_if<BlockWrite>(&instruction)) {
      cycles += (timing_.block_write_cycles - cycles) * std::ssize(block->words) / kMaxDescriptorWords;
    } else if (std::holds_alternative<MaskWrite>(instruction) ||
               std::holds_alternative<AddressPatch>(instruction)) {
      cycles = timing_.mask_write_cycles;
    }
    return record(sequencer_, now, cycles);
  }

  // Forgets what it has noted, and counts from `now` on.
  void restart(int64_t now) {
    origin_ = now;
    sequencer_ = {};
    cores_.clear();
    streams_.clear();
    builders_.clear();
    reads_ = {.free_at = reads_.free_at};
    writes_ = {.free_at = writes_.free_at};
  }

  TimedCall result(int64_t cycles) {
    const HostPort& busier = reads_.busy > writes_.busy ? reads_ : writes_;
    TimedCall call{.timing = timing_,
                   .cycles = cycles,
                   .kernels = std::move(kernels_),
                   .host_cycles = std::llround(busier.busy),
                   .burst_use = busier.busy > 0 ? busier.useful / busier.busy : 1,
                   .operators = std::move(operators_)};
    for (auto& [instance, work] : call.kernels) {
      if (counts_.empty()) break;
      const CountedCall& counted = counts_[instance];
      work.macs = counted.macs;
      if (work.origin == CostOrigin::Counted)
        std::tie(work.lines, work.constraint, work.remedy) =
            std::tie(counted.lines, counted.constraint, counted.remedy);
    }
    for (const auto& [index, builder] : cores_) {
      const int64_t issued = builder.track.busy_cycles - builder.stalls;
      call.cores.push_back({builder.track.tile, issued, std::max<int64_t>(cycles - issued, 0)});
    }
    call.tracks.push_back(std::move(sequencer_.track));
    for (auto& [circuit, builder] : streams_) call.tracks.push_back(std::move(builder.track));
    for (auto& [index, builder] : cores_) call.tracks.push_back(std::move(builder.track));
    std::ranges::sort(call.tracks, {},
                      [](const Track& t) { return std::tuple(t.kind, t.circuit.source, t.tile); });
    return call;
  }

 private:
  // Streams take turns at host memory in pieces of this size.
  static constexpr int64_t kBurstBytes = 256 << 10;
  // Keeps sums of declared cycles far from overflow: about a minute for one firing.
  static constexpr int64_t kMaxFiringCycles = int64_t{1} << 36;

  struct TrackBuilder {
    Track track;
    int64_t busy_until = 0;
    int64_t stalls = 0;  // at memory banks
    int64_t merged = 1;  // how many go into one activity
  };
  struct HostPort {
    double free_at = 0;
    double busy = 0;
    double useful = 0;  // of those cycles, had every burst been full
  };

  bool is_host(Tile tile) const { return device_.kind(tile) == TileKind::Interface; }

  // Gives the firing's cycles, and its stalls.
  std::pair<int64_t, int64_t> fire(const simulation::Computation& firing) {
    KernelWork& work = kernels_[firing.kernel];
    int64_t cycles = firing.cycles;
    auto paired_loads = static_cast<double>(firing.paired_loads);
    CostOrigin origin = firing.origin;
    if (!counts_.empty() && origin != CostOrigin::Declared) {
      cycles = counts_[firing.kernel].firings.at(work.firings);
      paired_loads = counts_[firing.kernel].paired_share * static_cast<double>(cycles);
      origin = CostOrigin::Counted;
    }
    cycles = std::clamp<int64_t>(cycles, 0, kMaxFiringCycles);
    ++work.firings;
    work.cycles += cycles;
    work.macs += std::clamp<int64_t>(firing.macs, 0, kMaxFiringCycles);
    work.bytes += firing.bytes;
    work.origin = std::min(work.origin, origin);
    return {cycles,
            std::llround(std::clamp(paired_loads, 0.0, static_cast<double>(cycles)) * firing.bank_share)};
  }

  int64_t use_host(HostPort& port, int64_t now, int64_t bytes, int64_t run) const {
    const double useful =
        static_cast<double>(bytes) * timing_.clock_mhz * 1e6 / timing_.host_bytes_per_second;
    const double cycles = useful / share(run, round_up(run, timing_.burst_bytes));
    port.useful += useful;
    port.busy += cycles;
    port.free_at = std::max(port.free_at, static_cast<double>(now)) + cycles;
    return std::llround(port.free_at);
  }

  int64_t record(TrackBuilder& builder, int64_t now, int64_t cycles, int instance = -1) const {
    builder.busy_until = now + cycles;
    now -= origin_;
    builder.track.busy_cycles = std::min(builder.track.busy_cycles + cycles, now + cycles);
    if (max_activities_ == 0) return cycles;

    std::vector<Activity>& activities = builder.track.activities;
    const Activity activity{now, now + cycles, cycles, instance};
    if (!activities.empty() && activities.back().count < builder.merged) {
      merge(activities.back(), activity);
      return cycles;
    }
    if (std::ssize(activities) >= max_activities_) {
      for (size_t i = 0; i < activities.size(); ++i) {
        if (i % 2 == 0) {
          activities[i / 2] = activities[i];
        } else {
          merge(activities[i / 2], activities[i]);
        }
      }
      activities.resize(divide_up(std::ssize(activities), 2));
      builder.merged *= 2;
    }
    activities.push_back(activity);
    return cycles;
  }

  static void merge(Activity& earlier, const Activity& later) {
    earlier.end = later.end;
    earlier.busy += later.busy;
    earlier.count += later.count;
    if (earlier.instance != later.instance) earlier.instance = -1;
  }

  const Device& device_;
  Timing timing_;
  int64_t max_activities_;
  std::span<const CountedCall> counts_;
  int64_t origin_ = 0;
  TrackBuilder sequencer_;
  std::map<int, TrackBuilder> cores_;
  std::unordered_map<const Circuit*, TrackBuilder> streams_;
  std::unordered_map<const simulation::Computation*, TrackBuilder*> builders_;
  std::set<Channel> started_;
  std::map<int, KernelWork> kernels_;
  std::map<int, OperatorWork> operators_;
  HostPort reads_;
  HostPort writes_;
};

}  // namespace tilewright
