#include "tensor/code/pass_cycles.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

// For reading the instruction, the call, and filling the loop's pipeline.
constexpr int kPassCycles = 80;
// For loading and storing the four sums of a product.
constexpr int kSumCycles = 50;

int cycles_per_step(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Zip:
    case Opcode::Unzip:
    case Opcode::Widen:
    case Opcode::Select:
    case Opcode::Compare:
    case Opcode::Multiply:
    case Opcode::RoundToBfloat:
      return 5;
    case Opcode::Shift:
    case Opcode::ToInteger:
    case Opcode::ToFloat:
      return 7;
    case Opcode::FloatCompare:
      return 16;
    case Opcode::Trap:
    case Opcode::Lookup:
      return 32;
    case Opcode::ExactFloatAdd:
    case Opcode::FloatMultiply:
      return 40;
    case Opcode::Exp:
      return 64;
    case Opcode::Polynomial:
      return 12 + 5 * kPolynomialTerms;
    case Opcode::FloatDivide:
      return 110;
    case Opcode::Scalar:
      return 100 * kLanes;
    default:
      return 3;
  }
}

}  // namespace

int64_t cycles_of(const Instruction& instruction) {
  if (instruction.opcode < Opcode::ProductOfBytes)
    return kPassCycles + int64_t{instruction.count} * cycles_per_step(instruction);
  const int64_t steps = instruction.opcode == Opcode::ProductOfBfloats ? 2 : 1;
  return kPassCycles +
         instruction.count * instruction.c.at / 4 * (kSumCycles + 4 * steps * instruction.value);
}

}  // namespace tilewright::tensor
