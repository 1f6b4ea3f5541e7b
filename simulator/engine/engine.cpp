#include "simulator/engine/engine.h"

#include <algorithm>

#include "simulator/engine/deadlock.h"

namespace tilewright::simulation {
namespace {

constexpr std::array kCorePortKinds = {Endpoint::Kind::CorePort, Endpoint::Kind::Cascade};

}  // namespace

Engine::Engine(Configuration configuration, EngineOptions options)
    : state_(std::move(configuration), std::move(options)), dmas_(state_.registers.tiles().size()) {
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
  state_.scheduler.run();
}

void Engine::call(std::span<const Instruction> instructions, std::span<const HostRange> buffers,
                  const std::function<bool()>& unblock) {
  state_.host_buffers.assign(buffers.begin(), buffers.end());
  ++state_.calls;
  sequencer_.start(instructions);
  state_.scheduler.run();
  while (unblock && unblock()) state_.scheduler.run();
  if (!sequencer_.finished()) throw Deadlock(explain_deadlock(*this, sequencer_));
  for (const DmaChannel& channel : channels_) {
    const bool is_host = state_.device().kind(channel.id().tile) == TileKind::Interface;
    if (is_host && channel.tasks() > 0) throw Deadlock(explain_deadlock(*this, channel));
  }
}

}  // namespace tilewright::simulation
