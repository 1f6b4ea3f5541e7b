// In: an instruction of a tile program. Out: about how many cycles it takes, for choosing among tiles. The
// figures are those that counting kernels/library/tensor/compute.cpp gives for npu1; a test compares them.
#pragma once

#include <cstdint>

#include "kernels/library/tensor/instructions.h"

namespace tilewright::tensor {

// For a core, of the kernels with just these opcodes, a bit for each. No compiler has confirmed it.
int64_t code_bytes_of(uint64_t opcodes);

int64_t cycles_of(const twlib::tensor::Instruction& instruction);

}  // namespace tilewright::tensor
