// Memory that a worker can map too. It has no name in any file system, so it cannot be left behind.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "runtime/shared_buffer.h"
#include "support/system/file_descriptor.h"

namespace tilewright {

// Throws filesystem_error for the current errno, as the failure of `action`.
[[noreturn]] void fail_system_call(const char* action);

FileDescriptor create_shared_file(const char* name, int64_t bytes);

class SharedMapping {
 public:
  // Throws std::bad_alloc.
  SharedMapping(int file, int64_t offset, int64_t bytes);
  ~SharedMapping();
  SharedMapping(const SharedMapping&) = delete;
  SharedMapping& operator=(const SharedMapping&) = delete;

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

// All of a runner's buffers, in one file, so that they need one descriptor however many they are.
// Any thread may use it. Make it with std::make_shared: its blocks keep it alive.
class Arena : public std::enable_shared_from_this<Arena> {
 public:
  class Allocation final : public DeviceMemory {
   public:
    Allocation(std::shared_ptr<Arena> arena, int64_t offset, int64_t reserved, int64_t bytes);
    ~Allocation() override;

    std::span<std::byte> bytes() const override { return mapping_.bytes().first(bytes_); }
    int64_t offset() const { return offset_; }

   private:
    std::shared_ptr<Arena> arena_;
    int64_t offset_;
    int64_t bytes_;
    SharedMapping mapping_;
  };

  Arena();

  std::unique_ptr<Allocation> allocate(int64_t bytes);
  int file() const { return file_.number(); }
  int64_t size() const;

 private:
  int64_t reserve(int64_t bytes);
  void release(int64_t offset, int64_t bytes);

  FileDescriptor file_;
  pid_t process_;
  mutable std::mutex mutex_;
  int64_t size_ = 0;
  std::map<int64_t, int64_t> holes_;  // offset -> bytes
};

}  // namespace tilewright
