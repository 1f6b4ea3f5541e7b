// Faults are planted in the checks here, so the least recipe that shows each is known.
#include "tests/codegen/shrinker.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/codegen/random_recipe.h"

namespace tilewright {
namespace {

using testing::HasSubstr;
using testing::Optional;
using testing::StartsWith;

// Whether a kernel takes a split's piece from an earlier row.
bool delays_a_piece(const GraphRecipe& recipe) {
  return std::ranges::any_of(recipe.statements, [&](const RecipeStatement& statement) {
    return std::ranges::any_of(statement.operands, [&](const RecipeOperand& operand) {
      const auto* use = std::get_if<RecipeUse>(&operand);
      return use && use->delay > 0 && recipe.rows > 2 &&
             recipe.statements[use->statement].kind == StatementKind::Split;
    });
  });
}

TEST(Shrinker, LeavesOnlyWhatTheFaultNeeds) {
  const GraphRecipe least{.rows = 3,
                          .statements = {{.kind = StatementKind::Split, .operands = {HostSlice{}}},
                                         {.operands = {RecipeUse{.delay = 1}}, .output_bytes = {4}}}};
  int shrunk = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const GraphRecipe recipe = careless_recipe(seed);
    if (!delays_a_piece(recipe)) continue;
    GraphRecipe small = shrink(recipe, delays_a_piece);
    std::get<HostSlice>(small.statements.at(0).operands.at(0)).array = 0;
    EXPECT_EQ(to_text(small), to_text(least)) << "seed " << seed;
    ++shrunk;
  }
  EXPECT_GE(shrunk, 2);
}

GraphRecipe chain_of(int kernels) {
  GraphRecipe recipe{.rows = 9, .statements = {{.operands = {HostSlice{0, 128, 64}}, .output_bytes = {64}}}};
  for (int i = 1; i < kernels; ++i)
    recipe.statements.push_back({.operands = {RecipeUse{i - 1}}, .output_bytes = {64}});
  return recipe;
}

TEST(Shrinker, PrintsTheSmallCaseWithItsOwnFailure) {
  GraphRecipe recipe = chain_of(12);
  recipe.statements[7].has_state = true;
  const auto check = [](const GraphRecipe& candidate) {
    const Graph graph = trace(candidate);
    for (const Node& node : graph.nodes)
      EXPECT_TRUE(node.kernel.stateless || node.firings < 2) << node.firings << " firings";
  };
  EXPECT_THAT(find_small_failure(recipe, check),
              Optional(testing::AllOf(StartsWith("# npu1, columns=None, seed=0, copies=1\n"
                                                 "for r in range(2):\n"
                                                 "  v0_0 = kernel(has_state=True) -> 4 bytes\n"
                                                 "  a0[r, 0:4] = v0_0\n"),
                                      HasSubstr("2 firings"))));
  EXPECT_EQ(find_small_failure(chain_of(12), check), std::nullopt);
}

TEST(Shrinker, DoesNotSlipIntoAnotherFailure) {
  const auto check = [](const GraphRecipe& candidate) {
    throw GraphError({.id = candidate.rows >= 5 ? "empty-graph" : "write-size"});
  };
  EXPECT_THAT(find_small_failure(chain_of(3), check), Optional(HasSubstr("range(5)")));
}

}  // namespace
}  // namespace tilewright
