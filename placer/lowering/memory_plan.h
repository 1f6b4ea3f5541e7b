// In: buffers, in the order in which their lives begin. Out: an offset for each in one memory, at which it
// meets no buffer that lives at the same time.
#pragma once

#include <climits>
#include <cstdint>
#include <map>

namespace tilewright {

class MemoryPlan {
 public:
  static constexpr int64_t kAlignment = 64;

  // Both ends are included. By default it lasts from the load on, and so takes bytes that nothing else has
  // had.
  struct Life {
    int first = -1;
    int last = INT_MAX;
  };

  int64_t take(int64_t bytes, Life life);
  // What take() would add to bytes().
  int64_t growth_for(int64_t bytes, Life life) const;
  int64_t bytes() const { return bytes_; }

 private:
  struct Tenant {
    int64_t end = 0;
    int last = 0;
  };

  int64_t first_fit(int64_t bytes, Life life) const;

  std::map<int64_t, Tenant> tenants_;  // by offset
  int64_t bytes_ = 0;
};

}  // namespace tilewright
