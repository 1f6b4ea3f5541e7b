// The stages of a decimation-in-time FFT, in Stockham's order: no stage needs a bit reversal.
//
// A stage of radix R and vectorization V takes groups of R * V inputs. Butterfly j reads input j % V of each
// run of V in group j / V, multiplies them by that group's twiddles, and writes output j of each R-th of the
// result.
#pragma once

#include <array>
#include <cassert>

#include "tilewright/aie/multiply.h"

namespace aie {
namespace detail {

// The arithmetic of one stage, on a batch of butterflies.
template <unsigned Radix, class Input, class Twiddle>
class Butterflies {
  static constexpr bool kFloating = Floating<Part<Input>>;

 public:
  static constexpr unsigned kBatch = 8;
  using Sums = accum<std::conditional_t<kFloating, caccfloat, cacc64>, kBatch>;

  TILEWRIGHT_INLINE Butterflies(unsigned twiddle_shift, bool inverse)
      : twiddle_shift_(twiddle_shift), inverse_(inverse) {}

  // The first input of each butterfly, which has no twiddle.
  TILEWRIGHT_INLINE Sums untwiddled(const vector<Input, kBatch>& x) const { return Sums(x, twiddle_shift_); }

  TILEWRIGHT_INLINE Sums twiddled(const vector<Input, kBatch>& x, const vector<Twiddle, kBatch>& w) const {
    return aie::mul(x, Conjugate{w, inverse_});
  }

  TILEWRIGHT_INLINE Sums output(const Sums (&terms)[Radix], unsigned k) const {
    Sums sum = terms[0];
    for (unsigned m = 1; m < Radix; ++m) {
      if constexpr (Radix % 2 == 0) {
        sum = aie::add(sum, quarter_turns(terms[m], k * m * (4 / Radix)));
      } else if (k == 0) {
        sum = aie::add(sum, terms[m]);
      } else {
        // The second product takes a vector, so the term is rounded first.
        const unsigned power = k * m % Radix;
        const bool mirrored = power > Radix / 2;
        sum = aie::msc(
            sum, terms[m].template to_vector<std::conditional_t<kFloating, Input, cint32>>(twiddle_shift_),
            Conjugate{negated_root(mirrored ? Radix - power : power), mirrored != inverse_});
      }
    }
    return sum;
  }

 private:
  // Times (-j)^turns, or j^turns for the inverse. This is exact.
  TILEWRIGHT_INLINE Sums quarter_turns(const Sums& z, unsigned turns) const {
    turns = (inverse_ ? -turns : turns) % 4;
    const auto re = parts_of<kReal, ElementOf<Sums>, kBatch>(z.raw());
    const auto im = parts_of<kImaginary, ElementOf<Sums>, kBatch>(z.raw());
    const Sums turned = turns % 2 == 0 ? z : Sums::from_stored(interleaved(im, -re));
    return turns < 2 ? turned : aie::neg(turned);
  }

  // -exp(-2 pi j power / Radix), to the digits that the device uses.
  TILEWRIGHT_INLINE Twiddle negated_root(unsigned power) const {
    using T = Part<Twiddle>;
    const unsigned row = Radix == 3 ? 0 : power;
    if constexpr (std::is_same_v<T, float>) {
      constexpr Twiddle kRoots[] = {
          {0.5f, 0.866025388f}, {-0.309016994f, 0.951056516f}, {0.809016994f, 0.587785252f}};
      return kRoots[row];
    } else if constexpr (Bfloat<T>) {
      constexpr Twiddle kRoots[] = {
          {0.5f, 0.86328125f}, {-0.30859375f, 0.94921875f}, {0.80859375f, 0.5859375f}};
      return kRoots[row];
    } else {
      constexpr cint16 kRoots[] = {{16384, 28378}, {-10126, 31164}, {26510, 19261}};
      const cint32 root =
          sizeof(T) == 4 ? cint32{1 << 30, 1859775393} : cint32{kRoots[row].real, kRoots[row].imag};
      const unsigned spare = kBits<T> - 1 - twiddle_shift_;
      return {T(root.real >> spare), T(root.imag >> spare)};
    }
  }

  unsigned twiddle_shift_;
  bool inverse_;
};

// Out of line, and with the vectorization as an argument, so that the stages of one FFT share their code.
template <unsigned Radix, class Input, class Output, class Twiddle>
__attribute__((noinline)) void run_butterflies(const Input* x, const Twiddle* const* twiddles, unsigned n,
                                               unsigned vectorization, unsigned twiddle_shift, unsigned shift,
                                               bool inverse, Output* out) {
  using Stage = Butterflies<Radix, Input, Twiddle>;
  const Stage stage(twiddle_shift, inverse);
  for (unsigned first = 0; first < n / Radix; first += Stage::kBatch) {
    typename Stage::Sums terms[Radix];
#pragma nounroll
    for (unsigned m = 0; m < Radix; ++m) {
      vector<Input, Stage::kBatch> inputs;
      vector<Twiddle, Stage::kBatch> factors;
      for (unsigned lane = 0; lane < Stage::kBatch; ++lane) {
        const unsigned group = (first + lane) / vectorization;
        inputs.set(x[(group * Radix + m) * vectorization + (first + lane) % vectorization], lane);
        if (m > 0) {
          factors.set(twiddles[m - 1][group], lane);
        }
      }
      terms[m] = m == 0 ? stage.untwiddled(inputs) : stage.twiddled(inputs, factors);
    }
#pragma nounroll
    for (unsigned k = 0; k < Radix; ++k) {
      stage.output(terms, k).template to_vector<Output>(shift).store(out + k * (n / Radix) + first);
    }
  }
}

// `twiddles` are the tables for inputs 1 to Radix - 1 of a butterfly.
template <unsigned Radix, unsigned Vectorization, class Input, class Output, class Twiddle>
TILEWRIGHT_INLINE void fft_stage(const Input* x, std::array<const Twiddle*, Radix - 1> twiddles, unsigned n,
                                 unsigned twiddle_shift, unsigned shift, bool inverse, Output* out) {
  constexpr unsigned kWidth = kAie2p ? 16 : 8;  // The butterflies that the device does at once.
  constexpr bool kWhole = Vectorization > 0 && Vectorization % kWidth == 0;
  static_assert(Complex<Input> && Complex<Output> && Complex<Twiddle> &&
                    (Floating<Part<Input>> || Floating<Part<Output>> || Floating<Part<Twiddle>>
                         ? std::is_same_v<Input, Output> && std::is_same_v<Input, Twiddle>
                         : true),
                "these FFT types are not supported: use cint16 and cint32, or one complex float type");
  static_assert(!std::is_same_v<Twiddle, cint32> ||
                    (!kAie2p && Radix != 5 && (kWhole || std::is_same_v<Input, cint32>)),
                "cint32 twiddles are not supported for this stage on this architecture: use cint16 ones");
  static_assert(kWhole || (Radix == 2 && kWidth % Vectorization == 0) ||
                    (Radix == 4 && (Vectorization == 1 || Vectorization == 4)),
                "this vectorization is not supported: use a multiple of 8 on AIE2 or of 16 on AIE2P, "
                "or else a power of two for radix 2, and 1 or 4 for radix 4");
  [[maybe_unused]] constexpr unsigned kStep =
      kWhole                                                              ? Vectorization
      : Radix == 4 && Vectorization == 1 && std::is_same_v<Input, cint32> ? 8
                                                                          : kWidth;
  assert(n > 0 && n % (Radix * kStep) == 0 && "the FFT's size does not suit this stage");
  if constexpr (Vectorization == 1) {
    for (const Twiddle*& table : twiddles) {
      table = aligned_address(table, kStep * sizeof(Twiddle));
    }
  }
  run_butterflies<Radix>(aligned_address(x, kWidth * sizeof(Input)), twiddles.data(), n, Vectorization,
                         twiddle_shift, shift, inverse, aligned_address(out, kStep * sizeof(Output)));
}

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define TILEWRIGHT_LIST(...) __VA_ARGS__
#define TILEWRIGHT_FFT_STAGE(radix, tables, ...)                                                          \
  template <unsigned Vectorization, class Input, class Output, class Twiddle>                             \
  TILEWRIGHT_INLINE void fft_dit_r##radix##_stage(const Input* x, __VA_ARGS__, unsigned n,                \
                                                  unsigned shift_tw, unsigned shift, bool inverse,        \
                                                  Output* out) {                                          \
    detail::fft_stage<radix, Vectorization, Input, Output, Twiddle>(x, {TILEWRIGHT_LIST tables}, n,       \
                                                                    shift_tw, shift, inverse, out);       \
  }                                                                                                       \
  template <unsigned Vectorization, class Input, class Output, class Twiddle>                             \
    requires detail::Floating<detail::Part<Input>>                                                        \
  TILEWRIGHT_INLINE void fft_dit_r##radix##_stage(const Input* x, __VA_ARGS__, unsigned n, bool inverse,  \
                                                  Output* out) {                                          \
    detail::fft_stage<radix, Vectorization, Input, Output, Twiddle>(x, {TILEWRIGHT_LIST tables}, n, 0, 0, \
                                                                    inverse, out);                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
TILEWRIGHT_FFT_STAGE(2, (tw), const Twiddle* tw)
TILEWRIGHT_FFT_STAGE(3, (tw0, tw1), const Twiddle* tw0, const Twiddle* tw1)
// The API takes the first two tables of this radix in the other order.
TILEWRIGHT_FFT_STAGE(4, (tw1, tw0, tw2), const Twiddle* tw0, const Twiddle* tw1, const Twiddle* tw2)
TILEWRIGHT_FFT_STAGE(5, (tw0, tw1, tw2, tw3), const Twiddle* tw0, const Twiddle* tw1, const Twiddle* tw2,
                     const Twiddle* tw3)
#undef TILEWRIGHT_FFT_STAGE
#undef TILEWRIGHT_LIST

}  // namespace aie
