// The softmax of each row of a rows x length array of bfloat16 or float. Minus infinity masks an element.
#ifndef TWLIB_NUMERIC_SOFTMAX_CPP
#define TWLIB_NUMERIC_SOFTMAX_CPP

#include "numeric/lanes.h"

namespace twlib {

// e^x for x up to 0. AIE2 has no such instruction, and AIE2P's is coarse, so it is 2^whole * 2^fraction, the
// second by its Taylor series up to the given degree.
template <int Degree, unsigned Lanes>
__attribute__((always_inline)) inline aie::vector<float, Lanes> exponential(
    const aie::vector<float, Lanes>& x) {
  constexpr float kLog2OfE = 1.44269504f;
  // ln(2)^i / i!
  constexpr float kSeries[] = {
      1, 6.93147181e-1f, 2.40226507e-1f, 5.55041087e-2f, 9.61812911e-3f, 1.33335581e-3f, 1.54035304e-4f};
  constexpr int32_t kExponentBias = 127, kMantissaBits = 23;

  // The core's float product of an infinity is NaN. From -127 down, the scale below is zero.
  const auto finite = aie::max(x, -128.0f);
  const auto power = aie::max(aie::mul(finite, kLog2OfE).template to_vector<float>(), float{-kExponentBias});
  const auto whole = aie::to_fixed<int32_t>(power);
  const auto fraction = aie::sub(power, aie::to_float<float>(whole));
  auto series = aie::broadcast<float, Lanes>(kSeries[Degree]);
  for (int i = Degree - 1; i >= 0; --i) {
    const Sums<float, Lanes> term(aie::broadcast<float, Lanes>(kSeries[i]));
    series = aie::mac(term, series, fraction).template to_vector<float>();
  }
  const auto scale = aie::upshift(aie::add(whole, kExponentBias), kMantissaBits).template cast_to<float>();
  return aie::mul(series, scale).template to_vector<float>();
}

}  // namespace twlib

template <class T>
void softmax(const T* x, T* out, int32_t rows, int32_t length) {
  static_assert(twlib::kIsFloating<T>, "the elements must be bfloat16 or float");
  constexpr int kLanes = 16;
  constexpr int kDegree = std::is_same_v<T, float> ? 6 : 3;
  using Sums = twlib::Sums<T, kLanes>;
  const auto load_floats = [](const T* from, int32_t left, T padding) {
    return Sums(twlib::load_part<kLanes>(from, left, padding)).template to_vector<float>();
  };
  const T masked = -std::numeric_limits<float>::infinity();
  const twlib::NumpyModes modes;

  for (int32_t row = 0; row < rows; ++row, x += length, out += length) {
    const float largest = twlib::extreme<true>(x, length);
    if (!__builtin_isfinite(largest)) {
      // As in NumPy: such a row has no softmax.
      for (int32_t i = 0; i < length; ++i) out[i] = T(std::numeric_limits<float>::quiet_NaN());
      continue;
    }
    auto totals = aie::zeros<float, kLanes>();
    for (int32_t i = 0; i < length; i += kLanes) {
      const auto terms =
          twlib::exponential<kDegree>(aie::sub(load_floats(x + i, length - i, masked), largest));
      totals = aie::add(totals, terms);
      twlib::store_part(out + i, length - i, Sums(terms).template to_vector<T>());
    }
    const float share = 1 / aie::reduce_add(totals);
    for (int32_t i = 0; i < length; i += kLanes) {
      const auto terms = load_floats(out + i, length - i, T(0));
      twlib::store_part(out + i, length - i, aie::mul(terms, share).template to_vector<T>());
    }
  }
}

#endif
