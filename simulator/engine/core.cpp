#include "simulator/engine/core.h"

#include <algorithm>

namespace tilewright::simulation {

Core::Core(ArrayState& state, Tile tile) : state_(state), tile_(tile), name_("core " + tile.str()) {
  if (!state.registers.contains(tile) || state.device().kind(tile) != TileKind::Compute) {
    throw BundleError(
        {.id = "core-program",
         .message = format("the program of {} belongs to no compute tile of the partition", name_)});
  }
  windows_ = state.device().core_windows(tile);
}

CorePort& Core::port(Endpoint::Kind kind, Direction direction) {
  const auto found = std::ranges::find(ports_, Endpoint{tile_, direction, 0, kind}, &CorePort::endpoint);
  ensure(found != ports_.end(), "a core uses its stream ports or the cascade, once an engine has it");
  awaited_lock_ = nullptr;
  return **found;
}

void Core::send(Endpoint::Kind port, std::span<const std::byte> words, bool ends_packet) {
  this->port(port, Direction::ToStream).send(words, ends_packet);
}

void Core::receive(Endpoint::Kind port, std::span<std::byte> words) {
  this->port(port, Direction::ToMemory).receive(words);
}

Wait Core::current_wait() const {
  Wait wait{.who = name_, .is_core = true};
  const auto busy = std::ranges::find_if(ports_, [](const CorePort* port) { return port->bytes_left() > 0; });
  if (!is_enabled_) {
    wait.reason = "was never enabled";
  } else if (busy != ports_.end()) {
    wait.end = *busy;
  } else if (awaited_lock_ != nullptr) {
    wait.lock = awaited_lock_;
  } else {
    wait.reason = "has halted";
  }
  describe(wait);
  return wait;
}

}  // namespace tilewright::simulation
