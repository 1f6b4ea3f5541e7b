// Integers that are known only when an application is called: counts, offsets and scalars.
//
//   (n + 63) // 64   ->   unknown 0: the variable n;  unknown 1: (unknown 0 + 63) // 64;  formula: unknown 1
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/element_type.h"
#include "support/error.h"
#include "support/id.h"

namespace tilewright {

struct Summand {
  int unknown = 0;
  int64_t factor = 1;

  auto operator<=>(const Summand&) const = default;
};

// A constant plus multiples of unknowns, each named once and in order. Arithmetic throws GraphError if it
// overflows.
struct Formula {
  int64_t constant = 0;
  std::vector<Summand> summands;

  bool is_constant() const { return summands.empty(); }
  friend Formula operator+(const Formula& first, const Formula& second);
  friend Formula operator*(Formula formula, int64_t factor);
  friend Formula operator-(const Formula& first, const Formula& second) { return first + second * -1; }
  auto operator<=>(const Formula&) const = default;
};

// No unknown lies further from zero.
inline constexpr int64_t kMaxUnknown = int64_t{1} << 40;

struct Unknown {
  enum class Kind : uint8_t {
    Variable,  // `number` is its value when a call gives none
    Element,   // of array `number`, at byte `of`
    Quotient,  // `of` / `number`, rounded down
    Index,     // `of`, plus `number` if it is negative
  };

  Kind kind = Kind::Variable;
  std::string name;  // for messages
  Formula of;        // in earlier unknowns
  int64_t number = 0;
  // A call in which it lies outside these is refused.
  int64_t least = 0;
  int64_t most = 0;
  ElementType element = ElementType::Int32;

  auto operator<=>(const Unknown&) const = default;
};

using FormulaId = Id<Formula>;
using GuardId = Id<struct Guard>;
using RunTimeLoopId = Id<struct RunTimeLoop>;

// One execution of a loop whose count is a formula. It is traced with every iteration that it can have.
struct RunTimeLoop {
  FormulaId count;
  GuardId outer;      // the iteration that it lies in, if any
  int64_t least = 0;  // 1 if what follows it needs a value that only an iteration makes
  std::string name;   // for messages

  bool operator==(const RunTimeLoop&) const = default;
};

// An iteration. What it guards happens only if the loop's count is above `index`.
struct Guard {
  RunTimeLoopId loop;
  int64_t index = 0;

  bool operator==(const Guard&) const = default;
};

struct Bounds {
  int64_t least = 0;
  int64_t most = 0;
};

struct RunTimeTable {
  std::vector<Unknown> unknowns;
  IdVector<FormulaId, Formula> formulas;
  IdVector<RunTimeLoopId, RunTimeLoop> loops;
  IdVector<GuardId, Guard> guards;

  bool empty() const { return unknowns.empty(); }
  Bounds bounds_of(const Formula& formula) const;
  // Zero for no formula.
  Bounds bounds_of(FormulaId formula) const { return formula ? bounds_of(formulas[formula]) : Bounds{}; }
  GuardId outer_of(GuardId guard) const { return loops[guards[guard].loop].outer; }
  // Whether `inner` is `outer` or lies in it. Everything lies in no guard.
  bool lies_in(GuardId inner, GuardId outer) const;
  // Whether each index in it names something earlier. Nothing else may be asked of a table that is not.
  bool is_well_formed() const;

  bool operator==(const RunTimeTable&) const = default;
};

// The values of a table in one call. Each is worked out when it is first asked for, since an index in an
// iteration that does not happen may be anything. Asking throws GraphError for a value out of range.
class CallValues {
 public:
  // The bytes of an array, by its number. Where it gives none, every element counts as 0.
  using Arrays = std::function<std::span<const std::byte>(int64_t)>;

  // Variables have their traced values until they are set.
  explicit CallValues(const RunTimeTable& table, Arrays arrays = {});

  void set(int variable, int64_t value);
  // Takes the nearest value in range for each index, where a call would be refused: for trials without data.
  void forgive() { forgives_ = true; }

  // Zero for no formula.
  int64_t operator[](FormulaId formula) { return formula ? value_of(table_.formulas[formula]) : 0; }
  // True for no guard.
  bool holds(GuardId guard);
  // Throws unless each loop that is reached has its least count.
  void check_counts();

 private:
  int64_t value_of(const Formula& formula);
  int64_t value_of(int unknown);
  int64_t element_of(const Unknown& unknown);

  const RunTimeTable& table_;
  Arrays arrays_;
  std::vector<std::optional<int64_t>> values_;
  bool forgives_ = false;
};

}  // namespace tilewright
