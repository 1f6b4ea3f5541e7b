// In: one function of optimised LLVM IR. Out: its blocks and instructions, with who uses each value, and what
// each access may touch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernels/analysis/llvm_module.h"

namespace tilewright::llvm_ir {

struct IrInstruction {
  std::string_view text;
  std::string_view opcode;
  std::string_view type;                // the first that it names: an operand's, or what it loads or returns
  std::string_view callee;              // empty for a call through a pointer
  std::vector<std::string_view> names;  // of the locals and labels that it uses
  std::vector<int> operands;            // the instructions among those
  std::vector<int> users;
  int block = 0;

  bool is_any(std::initializer_list<std::string_view> opcodes) const {
    return std::ranges::find(opcodes, opcode) != opcodes.end();
  }
  bool is_vector() const { return type.starts_with('<') && !type.starts_with("<{"); }
  // Of a cast, the type that it gives.
  std::string_view target_type() const;
  std::vector<std::string_view> arguments() const;  // of a call
};

struct BasicBlock {
  std::string_view label;
  int first = 0;  // its instructions; the last is its terminator
  int end = 0;
  std::vector<int> successors;
};

// Where a load or a store goes.
struct Address {
  enum class Object { Unknown, Argument, RestrictArgument, Local, Global, Constant };

  Object object = Object::Unknown;
  std::string_view root;  // the name of that object
  std::string_view base;  // the value that it is a constant `offset` from
  int64_t offset = 0;
};

class FlowGraph {
 public:
  FlowGraph(const Module& module, const Function& function);

  std::vector<IrInstruction> instructions;
  std::vector<BasicBlock> blocks;

  const IrInstruction& operator[](int index) const { return instructions[index]; }
  bool is_loop(int block) const { return std::ranges::count(blocks[block].successors, block) > 0; }
  // -1 for an argument, a global or a constant.
  int definition(std::string_view name) const;
  // `operand` is a pointer as an instruction spells it: "ptr %7".
  Address address_of(std::string_view operand) const;

 private:
  void add_instruction(std::string_view line);
  void find_roots(std::string_view value, std::set<std::string_view>& seen,
                  std::set<std::string_view>& roots) const;

  const Module& module_;
  std::unordered_map<std::string_view, int> definitions_;
  std::unordered_map<std::string_view, bool> is_restrict_;  // by argument
};

}  // namespace tilewright::llvm_ir
