// Loops that are unrolled or peeled at compile time. aie_api/utils.hpp gives them their public names.
#pragma once

#include <algorithm>
#include <utility>

#include "tilewright/scalars.h"

namespace aie {
namespace detail::utils {

// The index of an unrolled loop, which is a constant expression even as a parameter.
template <class T, T Start, T End, T Value>
struct UnrolledIndex {
  constexpr operator T() const { return Value; }
  static constexpr T min() { return Start; }
  static constexpr T max() { return End; }
  static constexpr T current() { return Value; }
};

// A body may take its indices as they are, as integral constants, or not at all.
template <class Body, class... Index>
TILEWRIGHT_INLINE constexpr void call_with(Body& body, Index... indices) {
  if constexpr (std::is_invocable_v<Body&, Index...>) {
    body(indices...);
  } else if constexpr (std::is_invocable_v<Body&>) {
    body();
  } else {
    body(std::integral_constant<decltype(Index::current()), Index::current()>{}...);
  }
}

template <class T, T Start, T End, T Step, class Body, int... Turn>
TILEWRIGHT_INLINE constexpr void take_turns([[maybe_unused]] Body& body,
                                            std::integer_sequence<int, Turn...>) {
  (call_with(body, UnrolledIndex<T, Start, End, T(Start + Turn * Step)>{}), ...);
}

template <class T, T Start, T End, T Step = 1, class Body>
TILEWRIGHT_INLINE constexpr void unroll_for(Body&& body) {
  static_assert(Step != 0, "an unrolled loop needs a step other than zero");
  constexpr int64_t kStep = Step;
  constexpr int64_t kTurns = (int64_t(End) - int64_t(Start) + kStep - (kStep > 0 ? 1 : -1)) / kStep;
  take_turns<T, Start, End, Step>(body, std::make_integer_sequence<int, (kTurns > 0 ? kTurns : 0)>{});
}

template <class T, T StartY, T EndY, T StepY, T StartX, T EndX, T StepX, class Body>
TILEWRIGHT_INLINE constexpr void unroll_for_2d(Body&& body) {
  unroll_for<T, StartY, EndY, StepY>(
      [&](auto y) { unroll_for<T, StartX, EndX, StepX>([&](auto x) { call_with(body, y, x); }); });
}

template <unsigned Times, class Body>
TILEWRIGHT_INLINE constexpr void unroll_times(Body&& body) {
  unroll_for<unsigned, 0, Times>(body);
}

template <unsigned TimesY, unsigned TimesX, class Body>
TILEWRIGHT_INLINE constexpr void unroll_times_2d(Body&& body) {
  unroll_for_2d<unsigned, 0, TimesY, 1, 0, TimesX, 1>(body);
}

// Counts up to Size, or to the size that it is given, and starts again.
template <unsigned Size = ~0u>
class circular_index {
 public:
  constexpr circular_index()
    requires(Size != ~0u)
  = default;
  constexpr circular_index(unsigned size)
    requires(Size == ~0u)
      : size_(size) {}

  constexpr operator unsigned() const { return value_; }
  constexpr circular_index& operator++() {
    value_ = value_ + 1 == size_ ? 0 : value_ + 1;
    return *this;
  }
  constexpr circular_index operator++(int) {
    const circular_index before = *this;
    ++*this;
    return before;
  }

 private:
  unsigned size_ = Size, value_ = 0;
};

struct loop_options {
  unsigned peel_front = 0;
  unsigned peel_back = 0;
  int preamble_offset = 0;
};

enum class LoopPart { kFront, kLoop, kBack };

// The index of a peeled loop. IsEnd marks the first turn of the front and the last of the back.
template <LoopPart Where, bool IsEnd = false>
struct PeeledIndex {
  constexpr operator int() const { return value; }
  static constexpr bool in_front() { return Where == LoopPart::kFront; }
  static constexpr bool in_loop() { return Where == LoopPart::kLoop; }
  static constexpr bool in_back() { return Where == LoopPart::kBack; }
  static constexpr bool first_iter() { return in_front() && IsEnd; }
  static constexpr bool last_iter() { return in_back() && IsEnd; }

  unsigned value;
};

// In the front, the index is a constant expression too.
template <unsigned Value>
struct FrontIndex : PeeledIndex<LoopPart::kFront, Value == 0> {
  constexpr operator int() const { return Value; }
};

// One body of several that run in step. Those with longer fronts start earlier.
template <loop_options Options, class Body>
struct PeeledBody {
  static constexpr unsigned kFront = Options.peel_front, kBack = Options.peel_back;

  template <unsigned TurnsToLoop>
  TILEWRIGHT_INLINE void front() const {
    if constexpr (TurnsToLoop <= kFront) {
      body(FrontIndex<kFront - TurnsToLoop>{{kFront - TurnsToLoop}});
    }
  }

  TILEWRIGHT_INLINE void loop(unsigned turn) const { body(PeeledIndex<LoopPart::kLoop>{kFront + turn}); }

  template <unsigned Turn>
  TILEWRIGHT_INLINE void back([[maybe_unused]] unsigned count) const {
    if constexpr (Turn < kBack) {
      body(PeeledIndex < LoopPart::kBack, Turn + 1 == kBack > {count - kBack + Turn});
    }
  }

  Body& body;
};

template <unsigned LeastCount, class... Bodies>
TILEWRIGHT_INLINE void run_peeled(unsigned count, Bodies... bodies) {
  constexpr unsigned kFront = std::max({Bodies::kFront...}), kBack = std::max({Bodies::kBack...});
  constexpr unsigned kPeeled = std::max({(Bodies::kFront + Bodies::kBack)...});
  static_assert(((Bodies::kFront + Bodies::kBack == kPeeled) && ...),
                "the loops must peel as many turns each");
  static_assert(kPeeled <= LeastCount, "a loop cannot peel more turns than its least count");
  unroll_times<kFront>([&](auto turn) { (bodies.template front<kFront - turn>(), ...); });
  for (unsigned turn = 0; turn < count - kPeeled; ++turn) {
    (bodies.loop(turn), ...);
  }
  unroll_times<kBack>([&](auto turn) { (bodies.template back<turn>(count), ...); });
}

}  // namespace detail::utils

namespace Utils = detail::utils;

}  // namespace aie
