// In: the dtype of an array, and what it meets: a kernel's pointer, or another array. Out: whether its bytes
// mean the same numbers there. Data is only ever moved, so whatever NumPy would have to convert is refused.
// The errors carry no line.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "graph/kernel_type.h"

namespace tilewright {

// A pointer to numbers takes those numbers, or the other signedness. Besides, uint8 stands for packed
// integers of any width, and uint16 for the bits of bfloat16. `void *`, `char *` and structs take anything,
// but for NumPy's types of less than a byte, which no kernel stores as NumPy does.
bool suits_pointer(const Parameter& parameter, const ArrayType& type);
void check_pointer_dtype(std::string_view kernel, const Parameter& parameter, const ArrayType& type,
                         bool is_output);

// A write keeps the dtype, but for its signedness. uint8 and records are raw bytes, on either side.
void check_write_dtype(const ArrayType& from, const ArrayType& to);

struct ModelInput {
  Parameter parameter;
  ArrayType type;
};

// NumPy widens freely, so a model's `result` counts for its values: this gives the type that they must be
// converted to. It gives nothing where the result's dtype is a deliberate reading of the output's bytes.
std::optional<ElementType> model_conversion(std::string_view kernel, const Parameter& output,
                                            const ArrayType& result, std::span<const ModelInput> inputs);

}  // namespace tilewright
