// What a ProxyTracer does for NumPy's operators.
#include <pybind11/stl.h>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "python/bindings/tracing/proxy_tracer.h"
#include "support/format.h"
#include "tensor/operators/movement.h"

namespace tilewright::python {
namespace {

// A DMA fetches so few elements of a small table sooner than a core would be sent all of it.
constexpr int64_t kFewIndices = 16;

bool can_compute(const ArrayType& type) {
  return element_type_named(type.dtype).value_or(ElementType::Float64) != ElementType::Float64;
}

std::vector<Formula> fixed_indices(const py::array& indices, int64_t size) {
  const py::array_t<int64_t, py::array::c_style | py::array::forcecast> numbers(indices);
  std::vector<Formula> positions;
  for (const int64_t index : std::span(numbers.data(), numbers.size())) {
    if (index < -size || index >= size || (index < 0 && indices.dtype().kind() == 'u'))
      refuse({.id = "view-index",
              .message = format("index {} is out of bounds for an axis of size {}", index, size)},
             Builtin::Index);
    positions.push_back({index < 0 ? index + size : index});
  }
  return positions;
}

}  // namespace

tensor::Tensor ProxyTracer::tensor_at(py::handle operand, Line where) {
  return at_user_line([&] {
    tensor::TensorTracer& tensors = *live().tensors;
    if (const Proxy* proxy = as_proxy(operand)) {
      proxy->tracer->live();  // refuses a value from a trace that has ended
      return proxy->computed ? tensors.read(proxy->value, *proxy->computed, where)
                             : tensors.read(proxy->value, where);
    }
    require_untraced(operand, "an operator");
    const py::array array = numpy("asarray")(operand, py::arg("order") = "C");
    return tensor::constant_tensor(
        type_of(array), {static_cast<const char*>(array.data()), static_cast<size_t>(array.nbytes())});
  });
}

Proxy ProxyTracer::computed(const tensor::Tensor& result, std::string name) {
  tensor::TensorTracer& tensors = *live().tensors;
  const py::dtype dtype = dtype_named(result.dtype());

  return {
      .value = tracer().placeholder(type_of(dtype, result.shape())),
      .tracer = shared_from_this(),
      .dtype = dtype,
      .computed = tensors.hold(at_user_line([&] { return tensors.named(result, std::move(name), line()); }))};
}

tensor::Tensor ProxyTracer::taken(const tensor::Tensor& table, int axis, py::handle indices) {
  return at_user_line([&] {
    const Proxy* proxy = as_proxy(indices);
    const auto shape = indices.attr("shape").cast<tensor::Shape>();
    const int64_t size = table.shape().at(axis);
    const bool is_looked_up = tensor::is_small_table(table) && tensor::count_of(shape) > kFewIndices;
    std::optional<std::vector<Formula>> known;
    if (proxy == nullptr) {
      require_untraced(indices, "an index");
      known = fixed_indices(indices.cast<py::array>(), size);
    } else if (!is_looked_up) {
      known = live().tensors->known_indices(proxy->value, size);
    }
    return known && !is_looked_up ? tensor::taken(table, axis, shape, *known)
                                  : tensor::taken(table, axis, tensor(indices));
  });
}

bool ProxyTracer::uses_operators() { return live().expects_operators || live().tensors->has_operators(); }

bool ProxyTracer::copies_by_operator(const Proxy& value) {
  return value.computed ||
         (uses_operators() && value.value.origin() == Origin::Host && can_compute(value.value.type()));
}

Value ProxyTracer::value_of(const Proxy& proxy) {
  if (!proxy.computed) return proxy.value;
  proxy.tracer->live();
  return at_user_line([&] { return live().tensors->in_memory(proxy.value, *proxy.computed, line()); });
}

bool ProxyTracer::store(const Proxy& destination, py::handle value) {
  const Proxy* source = as_proxy(value);
  const ArrayType& type = destination.value.type();
  // A kernel's result moves as bytes, and so does a view of another shape with as many.
  const auto is_plain_move = [&] {
    const ArrayType& given = source->value.type();
    return source->value.origin() == Origin::Result ||
           (given.bytes() == type.bytes() && given.shape != type.shape) || !can_compute(given);
  };
  const bool is_computed = destination.computed || (source != nullptr && source->computed);
  if (!is_computed && (!uses_operators() || !can_compute(type) || (source != nullptr && is_plain_move())))
    return false;

  auto operand = py::reinterpret_borrow<py::object>(value);
  if (source == nullptr) {
    require_untraced(value, "an assignment");
    operand = numpy("empty")(numpy("shape")(value), destination.dtype);
    operand[py::ellipsis()] = value;
  }
  const tensor::Tensor stored = tensor(operand);
  at_user_line([&] {
    tensor::TensorTracer& tensors = *live().tensors;
    if (destination.computed) return tensors.store(destination.value, *destination.computed, stored, line());
    tensors.store(destination.value, stored, line());
    ++writes_[destination.value.source()];
  });
  return true;
}

Proxy ProxyTracer::output_by_operators(py::handle value, Line where) {
  const tensor::Tensor stored = tensor_at(value, where);
  const py::dtype dtype = value.attr("dtype");
  const Value buffer = tracer().result_buffer(type_of(dtype, stored.shape()));
  at_user_line([&] { live().tensors->store(buffer, stored, where); });
  writes_[buffer.source()] = 1;
  return {buffer, shared_from_this(), dtype, numpy("zeros")(stored.shape(), dtype)};
}

Proxy ProxyTracer::stored_output(py::handle value) { return output_by_operators(value, line()); }

int64_t ProxyTracer::begin_loop(const Symbol& count) {
  return at_user_line([&] {
    if (live().tensors->has_operators()) live().tensors->before_loop(line());
    return tracer().run_time().begin_loop(own(count), format("the loop at line {}", user_line().line));
  });
}

}  // namespace tilewright::python
