#include "isa/coding.h"

#include <algorithm>

namespace tilewright::isa {
namespace {

using enum OperandRule::Notation;

int64_t number_of(const OperandRule& rule, int width, uint64_t field) {
  const bool is_negative =
      rule.notation == Negative || (rule.notation == Signed && field >> (width - 1) != 0);
  return (static_cast<int64_t>(field) - (is_negative ? int64_t{1} << width : 0)) * rule.step;
}

// A register's code outside its class is no match: other instructions hide in such codes.
std::optional<SlotInstruction> decode_slot(const InstructionSet& set, char slot, uint64_t word) {
  for (const SlotForm& form : set.forms()) {
    if (form.slot != slot || !form.pattern.matches(word)) continue;
    SlotInstruction instruction{&form};
    for (const OperandRule& rule : form.operands) {
      const uint64_t field = form.pattern.extract(word, rule.field);
      if (rule.notation == Register && !rule.registers->names.contains(field)) break;
      instruction.operands.push_back(number_of(rule, form.pattern.width_of(rule.field), field));
    }
    if (instruction.operands.size() == form.operands.size()) return instruction;
  }
  return std::nullopt;
}

}  // namespace

std::string_view SlotInstruction::register_name(size_t operand) const {
  const RegisterClass* registers = form->operands[operand].registers;
  return registers != nullptr ? registers->names.at(operands[operand]) : std::string_view();
}

bool fits(const SlotForm& form, const OperandRule& rule, int64_t number) {
  const int width = form.pattern.width_of(rule.field);
  const uint64_t field = static_cast<uint64_t>(number / rule.step) & ((uint64_t{1} << width) - 1);
  return number_of(rule, width, field) == number;
}

std::optional<MachineBundle> decode(const InstructionSet& set, std::span<const uint8_t> code) {
  Bits word = 0;
  for (size_t i = 0; i < std::min(code.size(), sizeof word); ++i) word |= Bits{code[i]} << (8 * i);
  for (const BundleFormat& format : set.formats()) {
    if (format.bytes() > std::ssize(code) || !format.pattern.matches(word)) continue;
    MachineBundle bundle{&format};
    for (const char slot : format.slots) {
      std::optional<SlotInstruction> instruction = decode_slot(set, slot, format.pattern.extract(word, slot));
      if (!instruction) break;
      bundle.instructions.push_back(std::move(*instruction));
    }
    if (bundle.instructions.size() == format.slots.size()) return bundle;
  }
  return std::nullopt;
}

void encode(const MachineBundle& bundle, std::vector<uint8_t>& code) {
  Bits word = bundle.format->pattern.blank();
  for (const auto& [form, operands] : bundle.instructions) {
    Bits slot = form->pattern.blank();
    for (size_t i = 0; i < operands.size(); ++i)
      slot = form->pattern.insert(slot, form->operands[i].field, operands[i] / form->operands[i].step);
    word = bundle.format->pattern.insert(word, form->slot, static_cast<uint64_t>(slot));
  }
  for (int i = 0; i < bundle.format->bytes(); ++i) code.push_back(static_cast<uint8_t>(word >> (8 * i)));
}

}  // namespace tilewright::isa
