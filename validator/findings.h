// What the rules find: faults, and what they had to leave unchecked.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "validator/validator.h"

namespace tilewright::validation {

class Findings {
 public:
  // Thrown by `add` once there are so many faults that looking for more would only take time.
  struct TooManyFaults {};

  // Only the first few faults of each rule are kept.
  void add(Diagnostic fault);
  void leave_unchecked(const std::string& what);

  int64_t count() const { return count_; }
  Validation take() &&;

 private:
  Validation validation_;
  std::map<std::string, int64_t> counts_;
  int64_t count_ = 0;
};

}  // namespace tilewright::validation
