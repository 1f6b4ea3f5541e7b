// In: what a callgraph does with its variables, as it is traced. Out: the graph's RunTimeTable.
//
//   const Formula n = run_time.variable("n", 700, 1080);
//   for (int64_t r = 0, most = run_time.begin_loop(n, "rows"); r < most; ++r) {
//     run_time.next_iteration();
//     ...
//   }
//   run_time.end_loop();
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/patterns/formula.h"

namespace tilewright {

// Errors carry no line.
class RunTimeBuilder {
 public:
  explicit RunTimeBuilder(RunTimeTable& table) : table_(table) {}

  Formula variable(std::string name, int64_t value, int64_t maximum);
  // Rounded down, as in Python.
  Formula quotient(const Formula& dividend, int64_t divisor);
  Formula remainder(const Formula& dividend, int64_t divisor);
  // The integer of type `type` at byte `offset` of an array.
  Formula element(int array, const std::string& name, const ArrayType& type, const Formula& offset);
  // Where `count` positions start in an axis of `size`, once checked. Without `count` it is one position,
  // which may count from the end.
  Formula index(const Formula& first, const std::string& name, int64_t size, std::optional<int64_t> count);
  FormulaId intern(const Formula& formula);

  // Returns the most iterations that the loop can have. Each must then be begun.
  int64_t begin_loop(const Formula& count, std::string name);
  void next_iteration();
  void end_loop();
  // Of the steps that are recorded now.
  GuardId guard() const { return guard_; }
  // Throws if a loop has not ended.
  void check_closed() const;

 private:
  struct OpenLoop {
    RunTimeLoopId id;
    int64_t begun = 0;
  };

  Formula add(Unknown unknown);

  RunTimeTable& table_;
  std::map<Unknown, int> unknowns_;
  std::map<Formula, FormulaId> formulas_;
  std::vector<OpenLoop> loops_;
  GuardId guard_;
};

}  // namespace tilewright
