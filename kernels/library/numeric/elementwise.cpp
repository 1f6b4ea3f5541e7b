// Operations on each of `count` elements: integers of up to 32 bits, which wrap round, bfloat16 or float.
#ifndef TWLIB_NUMERIC_ELEMENTWISE_CPP
#define TWLIB_NUMERIC_ELEMENTWISE_CPP

#include "numeric/lanes.h"
#include "twlib/blocks.h"

template <class T>
void add(const T* a, const T* b, T* out, int32_t count) {
  const twlib::NumpyModes modes;
  const auto sum = [](const auto& x, const auto& y) { return aie::add(x, y); };
  twlib::map_vectors<twlib::kLanes / sizeof(T)>(sum, count, out, a, b);
}

template <class T>
void multiply(const T* a, const T* b, T* out, int32_t count) {
  const twlib::NumpyModes modes;
  const auto product = [](const auto& x, const auto& y) { return aie::mul(x, y).template to_vector<T>(); };
  twlib::map_vectors<twlib::kLanes / sizeof(T)>(product, count, out, a, b);
}

template <class T>
void relu(const T* x, T* out, int32_t count) {
  const auto rectified = [](const auto& lanes) {
    if constexpr (twlib::kIsFloating<T>) {
      // The core's maximum takes a NaN with a sign for a negative number. As an integer, it is above -inf.
      using Bits = twlib::Bits<T>;
      constexpr Bits kMinusInfinity = std::numeric_limits<Bits>::min() | twlib::kInfinityBits<T>;
      const auto bits = lanes.template cast_to<Bits>();
      return aie::select(Bits{0}, bits, aie::gt(bits, kMinusInfinity)).template cast_to<T>();
    } else {
      return aie::max(lanes, T(0));
    }
  };
  twlib::map_vectors<twlib::kLanes / sizeof(T)>(rectified, count, out, x);
}

#endif
