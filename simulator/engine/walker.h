// In: a descriptor's length and dimensions. Out: the contiguous runs of memory that it visits, in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace tilewright::simulation {

struct Stride {
  int64_t count = 0;  // 0 never wraps
  int64_t step = 0;   // bytes
};

// A descriptor's addresses, with contiguous dimensions merged so that the cost follows runs, not words.
struct RunPattern {
  static constexpr int kMaxStrides = 4;

  int64_t bytes = 0;
  int64_t run = 0;                            // bytes that are contiguous
  std::array<Stride, kMaxStrides> strides{};  // between runs, innermost first
  int64_t reach = 0;                          // one past the highest byte visited

  // `dimensions` step over words, innermost first. The last never wraps, whatever its count.
  static RunPattern of(int64_t bytes, std::span<const Stride> dimensions);
};

class Walker {
 public:
  void start(const RunPattern& pattern, int64_t offset) {
    pattern_ = &pattern;
    run_end_ = offset + pattern.run;
    at_ = offset;
    indices_ = {};
  }

  // Calls visit(offset, size) for each piece of the next `bytes`.
  template <typename Visit>
  void walk(int64_t bytes, Visit visit) {
    while (bytes > 0) {
      if (at_ == run_end_) next_run();
      const int64_t size = std::min(bytes, run_end_ - at_);
      visit(at_, size);
      at_ += size;
      bytes -= size;
    }
  }

  bool is_contiguous_for(int64_t bytes) const { return run_end_ - at_ >= bytes; }
  int64_t run() const { return pattern_->run; }

  // Passes over bytes that are contiguous, and returns where they start.
  int64_t skip(int64_t bytes) { return (at_ += bytes) - bytes; }

 private:
  void next_run() {
    for (int d = 0; d < RunPattern::kMaxStrides; ++d) {
      const Stride& stride = pattern_->strides[d];
      run_end_ += stride.step;
      if (++indices_[d] != stride.count) break;
      indices_[d] = 0;
      run_end_ -= stride.step * stride.count;
    }
    at_ = run_end_ - pattern_->run;
  }

  const RunPattern* pattern_ = nullptr;
  int64_t at_ = 0;
  int64_t run_end_ = 0;
  std::array<int64_t, RunPattern::kMaxStrides> indices_{};
};

}  // namespace tilewright::simulation
