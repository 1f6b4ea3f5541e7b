#include "tensor/stages/stage_code.h"

#include <map>
#include <memory>

#include "tensor/code/cells.h"
#include "tensor/stages/accumulators.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

// An operand up to this size keeps its place, as it may well be the same for the next tile.
constexpr int64_t kKeptBytes = 1024;

TileArray reversed(TileProgram& program, TileArray lanes, int32_t bits) {
  if (bits == 0) return lanes;
  return program.look_up(lanes, program.binary(Opcode::Xor, program.iota(lanes.labels), literal(bits)));
}

// The arrays of one step of a level. Each is handed over at its last use, and so is worked on in place.
class StepValues {
 public:
  StepValues(TileProgram& program, const Level& level) : program_(program), level_(level) {
    for (const Expr& map : level.maps) {
      for (const Expr& input : map->lane_inputs()) ++entry_of(input).uses;
    }
    for (const Expr& result : level.results) ++entry_of(result).uses;
  }

  void set_operand(int index, TileArray cells, int32_t reversed_bits) {
    HeldValue& entry = operands_[index];
    entry.value = {std::move(cells), level_.operands[index].storage.type};
    if (reversed_bits != 0)
      entry.value.array = reversed(
          program_, lanes_of(program_, std::move(entry.value.array), entry.value.type), reversed_bits);
  }

  void set(const Expr& node, TileArray lanes) { entry_of(node).value.array = std::move(lanes); }

  TypedTile take(const Expr& node) {
    if (node->kind == ExprKind::Literal) return {literal(node->lanes.value)};
    HeldValue& entry = entry_of(node);
    return --entry.uses > 0 ? entry.value : std::move(entry.value);
  }

  void compute_maps() {
    for (const Expr& map : level_.maps) set(map, computed(*map));
  }

 private:
  struct HeldValue {
    TypedTile value;
    int uses = 0;
  };

  HeldValue& entry_of(const Expr& node) {
    const auto operand = level_.operand_of.find(node.get());
    return operand == level_.operand_of.end() ? nodes_[node.get()] : operands_[operand->second];
  }

  TileArray& widened(HeldValue& entry) {
    return entry.value.array = lanes_of(program_, std::move(entry.value.array), entry.value.type);
  }

  TileArray computed(const ExprNode& map) {
    const auto input = [&](int index) {
      widened(entry_of(map.inputs[index]));
      return take(map.inputs[index]).array;
    };
    const LaneOperation& operation = map.lanes;
    TileArray a = input(0);
    if (operation.opcode == Opcode::Lookup)
      return program_.look_up(widened(operands_[level_.table_of.at(&map)]), std::move(a));
    if (operation.opcode == Opcode::Polynomial) return program_.polynomial(std::move(a), operation.table);
    if (map.inputs.size() == 1)
      return program_.unary(operation.opcode, std::move(a), operation.mode, operation.value, operation.up);
    TileArray b = input(1);
    if (operation.opcode == Opcode::Select) return program_.select(std::move(a), std::move(b), input(2));
    if (operation.opcode != Opcode::Trap)
      return program_.binary(operation.opcode, std::move(a), std::move(b), operation.mode);
    program_.trap_if(b);
    return a;
  }

  TileProgram& program_;
  const Level& level_;
  std::map<int, HeldValue> operands_;
  std::map<const ExprNode*, HeldValue> nodes_;
};

class StageWriter {
 public:
  StageWriter(const Stage& stage, const Tiling& tiling, int64_t workspace_bytes)
      : stage_(stage),
        tiling_(tiling),
        program_(workspace_bytes),
        code_{.result = {{stage.destination, tiling}}} {}

  StageCode run() && {
    plan_slots();
    std::vector<std::unique_ptr<Accumulator>> accumulators(stage_.levels.size());
    for (int depth = 1; depth < std::ssize(accumulators); ++depth) {
      accumulators[depth] = begin_accumulator(program_, stage_, tiling_, depth);
      code_.levels[depth].begin = end_section();
    }
    // The deepest first, so that each level may reuse the room of the accumulators that it has finished with.
    for (size_t depth = accumulators.size(); depth-- > 0; accumulators.resize(depth + 1)) {
      const Level& level = stage_.levels[depth];
      StepValues values(program_, level);
      receive(depth, values);
      if (depth + 1 < accumulators.size())
        values.set(stage_.levels[depth + 1].reduction, std::move(*accumulators[depth + 1]).total());
      values.compute_maps();
      std::vector<TypedTile> results;
      results.reserve(level.results.size());
      for (const Expr& result : level.results) results.push_back(values.take(result));
      if (depth > 0) {
        accumulators[depth]->add(std::move(results));
      } else {
        leave_result(std::move(results[0]));
      }
      code_.levels[depth].step = end_section();
    }
    code_.program = program_.finish();
    code_.opcodes = program_.opcodes();
    return std::move(code_);
  }

 private:
  void plan_slots() {
    Labels order;
    for (const Level& level : stage_.levels) {
      LevelCode& code = code_.levels.emplace_back();
      for (const StageAccess& operand : level.operands) {
        OperandSlot& slot = code.slots.emplace_back(OperandSlot{{operand, tiling_}});
        slot.is_kept = slot.layout.bytes() <= kKeptBytes || operand.is_table;
        if (slot.is_kept) kept_.emplace(&operand, program_.allocate(slot.layout.labels, slot.layout.cell));
        if (slot.layout.labels.size() > order.size()) order = slot.layout.labels;
      }
    }
    const Labels& result = code_.result.layout.labels;
    program_.set_order(result.size() >= order.size() ? result + order : order + result);
  }

  void receive(size_t depth, StepValues& values) {
    std::vector<OperandSlot>& slots = code_.levels[depth].slots;
    std::vector<TileArray> arrays;
    for (size_t i = 0; i < slots.size(); ++i) {
      arrays.push_back(slots[i].is_kept ? kept_.at(&stage_.levels[depth].operands[i])
                                        : program_.allocate(slots[i].layout.labels, slots[i].layout.cell));
      slots[i].at = arrays.back().at() * kVectorBytes;
    }
    for (int i = 0; i < std::ssize(slots); ++i)
      values.set_operand(i, std::move(arrays[i]), slots[i].layout.reversed);
  }

  void leave_result(TypedTile value) {
    const TileLayout& layout = code_.result.layout;
    if (layout.reversed != 0) {
      value.array =
          program_.rearranged(lanes_of(program_, std::move(value.array), value.type), layout.labels);
      value.array = reversed(program_, std::move(value.array), layout.reversed);
    }
    value.array = converted(program_, std::move(value.array), value.type, stage_.destination.storage.type);
    code_.result.at = program_.rearranged(std::move(value.array), layout.labels).at() * kVectorBytes;
  }

  ProgramSection end_section() {
    const int entry = program_.end_section();
    return {entry, program_.section_cycles()};
  }

  const Stage& stage_;
  const Tiling& tiling_;
  TileProgram program_;
  StageCode code_;
  std::map<const StageAccess*, TileArray> kept_;
};

}  // namespace

std::vector<int> ragged_axes(const Stage& stage, const Tiling& tiling) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(tiling); ++axis) {
    if (stage.axes[axis].level > 0 && stage.axes[axis].size % tiling[axis] != 0) axes.push_back(axis);
  }
  return axes;
}

StageCode write_code(const Stage& stage, const Tiling& tiling, int64_t workspace_bytes) {
  return StageWriter(stage, tiling, workspace_bytes).run();
}

}  // namespace tilewright::tensor
