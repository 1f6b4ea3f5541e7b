// In: a stock numeric operator, and the types of its operands. Out: the rest of its kernel's call.
//
//   plan_call(numeric_operator("MatMul"), {(8, 32) int8, (32, 16) int8})
//     ->   result (8, 16) int32, sizes {8, 32, 16}
//
// The kernel's parameters are the operands, the result and the sizes, in that order. Its template's type is
// the first operand's element.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/element_type.h"

namespace tilewright {

struct NumericCall {
  ArrayType result;
  std::vector<int64_t> sizes;
};

struct NumericOperator {
  std::string name;    // "MatMul"
  std::string source;  // in kernels/library
  std::string entry;
  std::vector<std::string> operands;  // their names
  int typed_operands = 1;             // how many, from the first on, have the template's type
  std::vector<ElementType> elements;  // what that type may be
  // Checks the shapes of operands whose number and types are right.
  NumericCall (*rule)(const NumericOperator&, ElementType, std::span<const ArrayType>) = nullptr;
};

// Throws KernelError for a name that docs/numeric.md does not list.
const NumericOperator& numeric_operator(std::string_view name);

// `specialized` is the template's type, if that is already fixed. Throws GraphError, with no line.
NumericCall plan_call(const NumericOperator& op, std::span<const ArrayType> operands,
                      std::optional<ElementType> specialized = {});

// For a front end whose call has other arguments than the operands.
[[noreturn]] void refuse_operand_list(const NumericOperator& op);

}  // namespace tilewright
