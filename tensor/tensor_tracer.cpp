#include "tensor/tensor_tracer.h"

#include <algorithm>
#include <utility>

#include "support/format.h"
#include "support/patterns/pattern_algebra.h"
#include "tensor/ir/views.h"
#include "tensor/operators/movement.h"
#include "tensor/stages/evaluator.h"

namespace tilewright::tensor {
namespace {

// A longer chain is computed at once, which bounds every recursion over expressions.
constexpr int kMostDepth = 600;
// About how many of a product's terms take as long as one lane of anything else.
constexpr int64_t kTermsPerElement = 32;

// The words or cells of a value, if strides of whole ones describe it. A pair of words is a last axis.
struct Cells {
  ElementType type;
  int64_t offset;
  Shape shape;
  Shape strides;
};

// From bytes, which are whole cells.
Cells in_cells(const ArrayType& type, int64_t offset, Shape shape, Shape strides) {
  const auto [element, planes] = planes_of(type.dtype);
  Cells cells{planes == 2 ? ElementType::Int32 : element, offset, std::move(shape), std::move(strides)};
  cells.offset /= size_of(cells.type);
  for (int64_t& stride : cells.strides) stride /= size_of(cells.type);
  if (planes == 2) {
    cells.shape.push_back(2);
    cells.strides.push_back(1);
  }
  return cells;
}

std::optional<Cells> cells_of(const Value& value) {
  Cells cells = in_cells(value.type(), value.offset(), value.type().shape, value.strides());
  const auto is_whole = [cell = size_of(cells.type)](int64_t bytes) { return bytes % cell == 0; };
  if (!value.is_strided() || !is_whole(value.offset()) || !std::ranges::all_of(value.strides(), is_whole) ||
      !std::ranges::all_of(value.shift().summands, is_whole, &Summand::factor))
    return std::nullopt;
  return cells;
}

// The same for a view that NumPy would have copied, but with the shape of its pattern.
std::optional<Cells> cells_of_pattern(const Value& value) {
  const AccessPattern pattern = value.pattern();
  const int64_t item = value.type().item_bytes;
  bool is_whole = pattern.offset % item == 0 && pattern.run % item == 0 && value.shift().is_constant();
  Shape shape, strides;
  for (const auto& [size, stride] : pattern.dimensions) {
    is_whole &= stride % item == 0;
    shape.push_back(size);
    strides.push_back(stride);
  }
  shape.push_back(pattern.run / item);
  strides.push_back(item);
  Cells cells = in_cells(value.type(), pattern.offset, std::move(shape), std::move(strides));
  return is_whole ? std::optional(std::move(cells)) : std::nullopt;
}

std::optional<Cells> any_cells_of(const Value& value) {
  return value.is_strided() ? cells_of(value) : cells_of_pattern(value);
}

// NumPy lets a value have more axes than its destination, if they have size 1.
Tensor fitted(const Tensor& value, const ArrayType& destination) {
  Shape shape = value.shape();
  while (shape.size() > destination.shape.size() && shape[0] == 1) shape.erase(shape.begin());
  if (broadcast_shapes(shape, destination.shape) != destination.shape)
    refuse_shape(format("a value of {} cannot be assigned to {}", shape_text(value.shape()),
                        shape_text(destination.shape)));
  return reshaped(converted(value, destination.dtype), shape);
}

template <typename Item>
void add_weakly(std::vector<std::weak_ptr<Item>>& items, const std::shared_ptr<Item>& item) {
  if (items.size() == items.capacity()) {
    std::erase_if(items, [](const auto& each) { return each.expired(); });
    items.reserve(2 * items.size());
  }
  items.push_back(item);
}

}  // namespace

int count_other_nodes(const Graph& graph) {
  const auto is_copy = [&](const StepForm& form) {
    return form.is_host_write() && form.operands[0].origin != Origin::Result &&
           graph.operator_at(form.line) == nullptr;
  };
  const auto is_other = [&](const Node& node) { return graph.operator_at(node.line) == nullptr; };
  return static_cast<int>(std::ranges::count_if(graph.nodes, is_other)) +
         (std::ranges::any_of(graph.forms, is_copy) ? 1 : 0);
}

TensorTracer::TensorTracer(Tracer& tracer, TensorTarget target) : tracer_(tracer), target_(target) {}
TensorTracer::~TensorTracer() = default;

// The first stage settles the overlay, so the arguments stand in for the work to come.
Overlay& TensorTracer::overlay_for(std::span<const Expr> roots) {
  if (overlay_) return *overlay_;
  int64_t elements = 0;
  for (const HostBuffer& buffer : tracer_.graph().buffers)
    elements = std::max(elements, count_of(buffer.type.shape));
  for (const auto& [node, uses] : count_uses(roots))
    elements = std::max({elements, node->kind == ExprKind::View ? 0 : node->count(),
                         count_of(node->extent) / kTermsPerElement});
  const int width = std::min(target_.columns.value_or(target_.device->columns), target_.device->columns);
  overlay_ = std::make_unique<Overlay>(tracer_,
                                       shape_overlay(*target_.device, width, target_.other_nodes, elements));
  return *overlay_;
}

Tensor TensorTracer::read(const Value& value, Line line) {
  if (value.type().bytes() == 0) return constant_tensor(value.type(), "");
  tracer_.check_readable(value);
  const std::optional<Cells> cells = any_cells_of(value);
  if (!cells || value.origin() == Origin::Result) {
    const Value copy = tracer_.workspace(value.type());
    tracer_.write(copy, value, line);
    return read(copy, line);
  }
  const auto [first, end] = span_of(cells->shape, cells->strides);
  const HostStorage storage = HostStorage{value, cells->type, 0, value.shift()}.moved(cells->offset + first);
  const Expr stored =
      make({.kind = ExprKind::Stored, .shape = {end - first}, .type = cells->type, .storage = storage});
  if (value.origin() == Origin::Host) add_weakly(reads_[value.source()], stored);
  return reshaped(
      Tensor::from_words(value.type().dtype, Strided(stored, -first, cells->shape, cells->strides).expr()),
      value.type().shape);
}

Tensor TensorTracer::named(const Tensor& result, std::string name, Line line) {
  has_operators_ = true;
  const auto operation = std::make_shared<const Operation>(Operation{std::move(name), line});
  for (std::vector<Expr> waiting = result.planes; !waiting.empty();) {
    const Expr node = std::move(waiting.back());
    waiting.pop_back();
    if (node->operation) continue;
    node->operation = operation;
    waiting.insert(waiting.end(), node->inputs.begin(), node->inputs.end());
  }
  for (const Expr& plane : result.planes) {
    plane->is_result = true;
    if (plane->depth > kMostDepth)
      Evaluator(tracer_, *target_.device, overlay_for(result.planes), result.planes, *operation)
          .stored(plane);
  }
  return result;
}

void TensorTracer::before_write(const Value& destination, Line line) {
  const auto found = reads_.find(destination.source());
  if (found == reads_.end() || destination.origin() != Origin::Host) return;
  const RunTimeTable& table = tracer_.graph().run_time;
  const AccessPattern written = destination.pattern();
  const auto [least, most] = table.bounds_of(destination.shift());
  std::erase_if(found->second, [&, least = least, most = most](const std::weak_ptr<ExprNode>& read) {
    const Expr node = read.lock();
    if (!node) return true;
    const HostStorage storage = *node->storage;
    const auto [before, after] = table.bounds_of(storage.shift);
    if (storage.moved(node->count()).first_byte + after <= written.begin() + least ||
        storage.first_byte + before >= written.end() + most)
      return false;
    node->storage = Evaluator(tracer_, *target_.device, overlay_for({&node, 1}), {}, {"copy", line})
                        .widened(storage, 0, node->count());
    return true;
  });
}

void TensorTracer::store(const Value& destination, const Tensor& value, Line line) {
  const Tensor fitting = named(fitted(value, destination.type()), "copy", line);
  if (destination.type().bytes() == 0) return;
  tracer_.check_writable(destination);
  const std::optional<Cells> cells = cells_of(destination);
  if (!cells) {
    const Value whole = tracer_.workspace(destination.type());
    store(whole, fitting, line);
    before_write(destination, line);
    return tracer_.write(destination, whole, line);
  }
  Overlay& overlay = overlay_for(fitting.planes);
  before_write(destination, line);
  Evaluator evaluator(tracer_, *target_.device, overlay, fitting.planes, {"copy", line});
  const Shape& shape = destination.type().shape;
  const HostStorage storage{destination, cells->type, destination.offset(), destination.shift()};
  for (int plane = 0; plane < std::ssize(fitting.planes); ++plane)
    evaluator.store(fitting.planes[plane], shape,
                    {storage.moved(plane), {cells->strides.begin(), cells->strides.begin() + shape.size()}});
}

std::optional<std::vector<Formula>> TensorTracer::known_indices(const Value& indices, int64_t size) {
  const HostBuffer* buffer =
      indices.origin() == Origin::Host ? &tracer_.graph().buffers[HostBufferId(indices.source())] : nullptr;
  if (buffer == nullptr || buffer->role != BufferRole::Argument || buffer->bytes_written > 0)
    return std::nullopt;
  const Value flat = indices.reshape({count_of(indices.type().shape)});
  std::vector<Formula> positions(flat.type().shape[0]);
  for (int64_t i = 0; i < std::ssize(positions); ++i)
    positions[i] = tracer_.run_time().index(tracer_.element(flat[i]), "the table", size, {});
  return positions;
}

std::shared_ptr<ComputedArray> TensorTracer::hold(const Tensor& tensor) {
  auto array = std::make_shared<ComputedArray>(ComputedArray{tensor, {}, tracer_.run_time().guard()});
  add_weakly(held_, array);
  return array;
}

void TensorTracer::check_reachable(const ComputedArray& array) const {
  if (tracer_.graph().run_time.lies_in(tracer_.run_time().guard(), array.guard)) return;
  throw GraphError({.id = "run-time-loop",
                    .message = "this array was computed in an iteration of a tw.range that has ended",
                    .hint = "make the array before the loop, and update it in place: `total += x[i]`, not "
                            "`total = total + x[i]`"});
}

Tensor TensorTracer::read(const Value& view, ComputedArray& array, Line line) {
  check_reachable(array);
  if (view.type().bytes() == 0) return constant_tensor(view.type(), "");
  std::optional<Cells> cells = any_cells_of(view);
  if (!array.tensor || !cells || array.tensor->dtype() != view.type().dtype || !view.shift().is_constant())
    return read(in_memory(view, array, line), line);
  const int64_t planes = std::ssize(array.tensor->planes);
  cells->shape.resize(cells->shape.size() + 1 - planes);
  cells->strides.resize(cells->shape.size());
  for (int64_t& stride : cells->strides) stride /= planes;
  return array.tensor->each([&](const Expr& plane) {
    return reshaped(Strided(plane, cells->offset / planes, cells->shape, cells->strides).expr(),
                    view.type().shape);
  });
}

void TensorTracer::store(const Value& view, ComputedArray& array, const Tensor& value, Line line) {
  const bool is_whole = array.tensor && view.is_writable() && view.type().shape == array.tensor->shape() &&
                        view.type().dtype == array.tensor->dtype() &&
                        view.pattern() == run_of(view.type().bytes());
  if (!is_whole) return store(in_memory(view, array, line), value, line);
  check_reachable(array);
  array.tensor = named(fitted(value, view.type()).each([&](const Expr& plane) {
    return broadcast_to(plane, view.type().shape);
  }),
                       "copy", line);
}

Value TensorTracer::in_memory(const Value& view, ComputedArray& array, Line line) {
  check_reachable(array);
  if (!array.home) {
    const Tensor& tensor = *array.tensor;
    const Value home = tracer_.workspace(
        {tensor.shape(), tensor.dtype(), size_of(tensor.plane_type()) * std::ssize(tensor.planes)});
    store(home, tensor, line);
    array = {{}, home.copy(), array.guard};
  }
  return tracer_.rebased(view, *array.home);
}

void TensorTracer::before_loop(Line line) {
  for (const std::weak_ptr<ComputedArray>& held : std::exchange(held_, {})) {
    const std::shared_ptr<ComputedArray> array = held.lock();
    if (array && array->guard == tracer_.run_time().guard()) in_memory(tracer_.placeholder({}), *array, line);
  }
}

}  // namespace tilewright::tensor
