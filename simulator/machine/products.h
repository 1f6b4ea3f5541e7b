// In: two vectors, and the multiplier's configuration word. Out: the lanes of their product.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tilewright::emulation {

struct MultiplierMode {
  enum Accumulators : uint32_t { k32Bits, k64Bits, kFloats };
  enum Flag : uint32_t {
    kIgnoresFirst = 1 << 0,
    kSignedB = 1 << 8,
    kSignedA = 1 << 9,
    kShiftsFirst = 1 << 10,  // left by 16
    kNegatesProduct = 1 << 11,
    kNegatesFirst = 1 << 12,
    kNegatesSecond = 1 << 13,
  };

  uint32_t word = 0;

  bool has(Flag flag) const { return (word & flag) != 0; }
  uint32_t widths() const { return word >> 3 & 3; }
  uint32_t accumulators() const { return word >> 1 & 3; }
  static constexpr uint32_t shape_of(Accumulators accumulators, uint32_t widths, uint32_t variant) {
    return accumulators << 1 | widths << 3 | variant << 5;
  }
  uint32_t shape() const { return word & 0xFE; }
  uint32_t negated_terms() const { return word >> 16; }
};

struct FactorBytes {
  std::span<const std::byte> a;  // empty where there is no product
  const std::byte* b = nullptr;
  // If b is sparse. The mask goes column by column, and the elements that b keeps row by row.
  const std::byte* mask = nullptr;
};

// Fills a whole accumulator. Returns the number of multiplications, or 0 for a mode that it does not know.
int multiply_integers(MultiplierMode mode, const FactorBytes& given, std::byte* product);

// Adds the products of bfloat16 lanes and two accumulators in one step, with the mode's signs. Either
// accumulator may be null. Returns the number of multiplications, or nothing for a mode that it does not
// know.
std::optional<int> sum_floats(MultiplierMode mode, const FactorBytes& given, const std::byte* first,
                              const std::byte* second, std::byte* sum);

}  // namespace tilewright::emulation
