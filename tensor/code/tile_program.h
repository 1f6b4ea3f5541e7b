// In: operations on the small arrays that one core holds at a time. Out: the program that does them
// (kernels/library/tensor/instructions.h), with a place in the workspace for each array.
//
// Every side of such an array is a power of two, so each bit of an element's position belongs to one axis. An
// array's layout is just the order of those bits, which we call labels:
//
//   a row-major 2 x 4 array: {column bit 0, column bit 1, row bit 0};  its transpose: {row 0, column 0,
//   column 1}
//
// An array that lacks a label is the same all along it. So transposing, broadcasting and packing for the
// multiplier are one operation, rearranged().
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/library/tensor/instructions.h"
#include "support/error.h"

namespace tilewright::tensor {

using twlib::tensor::Opcode;

using Label = int;
using Labels = std::vector<Label>;  // the lowest bit first

inline constexpr int kLabelsPerAxis = 32;
inline Label label_of(int axis, int bit) { return axis * kLabelsPerAxis + bit; }
// Of the first `size` positions along an axis.
Labels labels_along(int axis, int64_t size);
Labels operator+(Labels first, const Labels& second);
Labels operator-(Labels labels, const Labels& removed);

inline constexpr int64_t kProgramBytes = 4096;
// A program names a vector of an array in one byte.
inline constexpr int64_t kMaxArrayBytes = 256 * twlib::tensor::kVectorBytes;
// Passes run at least so far.
inline constexpr int64_t kMinArrayBytes = 2 * twlib::tensor::kLeastCount * twlib::tensor::kVectorBytes;

// The arrays or the program do not fit. Smaller tiles may.
struct WorkspaceFull {};

// Its room is given back when the last copy goes. An operation that is handed the last copy works in place.
struct TileArray {
  std::shared_ptr<const int> room;  // where it starts, in vectors; null for a literal
  Labels labels;
  int cell = 4;  // bytes
  int32_t literal = 0;
  bool is_part = false;  // of another array, which it must leave as it is

  int at() const { return *room; }
  int64_t bytes() const { return int64_t{cell} << labels.size(); }
};

inline TileArray literal(int32_t bits) { return {.literal = bits}; }

class TileProgram {
 public:
  explicit TileProgram(int64_t workspace_bytes);

  // The order in which a result has the labels of its operands.
  void set_order(Labels order) { order_ = std::move(order); }
  Labels in_order(const Labels& labels) const;

  TileArray allocate(Labels labels, int cell = 4);
  TileArray splat(int32_t value, Labels labels = {}, uint8_t mode = 0);
  // Each element's position, where `labels` are its bits.
  TileArray iota(Labels labels);
  TileArray rearranged(TileArray array, const Labels& labels);
  TileArray widened(const TileArray& array, bool is_signed, int shift);
  TileArray narrowed(TileArray array, int cell, int shift);
  // The half in which a label's bit is 0, and the other.
  std::pair<TileArray, TileArray> halves(TileArray array, Label label);

  TileArray unary(Opcode opcode, TileArray a, uint8_t mode = 0, int32_t value = 0, uint16_t b = 0);
  TileArray binary(Opcode opcode, TileArray a, TileArray b, uint8_t mode = 0);
  TileArray select(TileArray condition, TileArray then, TileArray otherwise);
  TileArray look_up(const TileArray& table, TileArray positions);
  TileArray polynomial(TileArray x, const twlib::tensor::PolynomialTable& table);
  void trap_if(const TileArray& lanes);
  // Each lane that is not negative names one of `bins`.
  void count(const TileArray& bins, const TileArray& lanes);
  // `sums` += `a` `b`, which have the layouts that products.h gives.
  void add_product(Opcode opcode, const TileArray& sums, const TileArray& a, const TileArray& b, int rows,
                   int columns, int depth);
  // These change an array that lasts from one call to the next. `value` has none but its labels.
  void assign(const TileArray& target, TileArray value);
  void update(const TileArray& target, Opcode opcode, TileArray value);

  // Ends the part that one call runs. Gives its entry.
  int end_section();
  // Of the latest section, on a core.
  int64_t section_cycles() const { return ended_cycles_; }
  // A bit for each that it has.
  uint64_t opcodes() const;
  // The program's bytes. It cannot be added to afterwards.
  std::string finish();

 private:
  struct Arena;

  void emit(const twlib::tensor::Instruction& instruction);
  int add_data(std::string_view bytes);
  TileArray result_for(TileArray& operand, int cell);
  twlib::tensor::Repeating repeating(TileArray& operand, const Labels& labels, int cell = 4);

  friend class Rearranger;

  std::shared_ptr<Arena> arena_;
  Labels order_;
  std::vector<twlib::tensor::Instruction> instructions_;
  // Tables, which will follow the instructions.
  std::string data_;
  std::map<std::string, int, std::less<>> data_offsets_;
  int section_start_ = 0;
  int64_t cycles_ = 0;
  int64_t ended_cycles_ = 0;
};

}  // namespace tilewright::tensor
