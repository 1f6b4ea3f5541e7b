#include "simulator/machine/buffer_watch.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright::emulation {
namespace {

// Compilers start the loads of a loop's next turns early, also after its last, and drop what they read.
constexpr int64_t kLookAheadBytes = 256;

std::vector<Descriptor> descriptors_in_use(const TileConfiguration& tile) {
  std::vector<Descriptor> used;
  for (const auto& channels : tile.channels) {
    for (const ChannelConfiguration& channel : channels) {
      for (const Task& task : channel.tasks) {
        for (const int id : follow_chain(tile, task.descriptor).descriptors)
          used.push_back(tile.descriptor(id));
      }
    }
  }
  return used;
}

std::optional<RingLedger::WatchedRing> ring_of(const Configuration& configuration, Channel channel) {
  const TileConfiguration& tile = configuration.at(channel.tile);
  const std::vector<Task>& tasks = configuration.at(channel).tasks;
  if (tile.kind != TileKind::Compute || tasks.size() != 1) return std::nullopt;
  const Chain chain = follow_chain(tile, tasks[0].descriptor);
  if (!chain.cyclic || tile.descriptor(chain.descriptors.back()).next != chain.descriptors.front())
    return std::nullopt;

  const Descriptor first = tile.descriptor(chain.descriptors.front());
  RingLedger::WatchedRing ring{.channel = channel,
                               .takes = first.release_lock,
                               .gives = first.acquire_lock,
                               .take_count = first.release_value,
                               .give_count = -first.acquire_value};
  const auto locks = [](const Descriptor& d) {
    return std::tuple(d.acquires, d.acquire_lock, d.acquire_value, d.release_lock, d.release_value);
  };
  for (const int id : chain.descriptors) {
    const Descriptor descriptor = tile.descriptor(id);
    if (locks(descriptor) != locks(first)) return std::nullopt;
    ring.buffers.emplace_back(descriptor.address, descriptor.address + extent_bytes(descriptor) - 1);
  }
  if (!first.acquires || ring.take_count <= 0 || ring.give_count <= 0 || ring.takes == ring.gives)
    return std::nullopt;
  // All buffers start empty, on the side that writes them.
  const bool core_writes = channel.direction == Direction::ToStream;
  if (tile.locks[core_writes ? ring.gives : ring.takes] != 0) return std::nullopt;

  const auto concerns_ring = [&](const Descriptor& other) {
    const auto is_ours = [&](int lock) { return lock == ring.takes || lock == ring.gives; };
    return (other.acquires && is_ours(other.acquire_lock)) ||
           (other.release_value != 0 && is_ours(other.release_lock)) ||
           std::ranges::any_of(ring.buffers, [&](const auto& buffer) {
             return other.address <= buffer.second && buffer.first < other.address + extent_bytes(other);
           });
  };
  const bool repeats_a_buffer =
      std::set(ring.buffers.begin(), ring.buffers.end()).size() != ring.buffers.size();
  if (repeats_a_buffer ||
      std::ranges::count_if(descriptors_in_use(tile), concerns_ring) != std::ssize(ring.buffers))
    return std::nullopt;
  return ring;
}

}  // namespace

bool RingLedger::WatchedRing::is_held(size_t buffer) const {
  const int64_t oldest = given / give_count;
  const int64_t count = std::ssize(buffers);
  return (static_cast<int64_t>(buffer) + count - oldest % count) % count <
         divide_up(taken, take_count) - oldest;
}

RingLedger::RingLedger(const Configuration& configuration) {
  for (const Channel& channel : configuration.channels()) {
    if (std::optional<WatchedRing> ring = ring_of(configuration, channel)) rings_.push_back(std::move(*ring));
  }
}

void RingLedger::note(TileLock lock, int count, bool is_acquire) {
  for (WatchedRing& ring : rings_) {
    if (count > 0 && lock == TileLock{ring.channel.tile, is_acquire ? ring.takes : ring.gives})
      (is_acquire ? ring.taken : ring.given) += count;
  }
}

std::string BufferWatch::unheld(uint32_t address, int bytes, bool is_store) const {
  std::string found;
  for (const RingLedger::WatchedRing& ring : ledger_.rings()) {
    const auto window = std::ranges::find(windows_, ring.channel.tile, &Window::tile);
    if (window == windows_.end()) continue;
    const int64_t offset = int64_t{address} - window->address_base;
    for (size_t i = 0; i < ring.buffers.size(); ++i) {
      const auto [first, last] = ring.buffers[i];
      const int64_t margin = is_store ? 0 : kLookAheadBytes;
      if (offset + bytes + margin <= first || offset > last + margin) continue;
      if (ring.is_held(i)) return "";
      if (offset + bytes > first && offset <= last) {
        found = format("the buffer at {:#x} of {}, without holding it by {}", first + window->address_base,
                       ring.channel.str(), TileLock{ring.channel.tile, ring.takes}.str());
      }
    }
  }
  return found;
}

std::optional<int64_t> first_buffer_from(const TileConfiguration& tile, int64_t offset) {
  std::optional<int64_t> first;
  for (const Descriptor& descriptor : descriptors_in_use(tile)) {
    if (descriptor.address >= offset && descriptor.bytes > 0)
      first = std::min(descriptor.address, first.value_or(INT64_MAX));
  }
  return first;
}

}  // namespace tilewright::emulation
