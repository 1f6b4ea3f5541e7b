// In: a bundle. Out: an engine with its configuration, and a core for each of its programs.
#pragma once

#include <memory>
#include <vector>

#include "bundle/bundle.h"
#include "simulator/cores/kernel_calls.h"
#include "simulator/engine/engine.h"

namespace tilewright::simulation {

// The arguments must outlive the engine. Without `kernels` no data moves. Throws BundleError.
std::unique_ptr<Engine> load(const Bundle& bundle, KernelCalls* kernels, DelayModel* delays);

// The NPU's buffers, without data.
std::vector<HostRange> declared_buffers(const Bundle& bundle);

}  // namespace tilewright::simulation
