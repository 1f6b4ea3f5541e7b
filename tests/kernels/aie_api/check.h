// A small harness for programs that are compiled like kernels. It depends on no test library, because each
// program is compiled for several instruction sets and both architectures.
#pragma once

#include <aie_api/aie.hpp>

#define OUT_OF_LINE __attribute__((noinline))

// A lane's integer value or, for floats, its bit pattern widened to binary32.
using Value = int64_t;

struct LaneType {
  int bits;
  bool is_signed;
  bool is_float;
};

template <class T>
constexpr LaneType kTypeOf{aie::detail::kBits<T>, aie::detail::kSigned<T>,
                           aie::detail::VectorOrAccum<T, 32>::is_floating_point()};

// The lanes of a vector, decoded from its bytes without the code under test.
struct Lanes {
  template <class V>
  Lanes(const V& v) : Lanes(&v, V::size(), kTypeOf<typename V::value_type>) {}
  Lanes(const void* bytes, int lanes, LaneType type);

  Value operator[](int lane) const { return values[lane]; }

  Value values[256];
  int count;
  bool is_float;
};

// A borrowed function from a lane number to its expected value.
struct Rule {
  template <class F>
  Rule(const F& f)
      : closure(&f), call([](const void* p, int i) -> Value { return (*static_cast<const F*>(p))(i); }) {}

  const void* closure;
  Value (*call)(const void*, int);
};

void expect_equal(Value actual, Value expected, const char* what, int line);
void expect_lanes(const Lanes& actual, Rule rule, const char* what, int line);
void expect_first_lanes(const Lanes& actual, std::initializer_list<Value> expected, const char* what,
                        int line);

#define EXPECT_EQ(actual, expected) expect_equal(actual, expected, #actual, __LINE__)
// `rule` is an expression in the lane number `i`.
#define EXPECT_LANES(actual, rule) \
  expect_lanes(actual, [&]([[maybe_unused]] int i) -> Value { return rule; }, #actual, __LINE__)
#define EXPECT_FIRST(actual, ...) expect_first_lanes(actual, {__VA_ARGS__}, #actual, __LINE__)

// Seeded random lanes, rich in the values at which rules change: extremes, ties, subnormals, infinities and
// NaN. Ordinary floats have nearby exponents, so that their sums round.
enum class Floats { kOrdinary, kAny };
void fill_random(void* bytes, int lanes, LaneType type, Floats floats);
uint64_t random_bits();

template <class T, unsigned N>
auto random_lanes(Floats floats = Floats::kAny) {
  aie::detail::VectorOrAccum<T, N> v;
  fill_random(&v, N, kTypeOf<T>, floats);
  return v;
}

// A vector and its decoded lanes.
template <class T, unsigned N>
struct Sample {
  explicit Sample(Floats floats = Floats::kAny) : v(random_lanes<T, N>(floats)), lanes(v) {}
  Value operator[](int lane) const { return lanes[lane]; }

  aie::detail::VectorOrAccum<T, N> v;
  Lanes lanes;
};

// Hides a value from the optimiser.
template <class T>
T opaque(T value) {
  asm volatile("" : "+m"(value));
  return value;
}

template <class T, unsigned N>
auto counting() {
  aie::vector<T, N> v;
  for (unsigned i = 0; i < N; ++i) {
    v[i] = i;
  }
  return opaque(v);
}

inline Value bits_of(float x) { return __builtin_bit_cast(uint32, x); }
inline float float_of(Value bits) { return __builtin_bit_cast(float, uint32(bits)); }

// Calls a test many times under every rounding and saturation mode, with floats of both kinds.
void in_every_mode(void (*test)(Floats), int rounds = 8);

// Each program defines this.
void run_tests();
