// Lookup tables, and piecewise linear approximation from them.
#pragma once

#include "tilewright/aie/elementary.h"

// The statics that are declared with less alignment than the host gave them, up to one that is all zeros.
struct TilewrightVariable {
  const char* begin;
  const char* end;
  unsigned declared_alignment;
};
extern "C" const TilewrightVariable tilewright_loose_variables[] __attribute__((visibility("hidden")));
extern "C" TILEWRIGHT_FAULT void tilewright_unaligned_table(unsigned alignment);

namespace aie {
namespace detail {

// A table holds each run of this many bytes twice in a row.
inline constexpr uint32 kTableRun = kAie2p ? 32 : 16;
inline constexpr uint32 kTableAlignment = 2 * kTableRun;

// Whether the device's linker has to align it.
TILEWRIGHT_INLINE bool is_aligned_table(const char* table) {
  for (const TilewrightVariable* variable = tilewright_loose_variables; variable->begin; ++variable) {
    const bool holds_table = table >= variable->begin && table < variable->end;
    if (holds_table && variable->declared_alignment < kTableAlignment) return false;
  }
  return reinterpret_cast<uintptr_t>(table) % kTableAlignment == 0;
}

// The core rounds a lane's address down to a pair of runs, and takes half of what it dropped as the place in
// the run. Even lanes read the first run, and odd lanes the second.
template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N> entries_in_runs(const char* table, unsigned entries, Vec<int32, N> indices) {
  const uint32 excess = reinterpret_cast<uintptr_t>(table) % kTableAlignment;
  const auto place = reinterpret<uint32>(indices) * uint32{sizeof(T)} + (excess / 2 & -uint32{sizeof(T)});
  const auto run = gather<0, Axis{2, N}, Axis{N / 2, 0}>(Vec<uint32, N>(0), Vec<uint32, N>(kTableRun));
  return table_entries<T>(table - excess, 2 * entries * sizeof(T) + excess,
                          place + (place & ~(kTableRun - 1)) + run);
}

}  // namespace detail

enum class lut_oor_policy { saturate, truncate };

template <unsigned Ways, class Offset, class Slope = Offset>
class lut {
  static_assert(Ways == 4, "lookups in tables of fewer than four ways are not supported");

 public:
  using offset_type = Offset;
  using slope_type = Slope;

  TILEWRIGHT_INLINE lut(unsigned entries, const void* ab, const void* cd)
      : entries_(entries), ab_(static_cast<const char*>(ab)), cd_(static_cast<const char*>(cd)) {
#ifdef TILEWRIGHT_CHECKS
    if (!detail::is_aligned_table(ab_) || !detail::is_aligned_table(cd_)) {
      tilewright_unaligned_table(detail::kTableAlignment);
    }
#endif
  }

  // The rest is ours, not the API's.
  TILEWRIGHT_INLINE int last_index() const { return entries_ - 1; }

  // Entries of type T. Of each four lanes, the first two read `ab` and the others `cd`.
  template <class T, unsigned N>
  TILEWRIGHT_INLINE detail::Vec<T, N> entries_at(detail::Vec<int32, N> indices) const {
    TILEWRIGHT_ISSUES(Lookup, 8 * sizeof(T), N);
    using detail::Axis;
    const auto from_ab = detail::entries_in_runs<T>(ab_, entries_, indices);
    // One lookup is enough where the compiler can see that the tables agree.
    const bool same =
        (reinterpret_cast<uintptr_t>(ab_) | reinterpret_cast<uintptr_t>(cd_)) % detail::kTableAlignment ==
            0 &&
        __builtin_memcmp(ab_, cd_, 2 * entries_ * sizeof(T)) == 0;
    if (__builtin_constant_p(same) && same) return from_ab;
    const auto from_cd = detail::entries_in_runs<T>(cd_, entries_, indices);
    return detail::gather<0, Axis{2, 1}, Axis{2, N + 2}, Axis{N / 4, 4}>(from_ab, from_cd);
  }

  template <unsigned N>
  TILEWRIGHT_INLINE detail::Vec<int32, N> clamped(detail::Vec<int32, N> indices) const {
    return detail::lesser(detail::greater(indices, detail::Vec<int32, N>{}),
                          detail::Vec<int32, N>(last_index()));
  }

 private:
  unsigned entries_;
  const char* ab_;
  const char* cd_;
};

template <class Key, class Table, lut_oor_policy Policy = lut_oor_policy::saturate>
class parallel_lookup {
  using Value = typename Table::offset_type;
  // Bytes are stored as 16-bit values.
  using Entry = std::conditional_t<sizeof(Value) == 1, detail::Integer<16, detail::kSigned<Value>>, Value>;

 public:
  parallel_lookup(const Table& table, unsigned step_bits = 0, int bias = 0)
      : table_(table), step_bits_(step_bits), bias_(bias) {}

  template <Vector V, unsigned Count = V::size()>
  TILEWRIGHT_INLINE vector<Value, Count> fetch(const V& keys) const {
    // The device computes a byte offset with a rounding shift, so a mode other than floor can reach the next
    // entry.
    constexpr int kOffsetBits = sizeof(Entry) == 2 ? 2 : 3;
    auto indices = detail::convert<int32>(detail::resize<Count>(keys.raw()));
    indices =
        step_bits_ > kOffsetBits
            ? detail::round_shift(indices, step_bits_ - kOffsetBits, detail::core_rounding) >> kOffsetBits
            : indices >> step_bits_;
    indices += bias_;
    indices = Policy == lut_oor_policy::truncate ? indices & table_.last_index() : table_.clamped(indices);
    const auto entries =
        vector<Entry, Count>::from_raw(table_.template entries_at<detail::Lane<Entry>>(indices));
    if constexpr (sizeof(Value) == 1) {
      return entries.template pack<Value>();
    } else {
      return entries;
    }
  }

  template <unsigned Count, Vector V>
  TILEWRIGHT_INLINE vector<Value, Count> fetch(const V& keys) const {
    return fetch<V, Count>(keys);
  }

 private:
  Table table_;
  int step_bits_;
  int bias_;
};

template <class Input, class Table>
class linear_approx {
  // An entry is a slope and then an offset, each this wide.
  static constexpr unsigned kFieldBits = detail::kBits<typename Table::offset_type>;
  using Field = detail::Integer<kFieldBits, true>;

 public:
  linear_approx(const Table& table, int step_bits, int bias = 0, int shift_offset = 0)
      : table_(table), step_bits_(step_bits), bias_(bias), shift_offset_(shift_offset) {}

  template <unsigned N>
  TILEWRIGHT_INLINE auto compute(const vector<Input, N>& x) const {
    const auto fields = detail::reinterpret<Field>(
        table_.template entries_at<detail::Integer<2 * kFieldBits, false>>(indices_of(x)));
    const auto slopes = detail::gather<0, detail::Axis{N, 2}>(fields, fields);
    const auto offsets = detail::gather<1, detail::Axis{N, 2}>(fields, fields);
    if constexpr (detail::Bfloat<Input>) {
      return aie::mac(accum<accfloat, N>::from_stored(offsets),
                      vector<bfloat16, N>::from_raw(detail::convert<uint16>(slopes >> 16)), x);
    } else {
      using Result = accum<std::conditional_t<sizeof(Input) == 1, acc32, acc64>, N>;
      const Result start(vector<Field, N>::from_raw(offsets), shift_offset_);
      return aie::mac(start, vector<Field, N>::from_raw(slopes),
                      aie::bit_and(x, Input((1 << step_bits_) - 1)));
    }
  }

 private:
  template <unsigned N>
  TILEWRIGHT_INLINE detail::Vec<int32, N> indices_of(const vector<Input, N>& x) const {
    using Indices = detail::Vec<int32, N>;
    if constexpr (detail::Bfloat<Input>) {
      // Limited first, so that adding the bias cannot wrap.
      const auto steps = aie::clamp(aie::to_fixed(x, -step_bits_), -(1 << 30), 1 << 30);
      return table_.clamped(steps.raw() + bias_);
    } else {
      const Indices indices = (detail::convert<int32>(x.raw()) >> step_bits_) + bias_;
      const bool wraps = detail::core_saturation == detail::kWrap;
      return table_.clamped(indices < 0 ? Indices(wraps ? table_.last_index() : 0) : indices);
    }
  }

  Table table_;
  int step_bits_;
  int bias_;
  int shift_offset_;
};

}  // namespace aie
