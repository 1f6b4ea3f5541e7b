// c += a b, on matrices that are stored tile by tile. Each row of a's tiles is contiguous, and so is each
// column of b's. It works on 2 x 2 tiles of c, so that each tile that it loads is used twice.
#pragma once

#include <aie_api/aie.hpp>

#include "tensor/instructions.h"

namespace twlib::tensor {

template <class T>
using SumOf = std::conditional_t<std::is_integral_v<T>, int32_t, float>;

template <class A, class B>
__attribute__((noinline)) void add_product(SumOf<A>* __restrict c, const A* __restrict a,
                                           const B* __restrict b, int rows, int columns, int depth) {
  using Sum = SumOf<A>;
  constexpr TileShape kTile = sizeof(A) == 1 ? kByteTile : std::is_integral_v<A> ? kShortTile : kBfloatTile;
  using Product = aie::mmul<kTile.rows, kTile.depth, kTileColumns, A, B>;
  constexpr int kA = Product::size_A, kB = Product::size_B, kC = Product::size_C;
  for (int row = 0; row < rows; row += 2, a += 2 * depth * kA, c += columns * kC) {
    const B* left = b;
    for (int column = 0; column < columns; column += 2, left += depth * kB, c += 2 * kC) {
      const A* upper = a;
      Sum* const below = c + columns * kC;
      Product sums[] = {aie::load_v<kC>(c), aie::load_v<kC>(c + kC), aie::load_v<kC>(below),
                        aie::load_v<kC>(below + kC)};
#pragma clang loop min_iteration_count(4)
      for (int step = 0; step < depth; ++step, upper += kA, left += kB) {
        const auto a0 = aie::load_v<kA>(upper), a1 = aie::load_v<kA>(upper + depth * kA);
        const auto b0 = aie::load_v<kB>(left), b1 = aie::load_v<kB>(left + depth * kB);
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
