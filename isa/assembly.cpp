#include "isa/assembly.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>

#include "support/error.h"
#include "support/format.h"

namespace tilewright::isa {
namespace {

constexpr std::string_view kEmptyBundle = "nop";
constexpr int64_t kMaxAlignment = 1024;

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r");
  return first == std::string_view::npos ? ""
                                         : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return trimmed(part);
}

std::optional<int64_t> parse_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  const char* const end = text.data() + text.size();
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data() + (is_hex ? 2 : 0), end, number, is_hex ? 16 : 10);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

// Blanks do not count.
bool skip(std::string_view& text, std::string_view literal) {
  for (const char wanted : literal) {
    if (wanted == ' ') continue;
    text = trimmed(text);
    if (!text.starts_with(wanted)) return false;
    text.remove_prefix(1);
  }
  return true;
}

class Assembler {
 public:
  explicit Assembler(const InstructionSet& set) : set_(set) {}

  // The first pass finds the labels, which until then are all zero.
  std::vector<uint8_t> pass(std::string_view text, bool is_first) {
    is_first_ = is_first;
    code_.clear();
    for (line_ = 1; !text.empty(); ++line_) {
      const std::string_view line = take_until(text, '\n');
      add_line(trimmed(line.substr(0, line.find("//"))));
    }
    return code_;
  }

 private:
  [[noreturn]] void fail(const std::string& fault) const {
    throw KernelError({.id = "assembly", .message = format("line {} of the assembly: {}", line_, fault)});
  }

  void add_line(std::string_view line) {
    if (const std::string_view word = line.substr(0, line.find_first_of(" \t")); word.ends_with(':')) {
      const std::string_view label = word.substr(0, word.size() - 1);
      if (!labels_.try_emplace(label, code_.size()).second && is_first_)
        fail(format("'{}' is defined twice", label));
      line = trimmed(line.substr(word.size()));
    }
    if (line.empty()) return;
    if (constexpr std::string_view kAlign = ".align"; line.starts_with(kAlign)) {
      const int64_t bytes = parse_number(trimmed(line.substr(kAlign.size()))).value_or(0);
      if (bytes < 1 || bytes > kMaxAlignment) fail(format(".align takes 1 to {} bytes", kMaxAlignment));
      while (std::ssize(code_) % bytes != 0) add_bundle({});
      return;
    }
    std::vector<SlotInstruction> instructions;
    while (!line.empty() && line != kEmptyBundle) instructions.push_back(parse(take_until(line, ';')));
    add_bundle(instructions);
  }

  void add_bundle(const std::vector<SlotInstruction>& given) {
    for (const BundleFormat& format : set_.formats()) {
      MachineBundle bundle{&format};
      size_t placed = 0;
      for (const char slot : format.slots) {
        const auto found = std::ranges::find(given, slot, [](const auto& each) { return each.form->slot; });
        placed += found != given.end() ? 1 : 0;
        bundle.instructions.push_back(found != given.end() ? *found : idle(slot));
      }
      if (placed == given.size()) return encode(bundle, code_);
    }
    fail("no bundle has slots for all of these");
  }

  SlotInstruction idle(char slot) const {
    const std::string_view mnemonic =
        std::ranges::find(set_.slots(), slot, &InstructionSet::SlotKind::letter)->idle;
    return {&*std::ranges::find(set_.forms(), mnemonic, &SlotForm::mnemonic)};
  }

  SlotInstruction parse(std::string_view text) const {
    const std::string_view mnemonic = text.substr(0, text.find_first_of(" \t"));
    for (const SlotForm& form : set_.forms()) {
      if (form.mnemonic != mnemonic) continue;
      if (std::optional<SlotInstruction> parsed = parse_as(form, text.substr(mnemonic.size())))
        return *parsed;
    }
    fail(format("there is no instruction '{}'", text));
  }

  std::optional<SlotInstruction> parse_as(const SlotForm& form, std::string_view text) const {
    SlotInstruction instruction{&form};
    std::map<char, int64_t> fields;
    for (const OperandRule& rule : form.operands) {
      if (!skip(text, rule.before)) return std::nullopt;
      const std::string_view word = text.substr(0, text.find_first_of(",]"));
      text.remove_prefix(word.size());
      const std::optional<int64_t> value = operand(form, rule, trimmed(word));
      if (!value || fields.try_emplace(rule.field, *value).first->second != *value) return std::nullopt;
      instruction.operands.push_back(*value);
    }
    return skip(text, form.after) && trimmed(text).empty() ? std::optional(instruction) : std::nullopt;
  }

  std::optional<int64_t> operand(const SlotForm& form, const OperandRule& rule, std::string_view word) const {
    if (rule.registers != nullptr) {
      for (const auto& [code, name] : rule.registers->names) {
        if (name == word) return code;
      }
      return std::nullopt;
    }
    std::optional<int64_t> number = parse_number(word);
    if (!number && is_first_) number = 0;
    if (!number && labels_.contains(word)) number = labels_.at(word);
    // A whole word may be written unsigned.
    if (number && form.pattern.width_of(rule.field) == 32 && *number >> 32 == 0)
      number = static_cast<int32_t>(*number);
    return number && fits(form, rule, *number) ? number : std::nullopt;
  }

  const InstructionSet& set_;
  std::map<std::string_view, int64_t> labels_;
  std::vector<uint8_t> code_;
  int64_t line_ = 0;
  bool is_first_ = true;
};

}  // namespace

std::string text_of(const SlotInstruction& instruction) {
  const SlotForm& form = *instruction.form;
  std::string text = form.operands.empty() ? form.mnemonic : form.mnemonic + ' ';
  for (size_t i = 0; i < form.operands.size(); ++i) {
    const std::string_view name = instruction.register_name(i);
    text += form.operands[i].before;
    text += name.empty() ? std::to_string(instruction.operands[i]) : std::string(name);
  }
  return text + form.after;
}

std::string text_of(const MachineBundle& bundle) {
  std::vector<std::string> parts;
  parts.reserve(bundle.instructions.size());
  for (const SlotInstruction& instruction : bundle.instructions) parts.push_back(text_of(instruction));
  return parts.empty() ? std::string(kEmptyBundle) : join(parts, "; ");
}

std::vector<ListingLine> disassemble(const InstructionSet& set, std::span<const uint8_t> code) {
  std::vector<ListingLine> lines;
  for (int64_t at = 0; at + 1 < std::ssize(code); at += lines.back().bytes) {
    const std::optional<MachineBundle> bundle = decode(set, code.subspan(at));
    lines.push_back(bundle ? ListingLine{at, bundle->format->bytes(), text_of(*bundle)}
                           : ListingLine{at, 2, format(".short {:#06x}", code[at] | code[at + 1] << 8)});
  }
  return lines;
}

std::vector<uint8_t> assemble(const InstructionSet& set, std::string_view text) {
  Assembler assembler(set);
  assembler.pass(text, true);
  return assembler.pass(text, false);
}

}  // namespace tilewright::isa
