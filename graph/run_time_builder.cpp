#include "graph/run_time_builder.h"

#include <algorithm>

#include "support/format.h"

namespace tilewright {
namespace {

// Each iteration is traced, so a count cannot be as large as an offset.
constexpr int64_t kMaxIterations = 1'000'000;
constexpr size_t kMaxLoopNesting = 16;

int64_t floor_quotient(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

[[noreturn]] void refuse_variable(std::string message, std::string hint) {
  throw GraphError({.id = "variable-range", .message = std::move(message), .hint = std::move(hint)});
}

}  // namespace

Formula RunTimeBuilder::add(Unknown unknown) {
  if (unknown.least < -kMaxUnknown || unknown.most > kMaxUnknown || unknown.number > kMaxUnknown)
    refuse_variable(format("{} could pass 2**40", unknown.name), "give its variables smaller maximums");
  const auto [found, is_new] = unknowns_.try_emplace(unknown, table_.unknowns.size());
  if (is_new) table_.unknowns.push_back(std::move(unknown));
  return {0, {{found->second}}};
}

Formula RunTimeBuilder::variable(std::string name, int64_t value, int64_t maximum) {
  if (value < 0 || value > maximum)
    refuse_variable(format("{} is {}, and must be from 0 to {}", name, value, maximum), "");
  return add({.name = std::move(name), .number = value, .most = maximum});
}

Formula RunTimeBuilder::quotient(const Formula& dividend, int64_t divisor) {
  if (divisor < 1)
    refuse_variable(format("a variable cannot be divided by {}", divisor), "divide by 1 or more");
  if (divisor == 1) return dividend;
  const auto [least, most] = table_.bounds_of(dividend);
  return add({Unknown::Kind::Quotient, "a quotient", dividend, divisor, floor_quotient(least, divisor),
              floor_quotient(most, divisor)});
}

Formula RunTimeBuilder::remainder(const Formula& dividend, int64_t divisor) {
  // Its bounds are far tighter than those of the difference, so it is an unknown of its own.
  return add({Unknown::Kind::Quotient, "a remainder", dividend - quotient(dividend, divisor) * divisor, 1, 0,
              divisor - 1});
}

Formula RunTimeBuilder::element(int array, const std::string& name, const ArrayType& type,
                                const Formula& offset) {
  const std::optional<ElementType> element = element_type_named(type.dtype);
  if (!type.shape.empty() || !element || is_floating(*element) || element == ElementType::Bool) {
    throw GraphError(
        {.id = "fancy-index",
         .message = format("an index must be one integer, and this part of '{}' is {}", name, type.str()),
         .hint = "loop over the indices, as in `for i in range(len(ids)): out[i] = k(table[ids[i]])`"},
        Builtin::Index);
  }
  return add({Unknown::Kind::Element, format("an element of '{}'", name), offset, array, -kMaxUnknown,
              kMaxUnknown, *element});
}

Formula RunTimeBuilder::index(const Formula& first, const std::string& name, int64_t size,
                              std::optional<int64_t> count) {
  const int64_t last = size - count.value_or(1);
  if (last < 0 || count.value_or(1) < 1) {
    throw GraphError(
        {.id = "view-index", .message = format("an axis of {} has no slice of {}", size, count.value_or(1))},
        Builtin::Index);
  }
  const auto [least, most] = table_.bounds_of(first);
  std::string what = format("{} {}", count ? "the start of a slice of" : "an index into", name);
  for (const Summand& summand : first.summands)
    what += format(", from {},", table_.unknowns[summand.unknown].name);
  return add({Unknown::Kind::Index, std::move(what), first, count ? 0 : size, 0,
              least < 0 ? last : std::min(most, last)});
}

FormulaId RunTimeBuilder::intern(const Formula& formula) {
  const auto [found, is_new] = formulas_.try_emplace(formula, table_.formulas.size());
  if (is_new) table_.formulas.push_back(formula);
  return found->second;
}

int64_t RunTimeBuilder::begin_loop(const Formula& count, std::string name) {
  const int64_t most = table_.bounds_of(count).most;
  if (most > kMaxIterations || loops_.size() >= kMaxLoopNesting) {
    throw GraphError(
        {.id = "trace-limit",
         .message =
             format("a loop may have {} iterations, inside {} others; this one could have {}, inside {}",
                    grouped(kMaxIterations), kMaxLoopNesting - 1, grouped(most), loops_.size()),
         .hint = "give the variable a smaller maximum, and pass larger blocks"});
  }
  loops_.push_back({table_.loops.add({intern(count), guard_, 0, std::move(name)})});
  return std::max<int64_t>(most, 0);
}

void RunTimeBuilder::next_iteration() {
  guard_ = table_.guards.add({loops_.back().id, loops_.back().begun++});
}

void RunTimeBuilder::end_loop() {
  guard_ = table_.loops[loops_.back().id].outer;
  loops_.pop_back();
}

void RunTimeBuilder::check_closed() const {
  if (loops_.empty()) return;
  throw GraphError({.id = "run-time-loop",
                    .message = format("{} is left before its end", table_.loops[loops_.back().id].name),
                    .hint = "loop over it to the end, without `break` or `return`"});
}

}  // namespace tilewright
