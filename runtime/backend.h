// In: a sound bundle. Out: something that runs it. The Runner has checked every argument by then.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bundle/bundle.h"
#include "runtime/backend_kind.h"
#include "runtime/options.h"
#include "runtime/shared_buffer.h"
#include "simulator/timing/timed_call.h"

namespace tilewright {

// One thread at a time, except for allocate(). Destroying it frees the array at once; its memory lives on.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual BackendKind kind() const = 0;
  virtual std::unique_ptr<DeviceMemory> allocate(int64_t bytes) = 0;
  // The transaction stream of all later launches of one configuration.
  virtual void set_instructions(int configuration, std::vector<uint32_t> words) = 0;
  // Returns, with any warnings, when the call has completed; every other outcome throws.
  virtual std::vector<Diagnostic> launch(int configuration, std::span<const BufferRange> buffers,
                                         const FiringReceiver& receiver) = 0;
  // Makes a launch with counting builds of the kernels, apart from the loaded ones, and times it. Only the
  // simulator can.
  virtual TimedCall count(int /*configuration*/, std::span<const BufferRange> /*buffers*/) { return {}; }

  // By configuration. Empty unless it has timed a whole call.
  virtual std::vector<TimedCall> latest_call() const { return {}; }
};

// The back end that `options` ask for. `bundle`, which `xclbin` encodes but for its constants, must outlive
// it, and so must `xclbin`. Throws BundleError if it is XRT, and cannot run the bundle here.
std::unique_ptr<Backend> open_backend(const Bundle& bundle, std::string_view xclbin,
                                      const RunnerOptions& options);

}  // namespace tilewright
