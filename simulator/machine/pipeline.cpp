#include "simulator/machine/pipeline.h"

#include "simulator/machine/buffer_watch.h"
#include "support/format.h"

namespace tilewright::emulation {

void fail(const MicroOp& op, const char* id, std::string what) {
  throw InstructionFault{id, op.address, std::move(what)};
}

void fail_unknown(const MicroOp& op, const std::string& what) {
  fail(op, "not-emulated", format("needs {}, which the emulator does not have", what));
}

void Pipeline::jump(const MicroOp& op, uint32_t target) {
  if (jump_cycle >= cycle) fail_unknown(op, "a jump within the delay slots of another");
  jump_cycle = cycle + kDelaySlots;
  jump_target = target;
}

// Each dimension counts up to its size and adds its jump. When all have wrapped, the modifier is added.
uint32_t Pipeline::dimension_step(const MicroOp& op) {
  constexpr int kOuterRegisters = 4;
  const int first = op.m.at - kM0;
  const int last = first + (op.addressing == isa::Addressing::ThreeDimensions ? kOuterRegisters : 0);
  for (int n = first; n <= last; n += kOuterRegisters) {
    const bool wraps = scalars[kDc0 + n] == scalars[kDn0 + n];
    write(kDc0 + n, wraps ? 0 : (scalars[kDc0 + n] + 1) & kAddressMask);
    if (!wraps) return scalars[kDj0 + n];
  }
  return scalars[kM0 + first];
}

void Pipeline::inspect(const MicroOp& op, uint32_t address, int bytes, bool is_store) const {
  const auto access = [&] {
    return format("{} {} at {:#x}", is_store ? "writes" : "reads", counted(bytes, "byte"), address);
  };
  if (windows[address >> kWindowBits] == nullptr)
    fail(op, "kernel-bad-access", access() + ", outside the memories that it reaches");
  if (is_store && address >= stack_end && address < scalars[kSp]) {
    fail(op, "kernel-stack-overflow",
         format("{}, where its stack has run into a buffer: the stack has {} from {:#x}, and needs {}",
                access(), counted(stack_end - stack_start, "byte"), stack_start,
                grouped(scalars[kSp] - stack_start)));
  }
  if (watch == nullptr) return;
  if (const std::string buffer = watch->unheld(address, bytes, is_store); !buffer.empty())
    fail(op, "kernel-unheld-buffer", format("{}, in {}", access(), buffer));
}

}  // namespace tilewright::emulation
