// Sliding multiplies: filters over one channel, or over several that are interleaved.
#pragma once

#include "tilewright/aie/factors.h"

namespace aie {
namespace detail {

TILEWRIGHT_DEVICE_RULE(fits_the_registers,
                       "a sliding multiply takes 512 bits of coefficients and 1024 of data")

// The three products of a sliding multiply. Its starts count groups of Channels lanes.
template <unsigned Lanes, unsigned Channels, unsigned Points, Walk CoeffPath, Walk DataPath, class Coeff,
          class Data, class Tag>
struct SlidingProducts {
  using coeff_type = Coeff;
  using data_type = Data;
  using accum_type = accum<ProductTag<Coeff, Data, Tag>, Lanes>;
  static constexpr unsigned lanes = Lanes;
  static constexpr unsigned points = Points;

  template <Accum Acc, VectorFactor C, VectorFactor D>
  TILEWRIGHT_INLINE static auto mac(const Acc& accumulator, const C& coefficients, unsigned start,
                                    const D& data, unsigned data_start) {
    static_assert(std::is_same_v<PlainElement<C>, Coeff> && std::is_same_v<PlainElement<D>, Data>,
                  "the vectors must have the lane types of the sliding multiply");
    static_assert(fits_the_registers<(Plain<C>::bits() <= 512 && Plain<D>::bits() <= 1024)>());
    using Real = WalkedProducts<Points, CoeffPath, DataPath, false, Data>;
    return add_products<Real, typename Acc::accumulator_type>(
        accumulator, coefficients, data, kSubtracts<Acc>, {start * Channels, data_start * Channels});
  }

  template <VectorFactor C, VectorFactor D>
  TILEWRIGHT_INLINE static accum_type mul(const C& coefficients, unsigned start, const D& data,
                                          unsigned data_start) {
    return mac(accum_type::from_raw(0), coefficients, start, data, data_start);
  }

  // Subtracting from zero keeps a zero sum at +0.
  template <VectorFactor C, VectorFactor D>
  TILEWRIGHT_INLINE static accum_type negmul(const C& coefficients, unsigned start, const D& data,
                                             unsigned data_start) {
    return aie::sub(accum_type::from_raw(0), mul(coefficients, start, data, data_start));
  }
};

}  // namespace detail

// out[l] is the sum over p of
// coefficients[start + p * CoeffStep] * data[data_start + l * DataStepY + p * DataStepX].
template <unsigned Lanes, unsigned Points, int CoeffStep, int DataStepX, int DataStepY, class Coeff,
          class Data, class Tag = accauto>
struct sliding_mul_ops
    : detail::SlidingProducts<Lanes, 1, Points, detail::Walk{CoeffStep, {Lanes, 0}},
                              detail::Walk{DataStepX, {Lanes, DataStepY}}, Coeff, Data, Tag> {};

// The same for each of Channels interleaved signals, with interleaved coefficients.
template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int DataStepX, int DataStepY,
          class Coeff, class Data, class Tag = std::conditional_t<sizeof(Data) == 1, acc32, acc64>>
struct sliding_mul_ch_ops
    : detail::SlidingProducts<Outputs * Channels, Channels, Points,
                              detail::Walk{Channels, {Channels, 1}, {Outputs, 0}},
                              detail::Walk{Channels, {Channels, 1}, {Outputs, Channels}}, Coeff, Data, Tag> {
  static_assert(CoeffStep == 1 && DataStepX == 1 && DataStepY == 1,
                "steps other than 1 are not supported with channels: use filter_even first");
  static_assert(std::is_integral_v<Coeff> && std::is_integral_v<Data> && sizeof(Coeff) == sizeof(Data) &&
                    (sizeof(Data) == 1
                         ? Tag::kBits <= 32 && (Channels == 8 || (Channels == 4 && !detail::kAie2p))
                         : sizeof(Data) == 2 && Tag::kBits == 64 && Channels == 8 && detail::kAie2p),
                "these channels and types are not supported on this architecture");
  static constexpr unsigned Lanes = Outputs * Channels;
};

#define TILEWRIGHT_STEPS(axes, x, y)                                                                    \
  template <unsigned Lanes, unsigned Points, int CoeffStep, int Step, class Coeff, class Data,          \
            class Tag = accauto>                                                                        \
  using sliding_mul_##axes##_ops = sliding_mul_ops<Lanes, Points, CoeffStep, x, y, Coeff, Data, Tag>;   \
  template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep, int Step, class Coeff, \
            class Data, class Tag = accauto>                                                            \
  using sliding_mul_ch_##axes##_ops =                                                                   \
      sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, x, y, Coeff, Data, Tag>;
TILEWRIGHT_STEPS(x, Step, 1)
TILEWRIGHT_STEPS(y, 1, Step)
TILEWRIGHT_STEPS(xy, Step, Step)
#undef TILEWRIGHT_STEPS

template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1, int DataStepY = DataStepX,
          class Tag = accauto, detail::VectorFactor C, detail::VectorFactor D>
TILEWRIGHT_INLINE auto sliding_mul(const C& coefficients, unsigned start, const D& data,
                                   unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, detail::PlainElement<C>,
                         detail::PlainElement<D>, Tag>::mul(coefficients, start, data, data_start);
}

template <unsigned Lanes, unsigned Points, int CoeffStep = 1, int DataStepX = 1, int DataStepY = DataStepX,
          Accum Acc, detail::VectorFactor C, detail::VectorFactor D>
TILEWRIGHT_INLINE auto sliding_mac(const Acc& accumulator, const C& coefficients, unsigned start,
                                   const D& data, unsigned data_start) {
  return sliding_mul_ops<Lanes, Points, CoeffStep, DataStepX, DataStepY, detail::PlainElement<C>,
                         detail::PlainElement<D>>::mac(accumulator, coefficients, start, data, data_start);
}

template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep = 1, int DataStepX = 1,
          int DataStepY = DataStepX, class Tag = accauto, detail::VectorFactor C, detail::VectorFactor D>
TILEWRIGHT_INLINE auto sliding_mul_ch(const C& coefficients, unsigned start, const D& data,
                                      unsigned data_start) {
  return sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, DataStepY,
                            detail::PlainElement<C>, detail::PlainElement<D>, Tag>::mul(coefficients, start,
                                                                                        data, data_start);
}

template <unsigned Outputs, unsigned Channels, unsigned Points, int CoeffStep = 1, int DataStepX = 1,
          int DataStepY = DataStepX, Accum Acc, detail::VectorFactor C, detail::VectorFactor D>
TILEWRIGHT_INLINE auto sliding_mac_ch(const Acc& accumulator, const C& coefficients, unsigned start,
                                      const D& data, unsigned data_start) {
  return sliding_mul_ch_ops<Outputs, Channels, Points, CoeffStep, DataStepX, DataStepY,
                            detail::PlainElement<C>, detail::PlainElement<D>,
                            detail::ElementOf<Acc>>::mac(accumulator, coefficients, start, data, data_start);
}

}  // namespace aie
