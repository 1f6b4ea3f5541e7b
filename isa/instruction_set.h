// A core's instructions as data: its slots, the formats that pack slots into a bundle, and the forms that
// each slot can hold. The decoder, the encoder and the text form know nothing else of a chip, so another
// generation is another table.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "isa/bit_pattern.h"

namespace tilewright::isa {

struct RegisterClass {
  std::map<uint64_t, std::string> names;  // by code
};

// How an instruction treats its pointer `p` and its modifier `m`.
enum class Addressing : uint8_t { None, Indexed, PostModify, TwoDimensions, ThreeDimensions };

struct OperandRule {
  enum class Notation { Register, Signed, Unsigned, Negative };

  std::string before;  // the text between the previous operand and this one
  char field = 0;      // in the pattern; it also tells the operand's role
  Notation notation = Notation::Register;
  const RegisterClass* registers = nullptr;
  int step = 1;  // what a number counts in
};

struct SlotForm {
  char slot = 0;
  std::string mnemonic;
  BitPattern pattern;
  std::vector<OperandRule> operands;  // in the order of the text
  std::string after;
  Addressing addressing = Addressing::None;
};

struct BundleFormat {
  BitPattern pattern;  // its fields are slots
  std::string slots;

  int bytes() const { return pattern.width() / 8; }
};

class InstructionSet {
 public:
  struct SlotKind {
    char letter;
    int width;
    std::string_view idle;  // the mnemonic that does nothing
  };

  // `slots` are in the order in which they are printed.
  explicit InstructionSet(std::vector<SlotKind> slots) : slots_(std::move(slots)) {}

  // `count` registers, "r0", "r1" and so on, whose codes start at `code`. With a count of 0, `prefix` is the
  // whole name of one.
  struct RegisterRun {
    std::string prefix;
    int count = 0;
    int code = 0;
    int code_step = 1;
    int number = 0;
    int number_step = 1;
  };
  void add_registers(const std::string& class_name, const std::vector<RegisterRun>& runs);
  // A slot's letter stands for a field of its width.
  void add_format(std::string_view pattern);
  // `mnemonics` has one for each value of the field k, or "-". In `syntax`, {d:r} is the field d as a
  // register of the class r; {m:4} a signed number in steps of 4; {a:u} an unsigned number; {m:n4} one that
  // is always negative; and {p=sp} a register that has no bits.
  void add_forms(char slot, std::string_view pattern, std::string_view mnemonics,
                 std::string_view syntax = "", Addressing addressing = Addressing::None);
  // Patterns overlap, so this puts those with the most fixed bits first.
  void finish();

  const std::vector<SlotKind>& slots() const { return slots_; }
  const std::vector<BundleFormat>& formats() const { return formats_; }
  const std::vector<SlotForm>& forms() const { return forms_; }

 private:
  OperandRule rule_of(std::string_view before, std::string_view operand);

  std::vector<SlotKind> slots_;
  std::map<std::string, RegisterClass, std::less<>> classes_;
  std::vector<BundleFormat> formats_;
  std::vector<SlotForm> forms_;
};

// The cores of npu1.
const InstructionSet& aie2();

}  // namespace tilewright::isa
