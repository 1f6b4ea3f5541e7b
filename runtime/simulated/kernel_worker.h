// In: a bundle's kernels. Out: a worker process that holds them compiled and loaded, and whose death becomes
// a KernelFault. After any failure the worker is dropped, and the next use loads a fresh one.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "bundle/bundle.h"
#include "kernels/compiler.h"
#include "kernels/counting/counting_build.h"
#include "runtime/simulated/worker_process.h"

namespace tilewright {

class KernelWorker {
 public:
  // `xclbin` is empty for a lone kernel. `bundle`, `xclbin` and `arena` must outlive it.
  KernelWorker(const Bundle& bundle, int architecture, std::string_view xclbin, const Arena* arena,
               RunnerOptions options, int configuration = 0, KernelCode code = KernelCode::Plain);

  // Returns whether it had to start a worker.
  bool ensure_loaded();
  // Returns the Done message. Firings messages go to `on_firings`, whose time is not held against the limit.
  MessageReader exchange(MessageWriter& request, const std::function<void(MessageReader)>& on_firings = {});

  // Of a loaded worker with counting builds.
  std::span<const BlockCost> blocks_of(int source) const { return counting_.at(source).blocks; }

 private:
  std::vector<std::filesystem::path> compile();
  MessageReader await_reply(double timeout, const std::function<void(MessageReader)>& on_firings);

  const Bundle& bundle_;
  HostCodeOptions compile_options_;
  std::string_view xclbin_;
  const Arena* arena_;
  int configuration_;  // which of the xclbin's `bundle` is
  RunnerOptions options_;
  KernelCode code_;
  std::vector<CountingBuild> counting_;
  std::optional<WorkerProcess> process_;
};

}  // namespace tilewright
