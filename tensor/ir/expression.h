// What is still to be computed: a graph of arrays of 32-bit lanes. It knows nothing of NumPy's types
// (tensor/operators/), nor of tiles (tensor/stages/). Offsets and strides count elements.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/tracer.h"
#include "kernels/library/tensor/instructions.h"
#include "support/shared_bytes.h"

namespace tilewright::tensor {

using twlib::tensor::Opcode;
using Shape = std::vector<int64_t>;

int64_t count_of(const Shape& shape);
Shape contiguous_strides(const Shape& shape);
// Throws GraphError unless NumPy would broadcast them.
Shape broadcast_shapes(const Shape& first, const Shape& second);

// Elements in a host buffer or a constant.
struct HostStorage {
  Value buffer;
  ElementType type;
  int64_t first_byte = 0;
  Formula shift;  // bytes that are added at run time

  int cell() const { return size_of(type); }
  HostStorage moved(int64_t elements) const { return {buffer, type, first_byte + elements * cell(), shift}; }
};

// Where the elements of an array lie.
struct HostPlace {
  HostStorage storage;
  Shape strides;
};

// One use of an operator in the callgraph.
struct Operation {
  std::string name;
  Line line;
};

// As in an Instruction.
struct LaneOperation {
  Opcode opcode = Opcode::End;
  uint8_t mode = 0;
  int32_t value = 0;
  uint16_t up = 0;
  twlib::tensor::PolynomialTable table{};
};

enum class ExprKind {
  Literal,   // `lanes.value`, everywhere
  Constant,  // `bytes`
  Stored,    // only `storage`
  View,      // of its input's elements, in row-major order
  Gather,    // a View that adds one of `offsets` for each position along `axes[0]`
  Assemble,  // its inputs, each at its origin, which together cover it
  Map,       // `lanes` of its inputs, which are broadcast. A Lookup's second input is its table.
  // These broadcast their inputs to `extent`. `axes` says what each axis of that becomes.
  Reduce,     // by `lanes.opcode`
  Histogram,  // of (parts, 1, values), into (parts, bins); a literal of (bins, 1) gives their number
  Product,    // the sum of products
  Attention,  // the mean of the sum of inputs 1.., weighted by the softmax of input 0
};

inline constexpr int kReduced = -1;

struct ExprNode;
using Expr = std::shared_ptr<ExprNode>;

struct ExprNode {
  ExprKind kind = ExprKind::Literal;
  Shape shape;
  // The narrowest type that is known to hold its lanes. As a lane, a bfloat16 is a float32.
  ElementType type = ElementType::Int32;
  std::vector<Expr> inputs;

  LaneOperation lanes;
  SharedBytes bytes;
  int64_t offset = 0;
  Shape strides;
  std::vector<Formula> offsets;
  std::vector<Shape> origins;
  Shape extent;
  std::vector<int> axes;

  std::optional<HostStorage> storage;  // once it has been computed, in row-major order
  std::shared_ptr<const Operation> operation;
  bool is_result = false;  // of its operation, and so a good place to end a stage
  int64_t serial = 0;      // above those of its inputs
  int depth = 0;

  int64_t count() const { return count_of(shape); }
  // Of a Map: all its inputs but a table.
  std::span<const Expr> lane_inputs() const {
    return std::span(inputs).first(lanes.opcode == Opcode::Lookup ? 1 : inputs.size());
  }
  bool is_reduction() const { return kind >= ExprKind::Reduce; }
};

Expr make(ExprNode node);

Expr literal_of(int32_t bits, Shape shape = {});
Expr constant_of(ElementType type, Shape shape, std::string bytes);
Expr constant_of(std::span<const int32_t> lanes);
// 0, 1, 2 and so on.
Expr positions(int64_t count);
Expr mapped(const LaneOperation& operation, std::vector<Expr> inputs);
// The same node, whose lanes the caller knows to fit `type`.
Expr known_as(Expr expr, ElementType type);
// `is_reduced` has an item for each axis of the inputs' broadcast shape.
Expr reduced(ExprKind kind, const LaneOperation& operation, std::vector<Expr> inputs,
             const std::vector<bool>& is_reduced, bool keeps_axes = false);

}  // namespace tilewright::tensor
