// In: a callgraph's operators, beside its other steps. Out: steps that compute them, through the same Tracer.
//
//   TensorTracer tensors(tracer, {&Device::named("npu1")});
//   const Tensor sum = elementwise("add", tensors.read(x), tensors.read(y));
//   tensors.store(out, tensors.named(sum, "add"));
//
// Nothing is traced until a result is stored, so that a chain of operators can be fused.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/device.h"
#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

class Overlay;

struct TensorTarget {
  const Device* device = nullptr;
  std::optional<int> columns;
  int other_nodes = 0;  // that the callgraph has of its own, and that need tiles and channels too
};

// For TensorTarget, from a first trace.
int count_other_nodes(const Graph& graph);

// An operator's result, as a front end with NumPy's views and assignments needs it. Its views are those of a
// Tracer::placeholder.
struct ComputedArray {
  std::optional<Tensor> tensor;  // until it has a home
  std::optional<Value> home;
  GuardId guard;
};

class TensorTracer {
 public:
  TensorTracer(Tracer& tracer, TensorTarget target);
  ~TensorTracer();

  // What a value holds now.
  Tensor read(const Value& value, Line line = {});
  // Ends an operator: profiles and errors will speak of it, at this line.
  Tensor named(const Tensor& result, std::string name, Line line = {});
  // destination[...] = value, which is broadcast and converted as in NumPy.
  void store(const Value& destination, const Tensor& value, Line line = {});
  // To be called before any other write to a host buffer, as what has been read from it may not be computed
  // yet.
  void before_write(const Value& destination, Line line = {});
  // Positions along an axis of `size`, if they are known when a call begins.
  std::optional<std::vector<Formula>> known_indices(const Value& indices, int64_t size);

  std::shared_ptr<ComputedArray> hold(const Tensor& tensor);
  Tensor read(const Value& view, ComputedArray& array, Line line = {});
  void store(const Value& view, ComputedArray& array, const Tensor& value, Line line = {});
  // The same view in host memory, where a kernel can take it.
  Value in_memory(const Value& view, ComputedArray& array, Line line = {});
  // To be called before a run-time loop begins. What comes before it must be computed whatever its count.
  void before_loop(Line line = {});

  bool has_operators() const { return has_operators_; }

 private:
  void check_reachable(const ComputedArray& array) const;
  Overlay& overlay_for(std::span<const Expr> roots);

  Tracer& tracer_;
  TensorTarget target_;
  std::unique_ptr<Overlay> overlay_;
  std::map<int, std::vector<std::weak_ptr<ExprNode>>> reads_;  // by host buffer
  std::vector<std::weak_ptr<ComputedArray>> held_;
  bool has_operators_ = false;
};

}  // namespace tilewright::tensor
