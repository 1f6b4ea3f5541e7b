// In: what a user declares about a kernel: its outputs' shapes, its cycles and its stack. Out: the same in
// the tracer's terms, or a KernelError with no line.
//
//   void widen(int8_t* x, float* y)
//   output_rules(..., {{"y", "x"}})            ->   parameter 1 is shaped like parameter 0
//   shaped_like(y, x, (4, 16) int8)            ->   (4, 16) float32
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/kernel_type.h"

namespace tilewright {

struct OutputDeclaration {
  std::string output;
  std::variant<std::string, ArrayType> shape;  // the input that it is shaped like, or its own type
};

// A declaration with parameters' indices in place of their names.
struct OutputRule {
  int output = 0;
  std::variant<int, ArrayType> shape;
};

// One for each declaration, in their order.
std::vector<OutputRule> output_rules(std::string_view entry, std::span<const Parameter> parameters,
                                     std::span<const OutputDeclaration> declarations);

// The parameters that `inout=` names, in order. None may be among the declared `outputs`.
std::vector<int> in_place_parameters(std::string_view entry, std::span<const Parameter> parameters,
                                     std::span<const std::string> names, std::span<const int> outputs);

// The type of an output that is shaped like an input of type `given`. It keeps the dtype too, unless the two
// point to different numbers.
ArrayType shaped_like(const Parameter& output, const Parameter& input, const ArrayType& given);

// A count of bytes or cycles, rounded up. `what` names it in the error: "stack=".
int64_t whole_count(double value, std::string_view what);

}  // namespace tilewright
