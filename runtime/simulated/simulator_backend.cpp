#include "runtime/simulated/simulator_backend.h"

#include <deque>
#include "bundle/instructions/transaction.h"
#include "runtime/counting/firing_counts.h"
#include "runtime/simulated/kernel_worker.h"

namespace tilewright {
namespace {

// One configuration, in a worker of its own. Where there are several, none keeps state, so none need be
// loaded again.
class SimulatedConfiguration {
 public:
  SimulatedConfiguration(const Bundle& bundle, int number, std::string_view xclbin, Arena& arena,
                         const RunnerOptions& options)
      : bundle_(bundle),
        xclbin_(xclbin),
        options_(options),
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
    MessageWriter request = call_request(buffers, static_cast<bool>(receiver), !worker_has_instructions_);
    worker_has_instructions_ = true;

    MessageReader reply =
        worker_.exchange(request, [&](MessageReader firings) { deliver(firings, receiver); });
    std::vector<Diagnostic> warnings;
    while (!reply.at_end()) warnings.push_back(reply.get_diagnostic());
    return warnings;
  }

  TimedCall count(std::span<const BufferRange> buffers) const {
    // What kernels print has been seen once.
    KernelWorker worker(bundle_, bundle_.device().architecture, xclbin_, arena_,
                        {.timeout = options_.timeout, .print = [](OutputStream, std::string_view) {}},
                        number_, KernelCode::Counting);
    worker.ensure_loaded();
    MessageWriter request = call_request(buffers, false, true);
    MessageReader reply = worker.exchange(request);
    std::vector<CountedCall> counts;
    counts.reserve(bundle_.manifest.instances.size());
    for (const ManifestInstance& instance : bundle_.manifest.instances)
      counts.push_back(
          read_counts(reply, worker.blocks_of(instance.source), bundle_.sources[instance.source]));
    Bundle called = bundle_;
    called.instructions = decode_transaction(instructions_).instructions;
    return time_call(called, 0, counts);
  }

 private:
  MessageWriter call_request(std::span<const BufferRange> buffers, bool records,
                             bool sends_instructions) const {
    MessageWriter request(MessageKind::Call);
    request.put(arena_->size());
    request.put(records);
    request.put_items<uint32_t>(
        std::span(instructions_).first(sends_instructions ? instructions_.size() : 0));
    for (const BufferRange& range : buffers) {
      request.put(ArenaRange{static_cast<const Arena::Allocation*>(range.memory)->offset() + range.offset,
                             range.bytes});
    }
    return request;
  }

  // Inputs and scalars come first, as the worker copies them before the firing.
  void deliver(MessageReader firings, const FiringReceiver& receiver) const {
    FiringRecord record{.configuration = number_};
    while (!firings.at_end()) {
      record.instance = firings.get<int>();
      record.line = firings.get<int>();
      record.number = firings.get<int64_t>();
      const std::vector<ManifestParameter>& parameters =
          bundle_.manifest.instances.at(record.instance).parameters;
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

  const Bundle& bundle_;
  std::string_view xclbin_;
  RunnerOptions options_;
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

  TimedCall count(int configuration, std::span<const BufferRange> buffers) override {
    return configurations_[configuration].count(buffers);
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
