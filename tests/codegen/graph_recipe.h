// A callgraph and its build options as a plain value, which a test can generate, edit and print.
//
// The callgraph is one loop over rows, whose body is a list of statements. To add a feature, add a field or a
// kind here, then handle it in trace() and to_text(), draw it in random_recipe.cpp, and undo it in
// shrinker.cpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

// array[r * row_step % rows, first : first + bytes]. An array is as wide as its slices need.
struct HostSlice {
  int array = 0;
  int64_t first = 0;
  int64_t bytes = 4;
  int row_step = 1;

  bool operator==(const HostSlice&) const = default;
};

// An output of an earlier statement, from row r / hold * hold - delay, or from row 0 if that is negative.
struct RecipeUse {
  int statement = 0;
  int output = 0;
  int delay = 0;
  int hold = 1;

  int row_read(int row) const;
  bool operator==(const RecipeUse&) const = default;
};

struct ConstantBlock {
  char fill = 0;
  int64_t bytes = 64;

  bool operator==(const ConstantBlock&) const = default;
};

// The statement's own first output, from the row before. Every `period` rows it restarts from array 0.
struct CarriedResult {
  int period = 4;

  bool operator==(const CarriedResult&) const = default;
};

using RecipeOperand = std::variant<HostSlice, RecipeUse, ConstantBlock, CarriedResult>;

enum class StatementKind { Kernel, PassThrough, Split, Concat, Write };
enum class ScalarTrend { Constant, Linear, Quadratic };  // in the row

struct RecipeStatement {
  StatementKind kind = StatementKind::Kernel;
  std::vector<RecipeOperand> operands;

  // Of a kernel.
  std::vector<int64_t> output_bytes;
  bool has_state = false;
  bool alternates = false;  // a second kernel takes the odd rows
  ScalarTrend scalar = ScalarTrend::Constant;
  std::optional<std::pair<int, int>> pin;

  int pieces = 2;            // of a split
  std::optional<int> depth;  // of a memory-tile operation
  HostSlice destination;     // of a write; its size is the operand's, whatever `bytes` says

  bool operator==(const RecipeStatement&) const = default;
};

struct GraphRecipe {
  int rows = 1;
  std::vector<RecipeStatement> statements;

  std::string device = "npu1";
  std::optional<int> columns;
  uint64_t seed = 0;
  int copies = 1;

  bool operator==(const GraphRecipe&) const = default;
};

// The size of each output of each statement.
std::vector<std::vector<int64_t>> output_sizes(const GraphRecipe& recipe);

// The outputs for which the graph would be refused as incomplete, if trace() did not write them out.
std::vector<RecipeUse> unread_outputs(const GraphRecipe& recipe);

// Whether a write shares columns of its array with another write, or with a read.
bool has_overlapping_views(const GraphRecipe& recipe);

// A graph of toy kernels. Unread outputs go to one more array, so any statement can be taken out of a recipe.
Graph trace(const GraphRecipe& recipe);

//   # npu1, columns=2, seed=7, copies=1
//   for r in range(3):
//     v0_0 = kernel(a0[r, 8:72]) -> 64 bytes
//     a1[r, 0:64] = v0_0
std::string to_text(const GraphRecipe& recipe);

}  // namespace tilewright
