#include "tensor/operators/tensor.h"

#include <array>
#include <cstring>
#include <optional>

#include "support/format.h"
#include "tensor/ir/views.h"
#include "tensor/operators/functions.h"
#include "tensor/operators/long_lanes.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

constexpr std::string_view kComplex = "complex64";

Float unsigned_to_float(const Int& value) {
  // Halved, with the lost bit kept for the rounding.
  const Float half = to_float(shifted_down_unsigned(value, 1) | (value & 1));
  return where(value >> 31, half + half, to_float(value));
}

// `whole` is below 2^32. From 2^31 on, its mantissa is all that it takes.
Int to_unsigned(const Float& whole) {
  return where(is_less(whole, 0x1p31), nearest_integer(whole), whole.bits() << 8 | kSignBit);
}

Float to_float(const Tensor& tensor) {
  if (is_floating(tensor.type)) return tensor.floats();
  if (!tensor.is_long())
    return tensor.type == ElementType::UInt32 ? unsigned_to_float(tensor.ints()) : to_float(tensor.ints());
  const Int sign = is_unsigned(tensor.type) ? 0 : tensor.ints(1) & kSignBit;
  const Long size = where(sign, Long(0, 0) - Long(tensor), Long(tensor));
  return Float((exact_sum(unsigned_to_float(size.high) * 0x1p32, unsigned_to_float(size.low))).bits() | sign);
}

Long to_long(const Tensor& tensor) {
  if (tensor.is_long()) return Long(tensor);
  if (!is_floating(tensor.type))
    return {tensor.ints(),
            is_unsigned(tensor.type) ? Int(literal_of(0, tensor.shape())) : tensor.ints() >> 31};
  const Float size = floor(abs(tensor.floats()));
  const Float high = floor(size * 0x1p-32);
  const Long whole(to_unsigned(exact_sum(size, high * -0x1p32)), to_unsigned(high));
  return where(tensor.ints() >> 31, Long(0, 0) - whole, whole);
}

bool holds(ElementType wide, ElementType narrow) {
  if (narrow == wide || narrow == ElementType::Bool || size_of(wide) >= 4) return true;
  return size_of(narrow) < size_of(wide) && (is_unsigned(narrow) || !is_unsigned(wide));
}

}  // namespace

Tensor::Tensor(ElementType type, std::vector<Expr> planes) : type(type), planes(std::move(planes)) {
  const Shape whole = broadcast_shapes(this->planes.front()->shape, this->planes.back()->shape);
  for (Expr& plane : this->planes) plane = broadcast_to(known_as(plane, plane_type()), whole);
}

Tensor Tensor::of(ElementType type, const Float& value) {
  return {type, (type == ElementType::BFloat16 ? rounded_to_bfloat(value) : value).bits()};
}

Tensor Tensor::wrapped(ElementType type, const Int& value) {
  const int spare = 32 - 8 * size_of(type);
  if (holds(type, value.expr->type)) return {type, value};
  if (type == ElementType::Bool) return {type, compare(value, 0, kLess | kGreater)};
  return {type, is_unsigned(type) ? value & static_cast<int32_t>(UINT32_MAX >> spare)
                                  : shifted(value, spare, spare)};
}

Tensor Tensor::from_words(std::string_view dtype, const Expr& words) {
  const auto [type, count] = planes_of(dtype);
  if (count == 1) return {type, std::vector{words}};
  const Shape shape(words->shape.begin(), words->shape.end() - 1);
  return {type,
          {reshaped(sliced(words, shape.size(), 0, 1), shape),
           reshaped(sliced(words, shape.size(), 1, 1), shape)}};
}

std::string Tensor::dtype() const { return std::string(is_complex() ? kComplex : numpy_name(type)); }

Tensor Tensor::each(const std::function<Expr(const Expr&)>& function) const {
  Tensor result = *this;
  for (Expr& plane : result.planes) plane = function(plane);
  return result;
}

bool is_unsigned(ElementType type) { return type == ElementType::Bool || numpy_name(type).starts_with('u'); }

std::pair<ElementType, int> planes_of(std::string_view dtype) {
  if (dtype == kComplex) return {ElementType::Float32, 2};
  const std::optional<ElementType> type = element_type_named(dtype);
  if (type && type != ElementType::Float64) return {*type, size_of(*type) == 8 ? 2 : 1};
  throw GraphError(
      {.id = "operator-type",
       .message = format("this needs {}, which the cores cannot compute in", dtype),
       .notes = {"NumPy also makes float64 or float16 of integers that are divided, averaged or mixed with "
                 "floats"},
       .hint =
           "write x.astype(np.float32) for each such operand; convert a float64 argument before the call"},
      Builtin::Type);
}

Tensor constant_tensor(const ArrayType& type, std::string bytes) {
  const auto [element, count] = planes_of(type.dtype);
  if (type.shape.empty() || bytes.empty()) {
    std::array<int32_t, 2> words{};
    std::memcpy(words.data(), bytes.data(), bytes.size());
    if (element == ElementType::BFloat16) words[0] <<= 16;
    const int spare = element == ElementType::Int8 ? 24 : element == ElementType::Int16 ? 16 : 0;
    std::vector planes = {literal_of(words[0] << spare >> spare, type.shape),
                          literal_of(words[1], type.shape)};
    planes.resize(count);
    return {element, planes};
  }
  Shape shape = type.shape;
  if (count == 2) shape.push_back(2);
  return Tensor::from_words(type.dtype,
                            constant_of(count == 2 ? ElementType::Int32 : element, shape, std::move(bytes)));
}

Tensor converted(const Tensor& tensor, ElementType type) {
  if (tensor.is_complex()) refuse_type("a conversion to a real type", tensor);
  if (tensor.type == type) return tensor;
  if (type == ElementType::Bool) {
    const Int any = is_floating(tensor.type) ? magnitude_bits(tensor.floats())
                    : tensor.is_long()       ? tensor.ints() | tensor.ints(1)
                                             : tensor.ints();
    return {type, compare(any, 0, kLess | kGreater)};
  }
  if (is_floating(type)) return Tensor::of(type, to_float(tensor));
  if (size_of(type) == 8) return to_long(tensor).as(type);
  if (!is_floating(tensor.type)) return Tensor::wrapped(type, tensor.ints());
  const Float whole = trunc(tensor.floats());
  return Tensor::wrapped(type, type == ElementType::UInt32 ? to_unsigned(whole) : nearest_integer(whole));
}

Tensor converted(const Tensor& tensor, std::string_view dtype) {
  if (dtype != kComplex) return converted(tensor, planes_of(dtype).first);
  return tensor.is_complex() ? tensor : Tensor::complex(to_float(tensor), 0);
}

void refuse_type(std::string_view operation, const Tensor& operand) {
  throw GraphError(
      {.id = "operator-type",
       .message = format("{} does not run on the array for {}", operation, operand.dtype()),
       .hint =
           operand.is_complex() ? "take .real, .imag or np.abs first"
           : operand.is_long()
               ? "write x.astype(np.int32) first"
               : "docs/operators.md lists what does; do the rest in a kernel, or before or after the call"},
      Builtin::Type);
}

void refuse_shape(std::string message) {
  throw GraphError({.id = "operand-shape", .message = std::move(message)});
}

}  // namespace tilewright::tensor
