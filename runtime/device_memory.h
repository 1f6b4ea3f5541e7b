// Memory that a back end provides. The XRT module includes this file, so it includes no other of ours.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tilewright {

// Zeroed, and aligned to a page.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  virtual std::span<std::byte> bytes() const = 0;
  virtual void sync_to_device() {}
  virtual void sync_from_device() {}
};

struct BufferRange {
  DeviceMemory* memory = nullptr;  // from the same back end
  int64_t offset = 0;              // whole words
  int64_t bytes = 0;
};

}  // namespace tilewright
