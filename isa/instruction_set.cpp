#include "isa/instruction_set.h"

#include <algorithm>

#include "support/error.h"

namespace tilewright::isa {

void InstructionSet::add_registers(const std::string& class_name, const std::vector<RegisterRun>& runs) {
  auto& names = classes_[class_name].names;
  for (const RegisterRun& run : runs) {
    if (run.count == 0) names[run.code] = run.prefix;
    for (int i = 0; i < run.count; ++i)
      names[run.code + i * run.code_step] = run.prefix + std::to_string(run.number + i * run.number_step);
  }
}

void InstructionSet::add_format(std::string_view pattern) {
  std::string spelled(pattern);
  std::string letters;
  for (const SlotKind& slot : slots_) {
    const size_t at = spelled.find(slot.letter);
    if (at == std::string::npos) continue;
    spelled.insert(at + 1, std::to_string(slot.width));
    letters += slot.letter;
  }
  formats_.push_back({BitPattern(spelled), letters});
  ensure(formats_.back().pattern.width() % 8 == 0, "a bundle has whole bytes");
}

OperandRule InstructionSet::rule_of(std::string_view before, std::string_view operand) {
  using enum OperandRule::Notation;
  OperandRule rule{std::string(before), operand[0]};
  const std::string kind(operand.substr(2));
  if (operand[1] == '=') {
    add_registers("=" + kind, {{kind}});
    rule.registers = &classes_.at("=" + kind);
  } else if (const auto found = classes_.find(kind); found != classes_.end()) {
    rule.registers = &found->second;
  } else {
    rule.notation = kind == "u" ? Unsigned : kind[0] == 'n' ? Negative : Signed;
    if (rule.notation != Unsigned) rule.step = std::stoi(kind.substr(rule.notation == Negative ? 1 : 0));
  }
  return rule;
}

void InstructionSet::add_forms(char slot, std::string_view pattern, std::string_view mnemonics,
                               std::string_view syntax, Addressing addressing) {
  SlotForm form{.slot = slot, .pattern = BitPattern(pattern), .addressing = addressing};
  ensure(form.pattern.width() == std::ranges::find(slots_, slot, &SlotKind::letter)->width,
         "an instruction fills its slot");
  for (size_t open = syntax.find('{'); open != std::string_view::npos; open = syntax.find('{')) {
    const size_t close = syntax.find('}');
    form.operands.push_back(rule_of(syntax.substr(0, open), syntax.substr(open + 1, close - open - 1)));
    syntax.remove_prefix(close + 1);
  }
  form.after = syntax;

  for (int k = 0; !mnemonics.empty(); ++k) {
    const std::string_view mnemonic = mnemonics.substr(0, mnemonics.find(' '));
    mnemonics.remove_prefix(std::min(mnemonic.size() + 1, mnemonics.size()));
    if (mnemonic == "-") continue;
    SlotForm& added = forms_.emplace_back(form);
    added.mnemonic = mnemonic;
    added.pattern.fix('k', k);
  }
}

void InstructionSet::finish() {
  std::ranges::stable_sort(forms_, std::greater<>(),
                           [](const SlotForm& f) { return f.pattern.fixed_bits(); });
  std::ranges::stable_sort(formats_, {}, &BundleFormat::bytes);
}

}  // namespace tilewright::isa
