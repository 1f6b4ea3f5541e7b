#include "simulator/memory/block_moves.h"

#include <cstddef>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#define TILEWRIGHT_FOR_EACH_PROCESSOR __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define TILEWRIGHT_FOR_EACH_PROCESSOR
#endif

namespace tilewright {
namespace {

constexpr int64_t kLineBytes = 64;
using CacheLine = uint64_t __attribute__((vector_size(kLineBytes)));

// Keeps the compiler from turning a loop into a call to the C library, or into a longer one.
inline void keep_loop() { asm volatile("" ::: "memory"); }

// These take a line or more. The last line may overlap the one before.

TILEWRIGHT_FOR_EACH_PROCESSOR void copy_lines(std::byte* to, const std::byte* from, int64_t bytes,
                                              const std::byte* upcoming) {
  CacheLine line;
  for (int64_t at = 0; at < bytes - kLineBytes; at += kLineBytes, keep_loop()) {
    if (upcoming != nullptr) __builtin_prefetch(upcoming + at);
    std::memcpy(&line, from + at, kLineBytes);
    std::memcpy(to + at, &line, kLineBytes);
  }
  std::memmove(to + bytes - kLineBytes, from + bytes - kLineBytes, kLineBytes);
}

TILEWRIGHT_FOR_EACH_PROCESSOR void fill_lines(std::byte* to, uint8_t value, int64_t bytes) {
  const CacheLine line = CacheLine{} + value * uint64_t{0x0101010101010101};
  for (int64_t at = 0; at < bytes - kLineBytes; at += kLineBytes, keep_loop())
    std::memcpy(to + at, &line, kLineBytes);
  std::memcpy(to + bytes - kLineBytes, &line, kLineBytes);
}

TILEWRIGHT_FOR_EACH_PROCESSOR bool are_zero_lines(const std::byte* from, int64_t bytes) {
  CacheLine seen;
  std::memcpy(&seen, from + bytes - kLineBytes, kLineBytes);
  for (int64_t at = 0; at < bytes - kLineBytes; at += kLineBytes) {
    CacheLine line;
    std::memcpy(&line, from + at, kLineBytes);
    seen |= line;
  }
  uint64_t any = 0;
  for (size_t lane = 0; lane < kLineBytes / sizeof(any); ++lane) any |= seen[lane];
  return any == 0;
}

}  // namespace

void copy_block(void* to, const void* from, int64_t bytes, const void* upcoming) {
  if (bytes >= kLineBytes) {
    copy_lines(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes,
               static_cast<const std::byte*>(upcoming));
  } else {
    std::memmove(to, from, bytes);
  }
}

#ifdef __x86_64__
// Only long runs of whole lines gain by it.
void copy_past_cache(void* to, const void* from, int64_t bytes) {
  constexpr int64_t kMinBytes = 16 * kLineBytes;
  if (bytes < kMinBytes || (reinterpret_cast<uintptr_t>(to) | bytes) % kLineBytes != 0)
    return copy_block(to, from, bytes);
  auto* target = static_cast<__m128i*>(to);
  const auto* source = static_cast<const __m128i*>(from);
  for (size_t i = 0; i < bytes / sizeof(__m128i); ++i)
    _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
}

void publish_copies() { _mm_sfence(); }
#else
void copy_past_cache(void* to, const void* from, int64_t bytes) { copy_block(to, from, bytes); }

void publish_copies() {}
#endif

void fill_block(void* to, uint8_t value, int64_t bytes) {
  if (bytes >= kLineBytes) {
    fill_lines(static_cast<std::byte*>(to), value, bytes);
  } else {
    std::memset(to, value, bytes);
  }
}

bool is_zero_block(const void* from, int64_t bytes) {
  const auto* first = static_cast<const std::byte*>(from);
  if (bytes >= kLineBytes) return are_zero_lines(first, bytes);
  uint64_t any = 0;
  int64_t at = 0;
  for (uint64_t word = 0; at + sizeof(word) <= bytes; at += sizeof(word), keep_loop()) {
    std::memcpy(&word, first + at, sizeof(word));
    any |= word;
  }
  for (; at < bytes; ++at, keep_loop()) any |= static_cast<uint8_t>(first[at]);
  return any == 0;
}

}  // namespace tilewright
