// Which mmul shapes each architecture has, for which lane types.
#pragma once

#include "tilewright/aie/block_float.h"

namespace aie::detail {

// The lane types that share their shapes. Signs make no difference.
enum class Family {
  kNone,
  k4,
  k8,
  k16,
  k32,
  kBfloat,
  kFloat,
  kBlock,
  kComplex16,
  kComplex32,
  kComplexBfloat,
  kComplexFloat
};

template <class T>
constexpr Family family_of() {
  using enum Family;
  if constexpr (Complex<T>) {
    return Bfloat<Part<T>>     ? kComplexBfloat
           : Floating<Part<T>> ? kComplexFloat
           : kBits<T> == 32    ? kComplex16
                               : kComplex32;
  } else if constexpr (BlockFloat<T>) {
    return T::kBlockLanes == 8 ? kBlock : kNone;
  } else if constexpr (Floating<T>) {
    return Bfloat<T> ? kBfloat : kFloat;
  } else if constexpr (Element<T>) {
    return kBits<T> == 4 ? k4 : kBits<T> == 8 ? k8 : kBits<T> == 16 ? k16 : k32;
  } else {
    return kNone;
  }
}

struct MatrixShape {
  // What B may be, and how wide the sums are.
  enum Trait : unsigned {
    kDense = 1,
    kSparse = 2,
    kWide = 4,    // 64 bits, although these lane types get 32 elsewhere.
    kAnyTag = 8,  // The API also accepts a 64-bit tag. For other shapes, only the lane types' usual width.
    kSimulatorOnly = 16,  // A build refuses it, but stored bundles may have it.
  };

  unsigned m = 0, k = 0, n = 0;
  unsigned traits = kDense;
};

struct MatrixShapes {
  Family a, b;
  MatrixShape shapes[11];
};

namespace shapes {

using enum Family;
using enum MatrixShape::Trait;

// clang-format off
inline constexpr MatrixShapes kOfArchitecture[] = {
#if TILEWRIGHT_AIE_ARCH == 20
    {k8, k4, {{4, 16, 8}, {8, 16, 8}, {4, 32, 8}}},
    {k8, k8, {{1, 16, 8}, {2, 8, 8}, {2, 16, 8}, {4, 8, 4}, {4, 8, 8}, {4, 16, 4}, {8, 8, 4}, {8, 8, 8},
              {4, 16, 8, kDense | kSparse}, {8, 16, 8, kSparse}, {4, 16, 16, kSparse}}},
    {k16, k8, {{4, 4, 4}, {4, 4, 8}, {8, 4, 4}, {8, 4, 8}, {2, 8, 8, kDense | kWide}, {4, 8, 4, kDense | kWide},
               {2, 16, 8, kSparse | kWide}, {4, 16, 8, kSparse | kWide}}},
    {k8, k16, {{4, 4, 4, kDense | kWide}, {4, 4, 8, kDense | kWide}}},
    {k16, k16, {{4, 2, 8}, {8, 1, 8}, {8, 2, 8},
                {2, 4, 8, kDense | kWide | kAnyTag}, {4, 4, 4, kDense | kWide | kAnyTag},
                {4, 4, 8, kDense | kWide | kAnyTag}, {2, 8, 8, kSparse | kWide | kAnyTag},
                {4, 8, 8, kSparse | kWide | kAnyTag}, {2, 8, 16, kSparse | kWide | kAnyTag}}},
    {k32, k16, {{2, 4, 8}, {4, 1, 8}, {4, 2, 4}, {4, 4, 4}, {4, 4, 8}}},
    {k16, k32, {{2, 4, 8}, {4, 4, 4}}},
    {k32, k32, {{4, 1, 8}, {4, 2, 4}, {4, 4, 4}, {8, 2, 4}, {8, 1, 8, kDense | kSimulatorOnly}}},
    {kBfloat, kBfloat, {{4, 8, 4}, {4, 8, 8}, {8, 1, 8}, {8, 8, 4}, {8, 8, 8},
                        {4, 16, 4, kSparse}, {4, 16, 8, kSparse}}},
    {kFloat, kFloat, {{4, 1, 4}, {4, 1, 8}, {4, 8, 4}}},
    {kComplex16, k16, {{2, 4, 8}, {4, 4, 4}}},
    {kComplex16, k32, {{2, 4, 8}, {4, 4, 4}}},
    {kComplex16, kComplex16, {{1, 4, 8}, {2, 4, 8}}},
    {kComplex32, k16, {{4, 2, 4}, {4, 4, 4}}},
    {kComplex32, k32, {{4, 2, 4}}},
    {kComplex32, kComplex16, {{1, 2, 4}, {1, 2, 8}, {1, 4, 8}, {2, 2, 8}, {2, 4, 8}}},
    {kComplex32, kComplex32, {{1, 2, 8}}},
    {kComplexBfloat, kComplexBfloat, {{2, 8, 2}}},
    {kComplexBfloat, kBfloat, {{2, 8, 2}}},
    {kBfloat, kComplexBfloat, {{2, 8, 2}}},
    {kComplexFloat, kComplexFloat, {{2, 8, 2}}},
    {kComplexFloat, kFloat, {{2, 8, 2}}},
    {kFloat, kComplexFloat, {{2, 8, 2}}},
#else
    {k8, k4, {{4, 16, 16}}},
    {k8, k8, {{2, 8, 8}, {4, 8, 8}, {8, 8, 8}, {4, 16, 8, kDense | kSparse}, {8, 16, 8, kSparse}}},
    {k16, k8, {{4, 4, 8}, {8, 4, 8}, {4, 8, 8, kDense | kWide | kAnyTag}, {2, 8, 8, kDense | kSimulatorOnly},
               {2, 16, 8, kSparse | kWide | kAnyTag}, {4, 16, 8, kSparse | kWide | kAnyTag}}},
    {k8, k16, {{8, 2, 8}, {4, 4, 8, kDense | kWide}}},
    {k16, k16, {{4, 2, 8}, {8, 1, 8}, {8, 2, 8},
                {2, 4, 8, kDense | kWide | kAnyTag}, {4, 4, 8, kDense | kWide | kAnyTag},
                {2, 8, 8, kSparse | kWide | kAnyTag}, {4, 8, 8, kSparse | kWide | kAnyTag}}},
    {k32, k16, {{2, 4, 8}, {4, 1, 8}, {4, 2, 8}, {4, 4, 8}}},
    {k16, k32, {{4, 4, 8}}},
    {k32, k32, {{4, 1, 8}, {4, 2, 8}, {4, 4, 4}, {4, 4, 8}, {8, 2, 8}}},
    {kBfloat, kBfloat, {{4, 8, 4}, {4, 8, 8}, {8, 1, 8}, {8, 8, 4}, {8, 8, 8}}},
    {kFloat, kFloat, {{4, 1, 4}, {4, 1, 8}, {4, 8, 4}}},
    {kBlock, kBlock, {{8, 8, 8}, {8, 8, 16}}},
    {kBfloat, kBlock, {{8, 8, 8}}},
    {kComplex16, k16, {{2, 4, 8}, {4, 4, 8}}},
    {kComplex16, kComplex16, {{1, 4, 8}, {2, 2, 16}}},
    {kComplex32, kComplex16, {{1, 2, 4}, {1, 2, 8}, {1, 2, 16}}},
    {kComplex32, kComplex32, {{1, 2, 8}}},
#endif
};
// clang-format on

}  // namespace shapes

// The shape's traits, or zero if the architecture lacks it.
constexpr unsigned matrix_traits(Family a, Family b, unsigned m, unsigned k, unsigned n) {
  for (const MatrixShapes& row : shapes::kOfArchitecture) {
    if (row.a != a || row.b != b) {
      continue;
    }
    for (const MatrixShape& shape : row.shapes) {
      if (shape.m == m && shape.k == k && shape.n == n) {
        return shape.traits;
      }
    }
  }
  return 0;
}

}  // namespace aie::detail
