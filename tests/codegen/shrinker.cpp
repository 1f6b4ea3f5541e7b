#include "tests/codegen/shrinker.h"

#include <gtest/gtest-spi.h>

#include <algorithm>
#include <typeinfo>

#include "support/format.h"

namespace tilewright {
namespace {

// Those who read the statements' outputs read the host instead.
GraphRecipe without_statements(GraphRecipe recipe, int first, int count) {
  const auto sizes = output_sizes(recipe);
  recipe.statements.erase(recipe.statements.begin() + first, recipe.statements.begin() + first + count);
  for (RecipeStatement& statement : recipe.statements) {
    for (RecipeOperand& operand : statement.operands) {
      auto* use = std::get_if<RecipeUse>(&operand);
      if (!use || use->statement < first) continue;
      if (use->statement >= first + count) {
        use->statement -= count;
      } else {
        operand = HostSlice{.bytes = sizes[use->statement][use->output]};
      }
    }
  }
  return recipe;
}

// Those who read a statement's outputs read `input` instead, which shortens a chain without breaking it.
GraphRecipe bypassed(GraphRecipe recipe, int index, const RecipeUse& input) {
  for (RecipeStatement& statement : recipe.statements) {
    for (RecipeOperand& operand : statement.operands) {
      auto* use = std::get_if<RecipeUse>(&operand);
      if (use && use->statement == index) *use = {input.statement, input.output, use->delay, use->hold};
    }
  }
  return without_statements(std::move(recipe), index, 1);
}

// Copies of a value, each with one thing made simpler. Every edit moves towards a fixed simplest value, so
// shrinking ends.
template <typename Original>
class Simplifications {
 public:
  explicit Simplifications(const Original& original) : original_(original) {}

  void add(Original copy) {
    if (copy != original_) list_.push_back(std::move(copy));
  }
  void edit(const std::function<void(Original&)>& change) {
    Original copy = original_;
    change(copy);
    add(std::move(copy));
  }
  template <typename Member>
  void set(Member Original::* member, std::type_identity_t<Member> value) {
    edit([&](Original& copy) { copy.*member = value; });
  }
  std::vector<Original> take() { return std::move(list_); }

 private:
  const Original& original_;
  std::vector<Original> list_;
};

constexpr int64_t kLeastBytes = 4;

std::vector<HostSlice> simpler(const HostSlice& slice) {
  Simplifications all(slice);
  all.set(&HostSlice::row_step, 1);
  all.set(&HostSlice::first, 0);
  all.set(&HostSlice::bytes, kLeastBytes);
  return all.take();
}

std::vector<RecipeOperand> simpler(const RecipeOperand& operand) {
  Simplifications all(operand);
  if (const auto* slice = std::get_if<HostSlice>(&operand)) {
    for (const HostSlice& other : simpler(*slice)) all.add(other);
    return all.take();
  }
  all.add(HostSlice{});
  if (const auto* use = std::get_if<RecipeUse>(&operand)) {
    all.add(RecipeUse{use->statement, use->output, use->delay, 1});
    all.add(RecipeUse{use->statement, use->output, use->delay / 2, use->hold});
    all.add(RecipeUse{use->statement, use->output, std::max(use->delay - 1, 0), use->hold});
    all.add(RecipeUse{use->statement, 0, use->delay, use->hold});
  }
  return all.take();
}

std::vector<RecipeStatement> simpler(const RecipeStatement& statement) {
  Simplifications all(statement);
  for (int i = 0; i < std::ssize(statement.operands); ++i) {
    if (statement.kind == StatementKind::Kernel || statement.operands.size() > 1)
      all.edit([&](RecipeStatement& other) { other.operands.erase(other.operands.begin() + i); });
    for (const RecipeOperand& operand : simpler(statement.operands[i]))
      all.edit([&](RecipeStatement& other) { other.operands[i] = operand; });
  }
  if (statement.output_bytes.size() > 1)
    all.edit([](RecipeStatement& other) { other.output_bytes.pop_back(); });
  for (size_t i = 0; i < statement.output_bytes.size(); ++i)
    all.edit([&](RecipeStatement& other) { other.output_bytes[i] = kLeastBytes; });
  all.set(&RecipeStatement::has_state, false);
  all.set(&RecipeStatement::alternates, false);
  all.set(&RecipeStatement::scalar, ScalarTrend::Constant);
  all.set(&RecipeStatement::pin, std::nullopt);
  all.set(&RecipeStatement::depth, std::nullopt);
  all.set(&RecipeStatement::pieces, 2);
  for (const HostSlice& slice : simpler(statement.destination)) all.set(&RecipeStatement::destination, slice);
  return all.take();
}

bool reads_outputs_past(const GraphRecipe& recipe, int index, const RecipeStatement& replacement) {
  const auto outputs = replacement.kind == StatementKind::Kernel  ? std::ssize(replacement.output_bytes)
                       : replacement.kind == StatementKind::Split ? replacement.pieces
                                                                  : 1;
  return std::ranges::any_of(recipe.statements, [&](const RecipeStatement& statement) {
    return std::ranges::any_of(statement.operands, [&](const RecipeOperand& operand) {
      const auto* use = std::get_if<RecipeUse>(&operand);
      return use && use->statement == index && use->output >= outputs;
    });
  });
}

// The largest cuts come first.
std::vector<GraphRecipe> simpler(const GraphRecipe& recipe) {
  Simplifications all(recipe);
  const int statements = static_cast<int>(recipe.statements.size());
  for (int count = statements / 2; count > 0; count /= 2) {
    for (int first = statements - count; first >= 0; first -= count)
      all.add(without_statements(recipe, first, count));
  }
  for (const int rows : {recipe.rows / 2, recipe.rows - 1}) all.set(&GraphRecipe::rows, std::max(rows, 1));
  all.set(&GraphRecipe::copies, 1);
  all.set(&GraphRecipe::columns, std::nullopt);
  all.set(&GraphRecipe::seed, 0);
  for (int index = 0; index < statements; ++index) {
    for (const RecipeOperand& operand : recipe.statements[index].operands) {
      if (const auto* use = std::get_if<RecipeUse>(&operand)) all.add(bypassed(recipe, index, *use));
    }
    for (const RecipeStatement& statement : simpler(recipe.statements[index])) {
      if (!reads_outputs_past(recipe, index, statement))
        all.edit([&](GraphRecipe& other) { other.statements[index] = statement; });
    }
  }
  return all.take();
}

struct CheckFailure {
  std::string kind;  // equal for failures that are alike: the assertion's line, or the error's id
  std::string message;
};

std::optional<CheckFailure> first_failure(const GraphRecipe& recipe,
                                          const std::function<void(const GraphRecipe&)>& check) {
  testing::TestPartResultArray results;
  std::optional<CheckFailure> thrown;
  try {
    const testing::ScopedFakeTestPartResultReporter intercept(&results);
    check(recipe);
  } catch (const Error& error) {
    thrown = {error.diagnostic().id, error.what()};
  } catch (const std::exception& error) {
    thrown = {typeid(error).name(), error.what()};
  }
  for (int i = 0; i < results.size(); ++i) {
    const testing::TestPartResult& result = results.GetTestPartResult(i);
    if (!result.failed()) continue;
    const std::string place = format("{}:{}", result.file_name(), result.line_number());
    return CheckFailure{place, format("{}: {}", place, result.message())};
  }
  return thrown;
}

}  // namespace

GraphRecipe shrink(GraphRecipe recipe, const std::function<bool(const GraphRecipe&)>& still_fails) {
  // After a step that is kept, the search goes on from the same position, since the steps before it have just
  // been tried. It ends with a whole round in which none is kept.
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = false;
    std::vector<GraphRecipe> candidates = simpler(recipe);
    for (size_t next = 0; next < candidates.size();) {
      if (!still_fails(candidates[next])) {
        ++next;
        continue;
      }
      recipe = std::move(candidates[next]);
      candidates = simpler(recipe);
      has_shrunk = true;
    }
  }
  return recipe;
}

std::optional<std::string> find_small_failure(const GraphRecipe& recipe,
                                              const std::function<void(const GraphRecipe&)>& check) {
  std::optional<CheckFailure> failure = first_failure(recipe, check);
  if (!failure) return std::nullopt;
  const GraphRecipe small = shrink(recipe, [&](const GraphRecipe& candidate) {
    std::optional<CheckFailure> other = first_failure(candidate, check);
    if (!other || other->kind != failure->kind) return false;
    failure = std::move(other);
    return true;
  });
  return to_text(small) + failure->message;
}

}  // namespace tilewright
