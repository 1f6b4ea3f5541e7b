// In: access patterns. Out: related ones that a DMA or a core can follow, whatever the first ones are like.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/patterns/access_pattern.h"

namespace tilewright {

inline AccessPattern run_of(int64_t bytes, int64_t offset = 0) { return {.offset = offset, .run = bytes}; }

AccessPattern shifted(AccessPattern pattern, int64_t bytes);

// The same bytes in ascending order, in as few runs as its axes allow. Repeats are left out.
AccessPattern footprint(const AccessPattern& pattern);

// Whether a DMA can follow it: all is in whole words, and no single words are visited backwards.
bool moves_whole_words(const AccessPattern& pattern);

// A view in two steps: `outer` takes whole words that hold it, in ascending order, and `within` takes the
// view out of those.
//
//   x[:4, :8].T of a (16, 64) uint8 array   ->   outer: 4 runs of 8, 64 apart;  within: 8 x 4 bytes,
//   transposed
struct Hull {
  AccessPattern outer;
  AccessPattern within;
};
Hull hull_of(const AccessPattern& pattern);

// Where each of a buffer's `bytes` goes, in their own order, when `view` of it is copied to `destination`.
// Nothing unless the view visits each once.
std::optional<AccessPattern> in_source_order(const AccessPattern& view, int64_t bytes,
                                             const AccessPattern& destination);

// The same bytes in the same order, as patterns that each stay between two multiples of `bytes`.
std::vector<AccessPattern> cut_at_multiples(const AccessPattern& pattern, int64_t bytes);

// The same, by halving until `is_small` accepts a part. It is also told how many bytes come before that part.
std::vector<AccessPattern> halve_until(const AccessPattern& pattern,
                                       const std::function<bool(const AccessPattern&, int64_t)>& is_small);

}  // namespace tilewright
