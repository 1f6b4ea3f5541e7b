// In: a pattern such as "a5 d5 0110 z3 -2", from the highest bit down. Out: a way to match words against it,
// and to take its fields out or put them in.
//
// Digits stand for themselves, "z3" for three zeros and "-2" for two bits that are ignored. Any other letter,
// with its width, is a field. One that comes in pieces has its high piece first.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tilewright::isa {

__extension__ using Bits = unsigned __int128;

class BitPattern {
 public:
  explicit BitPattern(std::string_view text);

  int width() const { return width_; }
  int fixed_bits() const;
  bool matches(Bits word) const { return (word & mask_) == value_; }
  // With zeros in every field.
  Bits blank() const { return value_; }

  // 0 if there is no such field.
  int width_of(char field) const;
  uint64_t extract(Bits word, char field) const;
  Bits insert(Bits word, char field, uint64_t value) const;
  // Makes the field a part of what is matched.
  void fix(char field, uint64_t value);

 private:
  struct FieldPiece {
    char field;
    int shift;
    int width;
  };

  int width_ = 0;
  Bits mask_ = 0;
  Bits value_ = 0;
  std::vector<FieldPiece> pieces_;  // the lowest first
};

}  // namespace tilewright::isa
