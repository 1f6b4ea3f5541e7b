#include "runtime/own_memories.h"

#include <algorithm>
#include <cstring>

namespace tilewright {

OwnMemories::OwnMemories(const Bundle& bundle,
                         const std::function<std::unique_ptr<DeviceMemory>(int64_t)>& allocate,
                         DeviceMemory* carried)
    : host_(bundle.host), carried_(carried) {
  if (host_.exchange_bytes > 0) exchange_ = allocate(host_.exchange_bytes);
  if (host_.private_bytes == 0) return;
  private_ = allocate(host_.private_bytes);
  for (const auto& [offset, bytes] : bundle.constants)
    std::memcpy(&private_->bytes()[offset], bytes.view().data(), bytes.size());
  private_->sync_to_device();
}

DeviceMemory& OwnMemories::memory(int number) const {
  return number == kCarriedMemory ? *carried_ : number == kExchangeMemory ? *exchange_ : *private_;
}

std::byte* OwnMemories::bytes_of(int number, std::span<const HostMemory* const> arrays) const {
  return (number >= 0 ? arrays[number]->bytes : memory(number).bytes()).data();
}

std::vector<std::optional<int64_t>> OwnMemories::shifts_of_copies(CallValues& values) const {
  std::vector<std::optional<int64_t>> shifts;
  shifts.reserve(host_.copies_in.size());
  for (const HostCopy& copy : host_.copies_in)
    shifts.push_back(values.holds(copy.guard) ? std::optional(values[copy.shift]) : std::nullopt);
  return shifts;
}

void OwnMemories::fill(std::span<const HostMemory* const> arrays,
                       std::span<const std::optional<int64_t>> shifts) const {
  if (host_.clears_carried && host_.carried_bytes > 0) std::ranges::fill(carried_->bytes(), std::byte{0});
  for (const AccessPattern& run : host_.cleared) std::memset(&exchange_->bytes()[run.offset], 0, run.run);
  for (size_t index = 0; index < shifts.size(); ++index) {
    const HostCopy& copy = host_.copies_in[index];
    if (shifts[index])
      copy.copy.apply(bytes_of(copy.from, arrays) + *shifts[index], bytes_of(copy.to, arrays));
  }
  if (exchange_) exchange_->sync_to_device();
  if (host_.carried_bytes > 0) carried_->sync_to_device();
}

void OwnMemories::empty(std::span<const HostMemory* const> arrays) const {
  if (exchange_) exchange_->sync_from_device();
  if (host_.carried_bytes > 0) carried_->sync_from_device();
  for (const HostCopy& copy : host_.copies_out)
    copy.copy.apply(bytes_of(copy.from, arrays), bytes_of(copy.to, arrays));
}

}  // namespace tilewright
