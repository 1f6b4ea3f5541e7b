#include "tensor/stages/stage.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <set>
#include <utility>

#include "support/arithmetic.h"

namespace tilewright::tensor {
namespace {

// Joins `outer` to `inner`, if every access steps along it by a whole `inner`.
bool merge(Stage& stage, int outer, int inner) {
  const std::vector<StageAccess*> accesses = stage.accesses();
  const auto follows = [&](const StageAccess* access) {
    return access->gathered_axis != outer && access->gathered_axis != inner &&
           access->strides[outer] == access->strides[inner] * stage.axes[inner].size;
  };
  if (outer == inner || stage.axes[outer].size == 1 || stage.axes[inner].size == 1 ||
      stage.axes[outer].level != stage.axes[inner].level || stage.axes[outer].level == kWholeAxis ||
      !std::ranges::all_of(accesses, follows))
    return false;
  stage.axes[inner].size *= std::exchange(stage.axes[outer].size, 1);
  for (StageAccess* access : accesses) access->strides[outer] = 0;
  return true;
}

void find_factors(Stage& stage, int depth) {
  Level& level = stage.levels[depth];
  std::set<const StageAccess*> right;
  for (const Expr& factor : level.results | std::views::drop(1)) {
    if (level.operand_of.contains(factor.get()))
      right.insert(&level.operands[level.operand_of[factor.get()]]);
  }
  const auto first = level.operand_of.find(level.results[0].get());
  const StageAccess* const left = first == level.operand_of.end() ? nullptr : &level.operands[first->second];
  for (int index = 0; index < std::ssize(stage.axes); ++index) {
    StageAxis& axis = stage.axes[index];
    axis.moves_left = axis.moves_right = false;
    if (axis.level == depth) level.depth.push_back(index);
    if (axis.level >= depth || axis.level == kWholeAxis) continue;
    for (const Level& inner : stage.levels | std::views::drop(depth)) {
      for (const StageAccess& operand : inner.operands) {
        if (!operand.varies_along(index)) continue;
        axis.moves_right |= right.contains(&operand);
        axis.moves_left |= !right.contains(&operand) || &operand == left;
      }
    }
    if (axis.moves_left && axis.moves_right) {
      axis.most = 1;
    } else if (axis.moves_left || axis.moves_right) {
      (axis.moves_left ? level.rows : level.columns).push_back(index);
    }
  }
  const auto sort_by = [](std::vector<int>& axes, const StageAccess* access) {
    if (access != nullptr)
      std::ranges::stable_sort(
          axes, {}, [&](int axis) { return static_cast<uint64_t>(std::abs(access->strides[axis]) - 1); });
  };
  const StageAccess* const other = right.empty() ? nullptr : *right.begin();
  sort_by(level.rows, left);
  sort_by(level.columns, other);
  sort_by(level.depth, left == nullptr || left->storage.buffer.origin() == Origin::Constant ? other : left);
}

}  // namespace

Shape Stage::sizes() const {
  Shape sizes;
  for (const StageAxis& axis : axes) sizes.push_back(axis.size);
  return sizes;
}

std::vector<StageAccess*> Stage::accesses() {
  std::vector<StageAccess*> all;
  for (Level& level : levels) {
    for (StageAccess& operand : level.operands) all.push_back(&operand);
  }
  all.push_back(&destination);
  return all;
}

void Stage::simplify() {
  const auto rank = static_cast<int>(axes.size());
  for (StageAccess* access : accesses()) {
    access->strides.resize(rank);
    if (access->gather) axes[access->gathered_axis].most = 1;
  }
  for (bool has_merged = true; std::exchange(has_merged, false);) {
    for (int pair = 0; pair < rank * rank; ++pair) has_merged |= merge(*this, pair / rank, pair % rank);
  }
  for (int depth = 1; depth < std::ssize(levels); ++depth) {
    if (levels[depth].reduction->kind >= ExprKind::Product) find_factors(*this, depth);
  }
}

bool Stage::fit_to_words(const StageAccess& access) {
  const int cell = access.storage.cell();
  const int64_t in_word = kWordBytes / cell;
  if (in_word == 1) return true;
  const auto is_in_words = [](const Formula& formula, int64_t bytes) {
    return formula.constant * bytes % kWordBytes == 0 &&
           std::ranges::all_of(formula.summands,
                               [&](const Summand& term) { return term.factor * bytes % kWordBytes == 0; });
  };
  if (access.gather && !std::ranges::all_of(access.gather->offsets,
                                            [&](const Formula& offset) { return is_in_words(offset, cell); }))
    return false;
  const auto is_odd = [&](int64_t stride) { return stride % in_word != 0; };
  if (std::ranges::count_if(access.strides, is_odd) != 1) return false;
  const auto stride = std::ranges::find_if(access.strides, is_odd);
  StageAxis& axis = axes[stride - access.strides.begin()];
  const int64_t lowest = access.storage.first_byte + (*stride < 0 ? cell : 0);
  if (std::abs(*stride) != 1 || axis.size % in_word != 0 || axis.most < in_word ||
      !is_in_words(access.storage.shift + Formula{lowest}, 1))
    return false;
  axis.least = std::max(axis.least, in_word);
  return true;
}

}  // namespace tilewright::tensor
