#include "simulator/engine/core_port.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tilewright::simulation {

std::byte* CorePort::stage(int64_t bytes) {
  ensure(bytes > 0 && bytes <= kCapacity && bytes % kWordBytes == 0, "a port moves some whole words");
  ensure(bytes_left() == 0, "a port makes one offer at a time");
  std::byte* const staged = state_.has_data() ? state_.mapped(staging_, kCapacity) : nullptr;
  pattern_ = {.bytes = bytes, .run = bytes, .reach = bytes};
  offer({staged}, pattern_, 0);
  return staged;
}

void CorePort::send(std::span<const std::byte> words, bool ends_packet) {
  minds_packet_end_ = ends_packet;
  if (std::byte* staged = stage(std::ssize(words))) std::ranges::copy(words, staged);
  announce_offer();
}

void CorePort::receive(std::span<std::byte> words) {
  if (stage(std::ssize(words)) != nullptr) destination_ = words;
  announce_offer();
}

bool CorePort::offer_taken() {
  if (!destination_.empty()) std::copy_n(staging_, destination_.size(), destination_.data());
  state_.scheduler.wake(*core_);
  return false;
}

}  // namespace tilewright::simulation
