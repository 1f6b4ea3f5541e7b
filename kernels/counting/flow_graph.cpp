#include "kernels/counting/flow_graph.h"
#include <cstring>
#include "support/text.h"

namespace tilewright::llvm_ir {
namespace {

// "ptr noundef %7" -> "%7". A constant expression gives the global in it.
std::string_view value_in(std::string_view operand) {
  const size_t sigil = operand.find('@') != kNowhere ? operand.find('@') : operand.rfind('%');
  return sigil == kNowhere ? "" : term(operand.substr(sigil), " ,)]");
}

std::string_view name_of(std::string_view value) {
  const std::vector<NameUse> uses = uses_in(value);
  return uses.empty() ? "" : uses[0].name;
}

}  // namespace

std::string_view IrInstruction::target_type() const {
  const size_t at = text.rfind(" to ");
  return at == kNowhere ? type : term(text.substr(at + 4), ",");
}

std::vector<std::string_view> IrInstruction::arguments() const {
  const size_t open = text.find('(', callee.data() + callee.size() - text.data());
  return split_terms(term(text.substr(open + 1), ")"));
}

FlowGraph::FlowGraph(const Module& module, const Function& function) : module_(module) {
  const size_t open = function.header.find('(', function.header.find('@'));
  for (const std::string_view parameter : split_terms(term(function.header.substr(open + 1), ")")))
    is_restrict_[name_of(value_in(parameter))] = parameter.find(" noalias") != kNowhere;

  std::unordered_map<std::string_view, int> labels;
  bool is_in_switch = false;
  for (const std::string_view line : function.lines) {
    const std::string_view word = term(line, " ");
    if (word.ends_with(':') || blocks.empty()) {
      std::string_view label = word.substr(0, word.size() - 1);
      if (label.starts_with('"')) label = label.substr(1, label.size() - 2);
      labels[label] = static_cast<int>(blocks.size());
      blocks.push_back({label, static_cast<int>(instructions.size())});
      if (word.ends_with(':')) continue;
    }
    if (is_in_switch || word == "to" || word == "cleanup" || word == "catch" || word == "filter") {
      // The line before goes on.
      for (const NameUse& use : uses_in(line)) instructions.back().names.push_back(use.name);
      is_in_switch &= !line.starts_with(']');
    } else if (!line.starts_with('#')) {
      add_instruction(line);
      is_in_switch = word == "switch";
    }
    blocks.back().end = static_cast<int>(instructions.size());
  }

  for (int index = 0; IrInstruction & instruction : instructions) {
    for (const std::string_view name : instruction.names) {
      if (const int operand = definition(name); operand >= 0) {
        instruction.operands.push_back(operand);
        instructions[operand].users.push_back(index);
      } else if (const auto label = labels.find(name); label != labels.end() && instruction.opcode != "phi") {
        blocks[instruction.block].successors.push_back(label->second);
      }
    }
    ++index;
  }
}

void FlowGraph::add_instruction(std::string_view line) {
  IrInstruction instruction{.text = line, .block = static_cast<int>(blocks.size()) - 1};
  if (line.starts_with('%')) {
    const std::string_view result = term(line, " ");
    definitions_[name_of(result)] = static_cast<int>(instructions.size());
    line.remove_prefix(result.size() + std::strlen(" = "));
  }
  if (term(line, " ").ends_with("tail")) line.remove_prefix(line.find(' ') + 1);
  instruction.opcode = term(line, " ,");
  instruction.type = term(skip_to_type(line), " ,");
  for (const NameUse& use : uses_in(line)) {
    if (!use.is_global) instruction.names.push_back(use.name);
    if (use.is_global && use.is_called && instruction.callee.empty()) instruction.callee = use.name;
  }
  instructions.push_back(std::move(instruction));
}

int FlowGraph::definition(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? -1 : found->second;
}

void FlowGraph::find_roots(std::string_view value, std::set<std::string_view>& seen,
                           std::set<std::string_view>& roots) const {
  if (value.empty() || !seen.insert(value).second) return;
  const int index = value.starts_with('%') ? definition(name_of(value)) : -1;
  const IrInstruction* const made = index < 0 ? nullptr : &instructions[index];
  if (made == nullptr ||
      !(made->is_any({"getelementptr", "phi", "select"}) || made->callee.starts_with("llvm.ptrmask"))) {
    roots.insert(value);
  } else if (made->opcode == "call") {
    find_roots(value_in(made->arguments()[0]), seen, roots);
  } else if (made->opcode == "phi") {
    for (std::string_view rest = made->text; rest.find("[ ") != kNowhere;) {
      rest.remove_prefix(rest.find("[ ") + 2);
      find_roots(value_in(term(rest, ",")), seen, roots);
    }
  } else {
    const std::vector<std::string_view> terms = split_terms(made->text);
    find_roots(value_in(terms[1]), seen, roots);
    if (made->opcode == "select") find_roots(value_in(terms[2]), seen, roots);
  }
}

Address FlowGraph::address_of(std::string_view operand) const {
  Address address{.base = value_in(operand)};
  for (int index = 0; address.base.starts_with('%') && (index = definition(name_of(address.base))) >= 0;) {
    const IrInstruction& made = instructions[index];
    if (made.callee.starts_with("llvm.ptrmask")) {
      address.base = value_in(made.arguments()[0]);
      continue;
    }
    if (made.opcode != "getelementptr") break;
    const std::vector<std::string_view> terms = split_terms(made.text);
    if (terms.size() < 3 || (terms.size() > 3 && !terms[3].starts_with('!')) ||
        terms[2].find('%') != kNowhere)
      break;
    std::string_view type = made.type;
    address.offset += module_.read_type(type).bytes * leading_number(terms[2].substr(terms[2].find(' ') + 1));
    address.base = value_in(terms[1]);
  }

  std::set<std::string_view> seen, roots;
  find_roots(address.base, seen, roots);
  if (roots.size() != 1) return address;
  address.root = *roots.begin();
  const std::string_view name = name_of(address.root);
  if (address.root.starts_with('@')) {
    const auto global = module_.globals.find(name);
    const bool is_constant = global != module_.globals.end() && global->second.is_constant;
    address.object = is_constant ? Address::Object::Constant : Address::Object::Global;
  } else if (const auto argument = is_restrict_.find(name); argument != is_restrict_.end()) {
    address.object = argument->second ? Address::Object::RestrictArgument : Address::Object::Argument;
  } else if (definition(name) >= 0 && instructions[definition(name)].opcode == "alloca") {
    address.object = Address::Object::Local;
  }
  return address;
}

}  // namespace tilewright::llvm_ir
