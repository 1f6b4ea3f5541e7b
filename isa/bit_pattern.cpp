#include "isa/bit_pattern.h"

#include <bit>
#include <charconv>

namespace tilewright::isa {
namespace {

Bits ones(int count) { return (Bits{1} << count) - 1; }

}  // namespace

BitPattern::BitPattern(std::string_view text) {
  while (!text.empty()) {
    const size_t space = text.rfind(' ');
    const std::string_view token = text.substr(space + 1);
    text = text.substr(0, space == std::string_view::npos ? 0 : space);

    const bool is_literal = token[0] == '0' || token[0] == '1';
    int bits = static_cast<int>(token.size());
    if (is_literal) {
      uint64_t digits = 0;
      std::from_chars(token.data(), token.data() + token.size(), digits, 2);
      value_ |= Bits{digits} << width_;
    } else {
      std::from_chars(token.data() + 1, token.data() + token.size(), bits);
    }
    if (is_literal || token[0] == 'z') {
      mask_ |= ones(bits) << width_;
    } else if (token[0] != '-') {
      pieces_.push_back({token[0], width_, bits});
    }
    width_ += bits;
  }
}

int BitPattern::fixed_bits() const {
  return std::popcount(static_cast<uint64_t>(mask_)) + std::popcount(static_cast<uint64_t>(mask_ >> 64));
}

int BitPattern::width_of(char field) const {
  int bits = 0;
  for (const FieldPiece& piece : pieces_) bits += piece.field == field ? piece.width : 0;
  return bits;
}

uint64_t BitPattern::extract(Bits word, char field) const {
  uint64_t value = 0;
  int filled = 0;
  for (const FieldPiece& piece : pieces_) {
    if (piece.field != field) continue;
    value |= static_cast<uint64_t>(word >> piece.shift & ones(piece.width)) << filled;
    filled += piece.width;
  }
  return value;
}

Bits BitPattern::insert(Bits word, char field, uint64_t value) const {
  for (const FieldPiece& piece : pieces_) {
    if (piece.field != field) continue;
    word |= (value & ones(piece.width)) << piece.shift;
    value >>= piece.width;
  }
  return word;
}

void BitPattern::fix(char field, uint64_t value) {
  mask_ = insert(mask_, field, ~uint64_t{0});
  value_ = insert(value_, field, value);
  std::erase_if(pieces_, [&](const FieldPiece& piece) { return piece.field == field; });
}

}  // namespace tilewright::isa
