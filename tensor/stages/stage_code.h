// In: a stage, and a tiling. Out: the program that each core runs for it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensor/stages/tile_layout.h"

namespace tilewright::tensor {

// The part of a program that one firing runs.
struct ProgramSection {
  int entry = 0;
  int64_t cycles = 0;
};

struct OperandSlot {
  TileLayout layout;
  int at = 0;            // in the workspace, in bytes
  bool is_kept = false;  // nothing overwrites it, so the same tile need not be sent again
};

struct LevelCode {
  ProgramSection begin;  // before its loop; level 0 has none
  ProgramSection step;   // after each step's operands have arrived
  std::vector<OperandSlot> slots;
};

struct StageCode {
  std::string program;
  std::vector<LevelCode> levels;
  OperandSlot result;
  uint64_t opcodes = 0;  // a bit for each
};

// Each has a bit in compute's `edges`: the reduced axes whose last tile overlaps the one before.
std::vector<int> ragged_axes(const Stage& stage, const Tiling& tiling);

// Throws WorkspaceFull.
StageCode write_code(const Stage& stage, const Tiling& tiling, int64_t workspace_bytes);

}  // namespace tilewright::tensor
