#include "runtime/backend.h"

#include "runtime/emulated/emulator_backend.h"
#include "runtime/simulated/simulator_backend.h"
#include "runtime/xrt/xrt_backend.h"

namespace tilewright {

std::unique_ptr<Backend> open_backend(const Bundle& bundle, std::string_view xclbin,
                                      const RunnerOptions& options) {
  const std::optional<BackendKind> wanted = backend_named(options.backend);
  if (options.timeout && !(*options.timeout > 0)) {
    throw GraphError({.id = "runner-option",
                      .message = format("the time limit is {} seconds", *options.timeout),
                      .hint = "pass a positive timeout, or none for no limit"});
  }
  if (wanted == BackendKind::Emulator) return open_emulator(bundle, options);
  if (wanted != BackendKind::Simulator) {
    if (std::unique_ptr<Backend> npu = open_xrt(bundle, xclbin, wanted, options)) return npu;
  }
  if (!wanted && !bundle.has_core_programs()) return open_emulator(bundle, options);
  return open_simulator(bundle, xclbin, options);
}

}  // namespace tilewright
