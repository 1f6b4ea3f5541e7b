// In: kernels, whose checked code reports every load and store. Out: firings in checked or in fast code, and
// a stop at the first access that is outside a port's buffer or a variable, reads what was never written, or
// writes to an input that others share.
//
// Which bytes were written as scratch is kept in the simulator's marks, which travel with the data. The
// callbacks take no argument of ours, so this state is the process's.
#pragma once

#include <span>
#include <vector>

#include "bundle/bundle.h"
#include "kernels/loaded_kernel.h"
#include "simulator/cores/kernel_host.h"

namespace tilewright::worker {

// For each instance in turn, as soon as it has loaded.
void add_instance(const LoadedKernel& kernel);

// Makes `host` call those instances. `bundle` must last as long as the process. With `strict`, every firing
// is checked. Without, a call that is still being checked after `patience` seconds goes on in fast code.
void add_access_checks(const Bundle& bundle, KernelHost& host, bool strict, double patience);
// Round each call of the simulator. `changed` is whether its instructions differ from the last one's.
void begin_call(bool changed);
std::vector<Diagnostic> end_call();

// Fires the first instance by itself, as the fault record's firing describes.
void fire_alone(std::span<const ParameterRole> roles);

}  // namespace tilewright::worker
