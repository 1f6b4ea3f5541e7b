// In: an array, and the labels that it should have. Out: the passes that give it those.
//
// Any pass can take whole vectors in any order. Within a vector, zipping a pair brings one label in and
// pushes the top one out; unzipping takes one out, and brings another in at the top.
//
//   {k0 k1 k2 k3 | m0 m1}  -zip m0 in third->  {k0 k1 m0 k2 | m1 k3}
#pragma once

#include <string>

#include "tensor/code/tile_program.h"

namespace tilewright::tensor {

class Rearranger {
 public:
  Rearranger(TileProgram& program, TileArray array, Labels target);

  TileArray run() &&;

 private:
  bool is_settled() const;
  // Replaces the labels within a vector by `inner`, which has `entering` in place of `leaving`.
  void shuffle(Opcode opcode, size_t position, Labels inner, Label entering, Label leaving);
  // For each setting of `labels`, the vector of the array that it names.
  std::string table_for(const Labels& labels) const;
  Labels outer_target() const;

  TileProgram& program_;
  TileArray array_;
  Labels target_;
  size_t width_;  // labels within a vector
  Labels inner_;
  Labels outer_;
  Label next_filler_ = -kLabelsPerAxis;
};

}  // namespace tilewright::tensor
