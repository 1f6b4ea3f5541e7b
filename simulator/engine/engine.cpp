#include "simulator/engine/engine.h"

#include <algorithm>

#include "simulator/engine/deadlock.h"

namespace tilewright::simulation {
namespace {

constexpr std::array kCorePortKinds = {Endpoint::Kind::CorePort, Endpoint::Kind::Cascade};

}  // namespace

Engine::Engine(Configuration configuration, EngineOptions options)
    : state_(std::move(configuration), std::move(options)), dmas_(state_.registers.tiles().size()) {
  if (state_.has_fabric)
    fabric_.emplace(state_, [this](Endpoint endpoint) -> StreamEnd& { return end_at(endpoint); });
  for (const Channel& id : state_.registers.channels()) {
    if (id.direction == Direction::ToStream) connect(Endpoint::of(id));
    for (const Task& task : state_.registers.at(id).tasks) channel(id).push(task);
  }
  for (const Tile tile : state_.device().tiles(TileKind::Compute, state_.registers.columns())) {
    for (const Endpoint::Kind kind : kCorePortKinds) connect({tile, Direction::ToStream, 0, kind});
  }
}

void Engine::add_core(std::unique_ptr<Core> added) {
  const Tile tile = added->tile();
  if (std::ranges::count(cores_, tile, &Core::tile) > 0)
    fail_unmodelled("two programs on core " + tile.str());
  if (added->depends_on_data() && !state_.has_data())
    fail_unmodelled(format("core {}, which depends on its data, in a run without data", tile.str()));
  Core& core = *cores_.emplace_back(std::move(added));
  for (const Endpoint::Kind kind : kCorePortKinds) {
    for (const Direction direction : {Direction::ToMemory, Direction::ToStream})
      core.ports_.emplace_back(&port({tile, direction, 0, kind}))->attach(core);
  }
  core.is_enabled_ = state_.registers.at(tile).core_runs();
  if (core.is_enabled_) state_.scheduler.wake(core);
}

CorePort& Engine::port(Endpoint endpoint) {
  return ports_.try_emplace(endpoint, state_, endpoint).first->second;
}

StreamEnd& Engine::end_at(Endpoint endpoint) {
  if (endpoint.kind == Endpoint::Kind::Dma) return channel(endpoint.channel());
  return port(endpoint);
}

void Engine::connect(Endpoint source) {
  if (fabric_) return fabric_->add_source(end_at(source));
  Circuit circuit = trace_circuit(state_.registers, source);
  std::vector<StreamEnd*> ends = {&end_at(source)};
  for (const Endpoint& sink : circuit.sinks) {
    if (ends.emplace_back(&end_at(sink))->stream() != nullptr)
      fail_unmodelled("streams that merge at " + sink.str());
  }
  streams_.emplace_back(state_, std::move(circuit), std::move(ends));
}

DmaChannel& Engine::channel(Channel id) {
  TileDma& dma = dmas_[state_.index_of(id.tile)];
  for (DmaChannel* known : dma.channels) {
    if (known->id() == id) return *known;
  }
  dma.transfers.resize(state_.device().limits(id.tile).descriptors);
  return *dma.channels.emplace_back(&channels_.emplace_back(state_, id, dma.transfers, sequencer_));
}

void Engine::retire_descriptor(Tile tile, int descriptor) {
  TileDma& dma = dmas_[state_.index_of(tile)];
  for (const DmaChannel* user : dma.channels) {
    if (!user->uses_descriptor(descriptor)) continue;
    throw BundleError(
        {.id = "descriptor-in-use",
         .message = format("instruction {} rewrites descriptor {} while a task of {} still needs it",
                           sequencer_.position(), descriptor, user->id().str())});
  }
  if (!dma.transfers.empty()) dma.transfers[descriptor].rewritten = true;
}

bool Engine::depends_on_data() const { return std::ranges::any_of(cores_, &Core::depends_on_data); }

Snapshot Engine::snapshot() const {
  Snapshot snapshot;
  state_.add_to(snapshot);
  for (const auto& core : cores_) core->add_to(snapshot);
  for (const DmaChannel& channel : channels_) channel.add_to(snapshot);
  return snapshot;
}

void Engine::settle() {
  int64_t steps = 0;
  for (const auto& core : cores_) steps += core->least_steps();
  state_.scheduler.expect(steps);
  run_without_host();
}

void Engine::run_without_host() {
  Scheduler& scheduler = state_.scheduler;
  scheduler.run(state_.cycles_without_host ? scheduler.now() + *state_.cycles_without_host : INT64_MAX);
}

const Agent* Engine::unfinished() const {
  if (!sequencer_.finished()) return &sequencer_;
  const auto busy = std::ranges::find_if(channels_, [&](const DmaChannel& channel) {
    return state_.device().kind(channel.id().tile) == TileKind::Interface && channel.tasks() > 0;
  });
  return busy != channels_.end() ? &*busy : nullptr;
}

void Engine::call(std::span<const Instruction> instructions, std::span<const HostRange> buffers,
                  const std::function<bool()>& unblock) {
  state_.host_buffers.assign(buffers.begin(), buffers.end());
  ++state_.calls;
  sequencer_.start(instructions);
  Scheduler& scheduler = state_.scheduler;
  if (const std::optional<int64_t> slice = state_.cycles_without_host) {
    for (int64_t until = scheduler.now() + *slice; !scheduler.is_idle() && unfinished() != nullptr;
         until += *slice)
      scheduler.run(until);
  }
  run_without_host();
  while (unblock && unblock()) scheduler.run();
  if (const Agent* stuck = unfinished()) throw Deadlock(explain_deadlock(*this, *stuck));
}

}  // namespace tilewright::simulation
