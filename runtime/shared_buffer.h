// Memory that the host and the array share, as a Runner allocates it. It stays mapped while anyone holds it.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "runtime/device_memory.h"
#include "support/digest.h"

namespace tilewright {

// Runner::call makes the syncs that it needs. Riallto and XRT do not, so an audited buffer notices where a
// program would be wrong with them.
class SharedBuffer {
 public:
  SharedBuffer(std::unique_ptr<DeviceMemory> memory, bool audited);

  std::span<std::byte> bytes() const { return bytes_; }
  DeviceMemory& memory() const { return *memory_; }
  void sync_to_npu();
  void sync_from_npu();

  bool audited() const { return audited_; }
  void note_written_by_npu();
  // Each of these tells of a lapse once, and never without the audit.
  bool missed_sync_to_npu();
  bool missed_sync_from_npu();

 private:
  Digest contents() const;

  std::unique_ptr<DeviceMemory> memory_;
  std::span<std::byte> bytes_;
  bool audited_;
  std::mutex mutex_;
  std::optional<Digest> synced_;  // absent from the array's writing until the next sync
};

}  // namespace tilewright
