#include "tensor/stages/fusion.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/format.h"

namespace tilewright::tensor {
namespace {

// A program has room for 256 instructions and its tables, and the workspace for some tiles of operands.
constexpr int kUsualMaps = 70;
constexpr int kMostMaps = 130;
constexpr size_t kUsualOperands = 7;
constexpr size_t kMostNames = 4;

// For each axis of an array, the stage's.
using Frame = std::vector<int>;

// One quick pass over one array, such as a change of sign, which is far cheaper to repeat than to store.
bool is_slight(const ExprNode& node) {
  const auto is_literal = [](const Expr& input) { return input->kind == ExprKind::Literal; };
  return node.kind == ExprKind::Map && node.lanes.opcode <= Opcode::Shift &&
         std::ranges::count_if(node.inputs, is_literal) + 1 >= std::ssize(node.inputs);
}

class Fuser {
 public:
  Fuser(const Shape& shape, const HostPlace& place, const UseCounts& uses,
        const std::function<HostStorage(const Expr&)>& stored)
      : stage_{.destination = {place.storage, place.strides}}, uses_(uses), stored_(stored) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      frame_.push_back(add_axis(shape[axis], 0));
      if (shape[axis] == 1) stage_.destination.strides[axis] = 0;
    }
  }

  Stage run(const Expr& value, bool is_own) && {
    own_ = is_own ? value.get() : nullptr;
    for (Expr next = grow({.results = {value}}, count_of(stage_.sizes())); next;) {
      const Frame outer = std::exchange(frame_, {});
      for (size_t axis = 0; axis < next->axes.size(); ++axis) {
        frame_.push_back(next->axes[axis] == kReduced
                             ? add_axis(next->extent[axis], static_cast<int>(stage_.levels.size()))
                             : outer[outer.size() - next->shape.size() + next->axes[axis]]);
      }
      if (next->kind == ExprKind::Histogram) {
        stage_.axes[frame_[0]].most = 1;
        stage_.axes[frame_[1]].least = next->extent[1];
      }
      next = grow({.results = next->inputs, .reduction = next}, count_of(next->extent));
    }
    name(value);
    stage_.simplify();
    return std::move(stage_);
  }

 private:
  int add_axis(int64_t size, int level) {
    stage_.axes.push_back({size, level});
    return static_cast<int>(stage_.axes.size()) - 1;
  }

  // Adds the level. Gives the reduction that feeds it, if any.
  Expr grow(Level level, int64_t count) {
    const bool is_attention = level.reduction && level.reduction->kind == ExprKind::Attention;
    const bool takes_maps = !level.reduction || level.reduction->kind != ExprKind::Product;
    const bool is_histogram = level.reduction && level.reduction->kind == ExprKind::Histogram;
    bool takes_reduction = !level.reduction || is_attention;
    // The latest first, so that all the uses of a node have been met when its turn comes.
    std::map<int64_t, std::pair<Expr, int>, std::greater<>> waiting;
    const auto meet = [&](const Expr& node) {
      if (node->kind != ExprKind::Literal) ++waiting.try_emplace(node->serial, node, 0).first->second.second;
    };
    std::ranges::for_each(level.results, meet);

    Expr reduction;
    std::vector<Expr> leaves;
    while (!waiting.empty()) {
      const auto [node, uses] = waiting.extract(waiting.begin()).mapped();
      const bool is_free = node.get() == own_ || (uses_.contains(node.get()) && uses_.at(node.get()) == uses);
      const bool is_factor = std::ranges::count(level.results | std::views::drop(1), node) > 0;
      const bool joins = takes_maps && is_free && !is_factor &&
                         (node->count() == count || is_attention || is_histogram || is_slight(*node));
      const bool is_crowded = maps_ >= kUsualMaps || leaves.size() + waiting.size() >= kUsualOperands;
      if (joins && node->kind == ExprKind::Map && maps_ < kMostMaps && !(is_crowded && node->is_result)) {
        ++maps_;
        level.maps.insert(level.maps.begin(), node);
        std::ranges::for_each(node->lane_inputs(), meet);
      } else if (joins && node->is_reduction() && takes_reduction && may_nest(*node, level)) {
        reduction = node;
        takes_reduction = false;
      } else {
        leaves.push_back(node);
      }
    }

    for (const Expr& leaf : leaves)
      level.operand_of[leaf.get()] =
          add_operand(level, access_to(leaf, frame_, !level.reduction && leaf == level.results[0]));
    for (const Expr& map : level.maps) {
      if (map->lanes.opcode != Opcode::Lookup) continue;
      const int axis = add_axis(map->inputs[1]->count(), kWholeAxis);
      stage_.axes[axis].least = stage_.axes[axis].size;
      StageAccess table = access_to(map->inputs[1], {axis}, false);
      table.is_table = true;
      level.table_of[map.get()] = add_operand(level, std::move(table));
    }
    stage_.levels.push_back(std::move(level));
    return reduction;
  }

  // A histogram's tiles are fixed, so it has a stage to itself. Attention's scores come from a plain sum.
  bool may_nest(const ExprNode& node, const Level& level) const {
    if (node.kind == ExprKind::Histogram) return &node == own_;
    return node.kind != ExprKind::Attention || !level.reduction;
  }

  StageAccess access_to(const Expr& leaf, const Frame& frame, bool may_gather) {
    const bool gathers = leaf->kind == ExprKind::Gather && may_gather;
    const bool is_view = leaf->kind == ExprKind::View || gathers;
    StageAccess access{is_view ? stored_(leaf->inputs[0]).moved(leaf->offset) : stored_(leaf),
                       Shape(stage_.axes.size())};
    const Shape strides = is_view ? leaf->strides : contiguous_strides(leaf->shape);
    const size_t first = frame.size() - leaf->shape.size();
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      if (leaf->shape[axis] > 1) access.strides[frame[first + axis]] = strides[axis];
    }
    if (gathers)
      std::tie(access.gather, access.gathered_axis) = std::pair(leaf, frame[first + leaf->axes[0]]);
    return access;
  }

  static int add_operand(Level& level, StageAccess access) {
    const auto key = [](const StageAccess& each) {
      const HostStorage& storage = each.storage;
      return std::tuple(storage.buffer.origin(), storage.buffer.source(), storage.type, storage.first_byte,
                        storage.shift, each.strides);
    };
    const auto same = std::ranges::find(level.operands, key(access), key);
    if (same != level.operands.end()) return static_cast<int>(same - level.operands.begin());
    level.operands.push_back(std::move(access));
    return static_cast<int>(level.operands.size()) - 1;
  }

  // After its operators, the costliest first.
  void name(const Expr& value) {
    std::vector<Expr> nodes;
    for (const Level& level : stage_.levels | std::views::drop(1)) nodes.push_back(level.reduction);
    for (const Level& level : stage_.levels | std::views::reverse)
      nodes.insert(nodes.end(), level.maps.begin(), level.maps.end());
    if (nodes.empty()) nodes.push_back(value);
    std::vector<std::string> names;
    for (const Expr& node : nodes) {
      if (!node->operation || std::ranges::count(names, node->operation->name) > 0) continue;
      if (names.empty()) stage_.operation = *node->operation;
      names.push_back(node->operation->name);
    }
    if (names.size() > kMostNames) {
      names.resize(kMostNames);
      names.emplace_back("...");
    }
    stage_.operation.name = join(names, "+");
  }

  Stage stage_;
  const UseCounts& uses_;
  const std::function<HostStorage(const Expr&)>& stored_;
  const ExprNode* own_ = nullptr;
  Frame frame_;  // of the latest level
  int maps_ = 0;
};

}  // namespace

UseCounts count_uses(std::span<const Expr> roots) {
  UseCounts uses;
  std::vector<Expr> waiting(roots.begin(), roots.end());
  while (!waiting.empty()) {
    const Expr node = std::move(waiting.back());
    waiting.pop_back();
    if (++uses[node.get()] == 1) waiting.insert(waiting.end(), node->inputs.begin(), node->inputs.end());
  }
  return uses;
}

Stage fuse(const Expr& value, bool is_own, const Shape& shape, const HostPlace& place, const UseCounts& uses,
           const std::function<HostStorage(const Expr&)>& stored) {
  return Fuser(shape, place, uses, stored).run(value, is_own);
}

}  // namespace tilewright::tensor
