// In: machine code. Out: its text, a bundle on each line; and the way back.
//
//   again: vlda wl0, [p0], #32; add r0, r0, #-1   // a comment
//          jnz r0, #again
//          .align 16
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/coding.h"

namespace tilewright::isa {

std::string text_of(const SlotInstruction& instruction);
std::string text_of(const MachineBundle& bundle);

struct ListingLine {
  int64_t address = 0;
  int bytes = 0;
  std::string text;  // ".short 0x1234" where there is no bundle
};
std::vector<ListingLine> disassemble(const InstructionSet& set, std::span<const uint8_t> code);

// Each line takes the shortest format that has its slots. Throws KernelError, with the line.
std::vector<uint8_t> assemble(const InstructionSet& set, std::string_view text);

}  // namespace tilewright::isa
