#include "device/dma_tasks.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "support/arithmetic.h"
#include "support/error.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

bool can_step(int64_t stride, const TileLimits& limits) {
  return stride > 0 && stride <= limits.max_step_words * kWordBytes;
}

int64_t largest_factor(int64_t size, int64_t limit) {
  int64_t factor = std::min(size, limit);
  while (size % factor != 0) --factor;
  return factor;
}

// One descriptor for a run and the axes around it, outermost first, if its dimensions can hold them.
std::optional<Descriptor> describe(int64_t run, std::span<const Axis> axes, const TileLimits& limits) {
  std::vector<Axis> outward(axes.rbegin(), axes.rend());
  if (run > kWordBytes || axes.empty()) outward.insert(outward.begin(), {run / kWordBytes, kWordBytes});

  Descriptor descriptor{.bytes = kWordBytes};
  int used = 0;
  for (size_t level = 0; level < outward.size(); ++level) {
    auto [size, stride] = outward[level];
    descriptor.bytes *= size;
    // An axis longer than a wrap takes several dimensions. The outermost needs no wrap: the length ends it.
    for (const bool is_outermost = level + 1 == outward.size(); size > 1;) {
      const int64_t wrap = is_outermost ? size : largest_factor(size, limits.max_wrap);
      if (wrap == 1 || !can_step(stride, limits) || used + (is_outermost ? 0 : 1) >= limits.dimensions)
        return std::nullopt;
      descriptor.dimensions.at(used++) = {is_outermost ? 0 : wrap, stride};
      size /= wrap;
      stride *= wrap;
    }
  }
  if (descriptor.bytes > limits.max_length_words * kWordBytes) return std::nullopt;
  return descriptor;
}

// Covers as many of the innermost of `outer` as iteration and repeats can, and removes them.
std::vector<DmaTask> repeat_over(const Descriptor& descriptor, std::vector<Axis>& outer,
                                 const TileLimits& limits) {
  std::vector<DmaTask> tasks = {{.descriptor = descriptor}};
  if (!outer.empty() && can_step(outer.back().stride, limits)) {
    const auto [size, stride] = outer.back();
    outer.pop_back();
    tasks.clear();
    for (int64_t done = 0; done < size; done += limits.max_iterations) {
      DmaTask& task = tasks.emplace_back(DmaTask{done * stride, descriptor});
      task.descriptor.iterations = std::min(size - done, limits.max_iterations);
      task.descriptor.iteration_step_bytes = stride;
      task.repeats = static_cast<int>(task.descriptor.iterations);
    }
  }
  // The iteration wraps round, so more repeats move the same bytes again.
  if (tasks.size() == 1 && !outer.empty() && outer.back().stride == 0) {
    const DmaTask once = tasks[0];
    const int64_t most = limits.max_repeats / once.repeats;
    tasks.clear();
    for (int64_t left = outer.back().size; left > 0; left -= most) {
      tasks.push_back({0, once.descriptor, static_cast<int>(std::min(left, most) * once.repeats)});
    }
    outer.pop_back();
  }
  return tasks;
}

}  // namespace

std::vector<BufferPattern> fold_patterns(std::vector<BufferPattern> patterns) {
  for (size_t before = 0; patterns.size() != before;) {
    before = patterns.size();
    std::vector<BufferPattern> folded;
    for (auto first = patterns.begin(); first != patterns.end();) {
      const auto is_alike = [&](const BufferPattern& other) {
        return other.buffer == first->buffer && other.pattern.run == first->pattern.run &&
               other.pattern.dimensions == first->pattern.dimensions;
      };
      auto last = first + 1;
      const int64_t stride = last == patterns.end() ? 0 : last->pattern.offset - first->pattern.offset;
      while (last != patterns.end() && is_alike(*last) &&
             last->pattern.offset - (last - 1)->pattern.offset == stride)
        ++last;
      AccessPattern& pattern = folded.emplace_back(std::move(*first)).pattern;
      pattern.dimensions.insert(pattern.dimensions.begin(), {last - first, stride});
      pattern = pattern.simplified();
      first = last;
    }
    patterns = std::move(folded);
  }
  return patterns;
}

std::optional<Descriptor> describe(const AccessPattern& pattern, const TileLimits& limits) {
  if (!moves_whole_words(pattern)) return std::nullopt;
  const AccessPattern simple = pattern.simplified();
  return describe(simple.run, simple.dimensions, limits);
}

std::vector<DmaTask> lower(const AccessPattern& pattern, const TileLimits& limits) {
  AccessPattern outer = pattern.simplified();
  if (const int64_t longest = limits.max_length_words * kWordBytes; outer.run > longest) {
    std::vector<DmaTask> tasks;
    outer.for_each_run([&](int64_t offset) {
      for (int64_t done = 0; done < outer.run; done += longest)
        tasks.push_back({offset + done, {.bytes = std::min(longest, outer.run - done)}});
    });
    return tasks;
  }
  std::optional<Descriptor> descriptor;
  size_t outer_axes = 0;
  while (!(descriptor = describe(outer.run, std::span(outer.dimensions).subspan(outer_axes), limits))) {
    ensure(outer_axes++ < outer.dimensions.size(), "a short run fits a descriptor");
  }
  outer.dimensions.resize(outer_axes);
  const std::vector<DmaTask> step = repeat_over(*descriptor, outer.dimensions, limits);

  std::vector<DmaTask> tasks;
  outer.for_each_run([&](int64_t offset) {
    for (const DmaTask& task : step) tasks.emplace_back(task).offset += offset;
  });
  return tasks;
}

}  // namespace tilewright
