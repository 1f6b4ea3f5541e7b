#include "kernels/stock/numeric.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

using Operands = std::span<const ArrayType>;

// What matmul.cpp needs of m, and of k and n.
constexpr int64_t kRowMultiple = 8;
constexpr int64_t kColumnMultiple = 16;
[[noreturn]] void refuse(const NumericOperator& op, std::string_view problem, std::string hint,
                         Builtin builtin = Builtin::Value) {
  throw GraphError(
      {.id = "numeric-operands", .message = format("{} {}", op.name, problem), .hint = std::move(hint)},
      builtin);
}

ElementType accumulator_of(ElementType element) {
  return is_floating(element) ? ElementType::Float32 : ElementType::Int32;
}

int64_t element_count(const ArrayType& type) { return type.bytes() / type.item_bytes; }
int64_t round_up(int64_t size, int64_t multiple) { return (size + multiple - 1) / multiple * multiple; }

NumericCall matmul(const NumericOperator& op, ElementType element, Operands operands) {
  const std::vector<int64_t>& a = operands[0].shape;
  const std::vector<int64_t>& b = operands[1].shape;
  const std::string problem = format("cannot multiply {} by {}", shape_text(a), shape_text(b));
  if (a.size() != 2 || b.size() != 2 || a[1] != b[0])
    refuse(op, problem, "pass matrices of the shapes (m, k) and (k, n)");
  const std::vector sizes = {a[0], a[1], b[1]};
  const int64_t m = round_up(a[0], kRowMultiple);
  const int64_t k = round_up(a[1], kColumnMultiple);
  const int64_t n = round_up(b[1], kColumnMultiple);
  if (sizes != std::vector{m, k, n}) {
    refuse(
        op,
        format("{}: m must be a multiple of {}, and k and n of {}", problem, kRowMultiple, kColumnMultiple),
        format("pad them with zeros to {} and {}", shape_text({m, k}), shape_text({k, n})));
  }
  return {ArrayType::of(accumulator_of(element), {m, n}), sizes};
}

NumericCall matmul_add(const NumericOperator& op, ElementType element, Operands operands) {
  NumericCall call = matmul(op, element, operands);
  if (operands[2] != call.result) {
    refuse(op, format("cannot add {} to a product that is {}", operands[2].str(), call.result.str()),
           "give c that shape and dtype; np.tile repeats a row of biases");
  }
  return call;
}

NumericCall fir(const NumericOperator& op, ElementType element, Operands operands) {
  const std::vector<int64_t>& samples = operands[0].shape;
  const std::vector<int64_t>& taps = operands[1].shape;
  if (samples.size() != 1 || taps.size() != 1 || samples[0] < taps[0]) {
    refuse(op, format("cannot filter {} samples with {} taps", shape_text(samples), shape_text(taps)),
           "pass two arrays of one axis, with at least as many samples as taps");
  }
  const std::vector sizes = {samples[0] - taps[0] + 1, taps[0]};
  return {ArrayType::of(accumulator_of(element), {sizes[0]}), sizes};
}

NumericCall elementwise(const NumericOperator& op, ElementType /*element*/, Operands operands) {
  const ArrayType& first = operands.front();
  if (first.shape != operands.back().shape) {
    refuse(op,
           format("cannot take arrays of the shapes {} and {}", shape_text(first.shape),
                  shape_text(operands.back().shape)),
           "give both one shape: it does not broadcast");
  }

  return {first, {element_count(first)}};
}

// The number of rows along the last axis, and their length.
std::vector<int64_t> row_sizes(const ArrayType& type) {
  return {element_count(type) / type.shape.back(), type.shape.back()};
}

NumericCall reduction(const NumericOperator& /*op*/, ElementType element, Operands operands) {
  const ArrayType& x = operands[0];
  std::vector<int64_t> shape(x.shape.begin(), x.shape.end() - 1);
  if (shape.empty()) shape = {1};
  const std::vector<int64_t> sizes = row_sizes(x);

  return {ArrayType::of(accumulator_of(element), std::move(shape)), sizes};
}

NumericCall softmax(const NumericOperator& /*op*/, ElementType /*element*/, Operands operands) {
  return {operands[0], row_sizes(operands[0])};
}

std::vector<NumericOperator> all_operators() {
  using enum ElementType;
  const std::vector matrices = {Int8, Int16, BFloat16};
  const std::vector samples = {Int8, UInt8, Int16, UInt16, BFloat16, Float32};
  const std::vector lanes = {Int8, UInt8, Int16, UInt16, Int32, UInt32, BFloat16, Float32};
  const std::vector reduced = {Int8, UInt8, Int16, UInt16, Int32, BFloat16, Float32};
  return {
      {"MatMul", "numeric/matmul.cpp", "matmul", {"a", "b"}, 2, matrices, matmul},
      {"MatMulAdd", "numeric/matmul.cpp", "matmul_add", {"a", "b", "c"}, 2, matrices, matmul_add},
      {"Fir", "numeric/fir.cpp", "fir", {"x", "taps"}, 2, samples, fir},
      {"Add", "numeric/elementwise.cpp", "add", {"a", "b"}, 2, lanes, elementwise},
      {"Multiply", "numeric/elementwise.cpp", "multiply", {"a", "b"}, 2, lanes, elementwise},
      {"Relu", "numeric/elementwise.cpp", "relu", {"x"}, 1, lanes, elementwise},
      {"ReduceSum", "numeric/reduce.cpp", "reduce_sum", {"x"}, 1, reduced, reduction},
      {"ReduceMax", "numeric/reduce.cpp", "reduce_max", {"x"}, 1, reduced, reduction},
      {"ReduceMin", "numeric/reduce.cpp", "reduce_min", {"x"}, 1, reduced, reduction},
      {"Softmax", "numeric/softmax.cpp", "softmax", {"x"}, 1, {BFloat16, Float32}, softmax},
  };
}

ElementType common_element(const NumericOperator& op, Operands typed,
                           std::optional<ElementType> specialized) {
  std::vector<ElementType> allowed = op.elements;
  if (specialized && std::ranges::count(allowed, *specialized) > 0) allowed = {*specialized};
  const std::optional<ElementType> element = element_type_named(typed[0].dtype);
  if (element && element == specialized.value_or(*element) && std::ranges::count(allowed, *element) > 0 &&
      std::ranges::count(typed, typed[0].dtype, &ArrayType::dtype) == std::ssize(typed)) {
    return *element;
  }
  std::vector<std::string> given;
  for (const ArrayType& type : typed) given.push_back(type.dtype);
  std::vector<std::string> choices(allowed.size());
  std::ranges::transform(allowed, choices.begin(), numpy_name);
  refuse(op, "cannot take " + join(given, " and "),
         "convert with astype(), to one of: " + join(choices, ", "), Builtin::Type);
}

}  // namespace

const NumericOperator& numeric_operator(std::string_view name) {
  static const std::vector<NumericOperator> kOperators = all_operators();
  const auto found = std::ranges::find(kOperators, name, &NumericOperator::name);
  if (found != kOperators.end()) return *found;
  std::vector<std::string> names(kOperators.size());
  std::ranges::transform(kOperators, names.begin(), &NumericOperator::name);
  throw KernelError({.id = "kernel-option",
                     .message = format("there is no numeric operator '{}'", name),
                     .hint = "choose from " + join(names, ", ")},
                    Builtin::Value);
}

void refuse_operand_list(const NumericOperator& op) {
  refuse(op, format("takes the arrays ({}) by position, and nothing else", join(op.operands, ", ")),
         "leave the sizes out: they come from the arrays' shapes", Builtin::Type);
}

NumericCall plan_call(const NumericOperator& op, std::span<const ArrayType> operands,
                      std::optional<ElementType> specialized) {
  if (operands.size() != op.operands.size()) refuse_operand_list(op);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].shape.empty() && operands[i].bytes() > 0) continue;
    refuse(op, format("cannot take '{}' of shape {}", op.operands[i], shape_text(operands[i].shape)),
           "pass an array with at least one axis and one element");
  }
  return op.rule(op, common_element(op, operands.first(op.typed_operands), specialized), operands);
}

}  // namespace tilewright
