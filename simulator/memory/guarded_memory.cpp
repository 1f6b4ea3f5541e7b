#include "simulator/memory/guarded_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "support/arithmetic.h"

namespace tilewright {

GuardedMemory::GuardedMemory(int64_t bytes, bool accessible) {
  const int64_t size = round_up(bytes, sysconf(_SC_PAGESIZE));
  void* const whole = mmap(nullptr, size + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (whole == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<std::byte*>(whole) + kGuardBytes, static_cast<size_t>(size)};
  if (accessible && mprotect(bytes_.data(), size, PROT_READ | PROT_WRITE) != 0) {
    munmap(whole, size + 2 * kGuardBytes);
    throw std::bad_alloc();
  }
}

GuardedMemory::~GuardedMemory() { munmap(bytes_.data() - kGuardBytes, bytes_.size() + 2 * kGuardBytes); }

void set_accessible(std::span<std::byte> pages, bool accessible) {
  if (mprotect(pages.data(), pages.size(), accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
    throw std::bad_alloc();
}

std::span<std::byte> GuardedBlocks::allocate(int64_t bytes) {
  constexpr int64_t kGapBytes = 64 << 10;
  const int64_t size = round_up(bytes, sysconf(_SC_PAGESIZE));
  if (stretches_.empty() || used_ + size + kGapBytes > kMarkDistance) {
    stretches_.emplace_back(2 * kMarkDistance, false);
    used_ = 0;
  }
  const std::span<std::byte> stretch = stretches_.back().bytes();
  const std::span<std::byte> block = stretch.subspan(used_, size);
  set_accessible(block, true);
  set_accessible(stretch.subspan(used_ + kMarkDistance, size), true);
  used_ += size + kGapBytes;
  return block;
}

}  // namespace tilewright
