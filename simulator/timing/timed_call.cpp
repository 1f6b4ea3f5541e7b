#include "simulator/timing/timed_call.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "simulator/dry_run.h"
#include "simulator/loader.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

using simulation::Computation;

// Streams take turns at host memory in pieces of this size.
constexpr int64_t kBurstBytes = 256 << 10;
// Keeps sums of declared cycles far from overflow: about a minute for one firing.
constexpr int64_t kMaxFiringCycles = int64_t{1} << 36;

class ChipDelays final : public simulation::DelayModel {
 public:
  ChipDelays(const Device& device, int64_t activities)
      : device_(device), timing_(Timing::of(device)), max_activities_(activities) {}

  int64_t wake_up() override { return 0; }
  int64_t burst(int64_t bytes) override { return std::min(bytes, kBurstBytes); }

  int64_t compute(int64_t now, const Computation& computation) override {
    TrackBuilder*& builder = builders_[&computation];
    if (builder == nullptr) {
      builder = &cores_[computation.core.column * device_.rows + computation.core.row];
      builder->track.kind = Track::Kind::Core;
      builder->track.tile = computation.core;
      if (computation.kernel >= 0) builder->track.instances.insert(computation.kernel);
      if (computation.kernel >= 0 && computation.is_lower_bound) bounded_.insert(computation.kernel);
    }
    return record(*builder, now, std::min(computation.cycles, kMaxFiringCycles), computation.kernel);
  }

  int64_t task(int64_t /*now*/, const Channel& channel) override {
    if (!is_host(channel.tile)) return 0;
    const bool first = started_.insert(channel).second;
    return channel.direction == Direction::ToStream
               ? timing_.read_task_cycles + (first ? timing_.first_read_task_cycles : 0)
               : timing_.write_task_cycles + (first ? timing_.first_write_task_cycles : 0);
  }

  int64_t transfer(int64_t now, const Circuit& circuit, int64_t bytes) override {
    auto [entry, is_new] = streams_.try_emplace(&circuit);
    TrackBuilder& builder = entry->second;
    if (is_new) builder.track = {.kind = Track::Kind::Stream, .circuit = circuit};
    builder.track.bytes += bytes;

    // The switches are a pipeline, so only a stream that has drained pays for crossing them.
    const bool drained = is_new || now > builder.busy_until;
    int64_t end = now + bytes / bytes_per_cycle(timing_, circuit);
    if (drained) end += circuit.switches * timing_.switch_cycles;
    if (is_host(circuit.source.tile)) end = std::max(end, use_host(reads_, now, bytes));
    for (const Endpoint& sink : circuit.sinks) {
      if (is_host(sink.tile)) end = std::max(end, use_host(writes_, now, bytes));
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

  TimedCall result(int64_t cycles) {
    TimedCall call{.timing = timing_,
                   .cycles = cycles,
                   .bounded = std::move(bounded_),
                   .host_cycles = std::llround(std::max(reads_.busy, writes_.busy))};
    call.tracks.push_back(std::move(sequencer_.track));
    for (auto& [circuit, builder] : streams_) call.tracks.push_back(std::move(builder.track));
    for (auto& [index, builder] : cores_) call.tracks.push_back(std::move(builder.track));
    std::ranges::sort(call.tracks, {},
                      [](const Track& t) { return std::tuple(t.kind, t.circuit.source, t.tile); });
    return call;
  }

 private:
  struct TrackBuilder {
    Track track;
    int64_t busy_until = 0;
    int64_t merged = 1;  // how many go into one activity
  };
  struct HostPort {
    double free_at = 0;
    double busy = 0;
  };

  bool is_host(Tile tile) const { return device_.kind(tile) == TileKind::Interface; }

  int64_t use_host(HostPort& port, int64_t now, int64_t bytes) const {
    const double cycles =
        static_cast<double>(bytes) * timing_.clock_mhz * 1e6 / timing_.host_bytes_per_second;
    port.busy += cycles;
    port.free_at = std::max(port.free_at, static_cast<double>(now)) + cycles;
    return std::llround(port.free_at);
  }

  int64_t record(TrackBuilder& builder, int64_t now, int64_t cycles, int instance = -1) const {
    builder.track.busy_cycles = std::min(builder.track.busy_cycles + cycles, now + cycles);
    builder.busy_until = now + cycles;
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
  TrackBuilder sequencer_;
  std::unordered_map<int, TrackBuilder> cores_;
  std::unordered_map<const Circuit*, TrackBuilder> streams_;
  std::unordered_map<const Computation*, TrackBuilder*> builders_;
  std::set<Channel> started_;
  std::set<int> bounded_;
  HostPort reads_;
  HostPort writes_;
};

}  // namespace

std::vector<std::string> names_of(const Manifest& manifest, const std::set<int>& instances) {
  std::vector<std::string> names;
  names.reserve(instances.size());
  for (const int instance : instances) names.push_back(manifest.instances[instance].name);
  return names;
}

std::string Track::name(const Manifest& manifest) const {
  if (kind == Kind::Sequencer) return "instruction stream";
  if (kind == Kind::Core) {
    return format("{} on tile {}", quoted_list(names_of(manifest, instances)), tile.str());
  }
  std::vector<std::string> sinks;
  sinks.reserve(circuit.sinks.size());
  for (const Endpoint& sink : circuit.sinks) sinks.push_back(sink.tile.str());
  const Endpoint& source = circuit.source;
  if (source.kind != Endpoint::Kind::Dma) return format("{} to {}", source.str(), join(sinks, ", "));
  return format("stream {} from {} to {}", source.number, source.tile.str(), join(sinks, ", "));
}

int bytes_per_cycle(const Timing& timing, const Circuit& circuit) {
  return circuit.source.kind == Endpoint::Kind::Cascade ? timing.cascade_bytes_per_cycle
                                                        : timing.stream_bytes_per_cycle;
}

TimedCall time_call(const Bundle& bundle, int64_t activities) {
  ChipDelays delays(bundle.device(), activities);
  const std::unique_ptr<simulation::Engine> engine = simulation::load(bundle, nullptr, &delays);
  engine->state().scheduler.limit_steps(kMaxDryRunSteps);
  engine->settle();
  engine->call(bundle.instructions, simulation::declared_buffers(bundle));
  return delays.result(engine->state().scheduler.now());
}

}  // namespace tilewright
