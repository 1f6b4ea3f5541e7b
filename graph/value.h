// What a callgraph passes around in place of an array: a view of a host buffer, of a node's result or of a
// constant. Indexing and reshaping follow NumPy and record nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "support/element_type.h"
#include "support/error.h"
#include "support/patterns/access_pattern.h"
#include "support/patterns/formula.h"

namespace tilewright {

struct Slice {
  std::optional<int64_t> start;
  std::optional<int64_t> stop;
  int64_t step = 1;
};
struct Ellipsis {};
struct NewAxis {};
using Index = std::variant<int64_t, Slice, Ellipsis, NewAxis>;

enum class Origin : uint8_t { Host, Result, Constant };

// Errors here carry no source line: the front end adds its own.
class Value {
 public:
  Origin origin() const { return origin_; }
  int source() const { return source_; }  // in Graph::buffers, nodes or constants, by origin
  int port() const { return port_; }      // of a result: in its node's outputs
  const ArrayType& type() const { return type_; }
  int64_t offset() const { return offset_; }
  const std::vector<int64_t>& strides() const { return strides_; }
  AccessPattern pattern() const;
  // If not, NumPy would have copied, and only pattern() says where its bytes are.
  bool is_strided() const { return !gathered_; }
  bool is_writable() const { return writable_; }
  // Bytes that are added to its offset at run time.
  const Formula& shift() const { return shift_; }

  Value index(std::span<const Index> indices) const;
  Value operator[](Index only) const { return index({&only, 1}); }
  // One size may be -1. Where NumPy would copy, the result cannot be written or transposed.
  Value reshape(std::vector<int64_t> shape) const;
  // No axes reverses them.
  Value transpose(std::vector<int64_t> axes = {}) const;
  // As NumPy's sliding_window_view: `axis` counts the windows, which lie along a new last axis. It cannot be
  // written.
  Value windows(size_t axis, int64_t size) const;
  // As NumPy's view: the same bytes as another dtype. A new item size changes the last axis.
  Value view(std::string dtype, int64_t item_bytes) const;
  // As NumPy's broadcast_to. It cannot be written.
  Value broadcast_to(std::vector<int64_t> shape) const;
  // As NumPy's copy: it cannot be written, nor read once its buffer has been written.
  Value copy() const;

 private:
  friend class Tracer;

  Value(std::shared_ptr<const int64_t> clock, Origin origin, int source, ArrayType type);
  AccessPattern strided_pattern() const;
  // `count` positions along `axis`, from one that is known at run time.
  Value from(size_t axis, const Formula& first, int64_t count) const;

  // The steps that its tracer has recorded. It also identifies the tracer.
  std::shared_ptr<const int64_t> clock_;
  Origin origin_;
  int source_;
  int port_ = 0;
  int64_t firing_ = 0;
  ArrayType type_;
  int64_t offset_ = 0;
  std::vector<int64_t> strides_;
  Formula shift_;
  // Set where NumPy would have copied: the bytes of that copy, which the strides then describe.
  std::optional<AccessPattern> gathered_;
  std::optional<int64_t> copied_at_;
  bool writable_ = true;
};

// For one parameter of a kernel: an input, the type of an output, or a scalar.
using Argument = std::variant<Value, ArrayType, Number, Formula>;

}  // namespace tilewright
