#include "simulator/simulator.h"

#include "simulator/loader.h"
#include "simulator/replay/replayer.h"
#include "simulator/timing/random_delays.h"

namespace tilewright {

struct Simulator::State {
  State(const Bundle& bundle, KernelHost host, std::optional<uint64_t> schedule_seed)
      : kernels(std::move(host)),
        delays(schedule_seed ? simulation::random_delays(*schedule_seed) : nullptr),
        engine(simulation::load(bundle, &kernels, delays.get())),
        replayer(*engine, kernels) {
    engine->state().scheduler.await_elsewhere([this] { return kernels.next_finished(); });
  }
  // After an error, firings may still be running in the engine's memory.
  ~State() {
    while (kernels.next_finished() != nullptr) {
    }
  }

  simulation::KernelCalls kernels;
  std::unique_ptr<simulation::DelayModel> delays;
  std::unique_ptr<simulation::Engine> engine;
  simulation::Replayer replayer;
  std::vector<simulation::HostRange> buffers;
};

Simulator::Simulator(const Bundle& bundle, KernelHost kernels, std::optional<uint64_t> schedule_seed) {
  ensure(kernels.entries.size() == bundle.manifest.instances.size(), "each instance has a function");
  state_ = std::make_unique<State>(bundle, std::move(kernels), schedule_seed);
}

Simulator::~Simulator() = default;

void Simulator::call(std::span<const Instruction> instructions,
                     std::span<const std::span<std::byte>> buffers) {
  State& state = *state_;
  // Not at construction: a kernel that needs no input from the host would run before anyone watches it.
  if (state.engine->state().calls == 0) state.engine->settle();
  state.buffers.clear();
  for (const std::span<std::byte> buffer : buffers)
    state.buffers.push_back({buffer.data(), std::ssize(buffer)});
  state.kernels.begin_call();
  state.replayer.call(instructions, state.buffers);
  publish_copies();
}

bool Simulator::replays() const { return state_->replayer.has_recording(); }

void Simulator::observe(FiringObserver* observer) { state_->kernels.host().observer = observer; }

}  // namespace tilewright
