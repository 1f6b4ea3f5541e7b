// Lane access, loads and stores, iterators, reshaping and lookup tables.
#include <sys/mman.h>

#include "rules.h"

namespace {

constexpr bool kAie2p = __AIE_ARCH__ == 21;

void lane_access(Floats) {
  const Sample<uint8, 32> a, b;
  struct {
    aie::vector<uint8, 32> v;
    uint8 after = 7;
  } guarded{a.v};
  guarded.v[opaque(32)] = 1;
  guarded.v[2] = guarded.v[5];
  EXPECT_LANES(guarded.v, a[i == 2 ? 5 : i]);
  EXPECT_EQ(guarded.after, 7);

  const int slot = random_bits() % 2;
  auto both = aie::concat(a.v, b.v);
  EXPECT_LANES(both.extract<32>(slot), slot == 0 ? a[i] : b[i]);
  EXPECT_LANES(aie::concat(both.split<16>()), i < 32 ? a[i] : b[i - 32]);
  EXPECT_LANES(both.insert(slot, both.extract<32>(1 - slot)), (slot == 0 ? b : a)[i % 32]);
  EXPECT_LANES(a.v.grow<128>(2).grow_extract<32>(2), a[i]);
  EXPECT_LANES(a.v.grow_replicate<64>(), a[i % 32]);
  EXPECT_LANES(a.v.cast_to<uint16>(), a[2 * i] + 256 * a[2 * i + 1]);
  EXPECT_LANES(both.push(9), i == 0 ? 9 : (slot == 0 ? b : a)[(i - 1) % 32]);
}

void tile_memory() {
  auto* p =
      static_cast<uint8*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int i = 0; i < 256; ++i) {
    p[i] = i;
  }
  EXPECT_LANES(aie::load_v<32>(p + 5), i);
  EXPECT_LANES(aie::load_v(p + 40), kAie2p ? i : 32 + i);
  EXPECT_LANES(aie::load_v<16>(p + 20), 16 + i);
  EXPECT_LANES(aie::load_unaligned_v<32>(p + 5), 5 + i);
  EXPECT_LANES(aie::load_floor_v<32>(p + 21, 8), 16 + i);
  EXPECT_LANES(aie::cbegin_vector<32>(p + 1)[2], 64 + i);

  const v32uint8 native = *reinterpret_cast<const v32uint8*>(p + 64);
  EXPECT_LANES(native.wrapped(), 64 + i);
  *reinterpret_cast<v32uint8*>(p + 512) = native;
  EXPECT_LANES(aie::load_v<32>(p + 512), 64 + i);

  auto in = aie::begin_vector<32>(p);
  auto out = aie::begin_restrict_vector<32>(p + 256);
  *out++ = aie::add(*in++, uint8{1});
  *out++ = *in++;
  EXPECT_LANES(aie::load_v<64>(p + 256), i < 32 ? i + 1 : i);
  EXPECT_EQ(in - aie::begin_vector<32>(p), 2);

  aie::store_v(p + 37, aie::zeros<uint8, 32>());
  EXPECT_LANES(aie::load_v<128>(p), i / 32 == 1 ? 0 : i);
  aie::store_unaligned_v(p + 131, aie::zeros<uint8, 16>());
  EXPECT_LANES(aie::load_v<32>(p + 128), i >= 3 && i < 19 ? 0 : 128 + i);
  aie::store_floor_v(p + 1029, aie::broadcast<uint8, 16>(1), 4);
  EXPECT_LANES(aie::load_v<32>(p + 1024), i >= 4 && i < 20);
  munmap(p, 4096);
}

void lanes_compare_in_their_own_type() {
  auto v = opaque(aie::broadcast<uint8, 16>(200));
  const auto& constant = v;
  EXPECT_EQ(v[0] < 300, false);  // 300 is 44
  EXPECT_EQ(v[0] >= 300, true);
  EXPECT_EQ(v[0] <= opaque(300), true);
  EXPECT_EQ(constant[0] == 456, true);
  EXPECT_EQ(constant[0] >= opaque(300), false);
  EXPECT_EQ(v[0] << 1, 144);
  EXPECT_EQ(constant[0] << 1, 144);

  v16uint8 native = v;
  EXPECT_EQ(native[0] < opaque(300), true);
  EXPECT_EQ(native[0] << 1, 400);
  native[1] = 7;
  native[2] = native[1];
  EXPECT_FIRST(native.wrapped(), 200, 7, 7, 200);
}

template <class T, int N>
void reshaping(Floats) {
  const Sample<T, N> v(Floats::kOrdinary), w(Floats::kOrdinary);
  const auto both = [&](int i) { return i < N ? v[i] : w[i - N]; };
  const int n = random_bits() % (N + 1);
  EXPECT_LANES(aie::shuffle_down_fill(v.v, w.v, n), both(i + n));
  EXPECT_LANES(aie::shuffle_up_fill(w.v, v.v, n), both(N + i - n));
  EXPECT_LANES(aie::shuffle_down_rotate(v.v, n), v[(i + n) % N]);
  EXPECT_LANES(aie::shuffle_up_rotate(v.v, 3), v[(i + N - 3) % N]);
  EXPECT_LANES(aie::shuffle_down_replicate(v.v, 2), v[std::min(i + 2, N - 1)]);
  EXPECT_LANES(aie::shuffle_up_replicate(v.v, n), v[std::max(i - n, 0)]);
  EXPECT_LANES(aie::shuffle_down(v.v, 1).template extract<N / 2>(0), v[i + 1]);
  EXPECT_LANES(aie::shuffle_up(v.v, 1).template extract<N / 2>(1), v[N / 2 + i - 1]);
  EXPECT_LANES(aie::reverse(v.v), v[N - 1 - i]);

  const int c = 1 << random_bits() % __builtin_ctz(N);
  const auto even = [&](int i) { return i / c * 2 * c + i % c; };
  EXPECT_LANES(aie::filter_even(v.v, c), v[even(i)]);
  EXPECT_LANES(aie::filter_odd(v.v), v[2 * i + 1]);
  EXPECT_LANES(aie::concat(aie::interleave_unzip(v.v, w.v, c)), both(i < N ? even(i) : even(i - N) + c));
  EXPECT_LANES(aie::concat(aie::interleave_zip(v.v, w.v, c)),
               (i / c % 2 == 0 ? v : w)[i / (2 * c) * c + i % c]);
  EXPECT_LANES(aie::transpose(v.v, 2 * c, N / c / 2), v[i % (2 * c) * (N / c / 2) + i / (2 * c)]);
}

// A table of random fields, laid out as the device wants it.
template <class Field, unsigned N>
struct Table {
  Table() {
    constexpr unsigned kRun = kAie2p ? 32 : 16;
    for (unsigned run = 0; run < sizeof(stored) / kRun; ++run) {
      memcpy(stored + run * kRun, reinterpret_cast<const char*>(&fields.v) + run / 2 * kRun, kRun);
    }
  }

  Sample<Field, N> fields{Floats::kOrdinary};
  alignas(64) char stored[2 * N * sizeof(Field)];
};

void lookups(Floats) {
  const Table<int16, 64> table;
  const Sample<int16, 16> keys;
  const int step = random_bits() % 12;
  const auto index = [&](int i) -> int { return divide_by_power(keys[i], step - 2) >> 2; };

  using Words = aie::lut<4, int16>;
  const Words words(64, table.stored, table.stored);
  const aie::parallel_lookup<int16, Words> clamping(words, step, 32);
  EXPECT_LANES(clamping.fetch(keys.v), table.fields[std::clamp(index(i) + 32, 0, 63)]);

  EXPECT_LANES(clamping.fetch<8>(keys.v), table.fields[std::clamp(index(i) + 32, 0, 63)]);

  using Bytes = aie::lut<4, int8>;
  const aie::parallel_lookup<int16, Bytes, aie::lut_oor_policy::truncate> wrapping(
      Bytes(64, table.stored, table.stored), step);
  EXPECT_LANES(wrapping.fetch(keys.v), saturate(table.fields[index(i) & 63], kTypeOf<int8>));

  const aie::linear_approx<int16, Words> line(Words(32, table.stored, table.stored), 10, 8, 2);
  const auto entry = [&](int i) -> int {
    const int wanted = (keys[i] >> 10) + 8;
    return wanted >= 0 ? std::min(wanted, 31) : get_satmode() == 0 ? 31 : 0;
  };
  EXPECT_LANES(line.compute(keys.v),
               table.fields[2 * entry(i)] * (keys[i] & 1023) + 4 * table.fields[2 * entry(i) + 1]);
}

void float_lookups(Floats) {
  const Table<float, 64> table;
  const Sample<bfloat16, 16> x(Floats::kOrdinary);
  using Lut = aie::lut<4, float, bfloat16>;
  const aie::linear_approx<bfloat16, Lut> line(Lut(32, table.stored, table.stored), -2, 16);
  const auto entry = [&](int i) { return std::clamp<int>(floorf(4 * float_of(x[i])) + 16, 0, 31); };
  EXPECT_LANES(
      line.compute(x.v),
      FusedSum().plus(table.fields[2 * entry(i) + 1]).plus(table.fields[2 * entry(i)] & 0xFFFF0000, x[i]));
}

}  // namespace

void run_tests() {
  tile_memory();
  lanes_compare_in_their_own_type();
  for (const auto test : {lane_access, reshaping<uint8, 32>, reshaping<float, 8>, lookups, float_lookups}) {
    in_every_mode(test);
  }
}
