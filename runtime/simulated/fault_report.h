// In: how a worker ended. Out: what the kernel did, in which firing, at which line and through which port.
#pragma once

#include "bundle/bundle.h"
#include "kernels/compiler.h"
#include "runtime/simulated/worker_process.h"

namespace tilewright {

Diagnostic explain_fault(const WorkerEnd& end, const Bundle& bundle, const HostCodeOptions& options,
                         double timeout);

}  // namespace tilewright
