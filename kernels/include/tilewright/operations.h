// Marks on the functions that stand for a core's vector instructions. A counting build (kernels/counting/)
// prices each call of a marked function as that operation, and ignores how the host computes it. In any other
// build a mark is an empty call.
//
// A marked function returns its result, and does not write through its parameters.
#pragma once

#include <cstdint>

namespace tilewright {

struct VectorOperation {
  enum Kind : uint8_t {
    Product,       // adds `points` products to each lane, in one sum
    ProductChain,  // the same, one point after another
    FloatSum,
    FloatCompare,
    Widen,   // from a vector to an accumulator, whose lanes have `bits`
    Narrow,  // the way back, to lanes of `bits`; or packing
    Unpack,
    ToFixed,
    Shuffle,
    Lane,  // reads or writes one
    Lookup,
    Elementary,     // AIE2P's vector exp2 and tanh
    Reciprocal,     // AIE2P's inv and invsqrt, which take one lane at a time
    UnalignedLoad,  // what it takes beyond an aligned one
    UnalignedStore,
  };

  Kind kind;
  uint8_t bits;  // of a lane, or of the first factor's
  uint16_t lanes;
  uint8_t other_bits = 0;      // of the second factor's lanes
  uint8_t float_products = 0;  // of bfloat16, for each product of floats; 0 for integers
  uint16_t points = 1;
};

template <VectorOperation Operation>
inline constexpr uint64_t kOperationCode = __builtin_bit_cast(uint64_t, Operation);

}  // namespace tilewright

#ifdef TILEWRIGHT_AIE_ARCH

extern "C" __attribute__((always_inline, nodebug)) inline void tilewright_issues(uint64_t /*operation*/) {}
// A counting build makes this true.
extern "C" __attribute__((always_inline, nodebug)) inline bool tilewright_is_counted() { return false; }

#define TILEWRIGHT_ISSUES(kind, ...)                                            \
  tilewright_issues(::tilewright::kOperationCode<::tilewright::VectorOperation{ \
                        ::tilewright::VectorOperation::kind, __VA_ARGS__}>)

#endif
