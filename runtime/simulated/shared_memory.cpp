#include "runtime/simulated/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>

#include "support/arithmetic.h"

namespace tilewright {

void fail_system_call(const char* action) {
  throw std::filesystem::filesystem_error(action, action, std::error_code(errno, std::generic_category()));
}

FileDescriptor create_shared_file(const char* name, int64_t bytes) {
  FileDescriptor file(memfd_create(name, MFD_CLOEXEC));
  if (!file || ftruncate(file.number(), bytes) != 0) fail_system_call("shared memory");
  return file;
}

SharedMapping::SharedMapping(int file, int64_t offset, int64_t bytes) {
  void* const address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  if (address == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<std::byte*>(address), static_cast<size_t>(bytes)};
}

SharedMapping::~SharedMapping() { munmap(bytes_.data(), bytes_.size()); }

Arena::Allocation::Allocation(std::shared_ptr<Arena> arena, int64_t offset, int64_t reserved, int64_t bytes)
    : arena_(std::move(arena)), offset_(offset), bytes_(bytes), mapping_(arena_->file(), offset, reserved) {}

Arena::Allocation::~Allocation() { arena_->release(offset_, std::ssize(mapping_.bytes())); }

Arena::Arena() : file_(create_shared_file("tilewright-buffers", 0)), process_(getpid()) {}

int64_t Arena::size() const {
  const std::lock_guard lock(mutex_);
  return size_;
}

std::unique_ptr<Arena::Allocation> Arena::allocate(int64_t bytes) {
  const int64_t reserved = round_up(std::max<int64_t>(bytes, 1), sysconf(_SC_PAGESIZE));
  const int64_t offset = reserve(reserved);
  try {
    return std::make_unique<Allocation>(shared_from_this(), offset, reserved, bytes);
  } catch (const std::bad_alloc&) {
    release(offset, reserved);
    throw;
  }
}

int64_t Arena::reserve(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto hole = std::ranges::find_if(holes_, [&](const auto& entry) { return entry.second >= bytes; });
  if (hole == holes_.end()) {
    if (ftruncate(file(), size_ + bytes) != 0) fail_system_call("shared memory");
    return std::exchange(size_, size_ + bytes);
  }
  const auto [offset, room] = *hole;
  holes_.erase(hole);
  if (room > bytes) holes_[offset + bytes] = room - bytes;
  return offset;
}

void Arena::release(int64_t offset, int64_t bytes) {
  // A forked child shares the file, in which its parent may still be using the block.
  if (getpid() != process_) return;
  // A range that could not be zeroed is not used again.
  if (fallocate(file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes) != 0) return;

  const std::lock_guard lock(mutex_);
  if (const auto above = holes_.extract(offset + bytes)) bytes += above.mapped();
  const auto hole = holes_.emplace(offset, bytes).first;
  if (hole == holes_.begin()) return;
  if (auto& [below, room] = *std::prev(hole); below + room == offset) {
    room += bytes;
    holes_.erase(hole);
  }
}

}  // namespace tilewright
