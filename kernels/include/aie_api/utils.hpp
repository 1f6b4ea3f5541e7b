// Printing while debugging a kernel, and loops that are unrolled or peeled.
#pragma once

#include "aie_api/aie.hpp"

namespace aie {
namespace detail {

// Integer lanes are printed times 2^scale.
template <class Values>
void print_lane(const Values& values, unsigned lane, int scale = 0) {
  if constexpr (Mask<Values>) {
    printf("%d", values.test(lane));
  } else if constexpr (BlockFloat<ElementOf<Values>>) {
    print_lane(accum<accfloat, Values::size()>(values), lane);
  } else if constexpr (Values::is_complex()) {
    for (unsigned part = 0; part < 2; ++part) {
      putchar("( "[part]);
      print_lane(as_parts(values), 2 * lane + part, scale);
    }
    putchar(')');
  } else if constexpr (Values::is_floating_point()) {
    printf("%f", widen(values.raw())[lane]);
  } else if (scale != 0) {
    printf("%f", __builtin_ldexp(values.raw()[lane], scale));
  } else {
    printf("%lld", static_cast<long long>(values.raw()[lane]));
  }
}

// The prefix comes before the first row, and the others line up under it.
template <class Values>
void print_rows(const Values& values, unsigned columns, int scale, bool newline, const char* prefix) {
  const int indent = printf("%s", prefix == nullptr ? "" : prefix);
  for (unsigned lane = 0; lane < Values::size(); ++lane) {
    if (lane > 0 && lane % columns == 0) {
      printf("\n%*s", indent, "");
    }
    print_lane(values, lane, scale);
    putchar(' ');
  }
  fputs(newline ? "\n" : "", stdout);
}

}  // namespace detail

template <class Values>
void print(const Values& values, bool newline = false, const char* prefix = nullptr) {
  detail::print_rows(values, Values::size(), 0, newline, prefix);
}

template <class T, unsigned N>
void print_fixed(const vector<T, N>& v, int scale, bool newline = false, const char* prefix = nullptr) {
  detail::print_rows(v, N, scale, newline, prefix);
}

template <class Values>
void print_matrix(const Values& values, unsigned columns, const char* prefix = nullptr) {
  detail::print_rows(values, columns, 0, true, prefix);
}

using Utils::circular_index;
using Utils::loop_options;
using Utils::unroll_for;
using Utils::unroll_for_2d;
using Utils::unroll_times;
using Utils::unroll_times_2d;
using LoopOptions = loop_options;

// A loop that may run only once is not peeled.
template <unsigned LeastCount, loop_options Options = loop_options{}, class Body>
TILEWRIGHT_INLINE void pipelined_loop(unsigned count, Body&& body) {
  Utils::run_peeled<LeastCount>(count,
                                Utils::PeeledBody<(LeastCount > 1 ? Options : loop_options{}), Body>{body});
}

template <unsigned LeastCount, loop_options Options = loop_options{}, class Body>
TILEWRIGHT_INLINE void peeled_loop(unsigned count, Body&& body) {
  pipelined_loop<LeastCount, Options>(count, body);
}

template <unsigned LeastCount, loop_options First = loop_options{}, loop_options Second = loop_options{},
          class A, class B>
TILEWRIGHT_INLINE void pipelined_loops(unsigned count, A&& a, B&& b) {
  Utils::run_peeled<LeastCount>(count, Utils::PeeledBody<First, A>{a}, Utils::PeeledBody<Second, B>{b});
}

template <unsigned LeastCount, loop_options First = loop_options{}, loop_options Second = loop_options{},
          loop_options Third = loop_options{}, class A, class B, class C>
TILEWRIGHT_INLINE void pipelined_loops(unsigned count, A&& a, B&& b, C&& c) {
  Utils::run_peeled<LeastCount>(count, Utils::PeeledBody<First, A>{a}, Utils::PeeledBody<Second, B>{b},
                                Utils::PeeledBody<Third, C>{c});
}

namespace utils {

enum class AIE_RegFile { REGFILES };

// A hint to the device's register allocator.
template <auto..., class T>
TILEWRIGHT_INLINE T&& locate_in_register(T&& value) {
  return static_cast<T&&>(value);
}

}  // namespace utils
}  // namespace aie
