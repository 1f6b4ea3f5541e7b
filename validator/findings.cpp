#include "validator/findings.h"

#include <algorithm>

#include "support/format.h"

namespace tilewright::validation {
namespace {

constexpr int64_t kMaxListedPerRule = 8;
constexpr int64_t kMaxFaults = 200;

}  // namespace

void Findings::add(Diagnostic fault) {
  ++count_;
  if (++counts_[fault.id] <= kMaxListedPerRule) validation_.faults.push_back(std::move(fault));
  if (count_ == kMaxFaults) throw TooManyFaults();
}

void Findings::leave_unchecked(const std::string& what) {
  std::vector<std::string>& unchecked = validation_.unchecked;
  if (std::find(unchecked.begin(), unchecked.end(), what) == unchecked.end()) unchecked.push_back(what);
}

Validation Findings::take() && {
  for (auto fault = validation_.faults.rbegin(); fault != validation_.faults.rend(); ++fault) {
    if (int64_t& count = counts_[fault->id]; count > kMaxListedPerRule) {
      fault->notes.push_back(format("and at least {} more of this kind", grouped(count - kMaxListedPerRule)));
      count = 0;
    }
  }
  return std::move(validation_);
}

}  // namespace tilewright::validation
