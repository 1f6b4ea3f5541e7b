// Copies and scans of some kilobytes at a time, in the widest vectors that the processor has.
//
// At these sizes the C library turns to string instructions, which take half as long again on AMD's cores;
// and in a checked run the sanitizer replaces it with routines that are slower still.
#pragma once

#include <cstdint>

namespace tilewright {

// The ranges may overlap, but the result is then unspecified, as it is for a DMA. As many bytes from
// `upcoming` are fetched into the cache meanwhile; they need not exist.
void copy_block(void* to, const void* from, int64_t bytes, const void* upcoming = nullptr);
// For bytes that nobody will read soon. Other threads see them after publish_copies().
void copy_past_cache(void* to, const void* from, int64_t bytes);
void publish_copies();
void fill_block(void* to, uint8_t value, int64_t bytes);
bool is_zero_block(const void* from, int64_t bytes);

}  // namespace tilewright
