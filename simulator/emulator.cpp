#include "simulator/emulator.h"

#include <chrono>
#include <set>
#include <string>
#include <utility>

#include "array/routes.h"
#include "simulator/engine/engine.h"
#include "simulator/stretches/machine_core.h"
#include "simulator/timing/chip_delays.h"
#include "support/format.h"

namespace tilewright {
namespace {

using emulation::MachineCore;
using Clock = std::chrono::steady_clock;

constexpr int kEmulatedArchitecture = 20;
// A core may spin for ever, so the array runs on for only so long without the host: about 0.1 ms.
constexpr int64_t kCyclesBetweenCalls = 200'000;

// Those that would wait for ever, as no trace is made.
std::vector<Channel> trace_sinks(const Configuration& configuration) {
  std::set<Channel> traced;
  std::set<Channel> others;
  for (const Route& route : trace_routes(configuration)) {
    for (const RouteEnd& sink : route.sinks) {
      if (sink.channel) (route.source.port.kind == PortKind::Trace ? traced : others).insert(*sink.channel);
    }
  }
  std::vector<Channel> sinks;
  std::ranges::set_difference(traced, others, std::back_inserter(sinks));
  return sinks;
}

int programs_in(const Configuration& configuration) {
  return static_cast<int>(std::ranges::count_if(
      configuration.tiles(), [](const TileConfiguration& tile) { return !tile.program.empty(); }));
}

}  // namespace

std::optional<Diagnostic> architecture_obstacle(const Bundle& bundle) {
  if (bundle.device().architecture == kEmulatedArchitecture) return std::nullopt;
  return Diagnostic{.id = "not-emulated",
                    .message = format("'{}' is for {}, and AIE2P is not emulated yet",
                                      bundle.manifest.application, bundle.manifest.device),
                    .hint = "build it for npu1"};
}

std::optional<Diagnostic> emulation_obstacle(const Bundle& bundle) {
  const Manifest& manifest = bundle.manifest;
  const auto refusal = [&](const char* id, const std::string& reason, std::string hint) {
    return Diagnostic{.id = id,
                      .message = format("'{}' cannot be emulated: {}", manifest.application, reason),
                      .hint = std::move(hint)};
  };
  if (std::optional<Diagnostic> obstacle = architecture_obstacle(bundle)) return obstacle;
  if (!bundle.has_instructions()) {
    return refusal("foreign-bundle", "the xclbin holds no instructions, and no file of them came with it",
                   "pass its insts.bin or .seq file as well");
  }
  if (bundle.origin.other_kernels > 0 && !bundle.origin.is_kernel_chosen) {
    return refusal(
        "xclbin-kernel",
        format("the xclbin has the kernels {}, and none was chosen", quoted_list(bundle.origin.kernels)),
        "name the one that the instructions are for, with kernel= or --kernel");
  }
  const Configuration configuration(bundle.device(), manifest.columns, bundle.configuration);
  for (const TileConfiguration& tile : configuration.tiles()) {
    if (tile.kind != TileKind::Compute || !tile.core_runs() || !tile.program.empty()) continue;
    return refusal("foreign-bundle", format("it has no machine code for core {}", tile.tile.str()),
                   bundle.has_core_programs()
                       ? "build it where Peano is installed, or pass backend='simulator'"
                       : "build it again");
  }
  return std::nullopt;
}

struct Emulator::Parts {
  Parts(const Bundle& bundle, const EmulatorOptions& options)
      : timeout(options.timeout),
        delays(bundle.device(), kTimelineActivities),
        engine(Configuration(bundle.device(), bundle.manifest.columns, bundle.configuration),
               {.delays = &delays, .has_fabric = true, .cycles_without_host = kCyclesBetweenCalls}),
        pool(engine.state().scheduler, programs_in(engine.state().registers), options.threads) {
    const Configuration& configuration = engine.state().registers;
    if (options.checks) ledger.emplace(configuration);
    for (const TileConfiguration& tile : configuration.tiles()) {
      if (tile.program.empty()) continue;
      auto core = std::make_unique<MachineCore>(engine.state(), tile.tile, pool, ledger ? &*ledger : nullptr);
      cores.push_back(core.get());
      engine.add_core(std::move(core));
    }
    for (const Channel& sink : trace_sinks(configuration)) {
      engine.channel(sink).ignore_tasks();
      warnings = {
          {.id = "trace-ignored",
           .message =
               "the design records a trace, which the emulator does not make; its buffer stays as it is",
           .hint = "see runner.timeline() instead",
           .severity = Severity::Warning}};
    }
    engine.state().scheduler.watch([this] { require_time_left(); });
  }

  void require_time_left() {
    if (!timeout || std::chrono::duration<double>(Clock::now() - started).count() <= *timeout) return;
    pool.rest();
    Diagnostic fault{.id = "kernel-timeout",
                     .message = format("the call did not end within {} seconds", *timeout),
                     .hint = "if no core is spinning, pass a longer timeout"};
    for (const MachineCore* core : cores) {
      if (core->is_running()) fault.notes.push_back(core->position() + " is still running");
    }
    throw KernelFault(std::move(fault));
  }

  std::optional<double> timeout;
  Clock::time_point started;
  ChipDelays delays;
  std::optional<emulation::RingLedger> ledger;
  simulation::Engine engine;
  emulation::StretchPool pool;  // after the engine, so that its helpers end first
  std::vector<MachineCore*> cores;
  std::vector<Diagnostic> warnings;  // for the first call
  TimedCall latest;
};

Emulator::Emulator(const Bundle& bundle, EmulatorOptions options) {
  if (std::optional<Diagnostic> obstacle = emulation_obstacle(bundle))
    throw BundleError(std::move(*obstacle));
  parts_ = std::make_unique<Parts>(bundle, options);
}

Emulator::~Emulator() = default;

std::vector<Diagnostic> Emulator::call(std::span<const Instruction> instructions,
                                       std::span<const std::span<std::byte>> buffers) {
  Parts& parts = *parts_;
  simulation::Engine& engine = parts.engine;
  parts.started = Clock::now();
  if (engine.state().calls == 0) engine.settle();

  std::vector<simulation::HostRange> ranges;
  ranges.reserve(buffers.size());
  for (const std::span<std::byte> buffer : buffers) ranges.push_back({buffer.data(), std::ssize(buffer)});
  const int64_t start = engine.state().scheduler.now();
  parts.delays.restart(start);
  for (MachineCore* core : parts.cores) core->begin_call();
  engine.call(instructions, ranges);
  parts.pool.rest();

  const int64_t end = engine.sequencer().finish_time();
  parts.latest = parts.delays.result(end - start);
  parts.latest.is_executed = true;
  parts.latest.cores.clear();
  for (MachineCore* core : parts.cores) parts.latest.cores.push_back(core->end_call(end));
  return std::exchange(parts.warnings, {});
}

const TimedCall& Emulator::latest_call() const { return parts_->latest; }

}  // namespace tilewright
