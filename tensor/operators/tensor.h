// An array with one of NumPy's types, as expressions of lanes. In: tensors, and a type. Out: conversions.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensor/operators/lanes.h"

namespace tilewright::tensor {

// int64 has two planes, its low and its high words; so has complex64, as a Float32 with an imaginary plane.
struct Tensor {
  Tensor(ElementType type, std::vector<Expr> planes);
  Tensor(ElementType type, const Int& lanes) : Tensor(type, std::vector{lanes.expr}) {}

  static Tensor complex(const Float& real, const Float& imaginary) {
    return {ElementType::Float32, {real.expr, imaginary.expr}};
  }
  // Rounded, if `type` is bfloat16.
  static Tensor of(ElementType type, const Float& value);
  // Wrapped around, as NumPy's integers are.
  static Tensor wrapped(ElementType type, const Int& value);
  // The planes of `pairs`, whose last axis has their words, unless `dtype` has only one.
  static Tensor from_words(std::string_view dtype, const Expr& words);

  const Shape& shape() const { return planes[0]->shape; }
  int64_t count() const { return planes[0]->count(); }
  int rank() const { return static_cast<int>(shape().size()); }
  bool is_complex() const { return type == ElementType::Float32 && planes.size() == 2; }
  bool is_long() const { return size_of(type) == 8; }
  std::string dtype() const;
  // What holds one plane.
  ElementType plane_type() const { return is_long() ? ElementType::Int32 : type; }
  Int ints(int plane = 0) const { return Int(planes[plane]); }
  Float floats(int plane = 0) const { return Float(planes[plane]); }

  Tensor each(const std::function<Expr(const Expr&)>& function) const;

  ElementType type;
  std::vector<Expr> planes;
};

bool is_unsigned(ElementType type);

// The element of a dtype, and how many planes it has. Throws GraphError, with the cast to write, for one that
// the cores cannot compute in.
std::pair<ElementType, int> planes_of(std::string_view dtype);

Tensor constant_tensor(const ArrayType& type, std::string bytes);
Tensor converted(const Tensor& tensor, ElementType type);
Tensor converted(const Tensor& tensor, std::string_view dtype);

[[noreturn]] void refuse_type(std::string_view operation, const Tensor& operand);
[[noreturn]] void refuse_shape(std::string message);

}  // namespace tilewright::tensor
