// Random callgraphs give the result of plain function calls, or a MappingError: never a hang or a wrong
// answer. A failure is shrunk, and printed as a small case. --gtest_random_seed=N tries other graphs.
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "codegen/watchdog.h"
#include "support/format.h"
#include "tests/codegen/random_recipe.h"
#include "tests/codegen/reference_run.h"
#include "tests/codegen/shrinker.h"

namespace tilewright {
namespace {

uint64_t seed_of(int trial, int trials) { return uint64_t{1} * trials * GTEST_FLAG_GET(random_seed) + trial; }

MappingOptions options_of(const GraphRecipe& recipe) { return {recipe.device, recipe.columns, recipe.seed}; }

// The same graph, with nothing in its options that could keep it from fitting.
GraphRecipe with_max_room(GraphRecipe recipe) {
  recipe.device = "npu2";
  recipe.columns.reset();
  recipe.copies = 1;
  for (RecipeStatement& statement : recipe.statements) {
    statement.pin.reset();
    statement.depth.reset();
  }
  return recipe;
}

// Checks the result if the recipe builds, and otherwise returns the id of its refusal.
std::optional<std::string> run_or_refuse(const GraphRecipe& recipe) {
  try {
    const GeneratedDesign design = expect_plain_result(trace(recipe), options_of(recipe), recipe.copies);
    EXPECT_GE(serial_seconds(design, {}),
              nlohmann::json::parse(report(design))["estimate"]["seconds"].get<double>());
    return std::nullopt;
  } catch (const MappingError& error) {
    if (error.diagnostic().id == "host-order") EXPECT_TRUE(has_overlapping_views(recipe)) << error.what();
    return error.diagnostic().id;
  }
}

TEST(RandomGraphs, AreAllComplete) {
  constexpr int kGraphs = 400;
  for (int trial = 0; trial < kGraphs; ++trial) {
    const auto failure = find_small_failure(careless_recipe(seed_of(trial, kGraphs)),
                                            [](const GraphRecipe& recipe) { check_complete(trace(recipe)); });
    ASSERT_FALSE(failure) << *failure;
  }
}

TEST(RandomGraphs, GiveThePlainResultAtEveryWidthOfBothDevices) {
  constexpr int kGraphs = 120;
  std::map<std::string, int> outcomes;
  for (int trial = 0; trial < kGraphs; ++trial) {
    GraphRecipe recipe = random_recipe(seed_of(trial, kGraphs));
    const Device& device = Device::all()[trial % 2];
    recipe.device = device.name;
    if (const int width = trial / 2 % (device.columns + 1); width > 0) recipe.columns = width;
    if (trial % 7 == 0) recipe.copies = 2 + trial % 3;

    // A graph that is too large for its width is still checked, on the widest device.
    std::string outcome;
    const auto failure = find_small_failure(recipe, [&](const GraphRecipe& candidate) {
      outcome = !run_or_refuse(candidate)
                    ? "ran"
                    : run_or_refuse(with_max_room(candidate)).value_or("ran with more room");
    });
    ASSERT_FALSE(failure) << "from seed " << recipe.seed << ":\n" << *failure;
    ++outcomes[outcome];
  }
  RecordProperty("outcomes", testing::PrintToString(outcomes));
}

struct BuildAttempt {
  Graph graph;
  MappingOptions options;
  int copies = 1;

  std::optional<Diagnostic> refusal() const {
    try {
      map_and_generate(std::make_shared<const Graph>(graph), options, copies, {});
      return std::nullopt;
    } catch (const MappingError& error) {
      return error.diagnostic();
    }
  }

  // Does what the hint says, as a reader would, and counts the kinds of advice.
  void follow(const std::string& hint, std::map<std::string, int>& followed) {
    std::smatch found;
    const auto says = [&](const char* pattern) {
      return std::regex_search(hint, found, std::regex(pattern)) && ++followed[pattern] > 0;
    };
    if (says("device=\"(\\w+)\"")) options.device = found[1];
    if (says("columns=(\\d+)")) options.columns = std::stoi(found[1]);
    if (says("replicate=(\\d+)")) copies = std::stoi(found[1]);
    if (hint.find("leave out `columns`") != std::string::npos) options.columns.reset();
    const auto is_named = [&](const Node& node) {
      return found.str(1).find("'" + node.name + "'") != std::string::npos;
    };
    for (Node& node : graph.nodes) {
      if (says("`tloc` of ([^`]*)") && is_named(node)) node.kernel.tile.reset();
      if (says("`depth` of ([^`]*)") && is_named(node)) node.depth.reset();
    }
  }
};

BuildAttempt attempt_of(const GraphRecipe& recipe) {
  BuildAttempt attempt{trace(recipe), options_of(recipe), recipe.copies};
  check_complete(attempt.graph);
  return attempt;
}

void expect_hint_to_work(const GraphRecipe& recipe, std::map<std::string, int>& followed) {
  BuildAttempt attempt = attempt_of(recipe);
  const std::optional<Diagnostic> refusal = attempt.refusal();
  if (!refusal) return;
  if (refusal->hint.find("it then fits") != std::string::npos) {
    attempt.follow(refusal->hint, followed);
    EXPECT_NO_THROW(expect_plain_result(attempt.graph, attempt.options, attempt.copies)) << refusal->str();
  } else {
    // A rewrite is advised only where the roomiest options fail too.
    EXPECT_TRUE(attempt_of(with_max_room(recipe)).refusal()) << refusal->str();
  }
}

TEST(RandomGraphs, BuildOnceTheHintOfTheirRefusalIsFollowed) {
  constexpr int kGraphs = 60;
  std::map<std::string, int> followed;
  for (int trial = 0; trial < kGraphs; ++trial) {
    const GraphRecipe recipe = careless_recipe(seed_of(trial, kGraphs));
    const auto failure = find_small_failure(
        recipe, [&](const GraphRecipe& candidate) { expect_hint_to_work(candidate, followed); });
    ASSERT_FALSE(failure) << "from seed " << recipe.seed << ":\n" << *failure;
  }
  EXPECT_GE(followed.size(), 4) << testing::PrintToString(followed);
  RecordProperty("followed", testing::PrintToString(followed));
}

}  // namespace
}  // namespace tilewright
