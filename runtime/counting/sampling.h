// In: kernels, and the sizes and scalars of some firings. Out: the cycles of each, from running its counting
// build in a worker on two sets of made-up data.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "bundle/manifest.h"
#include "runtime/simulated/protocol.h"

namespace tilewright {

struct FiringSample {
  int source = 0;
  std::vector<SampleArgument> arguments;
  std::string_view program;  // if any, the first buffer holds this and then zeros, in place of made-up data

  auto operator<=>(const FiringSample&) const = default;
};

// Where the two sets differ much, the count is the lesser, as a lower bound. There is none for a kernel that
// faults or does not end on them: made-up data need not suit it.
std::vector<std::optional<CountedFiring>> count_samples(std::span<const SourceTree> sources, int architecture,
                                                        std::span<const FiringSample> samples);

}  // namespace tilewright
