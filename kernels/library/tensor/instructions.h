// The programs that compute.cpp runs, and that the tensor compiler writes (tensor/code/).
//
// A core has one array of its own, its workspace. A program lies at its start. Each instruction makes one
// pass over arrays in the workspace, a vector at a time. Lanes have 32 bits, unless an opcode says otherwise.
#pragma once

#include <stdint.h>

namespace twlib::tensor {

inline constexpr int kVectorBytes = 64;
inline constexpr int kLanes = 16;
// A loop can be pipelined only if it is known to run so often.
inline constexpr int kLeastCount = 4;
inline constexpr int kPolynomialTerms = 13;

enum class Opcode : uint8_t {
  End,
  Splat,  // `value`; but with a `mode`, 0 unless `edges` has bit `mode` - kIfEdge
  Iota,
  // These find their vectors from `a` on, by the bytes at `value` in the program. The last two take pairs,
  // cut them into chunks of `mode` bytes, and put their two results `b` vectors apart.
  Move,
  Zip,
  Unzip,
  // From or to lanes of `mode` bytes, shifted by `value` bits. They count pairs of vectors. `b` is 1 for a
  // sign.
  Widen,
  Narrow,
  Add,
  Subtract,
  Multiply,  // the 64-bit product, shifted down by `mode`
  And,
  Or,
  Xor,
  Maximum,
  Minimum,
  Compare,   // 1 where the outcome is among the Outcome bits of `mode`, and else 0
  Select,    // b where c is not 0, and else a
  Shift,     // up by `b` and down by `mode`, and then only the bits of `value`
  Scalar,    // the ScalarMode, which the vector unit lacks
  Lookup,    // lane a of the array at `b`, whose last lane is `value`
  Count,     // adds 1 to lane a of `to`, for each of the first `value` lanes that is not negative
  Trap,      // if any of the first `value` lanes is not 0
  FloatAdd,  // the accumulator's, which rounds each term to the last place of the larger
  ExactFloatAdd,
  FloatMultiply,
  BfloatMultiply,  // of lanes that hold bfloat16s
  FloatDivide,
  FloatCompare,
  RoundToBfloat,
  ToFloat,    // times 2^-mode
  ToInteger,  // the nearest
  Exp,
  Polynomial,  // by the PolynomialTable at `value`
  // to += a b, on `count` x `c` tiles that are each `value` tiles deep.
  ProductOfBytes,
  ProductOfMixedBytes,  // `a` has no sign
  ProductOfUnsignedBytes,
  ProductOfShorts,
  ProductOfBfloats,
};

inline constexpr uint8_t kIfEdge = 1;
enum Outcome : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kFirstIsNan = 8, kSecondIsNan = 16 };
enum ScalarMode : uint8_t {
  kFloorDivide,
  kRemainder,
  kShiftLeft,
  kShiftRight,
  kPower,
  kFloatModulus,
  kUnsigned = 8
};

// Where an operand's vector `i` lies: `at + (i >> shift & mask)`. So a smaller array can repeat.
struct Repeating {
  uint16_t at = 0;
  uint8_t shift = 0;
  uint8_t mask = 0;
};

// As an operand's `at`: the instruction's `value`, in every lane.
inline constexpr uint16_t kImmediate = 0xFFFF;

// Addresses count vectors. `to` may be `a`, unless the lanes move or widen.
struct Instruction {
  Opcode opcode = Opcode::End;
  uint8_t mode = 0;
  uint16_t count = 0;
  uint16_t to = 0;
  uint16_t a = 0;
  Repeating b;
  Repeating c;
  int32_t value = 0;
};

// t = (x 2^shift - centre) gain 2^-24 runs from -2^30 to 2^30. The result is the sum of terms[i] (t 2^-30)^i,
// times 2^-scale.
struct PolynomialTable {
  int32_t shift;
  int32_t centre;
  int32_t gain;
  int32_t scale;
  int32_t terms[kPolynomialTerms];
};

// The tiles of a product: rows x depth, times depth x 8.
struct TileShape {
  int rows;
  int depth;
};
inline constexpr int kTileColumns = 8;
inline constexpr TileShape kByteTile = {8, 8}, kShortTile = {4, 2}, kBfloatTile = {4, 8};

}  // namespace twlib::tensor
