#include "runtime/backend.h"

#include "runtime/simulated/simulator_backend.h"
#include "runtime/xrt/xrt_backend.h"

namespace tilewright {

std::unique_ptr<Backend> open_backend(const Bundle& bundle, std::string_view xclbin,
                                      const RunnerOptions& options) {
  const std::optional<BackendKind> wanted = backend_named(options.backend);
  if (wanted != BackendKind::Simulator) {
    if (std::unique_ptr<Backend> npu = open_xrt(bundle, xclbin, wanted, options)) return npu;
  }
  return open_simulator(bundle, xclbin, options);
}

}  // namespace tilewright
