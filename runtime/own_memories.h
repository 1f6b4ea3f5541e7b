// In: one configuration of a bundle, and the arrays of a call. Out: the runner's own memories, filled for its
// launch and emptied after it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bundle/bundle.h"
#include "runtime/backend.h"
#include "runtime/call_arguments.h"
#include "runtime/shared_buffer.h"

namespace tilewright {

// The runner's memory for one configuration.
class OwnMemories {
 public:
  // Loads the constants. `bundle` and `carried` must outlive it.
  OwnMemories(const Bundle& bundle, const std::function<std::unique_ptr<DeviceMemory>(int64_t)>& allocate,
              DeviceMemory* carried);

  DeviceMemory& memory(int number) const;
  // Where each copy reads, beyond its own offset; nothing for one that the call leaves out. Throws
  // GraphError.
  std::vector<std::optional<int64_t>> shifts_of_copies(CallValues& values) const;

  // `arrays` are in the manifest's order.
  void fill(std::span<const HostMemory* const> arrays, std::span<const std::optional<int64_t>> shifts) const;
  void empty(std::span<const HostMemory* const> arrays) const;

 private:
  std::byte* bytes_of(int number, std::span<const HostMemory* const> arrays) const;

  const HostProgram& host_;
  DeviceMemory* carried_;
  std::unique_ptr<DeviceMemory> exchange_;
  std::unique_ptr<DeviceMemory> private_;
};

}  // namespace tilewright
