#include "graph/rules/dtype_rules.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

bool is_integer(const ArrayType& type) {
  const std::optional<ElementType> element = element_type_named(type.dtype);
  return element && !is_floating(*element);
}

bool is_real_number(const ArrayType& type) {
  return std::ranges::any_of(std::array{"bool", "int", "uint", "float", "bfloat"},
                             [&](const char* kind) { return type.dtype.starts_with(kind); });
}

// As ml_dtypes' int4 and float6_e2m3fn, which take a whole byte for each value.
bool is_sub_byte(const ArrayType& type) {
  if (type.item_bytes != 1 || !is_real_number(type)) return false;
  const size_t bits = type.dtype.find_first_of("0123456789");
  return bits != std::string::npos && type.dtype[bits] < '8';
}

template <typename Predicate>
bool has_word(std::string_view text, Predicate is_wanted) {
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::find_if_not(start, text.end(), is_in_word);
    if (is_wanted(std::string_view(start, end))) return true;
    start = std::find_if(end, text.end(), is_in_word);
  }
  return false;
}

// Plain char, as opposed to int8_t and `signed char`, is how C++ spells raw memory.
bool points_to_char(const Parameter& parameter) {
  return parameter.element == ElementType::Int8 &&
         has_word(parameter.c_type, [](std::string_view word) { return word == "char"; }) &&
         !has_word(parameter.c_type, [](std::string_view word) { return word == "signed"; });
}

bool points_to_nibbles(const Parameter& parameter) {
  return has_word(parameter.c_type, [](std::string_view word) {
    return word == "int4" || word == "uint4" || word == "int4_t" || word == "uint4_t";
  });
}

// Whether NumPy's conversion leaves every byte as it is.
bool has_same_bits(const ArrayType& from, const ArrayType& to) {
  return from.item_bytes == to.item_bytes &&
         (from.dtype == to.dtype || (is_integer(from) && is_integer(to) && to.dtype != "bool"));
}

}  // namespace

bool suits_pointer(const Parameter& parameter, const ArrayType& type) {
  if (parameter.element && type.dtype == numpy_name(*parameter.element)) return true;
  if (is_sub_byte(type)) return false;
  if (!parameter.element)
    return !points_to_nibbles(parameter) || type.dtype == "uint8" || type.dtype == "int8";
  if (is_floating(*parameter.element))
    return parameter.element == ElementType::BFloat16 && type.dtype == "uint16";
  return type.dtype == "uint8" || (is_integer(type) && type.item_bytes == size_of(*parameter.element)) ||
         points_to_char(parameter);
}

void check_pointer_dtype(std::string_view kernel, const Parameter& parameter, const ArrayType& type,
                         bool is_output) {
  if (suits_pointer(parameter, type)) return;
  const std::string_view wanted = numpy_name(parameter.element.value_or(ElementType::UInt8));
  Diagnostic problem{.id = is_output ? "output-dtype" : "input-dtype",
                     .message = format("'{}' is {} {} for '{}', whose C type is {}", kernel,
                                       is_output ? "declared to give" : "given", type.dtype, parameter.name,
                                       parameter.c_type),
                     .notes = {"a kernel's arrays are moved as bytes, with no conversion"}};
  if (is_output) {
    problem.hint =
        format("declare the output as {}; .view() on the result reads its bytes as another type", wanted);
  } else if (points_to_nibbles(parameter) || (is_sub_byte(type) && !parameter.element)) {
    problem.notes = {"NumPy gives each value at least a byte, and a kernel packs 4-bit values two to a byte"};
    problem.hint =
        "pack it before the call: v = x.astype('int8').view('uint8'); v[..., 0::2] & 15 | v[..., 1::2] << 4";
  } else {
    problem.hint = format(
        "convert the array with .astype('{0}'), outside the callgraph; or, if its bytes are "
        "meant, pass .view('{0}')",
        wanted);
  }
  throw GraphError(std::move(problem), Builtin::Type);
}

void check_write_dtype(const ArrayType& from, const ArrayType& to) {
  // Between types of one width, NumPy would convert value by value, so uint8 is a number like any other.
  const auto is_raw = [&](const ArrayType& type) {
    return type.dtype.starts_with("void") || (type.dtype == "uint8" && from.item_bytes != to.item_bytes);
  };
  if (has_same_bits(from, to) || is_raw(from) || is_raw(to)) return;
  throw GraphError(
      {.id = "write-dtype",
       .message = format("a result of {} cannot be written to an array of {}", from.dtype, to.dtype),
       .notes = {"a write moves bytes, and converts nothing"},
       .hint = format("give the array the dtype {}, or convert in the kernel; if the bytes are "
                      "meant, write the result's .view('{}')",
                      from.dtype, to.dtype)},
      Builtin::Type);
}

std::optional<ElementType> model_conversion(std::string_view kernel, const Parameter& output,
                                            const ArrayType& result, std::span<const ModelInput> inputs) {
  if (!output.element) {
    check_pointer_dtype(kernel, output, result, true);
    return std::nullopt;
  }
  // The caller reads an input's C type as this dtype, and so the output's too.
  const bool follows_input = std::ranges::any_of(inputs, [&](const ModelInput& input) {
    return input.type.dtype == result.dtype &&
           (input.parameter.element == output.element || points_to_char(output));
  });
  const bool is_bits = output.element == ElementType::BFloat16 && result.dtype == "uint16";
  if (result.dtype == numpy_name(*output.element) || !is_real_number(result) || is_bits ||
      (follows_input && suits_pointer(output, result))) {
    return std::nullopt;
  }
  const bool is_numpys_default = result.item_bytes == 8;
  if (size_of(*output.element) > 1 || result.item_bytes == 1 || is_numpys_default) return output.element;

  // Bytes may hold wider numbers. One of those for each byte of an input may as well be a promotion.
  const bool may_be_promoted = std::ranges::any_of(inputs, [&](const ModelInput& input) {
    return input.type.item_bytes == 1 && input.type.bytes() * result.item_bytes == result.bytes();
  });
  if (!may_be_promoted || points_to_char(output)) return std::nullopt;
  throw GraphError(
      {.id = "model-dtype",
       .message = format("the model of '{}' gives '{}' the dtype {}, but its C type is {}", kernel,
                         output.name, result.dtype, output.c_type),
       .notes = {format("the kernel may write {} or {}", counted(result.bytes() / result.item_bytes, "byte"),
                        grouped(result.bytes()))},
       .hint = format(
           "end the model's expression with .astype('{0}') for its values, or .view('{0}') for its bytes",
           numpy_name(*output.element))},
      Builtin::Type);
}

}  // namespace tilewright
