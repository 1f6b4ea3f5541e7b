// AIE2P's block floating point: signed bytes that share an exponent, their buffer streams and their matrix
// product.
#pragma once

#include "tilewright/aie/accum.h"

// Pointers to these step in bytes. In memory a block is its exponent and then its mantissas.
struct bfp16ebs8 {
  static constexpr unsigned kBlockLanes = 8;
  uint8 byte;
};
struct bfp16ebs16 {
  static constexpr unsigned kBlockLanes = 16;
  uint8 byte;
};

namespace aie {

// Packed, because kernels copy buffers through pointers to its native names.
template <class Block, unsigned N>
class __attribute__((packed)) block_vector {
  static_assert(detail::kAie2p && detail::BlockFloat<Block>,
                "block floats are not supported on AIE2: they need AIE2P (npu2)");

 public:
  using value_type = Block;
  static constexpr unsigned kBlocks = N / Block::kBlockLanes;

  static constexpr unsigned size() { return N; }
  static constexpr unsigned block_size() { return Block::kBlockLanes; }
  static constexpr unsigned blocks() { return kBlocks; }
  static constexpr unsigned mantissa_bits() { return 8; }
  static constexpr unsigned exponent_bits() { return 8; }
  static constexpr unsigned bits() { return 8 * bytes(); }
  static constexpr unsigned bytes() { return N + kBlocks; }
  static constexpr unsigned memory_bytes() { return bytes(); }
  static constexpr unsigned memory_bits() { return 8 * bytes(); }

  template <unsigned M>
  TILEWRIGHT_INLINE block_vector<Block, M> extract(unsigned slot) const {
    constexpr unsigned kPiece = block_vector<Block, M>::kBlocks;
    slot %= N / M;
    return {detail::slice<M>(mantissas, slot * M), detail::slice<kPiece>(exponents, slot * kPiece)};
  }

  template <unsigned M>
  TILEWRIGHT_INLINE block_vector& insert(unsigned slot, const block_vector<Block, M>& piece) {
    slot %= N / M;
    detail::write(reinterpret_cast<char*>(&mantissas) + slot * M, piece.mantissas);
    detail::write(reinterpret_cast<char*>(&exponents) + slot * piece.kBlocks, piece.exponents);
    return *this;
  }

  template <unsigned M>
  TILEWRIGHT_INLINE block_vector<Block, M> grow(unsigned slot = 0) const {
    return block_vector<Block, M>().insert(slot, *this);
  }

  // Ours, not the API's. A lane is mantissa * 2^(exponent - 133).
  detail::Vec<int8, N> mantissas = detail::undefined<int8, N>();
  detail::Vec<uint8, kBlocks> exponents = detail::undefined<uint8, kBlocks>();
};

template <class Block, unsigned N>
using bfp_vector = block_vector<Block, N>;

namespace detail {

// A matrix of block floats that is stored column by column.
template <class Block, unsigned N>
struct Transposed {
  using value_type = Block;
  static constexpr unsigned size() { return N; }

  block_vector<Block, N> columns;
};

template <class Block, unsigned N>
struct BlockCodec {
  static constexpr int kLanes = Block::kBlockLanes, kBlocks = N / kLanes;

  // The value of a mantissa of one, in a type that cannot overflow.
  TILEWRIGHT_INLINE static Vec<double, kBlocks> units(const block_vector<Block, N>& v) {
    return reinterpret<double>((convert<uint64_t>(v.exponents) + (1023 - 133)) << 52);
  }

  TILEWRIGHT_INLINE static Floats<N> decode(const block_vector<Block, N>& v) {
    TILEWRIGHT_ISSUES(Widen, 32, N);
    return convert<float>(convert<double>(v.mantissas) * spread(units(v)));
  }

  __attribute__((noinline)) static block_vector<Block, N> encode(const Floats<N>& values) {
    TILEWRIGHT_ISSUES(Narrow, 8, N, 32, 1);
    using Integers = Vec<int32, N>;
    const Integers bits = reinterpret<int32>(values);
    const Integers exponent = (bits >> 23) & 255;
    const Integers magnitude = (bits & 0x7FFFFF) | (exponent != 0 ? Integers(1 << 23) : Integers{});
    const auto shared = block_maxima(exponent);
    // Beyond 26 places, a 24-bit significand rounds the same way however far it is shifted.
    const Integers shift = lesser(spread(shared) - greater(exponent, Integers(1)) + 17, Integers(26));
    const Integers rounded = round_shift(bits < 0 ? -magnitude : magnitude, shift, core_rounding);
    return {fit<int8>(rounded, kSaturate), convert<uint8>(shared)};
  }

 private:
  template <class T>
  TILEWRIGHT_INLINE static Vec<T, N> spread(Vec<T, kBlocks> v) {
    return gather<0, Axis{kLanes, 0}, Axis{kBlocks, 1}>(v, v);
  }

  template <unsigned M>
  TILEWRIGHT_INLINE static Vec<int32, kBlocks> block_maxima(Vec<int32, M> v) {
    if constexpr (M == kBlocks) {
      return v;
    } else {
      return block_maxima(greater(gather<0, Axis{M / 2, 2}>(v, v), gather<1, Axis{M / 2, 2}>(v, v)));
    }
  }
};

// Adds the product of the rows of `a` and the columns of `b`, one block each. A block's dot product is exact,
// and joins the accumulator in one fused sum.
template <unsigned Na, unsigned Nb>
__attribute__((noinline)) Floats<Na * Nb / 64> add_block_product(const Floats<Na * Nb / 64>& sums,
                                                                 const block_vector<bfp16ebs8, Na>& a,
                                                                 const block_vector<bfp16ebs8, Nb>& b,
                                                                 bool subtract = false) {
  constexpr int kRows = Na / 8, kColumns = Nb / 8;
  TILEWRIGHT_ISSUES(Product, 8, kRows * kColumns, 8, 0, 8);
  const auto dots =
      add_integer_dots<8, Walk{1, {kColumns, 0}, {kRows, 8}}, Walk{1, {kColumns, 8}, {kRows, 0}}>(
          Vec<int32, kRows * kColumns>{}, a.mantissas, b.mantissas);
  const auto units = points_of<Walk{0, {kColumns, 0}, {kRows, 1}}, 0>(BlockCodec<bfp16ebs8, Na>::units(a)) *
                     points_of<Walk{0, {kColumns, 1}, {kRows, 0}}, 0>(BlockCodec<bfp16ebs8, Nb>::units(b));
  return fused_sum<kRows * kColumns>(sums, convert<float>(convert<double>(subtract ? -dots : dots) * units));
}

template <class Block, unsigned N, class Byte>
class BlockStream {
  static_assert(block_vector<Block, N>::size() == N);  // Refuses the stream where the vector is refused.

 public:
  void seek(int vectors) { next_ += vectors * static_cast<int>(block_vector<Block, N>::bytes()); }

 protected:
  static constexpr unsigned kLanes = Block::kBlockLanes;
  explicit BlockStream(Byte* start) : next_(start) {}
  Byte* next_;
};

}  // namespace detail

template <class Block, unsigned N>
TILEWRIGHT_INLINE detail::Transposed<Block, N> op_transpose(const block_vector<Block, N>& v) {
  return {v};
}

template <class Block, unsigned N, aie_dm_resource = aie_dm_resource::none>
class block_vector_input_buffer_stream : public detail::BlockStream<Block, N, const uint8> {
 public:
  block_vector_input_buffer_stream(const Block* start)
      : detail::BlockStream<Block, N, const uint8>(&start->byte) {}

  block_vector<Block, N> pop() {
    block_vector<Block, N> v;
    for (unsigned block = 0; block < v.kBlocks; ++block, this->next_ += 1 + this->kLanes) {
      v.exponents[block] = *this->next_;
      __builtin_memcpy(reinterpret_cast<char*>(&v.mantissas) + block * this->kLanes, this->next_ + 1,
                       Block::kBlockLanes);
    }
    return v;
  }

  block_vector<Block, N> pop_seek(int vectors) {
    const block_vector<Block, N> v = pop();
    this->seek(vectors);
    return v;
  }

  block_vector_input_buffer_stream& operator>>(block_vector<Block, N>& v) {
    v = pop();
    return *this;
  }
};

template <class Block, unsigned N, aie_dm_resource = aie_dm_resource::none>
class block_vector_output_buffer_stream : public detail::BlockStream<Block, N, uint8> {
 public:
  block_vector_output_buffer_stream(Block* start) : detail::BlockStream<Block, N, uint8>(&start->byte) {}

  void push(const block_vector<Block, N>& v) {
    for (unsigned block = 0; block < v.kBlocks; ++block, this->next_ += 1 + this->kLanes) {
      *this->next_ = v.exponents[block];
      __builtin_memcpy(this->next_ + 1, reinterpret_cast<const char*>(&v.mantissas) + block * this->kLanes,
                       Block::kBlockLanes);
    }
  }

  void push(const accum<accfloat, N>& sums, int /*shift*/ = 0) { push(sums.template to_vector<Block>()); }

  template <class Values>
  block_vector_output_buffer_stream& operator<<(const Values& v) {
    push(v);
    return *this;
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define TILEWRIGHT_STREAM(name, direction)                                         \
  template <class Block, unsigned N, aie_dm_resource Bank = aie_dm_resource::none> \
  using name##_##direction##_buffer_stream = block_vector_##direction##_buffer_stream<Block, N, Bank>;
#define TILEWRIGHT_STREAMS(name) TILEWRIGHT_STREAM(name, input) TILEWRIGHT_STREAM(name, output)
TILEWRIGHT_STREAMS(block_vector_restrict)
TILEWRIGHT_STREAMS(bfp_vector)
TILEWRIGHT_STREAMS(bfp_vector_restrict)
#undef TILEWRIGHT_STREAMS
#undef TILEWRIGHT_STREAM
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
