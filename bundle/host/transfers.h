// In: what each channel moves, and the values of one call. Out: the instructions that make those moves.
//
// Tasks are issued in the order of their first byte in the schedule, and the stream waits only for a task
// that ends before the next one begins, so it cannot stall.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "array/operations.h"
#include "bundle/host/host_program.h"
#include "device/device.h"

namespace tilewright {

// Keeps the stream within the 64 MiB that the driver sets aside for instructions.
inline constexpr int64_t kMaxTasks = 400'000;

// Throws GraphError for a value out of range, and MappingError past kMaxTasks.
std::vector<Instruction> transfer_instructions(const HostProgram& program, const Device& device,
                                               CallValues& values);

// The instructions of one call, given those of any other. They begin with the writes of parameters and locks,
// which stay but for the bound words.
std::vector<Instruction> instructions_for(std::span<const Instruction> other, const HostProgram& program,
                                          const Device& device, CallValues& values);

}  // namespace tilewright
