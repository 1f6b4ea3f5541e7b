#include "runtime/simulated/simulator_backend.h"

#include <deque>
#include "runtime/simulated/kernel_worker.h"

namespace tilewright {
namespace {

// One configuration, in a worker of its own. Where there are several, none keeps state, so none need be
// loaded again.
class SimulatedConfiguration {
 public:
  SimulatedConfiguration(const Bundle& bundle, int number, std::string_view xclbin, Arena& arena,
                         const RunnerOptions& options)
      : manifest_(bundle.manifest),
        number_(number),
        arena_(&arena),
        worker_(bundle, bundle.device().architecture, xclbin, &arena, options, number) {
    if (bundle.has_core_programs()) worker_.ensure_loaded();
  }

  void set_instructions(std::vector<uint32_t> words) {
    instructions_ = std::move(words);
    worker_has_instructions_ = false;
  }

  std::vector<Diagnostic> launch(std::span<const BufferRange> buffers, const FiringReceiver& receiver) {
    if (worker_.ensure_loaded()) worker_has_instructions_ = false;
    MessageWriter request(MessageKind::Call);
    request.put(arena_->size());
    request.put(static_cast<bool>(receiver));
    request.put_items<uint32_t>(
        std::span(instructions_).first(worker_has_instructions_ ? 0 : instructions_.size()));
    for (const BufferRange& range : buffers) {
      request.put(ArenaRange{static_cast<const Arena::Allocation*>(range.memory)->offset() + range.offset,
                             range.bytes});
    }
    worker_has_instructions_ = true;

    MessageReader reply =
        worker_.exchange(request, [&](MessageReader firings) { deliver(firings, receiver); });
    std::vector<Diagnostic> warnings;
    while (!reply.at_end()) warnings.push_back(reply.get_diagnostic());
    return warnings;
  }

 private:
  // Inputs and scalars come first, as the worker copies them before the firing.
  void deliver(MessageReader firings, const FiringReceiver& receiver) const {
    FiringRecord record{.configuration = number_};
    while (!firings.at_end()) {
      record.instance = firings.get<int>();
      record.line = firings.get<int>();
      record.number = firings.get<int64_t>();
      const std::vector<ManifestParameter>& parameters = manifest_.instances.at(record.instance).parameters;
      record.arguments.resize(parameters.size());
      record.updated.resize(parameters.size());
      for (size_t i = 0; i < parameters.size(); ++i) {
        const ParameterRole role = parameters[i].role;
        if (role != ParameterRole::Output)
          (role == ParameterRole::InOut ? record.updated : record.arguments)[i] = firings.get_bytes();
      }
      for (size_t i = 0; i < parameters.size(); ++i) {
        if (is_written(parameters[i].role)) record.arguments[i] = firings.get_bytes();
      }
      receiver(record);
    }
  }

  const Manifest& manifest_;
  int number_;
  Arena* arena_;
  KernelWorker worker_;
  std::vector<uint32_t> instructions_;
  bool worker_has_instructions_ = false;
};

class SimulatorBackend final : public Backend {
 public:
  SimulatorBackend(const Bundle& bundle, std::string_view xclbin, const RunnerOptions& options) {
    for (const Bundle* each : bundle.configurations())
      configurations_.emplace_back(*each, static_cast<int>(configurations_.size()), xclbin, *arena_, options);
  }

  BackendKind kind() const override { return BackendKind::Simulator; }

  std::unique_ptr<DeviceMemory> allocate(int64_t bytes) override { return arena_->allocate(bytes); }

  void set_instructions(int configuration, std::vector<uint32_t> words) override {
    configurations_[configuration].set_instructions(std::move(words));
  }

  std::vector<Diagnostic> launch(int configuration, std::span<const BufferRange> buffers,
                                 const FiringReceiver& receiver) override {
    return configurations_[configuration].launch(buffers, receiver);
  }

 private:
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  std::deque<SimulatedConfiguration> configurations_;
};

}  // namespace

std::unique_ptr<Backend> open_simulator(const Bundle& bundle, std::string_view xclbin,
                                        const RunnerOptions& options) {
  return std::make_unique<SimulatorBackend>(bundle, xclbin, options);
}

}  // namespace tilewright
