// In: expressions, and where their elements go. Out: the stages that compute them, traced in order.
//
// What one stage leaves for others lies in host memory. A DMA moves only whole words, so a narrow array whose
// rows are not in words is kept there with a word for each element.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>

#include "tensor/stages/fusion.h"
#include "tensor/stages/overlay.h"

namespace tilewright::tensor {

class Evaluator {
 public:
  // It is for these `roots` alone. Stages that belong to no operator are put down to `operation`.
  Evaluator(Tracer& tracer, const Device& device, Overlay& overlay, std::span<const Expr> roots,
            Operation operation);

  Evaluator(const Evaluator&) = delete;
  ~Evaluator();

  // `value` is broadcast to `shape`.
  void store(const Expr& value, const Shape& shape, const HostPlace& place) {
    store(value, false, shape, place);
  }
  // The node is a Stored one from then on.
  HostStorage stored(const Expr& node);
  // A copy of the elements from `first` to `end`, with a word for each.
  HostStorage widened(HostStorage storage, int64_t first, int64_t end);

 private:
  // The words that hold some elements, and the same in a wide copy.
  struct Widening {
    HostStorage narrow;
    HostStorage wide;
    int64_t count;
    HostStorage image;  // where the first argument's elements lie in the copy
  };

  void store(const Expr& value, bool is_own, const Shape& shape, const HostPlace& place);
  std::optional<HostPlace> place_of_source(const ExprNode& view, const HostPlace& place) const;
  void run(Stage stage);
  void trace(const Stage& stage);
  Widening plan_widening(HostStorage storage, int64_t first, int64_t end);
  void copy(const HostStorage& from, const HostStorage& to, int64_t count);
  HostStorage allocate(ElementType type, int64_t count);

  Tracer& tracer_;
  const Device& device_;
  Overlay& overlay_;
  UseCounts uses_;
  Operation operation_;  // of the latest stage
  // Those that stay in `unread_` were only packed, and their first copies are of no more use.
  std::map<Expr, HostStorage> constants_;
  std::multimap<int, Value> unread_;
  std::map<std::tuple<Origin, int, ElementType, int64_t, Formula, int64_t, int64_t>, HostStorage> widened_;
};

}  // namespace tilewright::tensor
