// The one kernel behind every NumPy operator: it runs a part of a program (instructions.h) on its workspace.
// So it is compiled once for any shapes and expressions, and its size does not grow with them.
#include "tensor/floats.h"
#include "tensor/products.h"

namespace twlib::tensor {
namespace {

// Each loop is a function of its own, for the sake of `__restrict`. An array that is updated in place does no
// harm there, as no iteration reads what an earlier one wrote.
#define TWLIB_PASS __attribute__((noinline)) void

TWLIB_INLINE Lanes load(const int32_t* array, int i) { return aie::load_v<kLanes>(array + i * kLanes); }
TWLIB_INLINE void store(int32_t* array, int i, const Lanes& lanes) {
  aie::store_v(array + i * kLanes, lanes);
}

template <class Function>
TWLIB_PASS map(int32_t* __restrict to, const int32_t* __restrict a, int count, Function function) {
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i) store(to, i, function(load(a, i)));
}

template <class Function>
TWLIB_PASS map(int32_t* __restrict to, const int32_t* __restrict a, const int32_t* __restrict b,
               Repeating repeats, int count, Function function) {
  const int shift = repeats.shift, mask = repeats.mask;
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i) store(to, i, function(load(a, i), load(b, i >> shift & mask)));
}

TWLIB_PASS choose(int32_t* __restrict to, const int32_t* __restrict a, const int32_t* __restrict b,
                  Repeating for_b, const int32_t* __restrict c, Repeating for_c, int count) {
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i) {
    const LaneMask is_clear = aie::eq(load(c, i >> for_c.shift & for_c.mask), int32_t{0});
    store(to, i, where(is_clear, load(a, i), load(b, i >> for_b.shift & for_b.mask)));
  }
}

TWLIB_PASS count_up(int32_t* __restrict to, int count, Lanes lanes, int32_t step) {
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i) {
    store(to, i, lanes);
    lanes = aie::add(lanes, step);
  }
}

TWLIB_PASS move(int32_t* __restrict to, const int32_t* __restrict a, const uint8_t* __restrict table,
                int count) {
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i) store(to, i, load(a, table[i]));
}

template <class Function>
TWLIB_PASS shuffle_pairs(int32_t* __restrict to, const int32_t* __restrict a, const uint8_t* __restrict table,
                         int distance, int count, Function function) {
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i) {
    const auto [first, second] =
        function(load(a, table[2 * i]).cast_to<uint8_t>(), load(a, table[2 * i + 1]).cast_to<uint8_t>());
    const int at = i + (i & -distance);
    store(to, at, first.template cast_to<int32_t>());
    store(to, at + distance, second.template cast_to<int32_t>());
  }
}

using Pair = aie::accum<acc32, 2 * kLanes>;

template <class T>
TWLIB_PASS widen(int32_t* __restrict to, const T* __restrict a, int count, bool is_signed, int shift) {
  const int32_t mask = is_signed ? -1 : (1 << 8 * sizeof(T)) - 1;
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i) {
    const Pair wide(aie::load_v<Pair::size()>(a + i * Pair::size()), shift);
    aie::store_v(to + i * Pair::size(), aie::bit_and(mask, wide.to_vector<int32_t>()));
  }
}

template <class T>
TWLIB_PASS narrow(T* __restrict to, const int32_t* __restrict a, int count, int shift) {
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < count; ++i)
    aie::store_v(to + i * Pair::size(),
                 Pair(aie::load_v<Pair::size()>(a + i * Pair::size())).to_vector<T>(shift));
}

TWLIB_PASS look_up(int32_t* __restrict to, const int32_t* __restrict a, const int32_t* __restrict table,
                   int32_t last, int lanes) {
#pragma clang loop min_iteration_count(4)
  for (int i = 0; i < lanes; ++i) to[i] = table[a[i] & last];
}

// What is left of one positive, finite, normal float by another, which is exact.
int32_t float_modulus(int32_t a, int32_t b) {
  if (a < b || b < kLeastNormal || a >= kInfinity) return a;
  const int32_t divisor = (b & (kLeastNormal - 1)) | kLeastNormal;
  int32_t rest = (a & (kLeastNormal - 1)) | kLeastNormal, exponent = a >> 23;
  for (;; rest *= 2, --exponent) {
    if (rest >= divisor) rest -= divisor;
    if (exponent == b >> 23) break;
  }
  for (; rest < kLeastNormal && exponent > 0; rest *= 2) --exponent;
  return exponent == 0 ? 0 : ((exponent - 1) << 23) + rest;
}

// As in NumPy: a quotient is rounded down, dividing by zero gives zero, and a long shift leaves only the
// sign.
int32_t scalar(int mode, int32_t a, int32_t b) {
  const bool is_signed = (mode & kUnsigned) == 0;
  const uint32_t x = a, y = b;
  const int operation = mode & ~kUnsigned;
  if (operation == kFloatModulus) return float_modulus(a, b);
  if (operation == kShiftLeft) return y < 32 ? x << y : 0;
  if (operation == kShiftRight) return is_signed ? a >> (y < 32 ? y : 31) : y < 32 ? x >> y : 0;
  if (operation == kPower) {
    uint32_t power = 1;
    for (uint32_t square = x, left = y; left != 0; left >>= 1, square *= square)
      power *= (left & 1) != 0 ? square : 1;
    return power;
  }
  if (b == 0) return 0;
  const uint32_t dividend = is_signed && a < 0 ? -x : x, divisor = is_signed && b < 0 ? -y : y;
  const uint32_t quotient =
      is_signed && (a ^ b) < 0 ? -((dividend + divisor - 1) / divisor) : dividend / divisor;
  return operation == kFloorDivide ? quotient : x - quotient * y;
}

TWLIB_INLINE void evaluate(int32_t* to, const int32_t* a, int count, const PolynomialTable& table) {
  map(to, a, count, [&table](const Lanes& x) {
    const Lanes fixed = aie::sub(aie::to_fixed<int32_t>(x.cast_to<float>(), table.shift), table.centre);
    const Lanes sum = polynomial<kPolynomialTerms>(times(fixed, splat(table.gain), 24), table.terms);
    return aie::to_float<float>(sum, table.scale).template cast_to<int32_t>();
  });
}

// A core holds little code, so a build for the chip has only the passes that its design uses: a bit for each.
#ifndef TWLIB_OPCODES
#define TWLIB_OPCODES UINT64_MAX
#endif
#define TWLIB_CASE(name) \
  case Opcode::name:     \
    if (((TWLIB_OPCODES) >> static_cast<int>(Opcode::name) & 1) == 0) break

void run(uint8_t* workspace, int entry, int32_t edges) {
  alignas(kVectorBytes) static constexpr int32_t kFirstLanes[kLanes] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                                        8, 9, 10, 11, 12, 13, 14, 15};
  alignas(kVectorBytes) int32_t immediate[kLanes];
  const auto array = [&](int at) {
    return at == kImmediate ? immediate : reinterpret_cast<int32_t*>(workspace + at * kVectorBytes);
  };

  for (const auto* step = reinterpret_cast<const Instruction*>(workspace) + entry;
       step->opcode != Opcode::End; ++step) {
    const int mode = step->mode, count = step->count, value = step->value;
    int32_t *const to = array(step->to), *const a = array(step->a), *const b = array(step->b.at);
    const uint8_t* const table = workspace + (value & 0xFFFF);
    store(immediate, 0, splat(value));
    const auto unary = [&](auto function) __attribute__((always_inline)) { map(to, a, count, function); };
    const auto binary = [&](auto function)
                            __attribute__((always_inline)) { map(to, a, b, step->b, count, function); };
    const auto multiply = [&]<class A, class B>(A, B) __attribute__((always_inline)) {
      add_product(reinterpret_cast<SumOf<A>*>(to), reinterpret_cast<const A*>(a),
                  reinterpret_cast<const B*>(b), count, step->c.at, value);
    };
    using X = const Lanes&;

    switch (step->opcode) {
      case Opcode::End:
        break;
        TWLIB_CASE(Splat);
        count_up(to, count, splat(mode < kIfEdge || (edges >> (mode - kIfEdge) & 1) != 0 ? value : 0), 0);
        break;
        TWLIB_CASE(Iota);
        count_up(to, count, load(kFirstLanes, 0), kLanes);
        break;
        TWLIB_CASE(Move);
        move(to, a, table, count);
        break;
        TWLIB_CASE(Zip);
        shuffle_pairs(to, a, table, step->b.at, count,
                      [how = aie::interleave_zip_mode<uint8_t, kVectorBytes>(mode)](
                          const auto& x, const auto& y) { return aie::interleave_zip(x, y, how); });
        break;
        TWLIB_CASE(Unzip);
        shuffle_pairs(to, a, table, step->b.at, count,
                      [how = aie::interleave_unzip_mode<uint8_t, kVectorBytes>(mode)](
                          const auto& x, const auto& y) { return aie::interleave_unzip(x, y, how); });
        break;
        TWLIB_CASE(Widen);
        if (mode == 1) {
          widen(to, reinterpret_cast<const int8_t*>(a), count, step->b.at != 0, value);
        } else {
          widen(to, reinterpret_cast<const int16_t*>(a), count, step->b.at != 0, value);
        }
        break;
        TWLIB_CASE(Narrow);
        if (mode == 1) {
          narrow(reinterpret_cast<int8_t*>(to), a, count, value);
        } else {
          narrow(reinterpret_cast<int16_t*>(to), a, count, value);
        }
        break;
        TWLIB_CASE(Add);
        binary([](X x, X y) { return aie::add(x, y); });
        break;
        TWLIB_CASE(Subtract);
        binary([](X x, X y) { return aie::sub(x, y); });
        break;
        TWLIB_CASE(Multiply);
        binary([=](X x, X y) { return times(x, y, mode); });
        break;
        TWLIB_CASE(And);
        binary([](X x, X y) { return aie::bit_and(x, y); });
        break;
        TWLIB_CASE(Or);
        binary([](X x, X y) { return aie::bit_or(x, y); });
        break;
        TWLIB_CASE(Xor);
        binary([](X x, X y) { return aie::bit_xor(x, y); });
        break;
        TWLIB_CASE(Maximum);
        binary([](X x, X y) { return aie::max(x, y); });
        break;
        TWLIB_CASE(Minimum);
        binary([](X x, X y) { return aie::min(x, y); });
        break;
        TWLIB_CASE(Compare);
        binary([=](X x, X y) { return outcome_of(x, y, mode); });
        break;
        TWLIB_CASE(Select);
        choose(to, a, b, step->b, array(step->c.at), step->c, count);
        break;
        TWLIB_CASE(Shift);
        unary([=, up = step->b.at](X x) {
          return aie::bit_and(value, aie::downshift(aie::upshift(x, up), mode));
        });
        break;
        TWLIB_CASE(Scalar);
        for (int i = 0; i < count * kLanes; ++i)
          to[i] = scalar(mode, a[i], b[(i / kLanes >> step->b.shift & step->b.mask) * kLanes + i % kLanes]);
        break;
        TWLIB_CASE(Lookup);
        look_up(to, a, b, value, count * kLanes);
        break;
        TWLIB_CASE(Count);
        for (int i = 0; i < value; ++i) {
          if (a[i] >= 0) ++to[a[i]];
        }
        break;
        TWLIB_CASE(Trap);
#ifdef TILEWRIGHT_AIE_ARCH  // An NPU has no way to tell its host.
        for (int i = 0; i < value; ++i) {
          if (a[i] != 0) __builtin_trap();
        }
#endif
        break;
        TWLIB_CASE(FloatAdd);
        binary([](X x, X y) { return aie::add(x.cast_to<float>(), y.cast_to<float>()).cast_to<int32_t>(); });
        break;
        TWLIB_CASE(BfloatMultiply);
        binary([](X x, X y) {
          return aie::mul(upper_halves(x), upper_halves(y)).to_vector<float>().cast_to<int32_t>();
        });
        break;
        TWLIB_CASE(ExactFloatAdd);
        binary([](X x, X y) { return float_sum(x, y); });
        break;
        TWLIB_CASE(FloatMultiply);
        binary([](X x, X y) { return float_product(x, y); });
        break;
        TWLIB_CASE(FloatDivide);
        binary([](X x, X y) { return float_quotient(x, y); });
        break;
        TWLIB_CASE(FloatCompare);
        binary([=](X x, X y) { return float_outcome(x, y, mode); });
        break;
        TWLIB_CASE(RoundToBfloat);
        unary([](X x) { return rounded_to_bfloat(x); });
        break;
        TWLIB_CASE(ToFloat);
        unary([=](X x) { return aie::to_float<float>(x, mode).cast_to<int32_t>(); });
        break;
        TWLIB_CASE(ToInteger);
        unary([](X x) { return aie::to_fixed<int32_t>(x.cast_to<float>()); });
        break;
        TWLIB_CASE(Exp);
        unary([](X x) { return float_exp(x); });
        break;
        TWLIB_CASE(Polynomial);
        evaluate(to, a, count, *reinterpret_cast<const PolynomialTable*>(table));
        break;
        TWLIB_CASE(ProductOfBytes);
        multiply(int8_t{}, int8_t{});
        break;
        TWLIB_CASE(ProductOfMixedBytes);
        multiply(uint8_t{}, int8_t{});
        break;
        TWLIB_CASE(ProductOfUnsignedBytes);
        multiply(uint8_t{}, uint8_t{});
        break;
        TWLIB_CASE(ProductOfShorts);
        multiply(int16_t{}, int16_t{});
        break;
        TWLIB_CASE(ProductOfBfloats);
        multiply(bfloat16{}, bfloat16{});
        break;
    }
  }
}

}  // namespace

}  // namespace twlib::tensor

// `edges` has a bit for each axis along which the tile overlaps the one before.
extern "C" void compute(uint8_t* workspace, int32_t entry, int32_t edges) {
  twlib::tensor::run(workspace, entry, edges);
}
