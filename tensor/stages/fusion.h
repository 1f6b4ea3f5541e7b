// In: an expression, and where its elements go. Out: a Stage that computes as much of it as one can.
//
// A node joins a level when all that use it have, and when that repeats none of its work.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "tensor/stages/stage.h"

namespace tilewright::tensor {

using UseCounts = std::unordered_map<const ExprNode*, int>;

// Of the nodes that the roots still need.
UseCounts count_uses(std::span<const Expr> roots);

// `stored` computes a node that the stage reads. With `is_own`, the stage computes `value` whatever else uses
// it.
Stage fuse(const Expr& value, bool is_own, const Shape& shape, const HostPlace& place, const UseCounts& uses,
           const std::function<HostStorage(const Expr&)>& stored);

}  // namespace tilewright::tensor
