// Makes scalar bfloat16 behave as on the core: conversions at run time obey the rounding mode, and the C
// library's functions accept it.
#pragma once

#include <math.h>
#include <stdlib.h>

#include "tilewright/core_semantics.h"

// Clang calls these two for a conversion that it makes up itself, such as of a compiler vector's lanes.
extern "C" __attribute__((used, visibility("hidden"))) inline bfloat16 __truncsfbf2(float value) {
  namespace lanes = tilewright::lanes;
  return __builtin_bit_cast(bfloat16, uint16(lanes::narrow(lanes::Floats<1>(value))[0]));
}

extern "C" __attribute__((used, visibility("hidden"))) inline bfloat16 __truncdfbf2(double value) {
  return __truncsfbf2(static_cast<float>(value));
}

// Without these, a call would be ambiguous between float, double and long double.
#define TILEWRIGHT_BFLOAT_FUNCTION(name)                  \
  namespace std {                                         \
  template <class... Arguments>                           \
    requires(tilewright::lanes::Bfloat<Arguments> || ...) \
  constexpr auto name(Arguments... arguments) {           \
    return name(static_cast<float>(arguments)...);        \
  }                                                       \
  }                                                       \
  using std::name;
// NOLINTBEGIN(bugprone-std-namespace-modification): kernels call these as std::name
TILEWRIGHT_BFLOAT_FUNCTION(abs)
TILEWRIGHT_BFLOAT_FUNCTION(acos)
TILEWRIGHT_BFLOAT_FUNCTION(acosh)
TILEWRIGHT_BFLOAT_FUNCTION(asin)
TILEWRIGHT_BFLOAT_FUNCTION(asinh)
TILEWRIGHT_BFLOAT_FUNCTION(atan)
TILEWRIGHT_BFLOAT_FUNCTION(atan2)
TILEWRIGHT_BFLOAT_FUNCTION(atanh)
TILEWRIGHT_BFLOAT_FUNCTION(cbrt)
TILEWRIGHT_BFLOAT_FUNCTION(ceil)
TILEWRIGHT_BFLOAT_FUNCTION(copysign)
TILEWRIGHT_BFLOAT_FUNCTION(cos)
TILEWRIGHT_BFLOAT_FUNCTION(cosh)
TILEWRIGHT_BFLOAT_FUNCTION(erf)
TILEWRIGHT_BFLOAT_FUNCTION(erfc)
TILEWRIGHT_BFLOAT_FUNCTION(exp)
TILEWRIGHT_BFLOAT_FUNCTION(exp2)
TILEWRIGHT_BFLOAT_FUNCTION(expm1)
TILEWRIGHT_BFLOAT_FUNCTION(fabs)
TILEWRIGHT_BFLOAT_FUNCTION(fdim)
TILEWRIGHT_BFLOAT_FUNCTION(floor)
TILEWRIGHT_BFLOAT_FUNCTION(fma)
TILEWRIGHT_BFLOAT_FUNCTION(fmax)
TILEWRIGHT_BFLOAT_FUNCTION(fmin)
TILEWRIGHT_BFLOAT_FUNCTION(fmod)
TILEWRIGHT_BFLOAT_FUNCTION(hypot)
TILEWRIGHT_BFLOAT_FUNCTION(isfinite)
TILEWRIGHT_BFLOAT_FUNCTION(isinf)
TILEWRIGHT_BFLOAT_FUNCTION(isnan)
TILEWRIGHT_BFLOAT_FUNCTION(log)
TILEWRIGHT_BFLOAT_FUNCTION(log10)
TILEWRIGHT_BFLOAT_FUNCTION(log1p)
TILEWRIGHT_BFLOAT_FUNCTION(log2)
TILEWRIGHT_BFLOAT_FUNCTION(lrint)
TILEWRIGHT_BFLOAT_FUNCTION(lround)
TILEWRIGHT_BFLOAT_FUNCTION(nearbyint)
TILEWRIGHT_BFLOAT_FUNCTION(pow)
TILEWRIGHT_BFLOAT_FUNCTION(remainder)
TILEWRIGHT_BFLOAT_FUNCTION(rint)
TILEWRIGHT_BFLOAT_FUNCTION(round)
TILEWRIGHT_BFLOAT_FUNCTION(signbit)
TILEWRIGHT_BFLOAT_FUNCTION(sin)
TILEWRIGHT_BFLOAT_FUNCTION(sinh)
TILEWRIGHT_BFLOAT_FUNCTION(sqrt)
TILEWRIGHT_BFLOAT_FUNCTION(tan)
TILEWRIGHT_BFLOAT_FUNCTION(tanh)
TILEWRIGHT_BFLOAT_FUNCTION(trunc)
// NOLINTEND(bugprone-std-namespace-modification)
#undef TILEWRIGHT_BFLOAT_FUNCTION
