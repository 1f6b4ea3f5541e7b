#include "runtime/xrt/xrt_backend.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "bundle/instructions/transaction.h"
#include "device/driver.h"
#include "device/registers.h"
#include "runtime/loaded_applications.h"
#include "runtime/xrt/discovery.h"
#include "runtime/xrt/state_keeper.h"
#include "support/format.h"
#include "support/log.h"
#include "support/system/environment.h"
#include "support/system/interruption.h"
#include "validator/validator.h"

namespace tilewright {
namespace {
using driver::RunState;

bool is_unfinished(RunState state) {
  return state == RunState::New || state == RunState::Queued || state == RunState::Running ||
         state == RunState::Submitted;
}

std::string ending(RunState state) {
  switch (state) {
    case RunState::Error:
      return "failed";
    case RunState::Abort:
      return "was aborted";
    case RunState::Timeout:
      return "was stopped by the driver's watchdog";
    case RunState::NoResponse:
      return "got no response";
    default:
      return "did not complete";
  }
}

// Gives XRT's exceptions the form of ours. `explain` takes the diagnostic, to add what it knows.
template <typename Action, typename Explain>
auto through_xrt(std::string_view aim, Action action, Explain explain) {
  try {
    return action();
  } catch (const std::exception& error) {
    Diagnostic diagnostic{.id = "xrt-error",
                          .message = format("XRT could not {}: {}", aim, error.what()),
                          .hint = "see what `tilewright doctor` and `sudo dmesg` say"};
    explain(diagnostic);
    throw BundleError(diagnostic);
  }
}

template <typename Action>
auto through_xrt(std::string_view aim, Action action) {
  return through_xrt(aim, action, [](Diagnostic&) {});
}

class XrtBackend : public Backend {
 public:
  XrtBackend(const Bundle& bundle, std::string_view xclbin, BackendKind kind, const RunnerOptions& options,
             std::unique_ptr<driver::Npu> npu)
      : bundle_(bundle),
        xclbin_(xclbin),
        kind_(kind),
        timeout_(options.timeout.value_or(INFINITY)),
        npu_(std::move(npu)),
        configurations_(bundle.later.size() + 1) {
    if (!(timeout_.count() > 0)) {
      throw GraphError({.id = "runner-option",
                        .message = format("timeout= cannot be {}", timeout_.count()),
                        .hint = "pass a positive timeout, or none for no limit"});
    }
    // XRT crashes on damaged files. The runner has checked those that it could simulate.
    if (!bundle.has_core_programs()) require_sound(bundle);
    load();
  }

  BackendKind kind() const override { return kind_; }

  std::unique_ptr<DeviceMemory> allocate(int64_t bytes) override {
    return through_xrt(
        "allocate " + counted(bytes, "byte"), [&] { return npu_->allocate(bytes, buffer_group_); },
        [](Diagnostic& failure) {
          failure.hint = "raise the limit on locked memory, which `ulimit -l` shows";
        });
  }

  void set_instructions(int configuration, std::vector<uint32_t> words) override {
    configurations_[configuration].words = std::move(words);
    configurations_[configuration].has_words = false;
  }

  std::vector<Diagnostic> launch(int configuration, std::span<const BufferRange> buffers,
                                 const FiringReceiver& receiver) override {
    if (receiver) {
      throw GraphError({.id = "runner-option",
                        .message = "single firings cannot be watched on the NPU",
                        .hint = "pass backend='simulator'"});
    }
    Loaded& loaded = configurations_[configuration];
    if (loaded.context == nullptr) load();
    try {
      const auto paused = keeper_ ? keeper_->pause() : std::unique_lock<std::mutex>();
      check_state();
      start(loaded, buffers);
      await(*loaded.context);
    } catch (...) {
      // The run may still be going, and the array's locks and rings are anywhere.
      unload();
      throw;
    }
    // check_state() has warned of it.
    if (!bundle_.origin.has_own_sections && keeper_ && keeper_->has_slept()) keeper_.reset();
    if (!keeper_ && bundle_.manifest.keeps_state) keep_state();
    return {};
  }

 private:
  struct Loaded {
    std::unique_ptr<driver::Context> context;  // null after a failed call
    std::vector<uint32_t> words;
    bool has_words = false;  // whether the context has
  };

  void unload() {
    keeper_.reset();
    for (Loaded& each : configurations_) each.context.reset();
  }

  void keep_state() {
    // With a mask of 0 it changes no bit. Riallto's encoding has no such instruction.
    std::vector<uint32_t> words;
    if (bundle_.origin.convention == ArgumentConvention::Current) {
      const Device& device = bundle_.device();
      const Instruction nothing = MaskWrite{control_address(device, {{0, 0}, Direction::ToMemory, 0}), 0, 0};
      words = encode_transaction({&nothing, 1}, device, bundle_.manifest.columns);
    }
    keeper_.emplace([this, words] {
      try {
        if (!words.empty()) configurations_[0].context->run_aside(words);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // If the NPU then sleeps, the next call says so.
      }
    });
  }

  void check_state() const {
    if (!keeper_ || !keeper_->has_slept()) return;
    const std::string message = format(
        "the NPU has been suspended since the last call of '{}', which resets its kernels' statics and modes",
        bundle_.manifest.application);
    // Another toolchain's file does not say whether it has any.
    if (!bundle_.origin.has_own_sections) return log(LogLevel::Warning, message);
    throw KernelFault({.id = "npu-state-lost",
                       .message = message,
                       .hint = "call again to start afresh; declare kernels `stateless=True` if no call "
                               "depends on an earlier one"});
  }

  void load() {
    through_xrt(
        "load the application",
        [&] {
          std::unique_ptr<driver::Context> first = npu_->load(
              xclbin_, bundle_.origin.kernel, bundle_.origin.convention == ArgumentConvention::Current);
          buffer_group_ = first->buffer_group();
          for (size_t later = 0; later < bundle_.later.size(); ++later)
            configurations_[later + 1].context = first->sibling(bundle_.later[later].origin.kernel);
          configurations_[0].context = std::move(first);
        },
        [&](Diagnostic& failure) { explain_contexts(failure); });
    for (Loaded& each : configurations_) each.has_words = false;
  }

  // The driver's own answer to one context too many is a bare error number.
  void explain_contexts(Diagnostic& failure) const {
    const Device& device = bundle_.device();
    const auto held = std::ranges::count(loaded_applications(), kind_, &LoadedApplication::backend);
    failure.notes.push_back(
        format("{} holds at most {} applications, of all programs together; this one has {}", device.name,
               device.contexts, held));
    if (held < device.contexts) return;
    failure.id = "npu-contexts";
    failure.notes.push_back(std::exchange(failure.message, "There is currently no free space on the NPU"));
    failure.hint = "close() the runners that you no longer need";
  }

  void start(Loaded& loaded, std::span<const BufferRange> buffers) {
    ensure(std::ssize(buffers) <= bundle_.origin.declared_buffers,
           "an xclbin declares every buffer of a call");
    through_xrt(
        "start the call",
        [&] {
          if (!loaded.has_words) loaded.context->set_instructions(loaded.words);
          loaded.has_words = true;
          loaded.context->start(buffers);
        },
        [&](Diagnostic& failure) {
          if (std::ssize(buffers) <= kTranslatedBuffers) return;
          failure.notes.push_back(format("the call has {} buffers, and only {} are safe with every driver",
                                         buffers.size(), kTranslatedBuffers));
          failure.hint = "build the application again with this version, which packs its arrays";
        });
  }

  void await(driver::Context& context) {
    constexpr std::chrono::milliseconds kBetweenInterruptions(50);
    const auto started = std::chrono::steady_clock::now();
    const auto wait = [&] { return context.wait(kBetweenInterruptions); };
    RunState state = RunState::New;
    while (is_unfinished(state = through_xrt("wait for the call", wait))) {
      check_interruption();
      if (std::chrono::steady_clock::now() - started < timeout_) continue;
      throw KernelFault({.id = "npu-timeout",
                         .message = format("'{}' was still running on the NPU at the time limit of {:g} s",
                                           bundle_.manifest.application, timeout_.count()),
                         .hint = timeout_.count() < kWatchdogSeconds
                                     ? "raise `timeout`, or try the call on the simulator"
                                     : "try the call on the simulator"});
    }
    if (state == RunState::Completed) return;
    throw KernelFault(
        {.id = "npu-failed",
         .message = format("the call of '{}' on the NPU {} (XRT's state {})", bundle_.manifest.application,
                           ending(state), static_cast<int>(state)),
         .hint = state == RunState::Timeout
                     ? "the driver stops any call after about 2 seconds, whatever `timeout` is: split a long "
                       "call in several; for a hang, run it with backend='simulator' and checks=True"
                     : "run it with backend='simulator' and checks=True, and see `sudo dmesg`"});
  }

  const Bundle& bundle_;
  std::string_view xclbin_;
  BackendKind kind_;
  std::chrono::duration<double> timeout_;
  std::unique_ptr<driver::Npu> npu_;
  std::vector<Loaded> configurations_;
  std::optional<StateKeeper> keeper_;  // from the first call, if there is state to lose
  std::atomic<int> buffer_group_ = 0;
};

std::vector<std::string> what_bundle_lacks(const Bundle& bundle, bool is_no_op) {
  // The no-op device runs no code, so it misses none.
  if (!is_no_op && !bundle.manifest.has_machine_code && !bundle.programs.empty()) {
    const std::string& failure = bundle.manifest.machine_code_failure;
    return {"the xclbin has no machine code for the NPU's cores: " +
            (failure.empty() ? "it was built without Peano" : failure)};
  }
  if (!bundle.has_instructions())
    return {"the xclbin holds no instructions, and no file of instructions came with it"};
  return {};
}

}  // namespace

std::unique_ptr<Backend> open_xrt(const Bundle& bundle, std::string_view xclbin,
                                  std::optional<BackendKind> wanted, const RunnerOptions& options) {
  const bool is_optional = !wanted;
  const bool is_no_op = wanted == BackendKind::XrtNoOp;
  if (options.checks || options.schedule_seed) {
    if (is_optional) return nullptr;
    throw GraphError({.id = "runner-option",
                      .message = "an NPU has no `checks` or `schedule_seed`",
                      .hint = "pass backend='simulator', or leave them out"});
  }

  std::vector<std::string> obstacles = what_bundle_lacks(bundle, is_no_op);
  // Those who only simulate never load XRT.
  const bool may_have_npu = installed_npu() || !environment("TILEWRIGHT_XRT_MODULE").empty();
  if (is_optional && !may_have_npu) return nullptr;
  driver::OpenNpu found;
  Diagnostic refusal{.id = "backend-unavailable",
                     .hint = "pass backend='simulator', or see what `tilewright doctor` says"};
  try {
    if (!is_optional || obstacles.empty()) found = driver::open_npu(is_no_op);
  } catch (const BundleError& error) {
    obstacles.push_back(error.diagnostic().message);
    refusal.notes = error.diagnostic().notes;
  }
  if (found.device != nullptr && found.device->name != bundle.manifest.device) {
    obstacles.push_back(format("the xclbin is for {}, and this machine's NPU is {}", bundle.manifest.device,
                               found.device->name));
  }
  if (obstacles.empty())
    return std::make_unique<XrtBackend>(bundle, xclbin, wanted.value_or(BackendKind::Xrt), options,
                                        std::move(found.npu));

  const std::string reasons = join(obstacles, "; ");
  if (!is_optional) {
    refusal.message = format("'{}' cannot run through XRT: {}", bundle.manifest.application, reasons);
    throw BundleError(refusal);
  }
  const bool expected_npu = found.npu != nullptr || installed_npu();
  log(expected_npu ? LogLevel::Warning : LogLevel::Debug,
      format("'{}' runs on the {}, not the NPU: {}", bundle.manifest.application,
             bundle.has_core_programs() ? "simulator" : "emulator", reasons));
  return nullptr;
}

}  // namespace tilewright
