#include "runtime/emulated/emulator_backend.h"

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "bundle/instructions/transaction.h"
#include "simulator/emulator.h"
#include "simulator/memory/guarded_memory.h"
#include "simulator/timing/stream_names.h"
#include "support/system/helper_threads.h"

namespace tilewright {
namespace {

class HostPages final : public DeviceMemory {
 public:
  explicit HostPages(int64_t bytes) : pages_(bytes), size_(bytes) {}
  std::span<std::byte> bytes() const override { return pages_.bytes().first(size_); }

 private:
  GuardedMemory pages_;
  int64_t size_;
};

class EmulatorBackend final : public Backend {
 public:
  EmulatorBackend(const Bundle& bundle, const RunnerOptions& options)
      : configurations_(bundle.configurations()),
        options_{options.checks, options.timeout, thread_limit()},
        instructions_(configurations_.size()),
        calls_(configurations_.size()) {}

  BackendKind kind() const override { return BackendKind::Emulator; }
  std::unique_ptr<DeviceMemory> allocate(int64_t bytes) override {
    return std::make_unique<HostPages>(bytes);
  }

  void set_instructions(int configuration, std::vector<uint32_t> words) override {
    instructions_[configuration] = decode_transaction(words).instructions;
  }

  std::vector<Diagnostic> launch(int configuration, std::span<const BufferRange> buffers,
                                 const FiringReceiver& receiver) override {
    if (receiver) {
      throw GraphError({.id = "runner-option",
                        .message = "machine code does not show its firings, so the emulator has no on_firing",
                        .hint = "pass backend='simulator'"});
    }
    has_called_ = false;
    // It is given up while it runs, so that a call which fails is followed by a fresh load.
    std::unique_ptr<Emulator> emulator = std::move(emulator_);
    if (std::exchange(loaded_, configuration) != configuration || !emulator)
      emulator = std::make_unique<Emulator>(*configurations_[configuration], options_);
    std::vector<std::span<std::byte>> memory;
    memory.reserve(buffers.size());
    for (const BufferRange& range : buffers)
      memory.push_back(range.memory->bytes().subspan(range.offset, range.bytes));
    std::vector<Diagnostic> warnings = emulator->call(instructions_[configuration], memory);
    calls_[configuration] = emulator->latest_call();
    emulator_ = std::move(emulator);
    has_called_ = configuration + 1 == std::ssize(calls_);
    return warnings;
  }

  std::vector<TimedCall> latest_call() const override {
    std::vector<TimedCall> calls = has_called_ ? calls_ : std::vector<TimedCall>();
    for (size_t i = 0; i < calls.size(); ++i) name_streams(calls[i], *configurations_[i]);
    return calls;
  }

 private:
  std::vector<const Bundle*> configurations_;
  EmulatorOptions options_;
  std::vector<std::vector<Instruction>> instructions_;
  std::vector<TimedCall> calls_;
  bool has_called_ = false;
  std::unique_ptr<Emulator> emulator_;
  int loaded_ = 0;
};

}  // namespace

std::unique_ptr<Backend> open_emulator(const Bundle& bundle, const RunnerOptions& options) {
  if (options.schedule_seed) {
    throw GraphError({.id = "runner-option",
                      .message = "the emulator keeps the chip's own order, so it takes no schedule_seed",
                      .hint = "leave it out"});
  }
  return std::make_unique<EmulatorBackend>(bundle, options);
}

}  // namespace tilewright
