// Buffer streams, which read or write vectors one after another or along the dimensions of a tensor.
#pragma once

#include <array>

#include "tilewright/aie/accum.h"
#include "tilewright/native/pointers.h"

namespace aie {

// `num` steps of `step` vectors.
struct tensor_dim {
  tensor_dim() = default;
  constexpr explicit tensor_dim(unsigned count, int stride) : num(count), step(stride) {}

  unsigned num;
  int step;
};

// As the address generators count: `num1` increments of `inc1`, then one of `inc2`, and so on outwards.
struct dim_2d {
  dim_2d() = default;
  constexpr dim_2d(unsigned steps, int inner, int outer) : num1(steps), inc1(inner), inc2(outer) {}

  unsigned num1;
  int inc1, inc2;
};

struct dim_3d {
  dim_3d() = default;
  constexpr dim_3d(unsigned inner_steps, int inner, unsigned middle_steps, int middle, int outer)
      : num1(inner_steps), inc1(inner), num2(middle_steps), inc2(middle), inc3(outer) {}

  unsigned num1;
  int inc1;
  unsigned num2;
  int inc2, inc3;
};

struct contiguous_dim {};

// Hints that change no value.
enum class tbs_mode { default_mode, weight_read, activation_read };
enum class data_layout { row_major, column_major };

namespace detail {

// What a stream moves: N lanes, or a scalar if N is one.
template <class T, unsigned N>
struct StreamItem {
  static_assert(LaneType<T>, "tensor streams of masks and block floats are not supported");
  using type = std::conditional_t<N == 1, T, vector<T, N>>;
  static constexpr int kBytes = sizeof(type);
};

// A level walks up to three dimensions, in bytes. The outermost level comes first.
template <class T, unsigned N, size_t Levels>
struct TensorDescriptor {
  std::array<dim_3d, Levels> levels;
};

constexpr dim_3d as_level(int increment, int unit) { return {0, 0, 0, 0, increment * unit}; }
constexpr dim_3d as_level(dim_2d d, int unit) { return {d.num1, d.inc1 * unit, 0, 0, d.inc2 * unit}; }
constexpr dim_3d as_level(dim_3d d, int unit) {
  return {d.num1, d.inc1 * unit, d.num2, d.inc2 * unit, d.inc3 * unit};
}

// From one to three dimensions, outermost first. An increment also undoes those of the dimensions inside it.
constexpr dim_3d as_level(const tensor_dim* dims, size_t count, int unit) {
  const tensor_dim once(1, 0);
  const tensor_dim inner = count > 1 ? dims[count - 1] : once, middle = count > 2 ? dims[1] : once;
  const int row = (inner.num - 1) * inner.step, plane = row + (middle.num - 1) * middle.step;
  return as_level({inner.num - 1, inner.step, middle.num - 1, middle.step - row, dims[0].step - plane}, unit);
}

template <class Level>
inline constexpr size_t kRank = std::is_same_v<Level, dim_3d>   ? 3
                                : std::is_same_v<Level, dim_2d> ? 2
                                                                : 1;

// Groups the dimensions by threes, from the outside.
template <class T, unsigned N, size_t Rank>
constexpr auto describe(void*, const std::array<tensor_dim, Rank>& dims, int unit) {
  TensorDescriptor<T, N, (Rank + 2) / 3> descriptor{};
  for (size_t first = 0; first < Rank; first += 3) {
    descriptor.levels[first / 3] = as_level(&dims[first], Rank - first < 3 ? Rank - first : 3, unit);
  }
  return descriptor;
}

// Groups them as the tuple's types say.
template <class T, unsigned N, size_t Rank, class... Level>
constexpr auto describe(std::tuple<Level...>*, const std::array<tensor_dim, Rank>& dims, int unit) {
  static_assert((kRank<Level> + ...) == Rank, "the levels must hold as many dimensions as are given");
  size_t next = 0;
  return TensorDescriptor<T, N, sizeof...(Level)>{
      {as_level(&dims[std::exchange(next, next + kRank<Level>)], kRank<Level>, unit)...}};
}

// Above the last level, pop() gives a stream for the levels inside.
template <class Pointee, unsigned N, size_t Levels, bool Aligned>
class TensorStream {
  using T = std::remove_const_t<Pointee>;

 public:
  using vector_type = typename StreamItem<T, N>::type;

  TILEWRIGHT_INLINE TensorStream(Pointee* first, const dim_3d* levels) : next_(first) {
    for (size_t i = 0; i < Levels; ++i) {
      levels_[i] = levels[i];
    }
  }

  TILEWRIGHT_INLINE auto pop() {
    Pointee* address = advance();
    if constexpr (Levels > 1) {
      return TensorStream<Pointee, N, Levels - 1, Aligned>(address, levels_ + 1);
    } else if constexpr (N == 1) {
      return T(*address);
    } else {
      vector_type v;
      Aligned ? v.load(address) : v.load_unaligned(address);
      return v;
    }
  }

  TILEWRIGHT_INLINE void push(const vector_type& v)
    requires(Levels == 1)
  {
    if constexpr (N == 1) {
      *advance() = v;
    } else if constexpr (Aligned) {
      v.store(advance());
    } else {
      v.store_unaligned(advance());
    }
  }

  template <Accum Acc>
  TILEWRIGHT_INLINE void push(const Acc& sums, int shift = 0) {
    push(sums.template to_vector<T>(shift));
  }

  template <class Item>
  TILEWRIGHT_INLINE TensorStream& operator>>(Item& item) {
    item = pop();
    return *this;
  }

  template <class Item>
  TILEWRIGHT_INLINE TensorStream& operator<<(const Item& item) {
    push(item);
    return *this;
  }

 private:
  // Gives the address before the step.
  TILEWRIGHT_INLINE Pointee* advance() {
    const dim_3d& d = levels_[0];
    return std::exchange(next_, tilewright::intrinsics::add_3d_byte(next_, d.inc3, d.num1, inner_, d.inc1,
                                                                    d.num2, middle_, d.inc2));
  }

  Pointee* next_;
  dim_3d levels_[Levels];
  tilewright::intrinsics::addr_t inner_ = 0, middle_ = 0;
};

template <class Pointee, unsigned N, bool Aligned>
class ContiguousStream : public TensorStream<Pointee, N, 1, Aligned> {
  static constexpr dim_3d kLevel = as_level(1, StreamItem<std::remove_const_t<Pointee>, N>::kBytes);

 public:
  TILEWRIGHT_INLINE explicit ContiguousStream(Pointee* first)
      : TensorStream<Pointee, N, 1, Aligned>(first, &kLevel) {}
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_STREAM(name, Pointee, aligned)                         \
  template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none> \
  using name = detail::ContiguousStream<Pointee, N, aligned>;             \
  template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T> \
  TILEWRIGHT_INLINE auto make_##name(Pointee* first) {                    \
    return name<T, N>(first);                                             \
  }
TILEWRIGHT_STREAM(vector_input_buffer_stream, const T, true)
TILEWRIGHT_STREAM(vector_output_buffer_stream, T, true)
TILEWRIGHT_STREAM(unaligned_vector_input_buffer_stream, const T, false)
TILEWRIGHT_STREAM(unaligned_vector_output_buffer_stream, T, false)
#undef TILEWRIGHT_STREAM

// Steps count vectors or, with the suffix, bytes.
#define TILEWRIGHT_DESCRIPTORS(suffix, unit)                                                         \
  template <class T, unsigned N = 1, data_layout = data_layout::row_major, class... Inner>           \
  constexpr auto make_tensor_descriptor##suffix(tensor_dim outer, Inner... inner) {                  \
    return detail::describe<T, N>(static_cast<void*>(nullptr), std::array{outer, inner...}, unit);   \
  }                                                                                                  \
  template <class T, unsigned N, class Levels, data_layout = data_layout::row_major, class... Inner> \
  constexpr auto make_tensor_descriptor##suffix(tensor_dim outer, Inner... inner) {                  \
    return detail::describe<T, N>(static_cast<Levels*>(nullptr), std::array{outer, inner...}, unit); \
  }                                                                                                  \
  template <class T, unsigned N = 1, data_layout = data_layout::row_major, class... Level>           \
  constexpr auto make_tensor_descriptor_from_native##suffix(Level... levels) {                       \
    return detail::TensorDescriptor<T, N, sizeof...(Level)>{{detail::as_level(levels, unit)...}};    \
  }
TILEWRIGHT_DESCRIPTORS(, (detail::StreamItem<T, N>::kBytes))
TILEWRIGHT_DESCRIPTORS(_bytes, 1)
#undef TILEWRIGHT_DESCRIPTORS

template <class T, unsigned N = 1, data_layout = data_layout::row_major>
constexpr auto make_tensor_descriptor(contiguous_dim) {
  return make_tensor_descriptor_from_native<T, N>(1);
}

#define TILEWRIGHT_TENSOR_STREAM(name, Pointee, aligned)                                                  \
  template <aie_dm_resource = aie_dm_resource::none, tbs_mode = tbs_mode::default_mode, class U, class T, \
            unsigned N, size_t Levels>                                                                    \
    requires std::is_same_v<const U, const T>                                                             \
  TILEWRIGHT_INLINE auto name(U* first, const detail::TensorDescriptor<T, N, Levels>& descriptor) {       \
    return detail::TensorStream<Pointee, N, Levels, aligned>(first, descriptor.levels.data());            \
  }
TILEWRIGHT_TENSOR_STREAM(make_tensor_buffer_stream, U, true)
TILEWRIGHT_TENSOR_STREAM(make_restrict_tensor_buffer_stream, U, true)
TILEWRIGHT_TENSOR_STREAM(make_unaligned_tensor_buffer_stream, const U, false)
#undef TILEWRIGHT_TENSOR_STREAM

// One step of an address generator, in elements or in bytes.
#define TILEWRIGHT_STEP(name, unit, Unit)                                           \
  template <class T, class Step>                                                    \
  TILEWRIGHT_INLINE T* name(T* address, Step& step) {                               \
    if constexpr (std::is_integral_v<Step>) {                                       \
      return (T*)((const Unit*)address + step);                                     \
    } else if constexpr (std::is_same_v<Step, tilewright::intrinsics::dims_2d_t>) { \
      return tilewright::intrinsics::add_2d_##unit(address, step);                  \
    } else {                                                                        \
      return tilewright::intrinsics::add_3d_##unit(address, step);                  \
    }                                                                               \
  }
TILEWRIGHT_STEP(add, ptr, T)
TILEWRIGHT_STEP(add_byte, byte, char)
#undef TILEWRIGHT_STEP
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
