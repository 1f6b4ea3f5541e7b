// In: a bundle. Out: why one call of it would not end cleanly, if it would not. No kernel runs and no data
// moves, so the work follows the number of descriptors and firings, and is safe on any file.
#pragma once

#include <cstdint>
#include <optional>

#include "bundle/bundle.h"
#include "support/error.h"

namespace tilewright {

// Core operations and descriptors that one call may execute: some tens of millions of firings.
inline constexpr int64_t kMaxDryRunSteps = 500'000'000;

// A clean call ends with empty queues, every core through one pass, and every lock as it was when the
// configuration had first settled. Returns the Deadlock or BundleError that says otherwise.
std::optional<Error> dry_run(const Bundle& bundle, int64_t max_steps = kMaxDryRunSteps);

}  // namespace tilewright
