#include "tensor/stages/accumulators.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>

#include "tensor/code/cells.h"
#include "tensor/code/products.h"
#include "tensor/stages/packing.h"
#include "tensor/stages/stage_code.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

constexpr int32_t kAll = -1;
constexpr auto kMinusInfinity = std::bit_cast<int32_t>(-std::numeric_limits<float>::infinity());
constexpr auto kLowestFloat = std::bit_cast<int32_t>(std::numeric_limits<float>::lowest());
constexpr auto kLeastNormalFloat = std::bit_cast<int32_t>(std::numeric_limits<float>::min());

// What all kinds know of their level.
class LevelAccumulator : public Accumulator {
 public:
  LevelAccumulator(TileProgram& program, const Stage& stage, const Tiling& tiling, int depth)
      : program_(program), stage_(stage), tiling_(tiling), depth_(depth), level_(stage.levels[depth]) {
    for (int axis = 0; axis < std::ssize(tiling); ++axis) {
      if (stage.axes[axis].level == depth) reduced_ = reduced_ + labels_along(axis, tiling[axis]);
    }
    reduced_ = program.in_order(reduced_);
  }

 protected:
  // `value`, but `otherwise` at the positions that the step before has had.
  TileArray unless_repeated(TileArray value, int32_t otherwise) const {
    for (int edge = 0; const int axis : ragged_axes(stage_, tiling_)) {
      const auto mode = static_cast<uint8_t>(kIfEdge + edge++);
      if (stage_.axes[axis].level != depth_) continue;
      const auto overlap = static_cast<int32_t>(tiling_[axis] - stage_.axes[axis].size % tiling_[axis]);
      TileArray is_repeated =
          program_.binary(Opcode::Compare, program_.iota(labels_along(axis, tiling_[axis])),
                          program_.splat(overlap, {}, mode), kLess);
      value = program_.select(std::move(is_repeated), literal(otherwise), std::move(value));
    }
    return value;
  }

  // Along the level's axes.
  TileArray folded(TileArray lanes, const auto& combine) const {
    for (const Label label : Labels(lanes.labels.rbegin(), lanes.labels.rend())) {
      if (std::ranges::count(reduced_, label) == 0) continue;
      auto [lower, upper] = program_.halves(std::move(lanes), label);
      lanes = combine(std::move(lower), std::move(upper));
    }
    return lanes;
  }

  auto by(Opcode opcode) const {
    return [this, opcode](TileArray a, TileArray b) {
      return program_.binary(opcode, std::move(a), std::move(b));
    };
  }

  TileProgram& program_;
  const Stage& stage_;
  const Tiling& tiling_;
  int depth_;
  const Level& level_;
  Labels reduced_;
};

// Each lane has a total of its own until the end.
class LaneAccumulator : public LevelAccumulator {
 public:
  LaneAccumulator(TileProgram& program, const Stage& stage, const Tiling& tiling, int depth)
      : LevelAccumulator(program, stage, tiling, depth), operation_(level_.reduction->lanes) {
    Labels labels = reduced_;
    for (const StageAccess& operand : level_.operands) {
      if (!operand.is_table) labels = labels + TileLayout(operand, tiling).labels;
    }
    totals_ = program.splat(operation_.value, program.in_order(labels));
  }

  void add(std::vector<TypedTile> inputs) override {
    TileArray terms = lanes_of(program_, std::move(inputs[0].array), inputs[0].type);
    if (operation_.opcode == Opcode::Add || operation_.opcode == Opcode::FloatAdd)
      terms = unless_repeated(std::move(terms), 0);
    program_.update(totals_, operation_.opcode, std::move(terms));
  }

  TileArray total() && override { return folded(std::move(totals_), by(operation_.opcode)); }

 private:
  const LaneOperation& operation_;
  TileArray totals_;
};

class HistogramAccumulator : public LevelAccumulator {
 public:
  using LevelAccumulator::LevelAccumulator;

  void add(std::vector<TypedTile> inputs) override {
    TileArray values = unless_repeated(lanes_of(program_, std::move(inputs[0].array), inputs[0].type), -1);
    const Labels labels = values.labels + reduced_;
    program_.count(bins_, program_.rearranged(std::move(values), labels));
  }

  TileArray total() && override { return std::move(bins_); }

 private:
  // Only theirs has tiles of more than 1, among the axes of level 0.
  Labels bin_labels() const {
    Labels labels;
    for (int axis = 0; axis < std::ssize(tiling_); ++axis) {
      if (stage_.axes[axis].level == 0) labels = labels + labels_along(axis, tiling_[axis]);
    }
    return labels;
  }

  TileArray bins_ = program_.splat(0, bin_labels());
};

class ProductAccumulator : public LevelAccumulator {
 public:
  using LevelAccumulator::LevelAccumulator;

  void add(std::vector<TypedTile> inputs) override {
    const ElementType type = factor_type(level_.reduction->lanes.opcode);
    const auto cells = [&](TypedTile& input) {
      return converted(program_, std::move(input.array), input.type, type);
    };
    const TileArray counts = unless_repeated(literal(kAll), 0);
    const TileArray left = product_.packed_left(cells(inputs[0]), counts);
    product_.add(sums_, left, product_.packed_right(cells(inputs[1]), counts));
  }

  TileArray total() && override { return product_.without_spare(std::move(sums_)); }

 private:
  TileProduct product_{program_, product_layout(stage_, depth_, tiling_)};
  TileArray sums_ = product_.new_sums();
};

// The online softmax: weights are relative to the largest score so far, and the sums shrink when that grows.
class AttentionAccumulator : public LevelAccumulator {
 public:
  using LevelAccumulator::LevelAccumulator;

  void add(std::vector<TypedTile> inputs) override {
    TileArray scores =
        unless_repeated(lanes_of(program_, std::move(inputs[0].array), inputs[0].type), kMinusInfinity);
    const Labels labels = scores.labels + reduced_;
    scores = program_.rearranged(std::move(scores), labels);
    const auto larger = [&](TileArray a, TileArray b) {
      TileArray is_larger = program_.binary(Opcode::FloatCompare, a, b, kGreater);
      return program_.select(std::move(is_larger), std::move(a), std::move(b));
    };
    const TileArray largest = larger(folded(scores, larger), largest_);
    const TileArray shrink = program_.unary(Opcode::Exp, minus(largest_, largest));
    TileArray weights = program_.unary(Opcode::Exp, minus(std::move(scores), largest));
    if (inputs.size() == 2) weights = program_.unary(Opcode::RoundToBfloat, std::move(weights));
    program_.assign(largest_, largest);
    program_.update(weight_, Opcode::FloatMultiply, shrink);
    program_.update(weight_, Opcode::FloatAdd, folded(weights, by(Opcode::FloatAdd)));
    program_.update(sums_, Opcode::FloatMultiply, shrink);

    // Values come as a sum of bfloat16 parts, and the weights are cut into as many.
    std::vector<TileArray> values;
    for (TypedTile& part : inputs | std::views::drop(1))
      values.push_back(product_.packed_right(
          converted(program_, std::move(part.array), part.type, ElementType::BFloat16), literal(kAll)));
    for (; !values.empty(); values.pop_back()) {
      const TileArray part =
          product_.packed_left(cells_of(program_, weights, ElementType::BFloat16), literal(kAll));
      for (const TileArray& value : values) product_.add(sums_, part, value);
      if (values.size() > 1)
        weights = minus(weights, program_.binary(Opcode::And, weights, literal(-0x10000)));
    }
  }

  // A row with nothing to attend to gives zeros.
  TileArray total() && override {
    return program_.binary(Opcode::FloatDivide, product_.without_spare(std::move(sums_)),
                           program_.binary(Opcode::Maximum, std::move(weight_), literal(kLeastNormalFloat)));
  }

 private:
  Labels row_labels() const {
    const ProductLayout layout = product_layout(stage_, depth_, tiling_);
    return layout.rows - layout.spare;
  }

  TileArray minus(TileArray a, TileArray b) const {
    return program_.binary(Opcode::FloatAdd, std::move(a),
                           program_.binary(Opcode::Xor, std::move(b), literal(INT32_MIN)));
  }

  TileProduct product_{program_, product_layout(stage_, depth_, tiling_)};
  TileArray sums_ = product_.new_sums();
  TileArray largest_ = program_.splat(kLowestFloat, row_labels());
  TileArray weight_ = program_.splat(0, largest_.labels);
};

}  // namespace

std::unique_ptr<Accumulator> begin_accumulator(TileProgram& program, const Stage& stage, const Tiling& tiling,
                                               int depth) {
  const ExprKind kind = stage.levels[depth].reduction->kind;
  if (kind == ExprKind::Reduce) return std::make_unique<LaneAccumulator>(program, stage, tiling, depth);
  if (kind == ExprKind::Histogram)
    return std::make_unique<HistogramAccumulator>(program, stage, tiling, depth);
  if (kind == ExprKind::Product) return std::make_unique<ProductAccumulator>(program, stage, tiling, depth);
  return std::make_unique<AttentionAccumulator>(program, stage, tiling, depth);
}

}  // namespace tilewright::tensor
