#include "simulator/engine/array_state.h"

#include <algorithm>
#include <cstring>

#include "support/arithmetic.h"

namespace tilewright::simulation {
namespace {

constexpr int kHostOffsetBits = 36;

}  // namespace

void fail_unmodelled(const std::string& what) {
  throw BundleError({.id = "not-simulated", .message = format("the simulator does not model {}", what)});
}

ArrayState::ArrayState(Configuration configuration, EngineOptions options)
    : registers(std::move(configuration)),
      scheduler(options.delays),
      marks(options.marks),
      has_fabric(options.has_fabric),
      cycles_without_host(options.cycles_without_host),
      has_data_(options.has_data),
      label_lock_(std::move(options.label_lock)),
      memories_(registers.tiles().size()),
      watches_(memories_.size()) {
  if (!registers.strays().empty()) {
    fail_unmodelled(format("the register at {:#010x}", registers.strays().front().address));
  }
  for (const TileConfiguration& tile : registers.tiles()) {
    first_locks_.push_back(locks_.size());
    const auto limit = static_cast<int>(device().limits(tile.kind).max_lock_value);
    for (int id = 0; id < std::ssize(tile.locks); ++id) {
      locks_.push_back({.value = tile.locks[id], .limit = limit, .place = {tile.tile, id}});
    }
    if (has_data() && !tile.memory.empty()) {
      std::memcpy(memory({tile.tile, 0}), tile.memory.data(), tile.memory.size() * kWordBytes);
    }
  }
  if (has_data()) std::ranges::for_each(options.guarded, [&](const auto& region) { set_apart(region); });
}

void ArrayState::set_apart(const GuardedRegion& region) {
  const TileAddress start{region.tile, region.address};
  const int64_t bytes = round_up(region.bytes, kWordBytes);
  std::byte* const moved = GuardedRegion::place(
      blocks_.allocate(GuardedRegion::room_for(bytes, region.slack)), bytes, region.slack, region.address);
  std::memcpy(moved, memory(start), bytes);
  guarded_[start] = {moved, static_cast<size_t>(bytes)};
}

std::byte* ArrayState::memory(TileAddress place) {
  if (!has_data()) return nullptr;
  if (const auto after = guarded_.upper_bound(place); after != guarded_.begin()) {
    const auto& [start, bytes] = *std::prev(after);
    if (start.tile == place.tile && place.offset - start.offset < bytes.size())
      return &bytes[place.offset - start.offset];
  }
  return mapped(memories_[index_of(place.tile)], device().limits(place.tile).memory_bytes) + place.offset;
}

void ArrayState::note_write(Tile tile, const std::byte* first, int64_t bytes, int64_t ticket) {
  constexpr int64_t kBlock = WriteWatch::kBlockBytes;
  const size_t index = index_of(tile);
  const auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(first) -
                                           reinterpret_cast<uintptr_t>(memories_[index]));
  if (watches_[index].empty() || offset < 0 || offset >= 64 * kBlock) return;
  const uint64_t blocks =
      (UINT64_MAX << offset / kBlock) & (UINT64_MAX >> (63 - (offset + bytes - 1) / kBlock));
  for (WriteWatch* watch : watches_[index]) {
    watch->stale |= blocks;
    if (ticket > watch->ticket) watch->later.push_back({offset, offset + bytes});
  }
}

std::byte* ArrayState::mapped(std::byte*& memory, int64_t bytes) {
  if (memory == nullptr) memory = blocks_.allocate(bytes).data();
  return memory;
}

Lock& ArrayState::lock(std::span<const Window> windows, int id, const std::string& user) {
  const std::optional<TileLock> place = device().resolve_lock(windows, id);
  if (!place || !registers.contains(place->tile)) {
    throw BundleError(
        {.id = "lock-unreachable", .message = format("{} uses lock {}, which it cannot reach", user, id)});
  }
  return lock(*place);
}

std::byte* ArrayState::memory(std::span<const Window> windows, int64_t address, int64_t bytes,
                              const std::string& user) {
  const auto place = bytes < 0 ? std::nullopt : device().resolve_memory(windows, address, bytes);
  if (!place || !registers.contains(place->tile)) {
    throw BundleError(
        {.id = "memory-unreachable",
         .message = format("{} uses {} at {:#x}, which do not lie in one memory that it reaches", user,
                           counted(bytes, "byte"), address)});
  }
  return memory(*place);
}

void ArrayState::add_to(Snapshot& snapshot) const {
  for (const Lock& lock : locks_) snapshot.push_back(lock.value);
  for (const TileConfiguration& tile : registers.tiles()) {
    for (const auto& words : tile.descriptors) snapshot.insert(snapshot.end(), words.begin(), words.end());
  }
  for (const Channel& channel : registers.channels()) snapshot.push_back(registers.at(channel).control);
}

int64_t ArrayState::host_address(int buffer, int64_t offset) {
  return (int64_t{buffer + 1} << kHostOffsetBits) + offset;
}

int ArrayState::host_buffer_at(int64_t address) { return static_cast<int>(address >> kHostOffsetBits) - 1; }

std::byte* ArrayState::host_memory(int64_t address, int64_t bytes, const std::string& user) const {
  const int index = host_buffer_at(address);
  if (index < 0 || index >= std::ssize(host_buffers)) {
    throw BundleError({.id = "host-address", .message = format("{} points at no host buffer", user)});
  }
  const HostRange& buffer = host_buffers[index];
  const int64_t offset = address - host_address(index, 0);
  if (offset + bytes > buffer.bytes) {
    throw BundleError({.id = "host-address",
                       .message = format("{} reaches byte {} of host buffer {}, which has {}", user,
                                         grouped(offset + bytes), index, grouped(buffer.bytes))});
  }
  return has_data() ? buffer.address + offset : nullptr;
}

}  // namespace tilewright::simulation
