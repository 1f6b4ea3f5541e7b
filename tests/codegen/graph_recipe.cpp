#include "tests/codegen/graph_recipe.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "graph/tracer.h"
#include "tests/graph/toy_kernel.h"

namespace tilewright {
namespace {

using OutputSizes = std::vector<std::vector<int64_t>>;

int64_t size_of(const RecipeOperand& operand, const RecipeStatement& user, const OutputSizes& sizes) {
  if (const auto* slice = std::get_if<HostSlice>(&operand)) return slice->bytes;
  if (const auto* use = std::get_if<RecipeUse>(&operand)) return sizes.at(use->statement).at(use->output);
  if (const auto* constant = std::get_if<ConstantBlock>(&operand)) return constant->bytes;
  return user.output_bytes.at(0);
}

HostSlice restart_of(const RecipeStatement& statement) { return {.bytes = statement.output_bytes.at(0)}; }

HostSlice destination_of(const RecipeStatement& write, const OutputSizes& sizes) {
  HostSlice slice = write.destination;
  slice.bytes = size_of(write.operands.at(0), write, sizes);
  return slice;
}

// Every slice of a host array, and whether it is written.
std::vector<std::pair<HostSlice, bool>> host_slices(const GraphRecipe& recipe) {
  const OutputSizes sizes = output_sizes(recipe);
  std::vector<std::pair<HostSlice, bool>> slices;
  for (const RecipeStatement& statement : recipe.statements) {
    for (const RecipeOperand& operand : statement.operands) {
      if (const auto* slice = std::get_if<HostSlice>(&operand)) slices.emplace_back(*slice, false);
      if (std::holds_alternative<CarriedResult>(operand)) slices.emplace_back(restart_of(statement), false);
    }
    if (statement.kind == StatementKind::Write) slices.emplace_back(destination_of(statement, sizes), true);
  }
  return slices;
}

GraphRecipe with_unread_outputs_written(const GraphRecipe& recipe) {
  const OutputSizes sizes = output_sizes(recipe);
  HostSlice next;
  for (const auto& [slice, is_written] : host_slices(recipe))
    next.array = std::max(next.array, slice.array + 1);
  GraphRecipe complete = recipe;
  for (const RecipeUse& unread : unread_outputs(recipe)) {
    complete.statements.push_back({.kind = StatementKind::Write, .operands = {unread}, .destination = next});
    next.first += sizes[unread.statement][unread.output];
  }
  return complete;
}

class RecipeTracer {
 public:
  explicit RecipeTracer(const GraphRecipe& recipe)
      : recipe_(with_unread_outputs_written(recipe)),
        sizes_(output_sizes(recipe_)),
        outputs_(recipe_.statements.size()) {}

  Graph run() && {
    std::map<int, int64_t> widths;
    for (const auto& [slice, is_written] : host_slices(recipe_))
      widths[slice.array] = std::max(widths[slice.array], slice.first + slice.bytes);
    for (const auto& [array, width] : widths)
      arrays_.emplace(array, tracer_.argument(bytes_of_shape({recipe_.rows, width}), format("a{}", array)));
    std::vector<std::vector<NodeId>> nodes;
    nodes.reserve(recipe_.statements.size());
    for (const RecipeStatement& statement : recipe_.statements) nodes.push_back(declare(statement));

    for (row_ = 0; row_ < recipe_.rows; ++row_) {
      for (size_t index = 0; index < nodes.size(); ++index)
        outputs_[index].push_back(execute(index, nodes[index]));
    }
    return std::move(tracer_).finish();
  }

 private:
  // The nodes that take the statement's rows in turn.
  std::vector<NodeId> declare(const RecipeStatement& statement) {
    switch (statement.kind) {
      case StatementKind::PassThrough:
        return {tracer_.add_pass_through(statement.depth)};
      case StatementKind::Split:
        return {tracer_.add_split(statement.pieces, statement.depth)};
      case StatementKind::Concat:
        return {tracer_.add_concat(statement.depth)};
      case StatementKind::Write:
        return {};
      case StatementKind::Kernel:
        break;
    }
    const int buffers = static_cast<int>(statement.operands.size() + statement.output_bytes.size());
    KernelInstance kernel = toy_kernel(statement.has_state ? "toy" : kStatelessEntry, buffers, 1);
    kernel.tile = statement.pin;
    std::vector<NodeId> kernels = {tracer_.add_kernel(std::move(kernel))};
    if (statement.alternates) kernels.push_back(tracer_.add_kernel(toy_kernel("other", buffers, 1)));
    return kernels;
  }

  std::vector<Value> execute(size_t index, const std::vector<NodeId>& nodes) {
    const RecipeStatement& statement = recipe_.statements[index];
    std::vector<Value> inputs;
    inputs.reserve(statement.operands.size());
    for (const RecipeOperand& operand : statement.operands) inputs.push_back(value_of(operand, index));
    if (statement.kind == StatementKind::Write) {
      tracer_.write(view_of(destination_of(statement, sizes_)), inputs[0]);
      return {};
    }
    const NodeId node = nodes[row_ % nodes.size()];
    if (statement.kind != StatementKind::Kernel) return tracer_.buffer(node, inputs);

    std::vector<Argument> arguments(inputs.begin(), inputs.end());
    for (const int64_t bytes : statement.output_bytes) arguments.emplace_back(bytes_of_shape({bytes}));
    const std::array<int64_t, 3> scalars = {-5, 7 - row_, row_ * row_};  // by ScalarTrend
    arguments.emplace_back(Number(scalars.at(static_cast<size_t>(statement.scalar))));
    return tracer_.call(node, arguments);
  }

  Value view_of(const HostSlice& slice) const {
    const int64_t row = row_ * slice.row_step % recipe_.rows;
    return arrays_.at(slice.array)[row][Slice{slice.first, slice.first + slice.bytes}];
  }

  Value value_of(const RecipeOperand& operand, size_t user) {
    if (const auto* slice = std::get_if<HostSlice>(&operand)) return view_of(*slice);
    if (const auto* use = std::get_if<RecipeUse>(&operand))
      return outputs_[use->statement][use->row_read(row_)][use->output];
    if (const auto* constant = std::get_if<ConstantBlock>(&operand))
      return tracer_.constant(bytes_of_shape({constant->bytes}),
                              std::string(constant->bytes, constant->fill));
    const bool restarts = row_ % std::get<CarriedResult>(operand).period == 0;
    return restarts ? view_of(restart_of(recipe_.statements[user])) : outputs_[user][row_ - 1][0];
  }

  GraphRecipe recipe_;
  OutputSizes sizes_;
  Tracer tracer_{"random"};
  std::map<int, Value> arrays_;
  std::vector<std::vector<std::vector<Value>>> outputs_;  // by statement, row and output
  int row_ = 0;
};

std::string text_of(const HostSlice& slice) {
  const std::string row = slice.row_step == 1 ? "r" : format("r * {} % rows", slice.row_step);
  return format("a{}[{}, {}:{}]", slice.array, row, slice.first, slice.first + slice.bytes);
}

std::string text_of(const RecipeUse& use) {
  std::string row = use.hold == 1 ? "r" : format("r // {0} * {0}", use.hold);
  if (use.delay != 0) row = format("max({} - {}, 0)", row, use.delay);
  return format("v{}_{}{}", use.statement, use.output, row == "r" ? "" : format(" of row {}", row));
}

std::string text_of(const ConstantBlock& constant) {
  return format("full({}, {})", constant.bytes, int{constant.fill});
}
std::string text_of(const CarriedResult& carried) { return format("carried(period={})", carried.period); }

std::string text_of(const RecipeStatement& statement, int index, const OutputSizes& sizes) {
  std::vector<std::string> arguments;
  arguments.reserve(statement.operands.size());
  for (const RecipeOperand& operand : statement.operands)
    arguments.push_back(std::visit([](const auto& held) { return text_of(held); }, operand));
  if (statement.kind == StatementKind::Write)
    return format("{} = {}", text_of(destination_of(statement, sizes)), arguments[0]);

  if (statement.has_state) arguments.emplace_back("has_state=True");
  if (statement.alternates) arguments.emplace_back("alternates=True");
  if (statement.scalar != ScalarTrend::Constant)
    arguments.emplace_back(statement.scalar == ScalarTrend::Linear ? "scalar=7 - r" : "scalar=r * r");
  if (statement.pin) arguments.push_back(format("pin=({}, {})", statement.pin->first, statement.pin->second));
  if (statement.depth) arguments.push_back(format("depth={}", *statement.depth));
  std::vector<std::string> names;
  std::vector<std::string> bytes;
  for (int output = 0; output < std::ssize(sizes[index]); ++output) {
    names.push_back(text_of(RecipeUse{index, output}));
    bytes.push_back(std::to_string(sizes[index][output]));
  }
  constexpr std::array kOperations = {"kernel", "pass_through", "split", "concat"};  // by StatementKind
  return format("{} = {}({}) -> {} bytes", join(names, ", "),
                kOperations.at(static_cast<size_t>(statement.kind)), join(arguments, ", "),
                join(bytes, ", "));
}

}  // namespace

int RecipeUse::row_read(int row) const { return std::max(row / hold * hold - delay, 0); }

OutputSizes output_sizes(const GraphRecipe& recipe) {
  OutputSizes sizes;
  for (const RecipeStatement& statement : recipe.statements) {
    int64_t total = 0;
    for (const RecipeOperand& operand : statement.operands) total += size_of(operand, statement, sizes);
    std::vector<int64_t> outputs = {total};
    if (statement.kind == StatementKind::Kernel) outputs = statement.output_bytes;
    if (statement.kind == StatementKind::Split) outputs.assign(statement.pieces, total / statement.pieces);
    if (statement.kind == StatementKind::Write) outputs.clear();
    sizes.push_back(std::move(outputs));
  }
  return sizes;
}

std::vector<RecipeUse> unread_outputs(const GraphRecipe& recipe) {
  // Of kernels that take turns, each must have its output read.
  const auto turns = [&](int statement) {
    return recipe.statements[statement].alternates && recipe.rows > 1 ? 2 : 1;
  };
  std::map<std::pair<int, int>, std::set<int>> turns_read;
  for (const RecipeStatement& statement : recipe.statements) {
    for (const RecipeOperand& operand : statement.operands) {
      const auto* use = std::get_if<RecipeUse>(&operand);
      for (int row = 0; use && row < recipe.rows; ++row)
        turns_read[{use->statement, use->output}].insert(use->row_read(row) % turns(use->statement));
    }
  }
  const OutputSizes sizes = output_sizes(recipe);
  std::vector<RecipeUse> unread;
  for (int statement = 0; statement < std::ssize(sizes); ++statement) {
    for (int output = 0; output < std::ssize(sizes[statement]); ++output) {
      if (std::ssize(turns_read[{statement, output}]) < turns(statement))
        unread.push_back({statement, output});
    }
  }
  return unread;
}

bool has_overlapping_views(const GraphRecipe& recipe) {
  const auto slices = host_slices(recipe);
  for (size_t i = 0; i < slices.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const auto& [a, writes_a] = slices[i];
      const auto& [b, writes_b] = slices[j];
      if ((writes_a || writes_b) && a.array == b.array && a.first < b.first + b.bytes &&
          b.first < a.first + a.bytes)
        return true;
    }
  }
  return false;
}

Graph trace(const GraphRecipe& recipe) { return RecipeTracer(recipe).run(); }

std::string to_text(const GraphRecipe& recipe) {
  const GraphRecipe complete = with_unread_outputs_written(recipe);
  const OutputSizes sizes = output_sizes(complete);
  std::string text = format("# {}, columns={}, seed={}, copies={}\nfor r in range({}):\n", recipe.device,
                            recipe.columns ? std::to_string(*recipe.columns) : "None", recipe.seed,
                            recipe.copies, recipe.rows);
  for (int index = 0; index < std::ssize(sizes); ++index)
    text += format("  {}\n", text_of(complete.statements[index], index, sizes));
  return text;
}

}  // namespace tilewright
