#include "tensor/stages/evaluator.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <string>
#include <utility>

#include "support/arithmetic.h"
#include "support/format.h"
#include "support/log.h"
#include "support/system/interruption.h"
#include "tensor/ir/views.h"
#include "tensor/stages/packing.h"
#include "tensor/stages/stage_steps.h"

namespace tilewright::tensor {
namespace {

// Whether its rows, and those of its parts, are whole words.
bool is_in_words(const ExprNode& node, ElementType type) {
  const auto fits = [&](const Shape& shape) {
    return (shape.empty() ? 1 : shape.back()) * size_of(type) % kWordBytes == 0;
  };
  return fits(node.shape) && std::ranges::all_of(node.origins, fits);
}

}  // namespace

Evaluator::Evaluator(Tracer& tracer, const Device& device, Overlay& overlay, std::span<const Expr> roots,
                     Operation operation)
    : tracer_(tracer),
      device_(device),
      overlay_(overlay),
      uses_(count_uses(roots)),
      operation_(std::move(operation)) {}

Evaluator::~Evaluator() {
  for (const auto& [index, constant] : unread_) tracer_.withdraw(constant);
}

HostStorage Evaluator::allocate(ElementType type, int64_t count) {
  return {tracer_.workspace(ArrayType::of(type, {count})), type};
}

HostStorage Evaluator::stored(const Expr& node) {
  if (node->storage) return *node->storage;
  if (node->kind == ExprKind::Constant) {
    if (!constants_.contains(node)) {
      const Value constant = tracer_.constant({{node->bytes.size()}}, node->bytes);
      constants_.emplace(node, HostStorage{constant, node->type});
      unread_.emplace(constant.source(), constant);
    }
    return constants_.at(node);
  }
  const HostStorage storage =
      allocate(is_in_words(*node, node->type) ? node->type : ElementType::Int32, node->count());
  store(node, true, node->shape, {storage, contiguous_strides(node->shape)});
  node->kind = ExprKind::Stored;
  node->inputs.clear();
  node->depth = 0;
  return node->storage.emplace(storage);
}

// Where a view only reorders its input, that can be computed straight into the view's place.
std::optional<HostPlace> Evaluator::place_of_source(const ExprNode& view, const HostPlace& place) const {
  const ExprNode& source = *view.inputs[0];
  if (source.kind < ExprKind::View || uses_.at(&source) > 1 || view.offset != 0 ||
      view.count() != source.count())
    return std::nullopt;
  std::map<int64_t, Axis> by_stride;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1) by_stride[view.strides[axis]] = {view.shape[axis], place.strides[axis]};
  }
  Shape shape, strides;
  for (const auto& [stride, axis] : by_stride) {
    if (stride != count_of(shape)) return std::nullopt;
    shape.insert(shape.begin(), axis.size);
    strides.insert(strides.begin(), axis.stride);
  }
  const std::optional<Shape> found =
      count_of(shape) == source.count() ? strides_as(shape, strides, source.shape) : std::nullopt;
  return found ? std::optional(HostPlace{place.storage, *found}) : std::nullopt;
}

void Evaluator::store(const Expr& value, bool is_own, const Shape& shape, const HostPlace& place) {
  if (count_of(shape) == 0) return;
  if (value->operation) operation_ = *value->operation;
  const bool is_free = value->shape == shape && (is_own || uses_[value.get()] == 1);
  if (is_free && value->kind == ExprKind::View) {
    if (const std::optional<HostPlace> direct = place_of_source(*value, place))
      return store(value->inputs[0], value->inputs[0]->shape, *direct);
  }
  if (is_free && value->kind == ExprKind::Assemble && is_in_words(*value, place.storage.type)) {
    for (size_t i = 0; i < value->inputs.size(); ++i) {
      const int64_t offset = std::inner_product(place.strides.begin(), place.strides.end(),
                                                value->origins[i].begin(), int64_t{0});
      store(value->inputs[i], value->inputs[i]->shape, {place.storage.moved(offset), place.strides});
    }
    return;
  }
  const Operation outer = operation_;
  Stage stage = fuse(value, is_own, shape, place, uses_, [this](const Expr& node) { return stored(node); });
  if (stage.operation.name.empty()) stage.operation = outer;
  run(std::move(stage));
}

void Evaluator::run(Stage stage) {
  check_interruption();
  operation_ = stage.operation;
  std::optional<Widening> result;
  choose_packing(stage);
  for (StageAccess* access : stage.accesses()) {
    if (access->packing == Packing::Now || stage.fit_to_words(*access)) continue;
    auto [first, end] = span_of(stage.sizes(), access->strides);
    if (access->gather) {
      std::set<int64_t> reach;
      for (const Formula& offset : access->gather->offsets) {
        const auto [least, most] = tracer_.graph().run_time.bounds_of(offset);
        reach.insert({least, most});
      }
      first += *reach.begin();
      end += *reach.rbegin();
    }
    if (access != &stage.destination) {
      access->storage = widened(access->storage, first, end);
      continue;
    }
    // Whatever else lies in those words must be there again afterwards.
    result = plan_widening(access->storage, first, end);
    int64_t written = 1;
    for (const StageAxis& axis : stage.axes) written *= axis.level == 0 ? axis.size : 1;
    const int64_t room =
        (tracer_.graph().buffers[HostBufferId(access->storage.buffer.source())].type.bytes() -
         result->narrow.first_byte) /
        access->storage.cell();
    if (written < (result->narrow.shift.is_constant() ? std::min(result->count, room) : result->count))
      copy(result->narrow, result->wide, result->count);
    access->storage = result->image;
  }
  try {
    trace(stage);
  } catch (const GraphError& error) {
    Diagnostic located = error.diagnostic();
    if (stage.operation.line.id) located.where = tracer_.graph().lines[stage.operation.line.id];
    throw GraphError(std::move(located), error.builtin());
  }
  if (result) copy(result->wide, result->narrow, result->count);
}

void Evaluator::trace(const Stage& stage) {
  const TiledStage tiled = choose_tiles(stage, device_, overlay_.shape());
  log(LogLevel::Debug, format("'{}' cuts {} into tiles of {}, for about {:.0f} cycles", stage.operation.name,
                              shape_text(stage.sizes()), shape_text(tiled.tiling), tiled.cycles));
  Stage packed = with_packing(stage, tiled.tiling);
  for (size_t i = 0; i < packed.levels.back().operands.size(); ++i) {
    const StageAccess& source = stage.levels.back().operands[i];
    StageAccess& factor = packed.levels.back().operands[i];
    if (stage.levels.size() == 1 || source.packing == Packing::None) continue;
    if (source.packing == Packing::Now) {
      std::string bytes =
          packed_constant(stage, source, factor,
                          tracer_.graph().constants[ConstantId(source.storage.buffer.source())].view());
      const ArrayType type{{std::ssize(bytes)}};
      factor.storage = {tracer_.constant(type, std::move(bytes)), factor.storage.type};
    } else {
      factor.storage = allocate(factor.storage.type, packed_count(stage, factor));
      trace(packing_stage(stage, source, factor));
    }
  }
  for (const StageAccess* access : packed.accesses()) {
    if (access->storage.buffer.origin() == Origin::Constant) unread_.erase(access->storage.buffer.source());
  }
  trace_stage(packed, tiled, tracer_, overlay_);
}

Evaluator::Widening Evaluator::plan_widening(HostStorage storage, int64_t first, int64_t end) {
  const int cell = storage.cell();
  Formula within;  // what is added at run time, where that is not whole words
  if (std::ranges::any_of(storage.shift.summands,
                          [](const Summand& term) { return term.factor % kWordBytes != 0; }))
    within = std::exchange(storage.shift, {});
  const auto [least, most] = tracer_.graph().run_time.bounds_of(within);
  const int64_t begin = (storage.first_byte + first * cell + least) / kWordBytes * kWordBytes;
  const int64_t count = (round_up(storage.first_byte + end * cell + most, kWordBytes) - begin) / cell;
  const HostStorage wide = allocate(ElementType::Int32, count);
  HostStorage image = wide.moved((storage.first_byte - begin) / cell);
  image.shift = within * (kWordBytes / cell);
  storage.first_byte = begin;
  return {storage, wide, count, image};
}

HostStorage Evaluator::widened(HostStorage storage, int64_t first, int64_t end) {
  // Views of most of a buffer, such as its shifted ones, share one copy of all of it.
  int64_t offset = 0;
  if (storage.buffer.origin() == Origin::Host && storage.shift.is_constant() &&
      storage.first_byte % storage.cell() == 0) {
    const int64_t all =
        tracer_.graph().buffers[HostBufferId(storage.buffer.source())].type.bytes() / storage.cell();
    if (4 * (end - first) > 3 * all)
      std::tie(offset, first, end) =
          std::tuple(std::exchange(storage.first_byte, 0) / storage.cell(), 0, all);
  }
  const std::tuple key(storage.buffer.origin(), storage.buffer.source(), storage.type, storage.first_byte,
                       storage.shift, first, end);
  if (!widened_.contains(key)) {
    const Widening widening = plan_widening(storage, first, end);
    copy(widening.narrow, widening.wide, widening.count);
    widened_.emplace(key, widening.image);
  }
  return widened_.at(key).moved(offset);
}

void Evaluator::copy(const HostStorage& from, const HostStorage& to, int64_t count) {
  store(make({.kind = ExprKind::Stored, .shape = {count}, .type = from.type, .storage = from}), true, {count},
        {to, {1}});
}

}  // namespace tilewright::tensor
