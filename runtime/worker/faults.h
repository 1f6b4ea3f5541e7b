// In: a signal, an exit or a failed check in the worker. Out: a FaultRecord for its owner, and the worker's
// end. Signal handlers take no arguments of ours, so this state is the process's.
#pragma once

#include <deque>

#include "kernels/loaded_kernel.h"
#include "runtime/simulated/protocol.h"

namespace tilewright::worker {

inline constexpr uintptr_t kStackBytes = 8 << 20;

// Call it on the thread that runs kernels. Both arguments must last as long as the process.
void watch_for_faults(FaultRecord& record, const std::deque<LoadedKernel>& kernels);

// On each other thread that runs kernels.
void watch_helper_thread();
FaultRecord& fault_record();
// For a thread that will `stop`. No other writes the record from then on.
FaultRecord& claimed_record();

// Notes an address, and the nearest of the running firing's arguments that is a buffer.
void note_address(FaultRecord& record, const void* address);
// Notes one place in the code of the record's instance, as the return address of a call from there.
void note_caller(FaultRecord& record, const void* return_address);

// Completes the record with the cause and, unless it has one, the place in the kernel; then exits.
[[noreturn]] void stop(FaultCause cause);

}  // namespace tilewright::worker
