#include "tests/codegen/random_recipe.h"

#include <algorithm>
#include <initializer_list>

#include "support/random.h"

namespace tilewright {
namespace {

bool one_in(Random& random, int cases) { return random.below(cases) == 0; }

int one_of(Random& random, std::initializer_list<int> choices) {
  return choices.begin()[random.below(static_cast<int>(choices.size()))];
}

class RecipeGenerator {
 public:
  explicit RecipeGenerator(uint64_t seed) : random_(seed), recipe_{.seed = seed} {}

  GraphRecipe run() && {
    recipe_.rows = 1 + random_.below(12);
    is_irregular_ = one_in(random_, 2);
    input_arrays_ = 1 + random_.below(3);
    for (int count = 1 + random_.below(one_in(random_, 4) ? 40 : 8); count > 0; --count)
      add(one_in(random_, 5) ? memory_operation() : kernel());
    const std::vector<RecipeUse> unread = unread_outputs(recipe_);
    for (const RecipeUse& output : outputs_) {
      if (std::ranges::count(unread, output) == 0 && !one_in(random_, 10)) continue;
      const int array = rarely() ? 0 : input_arrays_;
      recipe_.statements.push_back({.kind = StatementKind::Write,
                                    .operands = {output},
                                    .destination = host_slice(array, size_of(output))});
    }
    return std::move(recipe_);
  }

 private:
  // Slices start anywhere in this many bytes, so that now and then they overlap.
  static constexpr int kRowBytes = 8192;

  bool rarely() { return is_irregular_ && one_in(random_, 5); }
  int64_t block_bytes() { return one_of(random_, {4, 64, 64, 64, 96, 1024}); }

  int64_t size_of(const RecipeOperand& operand) const {
    const auto* use = std::get_if<RecipeUse>(&operand);
    return use ? sizes_[use->statement][use->output] : std::get<HostSlice>(operand).bytes;
  }

  void add(RecipeStatement statement) {
    recipe_.statements.push_back(std::move(statement));
    sizes_ = output_sizes(recipe_);
    for (int output = 0; output < std::ssize(sizes_.back()); ++output)
      outputs_.push_back({static_cast<int>(sizes_.size()) - 1, output});
  }

  HostSlice host_slice(int array, int64_t bytes) {
    const int64_t first = 4 * random_.below(rarely() ? 4 : kRowBytes / 4);
    return {array, first, bytes, rarely() ? one_of(random_, {0, -1, 3}) : 1};
  }

  // Mostly one of the last two outputs, which makes chains.
  RecipeOperand block() {
    if (outputs_.empty() || one_in(random_, 5)) {
      const int array = random_.below(input_arrays_);
      return host_slice(array, block_bytes());
    }
    const int count = static_cast<int>(outputs_.size());
    return outputs_[count - 1 - random_.below(one_in(random_, 3) ? count : std::min(count, 2))];
  }

  RecipeOperand kernel_input() {
    if (rarely()) return ConstantBlock{static_cast<char>(random_.below(128))};
    RecipeOperand input = block();
    if (auto* use = std::get_if<RecipeUse>(&input)) {
      if (rarely()) use->delay = 1 + random_.below(8);
      if (rarely()) use->hold = 3;
    }
    return input;
  }

  RecipeStatement kernel() {
    RecipeStatement statement;
    for (int count = one_of(random_, {0, 1, 1, 1, 1, 2, 2, 3}); count > 0; --count)
      statement.operands.push_back(kernel_input());
    if (rarely()) statement.operands.emplace_back(CarriedResult{});
    for (int count = one_in(random_, 5) ? 2 : 1; count > 0; --count)
      statement.output_bytes.push_back(block_bytes());
    statement.has_state = one_in(random_, 3);
    statement.alternates = rarely();
    statement.scalar = static_cast<ScalarTrend>(random_.below(3));
    return statement;
  }

  RecipeStatement memory_operation() {
    RecipeStatement statement{.kind = StatementKind::PassThrough, .operands = {block()}};
    int64_t bytes = size_of(statement.operands[0]);
    if (const int choice = random_.below(3); choice == 0 && bytes % 32 == 0) {
      statement.kind = StatementKind::Split;
      statement.pieces = one_of(random_, {2, 4, 8});
    } else if (choice == 1) {
      statement.kind = StatementKind::Concat;
      for (int legs = random_.below(8); legs > 0 && bytes <= 2048; --legs)
        bytes += size_of(statement.operands.emplace_back(block()));
    }
    return statement;
  }

  Random random_;
  GraphRecipe recipe_;
  bool is_irregular_ = false;
  int input_arrays_ = 1;  // the array after them is the output
  std::vector<RecipeUse> outputs_;
  std::vector<std::vector<int64_t>> sizes_;
};

}  // namespace

GraphRecipe random_recipe(uint64_t seed) { return RecipeGenerator(seed).run(); }

GraphRecipe careless_recipe(uint64_t seed) {
  GraphRecipe recipe = random_recipe(seed);
  Random random(~seed);
  recipe.columns = 1 + random.below(2);
  recipe.copies = one_of(random, {1, 1, 3, 8});
  if (one_in(random, 2)) return recipe;
  for (RecipeStatement& statement : recipe.statements) {
    if (statement.kind == StatementKind::PassThrough) statement.depth = one_of(random, {1, 60});
    if (statement.kind == StatementKind::Kernel && one_in(random, 4))
      statement.pin = {random.below(5), 2 + random.below(2)};
  }
  return recipe;
}

}  // namespace tilewright
