#include "support/patterns/formula.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <variant>

#include "support/format.h"

namespace tilewright {
namespace {

// Bounds the recursion of a value, and of a guard.
constexpr int kMaxNesting = 256;

int64_t multiply_add(int64_t value, int64_t factor, int64_t addend) {
  int64_t result = 0;
  if (!__builtin_mul_overflow(value, factor, &result) && !__builtin_add_overflow(result, addend, &result))
    return result;
  throw GraphError(
      {.id = "variable-range", .message = "a value that is worked out at run time passes 64 bits"});
}

[[noreturn]] void refuse_value(const Unknown& unknown, int64_t value) {
  if (unknown.kind == Unknown::Kind::Index) {
    throw GraphError({.id = "index-range",
                      .message = format("{} is {}, and must be from {} to {}", unknown.name, value,
                                        -unknown.number, unknown.most),
                      .notes = {"nothing has run, and no array has changed"}},
                     Builtin::Index);
  }
  throw GraphError({.id = "variable-range",
                    .message = format("{} is {}, and must be from {} to {}", unknown.name, value,
                                      unknown.least, unknown.most),
                    .hint = unknown.kind == Unknown::Kind::Variable && value > unknown.most
                                ? "build the application with a larger maximum="
                                : ""});
}

}  // namespace

Formula operator+(const Formula& first, const Formula& second) {
  std::map<int, int64_t> factors;
  for (const Formula* formula : {&first, &second}) {
    for (const auto [unknown, factor] : formula->summands)
      factors[unknown] = multiply_add(factor, 1, factors[unknown]);
  }
  Formula sum{multiply_add(first.constant, 1, second.constant)};
  for (const auto [unknown, factor] : factors) {
    if (factor != 0) sum.summands.push_back({unknown, factor});
  }
  return sum;
}

Formula operator*(Formula formula, int64_t factor) {
  if (factor == 0) return {};
  formula.constant = multiply_add(formula.constant, factor, 0);
  for (Summand& summand : formula.summands) summand.factor = multiply_add(summand.factor, factor, 0);
  return formula;
}

Bounds RunTimeTable::bounds_of(const Formula& formula) const {
  Bounds bounds{formula.constant, formula.constant};
  for (const auto [index, factor] : formula.summands) {
    const Unknown& unknown = unknowns[index];
    bounds.least = multiply_add(factor > 0 ? unknown.least : unknown.most, factor, bounds.least);
    bounds.most = multiply_add(factor > 0 ? unknown.most : unknown.least, factor, bounds.most);
  }
  return bounds;
}

bool RunTimeTable::lies_in(GuardId inner, GuardId outer) const {
  while (inner > outer) inner = outer_of(inner);
  return inner == outer;
}

bool RunTimeTable::is_well_formed() const {
  std::vector<int> depths;  // of each unknown
  const auto depth_of = [&](const Formula& formula) {
    int depth = 0;
    for (const Summand& summand : formula.summands) {
      const bool is_earlier = summand.unknown >= 0 && summand.unknown < std::ssize(depths);
      depth = std::max(depth, is_earlier ? depths[summand.unknown] + 1 : kMaxNesting);
    }
    return depth;
  };
  for (const Unknown& unknown : unknowns) {
    const bool is_sound = unknown.kind <= Unknown::Kind::Index && unknown.element <= ElementType::UInt64 &&
                          unknown.least >= -kMaxUnknown && unknown.least <= unknown.most &&
                          unknown.most <= kMaxUnknown && unknown.number <= kMaxUnknown &&
                          unknown.number >= (unknown.kind == Unknown::Kind::Quotient ? 1 : 0);
    depths.push_back(depth_of(unknown.of));
    if (!is_sound || depths.back() >= kMaxNesting - 1) return false;
  }
  const auto is_known = [&](const RunTimeLoop& loop) {
    return formulas.contains(loop.count) && (loop.outer == GuardId() || guards.contains(loop.outer));
  };
  if (!std::ranges::all_of(loops, is_known)) return false;
  IdVector<GuardId, int> nesting;
  for (const GuardId guard : guards.ids()) {
    if (!loops.contains(guards[guard].loop) || outer_of(guard) >= guard) return false;
    if (nesting.emplace_back(outer_of(guard) ? nesting[outer_of(guard)] + 1 : 0) >= kMaxNesting) return false;
  }
  return std::ranges::all_of(formulas, [&](const Formula& each) { return depth_of(each) < kMaxNesting; });
}

CallValues::CallValues(const RunTimeTable& table, Arrays arrays)
    : table_(table), arrays_(std::move(arrays)), values_(table.unknowns.size()) {}

void CallValues::set(int variable, int64_t value) {
  const Unknown& unknown = table_.unknowns.at(variable);
  if (value < unknown.least || value > unknown.most) refuse_value(unknown, value);
  values_[variable] = value;
}

bool CallValues::holds(GuardId guard) {
  if (!guard) return true;
  const RunTimeLoop& loop = table_.loops[table_.guards[guard].loop];
  return holds(loop.outer) && table_.guards[guard].index < (*this)[loop.count];
}

void CallValues::check_counts() {
  for (const RunTimeLoop& loop : table_.loops) {
    if (loop.least == 0 || !holds(loop.outer) || (*this)[loop.count] >= loop.least) continue;
    throw GraphError(
        {.id = "empty-loop",
         .message = format("{} has no iterations, and the callgraph needs what one makes", loop.name),
         .hint = "pass a count of at least 1, or give the value a start before the loop"});
  }
}

int64_t CallValues::value_of(const Formula& formula) {
  int64_t sum = formula.constant;
  for (const auto [unknown, factor] : formula.summands) sum = multiply_add(value_of(unknown), factor, sum);
  return sum;
}

int64_t CallValues::element_of(const Unknown& unknown) {
  const int64_t at = value_of(unknown.of);
  if (!arrays_) return 0;
  const std::span<const std::byte> array = arrays_(unknown.number);
  const int bytes = size_of(unknown.element);
  if (at < 0 || at > std::ssize(array) - bytes)
    throw BundleError({.id = "host-program", .message = format("{} lies outside its array", unknown.name)});
  uint64_t bits = 0;
  std::memcpy(&bits, &array[at], bytes);
  const Number number = decode_scalar(unknown.element, bits);
  if (const auto* large = std::get_if<uint64_t>(&number))
    return static_cast<int64_t>(std::min<uint64_t>(*large, INT64_MAX));
  return std::get<int64_t>(number);
}

int64_t CallValues::value_of(int index) {
  if (values_[index]) return *values_[index];
  const Unknown& unknown = table_.unknowns[index];
  int64_t value = unknown.number;
  if (unknown.kind == Unknown::Kind::Element) {
    // What lies beyond is out of range as any index, and is refused as one.
    return values_[index].emplace(std::clamp(element_of(unknown), unknown.least, unknown.most));
  }
  if (unknown.kind != Unknown::Kind::Variable) value = value_of(unknown.of);
  const int64_t given = value;
  if (unknown.kind == Unknown::Kind::Quotient)
    value = value / unknown.number - (value % unknown.number < 0 ? 1 : 0);
  if (unknown.kind == Unknown::Kind::Index && value < 0) value += unknown.number;
  if (!forgives_ && (value < unknown.least || value > unknown.most)) refuse_value(unknown, given);
  return values_[index].emplace(std::clamp(value, unknown.least, unknown.most));
}

}  // namespace tilewright
