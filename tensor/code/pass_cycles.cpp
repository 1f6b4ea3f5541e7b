#include "tensor/code/pass_cycles.h"
#include <utility>

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

// For reading the instruction, the call, and filling the loop's pipeline.
constexpr int kPassCycles = 100;
// Of 2 x 2 tiles of a product: for a step, and for loading and storing their sums.
constexpr int kStepCycles = 8;
constexpr int kSumCycles = 80;

// For each count, and once.
std::pair<int, int> rates_of(Opcode opcode) {
  switch (opcode) {
    using enum Opcode;
    case Splat:
    case Iota:
    case Move:
      return {2, kPassCycles};
    case Narrow:
    case Widen:
    case BfloatMultiply:
    case Compare:
    case Select:
    case Shift:
    case ToInteger:
      return {5, kPassCycles};
    case Zip:
    case Unzip:
    case Multiply:
    case RoundToBfloat:
      return {7, kPassCycles};
    case ToFloat:
      return {6, 2 * kPassCycles};
    case FloatCompare:
      return {17, kPassCycles};
    case Count:
      return {36 * kLanes, kPassCycles};
    case Trap:
      return {18 * kLanes, kPassCycles};
    case Lookup:
      return {2 * kLanes, kPassCycles};
    case FloatMultiply:
      return {44, kPassCycles};
    case ExactFloatAdd:
    case Exp:
      return {63, 2 * kPassCycles};
    case Polynomial:
      return {73, 4 * kPassCycles};
    case FloatDivide:
      return {108, 2 * kPassCycles};
    case Scalar:
      return {60 * kLanes, kPassCycles};
    default:
      return {3, kPassCycles};
  }
}

}  // namespace

int64_t code_bytes_of(uint64_t opcodes) {
  // A pipelined loop has some six bytes for each cycle of its body, and again as much before it and after it.
  constexpr int kBytesPerCycle = 18, kPassBytes = 120, kRoutineBytes = 700;
  int64_t bytes = kRoutineBytes;
  for (int bit = 1; bit <= static_cast<int>(Opcode::ProductOfBfloats); ++bit) {
    const auto opcode = static_cast<Opcode>(bit);
    if ((opcodes >> bit & 1) == 0) continue;
    const bool is_by_lane = opcode == Opcode::Lookup || opcode == Opcode::Count || opcode == Opcode::Trap;
    bytes += opcode == Opcode::Scalar || opcode >= Opcode::ProductOfBytes
                 ? kRoutineBytes
                 : kPassBytes + kBytesPerCycle * rates_of(opcode).first / (is_by_lane ? kLanes : 1);
  }
  return bytes;
}

int64_t cycles_of(const Instruction& instruction) {
  if (instruction.opcode >= Opcode::ProductOfBytes) {
    const int step = instruction.opcode == Opcode::ProductOfShorts ? kStepCycles / 2 : kStepCycles;
    return kPassCycles +
           instruction.count * instruction.c.at / 4 * (kSumCycles + int64_t{step} * instruction.value);
  }
  const auto [each, once] = rates_of(instruction.opcode);
  return once + int64_t{instruction.count} * each;
}

}  // namespace tilewright::tensor
