// In: an xclbin. Out: the application, loaded, to call on host memory again and again.
//
//   Runner runner(read_bundle_file("edges.xclbin"));
//   runner.instructions().set_parameter("threshold_0", "level", int64_t{40});
//   runner.call(std::array{HostMemory::of(input), HostMemory::of(output)});
//
// Any thread may use it; calls take turns. runtime/arrays.h does the same with xtensor arrays.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "runtime/backend.h"
#include "runtime/call_arguments.h"
#include "runtime/call_mutex.h"
#include "runtime/counting/latest_call.h"
#include "runtime/instruction_stream.h"
#include "runtime/loaded_applications.h"
#include "runtime/own_memories.h"

namespace tilewright {

class Runner {
 public:
  // `instruction_file` is the contents of a .seq file, to run in place of the xclbin's own instructions.
  // Throws BundleError for a damaged file. One without core programs runs on an NPU or the emulator.
  explicit Runner(const SharedBytes& xclbin, const RunnerOptions& options = {},
                  std::optional<std::string_view> instruction_file = {});

  const Bundle& bundle() const { return bundle_; }
  const std::string& backend() const { return name_of(backend_kind_); }
  BackendKind backend_kind() const { return backend_kind_; }
  // Changes hold from the next call on.
  InstructionStream& instructions() { return instructions_; }

  // A call uses any part of such a buffer where it lies. Other memory is copied.
  std::shared_ptr<SharedBuffer> allocate(int64_t bytes);

  // Takes an array for each buffer, of the traced type or as raw bytes, and returns warnings. They need names
  // where the callgraph's order is not Riallto's. A call that fails part of the way, or is interrupted,
  // leaves the outputs unfinished; the next starts from a fresh load, with fresh statics.
  std::vector<Diagnostic> call(std::span<const HostMemory> arguments, const FiringReceiver& receiver = {},
                               Caller caller = Caller::Cpp, std::span<const VariableValue> variables = {});
  // In the callgraph's order. One that a call leaves out has the value that it was traced with.
  std::vector<std::string> variables() const;
  // Throws BundleError if this back end cannot call the application.
  const CallSignature& signature() const;

  // The estimated course of a call with the present instructions: see simulator/timing/estimate.h.
  // On the emulator, that of the latest call.
  // `counted` is the same bundle with its kernels' counts, if this one lacks them.
  std::string timeline(const Bundle* counted = nullptr);
  // Of the latest call: see simulator/timing/profile.h. The simulator makes it again to count it, on copies
  // of its
  // arrays and with fresh statics. Throws GraphError if there was none.
  std::string profile();

  // Frees the array, after any call that is running. Buffers stay readable. May be repeated.
  void close();
  bool closed() const { return closed_; }

 private:
  struct Binding {
    std::shared_ptr<SharedBuffer> buffer;
    int64_t offset = 0;
    bool staged = false;
  };

  void require_open() const;
  void require_core_programs() const;
  Binding bind(size_t index, std::span<std::byte> bytes);
  CallValues values_of(const Bundle& configuration, std::span<const HostMemory* const> arguments,
                       std::span<const VariableValue> variables) const;
  void launch(int configuration, std::span<const HostMemory* const> arguments, const FiringReceiver& receiver,
              std::vector<Diagnostic>& warnings);
  std::vector<TimedCall> timed_call();
  std::vector<TimedCall> count_latest_call();
  void unload();

  Bundle bundle_;       // which gives up its constants once they are loaded
  SharedBytes xclbin_;  // without them
  CallSignature signature_;
  bool checks_;
  InstructionStream instructions_;
  CallMutex call_mutex_;
  std::atomic<bool> closed_ = false;
  std::vector<std::shared_ptr<SharedBuffer>> staging_;  // by argument
  LatestCall latest_;

  std::mutex mutex_;  // over what follows; never held for long
  std::unique_ptr<Backend> backend_;
  BackendKind backend_kind_;
  std::optional<Diagnostic> obstacle_;  // to any call, of a file that was opened all the same
  std::unique_ptr<DeviceMemory> carried_;
  std::vector<OwnMemories> memories_;  // by configuration
  std::vector<std::vector<NpuBuffer>> npu_buffers_;
  std::optional<Registration> registration_;
  std::map<const std::byte*, std::weak_ptr<SharedBuffer>> allocations_;
  size_t allocations_after_sweep_ = 0;
};

}  // namespace tilewright
