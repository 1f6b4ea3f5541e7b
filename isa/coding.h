// In: machine code. Out: its bundles, slot by slot; and the way back.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "isa/instruction_set.h"

namespace tilewright::isa {

struct SlotInstruction {
  const SlotForm* form = nullptr;
  std::vector<int64_t> operands;  // for each of the form's: a register's code, or a number

  // Empty for a number.
  std::string_view register_name(size_t operand) const;
  bool operator==(const SlotInstruction&) const = default;
};

// What a core issues in one cycle.
struct MachineBundle {
  const BundleFormat* format = nullptr;
  std::vector<SlotInstruction> instructions;  // one for each of the format's slots

  bool operator==(const MachineBundle&) const = default;
};

// The bundle at the start of `code`. Nothing if there is none, or if it is cut short.
std::optional<MachineBundle> decode(const InstructionSet& set, std::span<const uint8_t> code);
// Bits that are ignored become zero. Each operand must fit.
void encode(const MachineBundle& bundle, std::vector<uint8_t>& code);
// Whether the field of `rule` can hold that number.
bool fits(const SlotForm& form, const OperandRule& rule, int64_t number);

}  // namespace tilewright::isa
