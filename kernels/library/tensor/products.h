// c += a b, on matrices that are stored tile by tile. Each row of a's tiles is contiguous, and so is each
// column of b's. It works on 2 x 2 tiles of c, so that each tile that it loads is used twice.
#pragma once

#include <aie_api/aie.hpp>

#include "tensor/instructions.h"

namespace twlib::tensor {

template <class T, int Depth, class Sum>
__attribute__((noinline)) void add_product(Sum* __restrict c, const T* __restrict a, const T* __restrict b,
                                           int rows, int columns, int depth, int signs) {
  using Product = aie::mmul<kTileRows, Depth, kTileColumns, T>;
  constexpr int kA = Product::size_A, kB = Product::size_B, kC = Product::size_C;
  const auto factor = [](const auto& lanes, bool is_signed) __attribute__((always_inline)) {
    if constexpr (std::is_integral_v<T>) {
      return aie::op_sign(lanes, is_signed);
    } else {
      return lanes;
    }
  };
  for (int row = 0; row < rows; row += 2, a += 2 * depth * kA, c += columns * kC) {
    const T* left = b;
    for (int column = 0; column < columns; column += 2, left += depth * kB, c += 2 * kC) {
      const T* upper = a;
      Sum* const below = c + columns * kC;
      Product sums[] = {aie::load_v<kC>(c), aie::load_v<kC>(c + kC), aie::load_v<kC>(below),
                        aie::load_v<kC>(below + kC)};
#pragma clang loop min_iteration_count(4)
      for (int step = 0; step < depth; ++step, upper += kA, left += kB) {
        const auto a0 = factor(aie::load_v<kA>(upper), signs & 1),
                   a1 = factor(aie::load_v<kA>(upper + depth * kA), signs & 1);
        const auto b0 = factor(aie::load_v<kB>(left), signs & 2),
                   b1 = factor(aie::load_v<kB>(left + depth * kB), signs & 2);
        sums[0].mac(a0, b0);
        sums[1].mac(a0, b1);
        sums[2].mac(a1, b0);
        sums[3].mac(a1, b1);
      }
      aie::store_v(c, sums[0].template to_vector<Sum>());
      aie::store_v(c + kC, sums[1].template to_vector<Sum>());
      aie::store_v(below, sums[2].template to_vector<Sum>());
      aie::store_v(below + kC, sums[3].template to_vector<Sum>());
    }
  }
}

}  // namespace twlib::tensor
