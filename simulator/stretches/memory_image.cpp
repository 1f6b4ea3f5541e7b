#include "simulator/stretches/memory_image.h"

#include <bit>
#include <utility>

#include "support/arithmetic.h"

namespace tilewright::emulation {
namespace {

constexpr size_t kWindowBytes = size_t{1} << Pipeline::kWindowBits;

// Calls `visit` with the first bit of each run of ones, and its length.
void for_each_run(uint64_t bits, auto visit) {
  while (bits != 0) {
    const int first = std::countr_zero(bits);
    visit(first, std::countr_one(bits >> first));
    bits &= bits + (uint64_t{1} << first);
  }
}

}  // namespace

MemoryImage::MemoryImage(simulation::ArrayState& state, std::span<const Window> windows, Pipeline& pipeline)
    : state_(state), stored_(pipeline.stored) {
  ensure(windows.size() * kWindowBytes <= StoredWords::kBytes, "a core reaches four memories at most");
  stored_.memory = copy_.bytes().data();
  memories_.reserve(windows.size());
  for (const Window& window : windows) {
    pipeline.windows.at(window.address_base >> Pipeline::kWindowBits) =
        stored_.memory + memories_.size() * kWindowBytes;
    CopiedMemory& added = memories_.emplace_back(CopiedMemory{window.tile, state.memory({window.tile, 0})});
    state.watch_writes(window.tile, added.watch);
  }
}

void MemoryImage::refresh(int64_t ticket) {
  constexpr size_t kBlock = simulation::WriteWatch::kBlockBytes;
  static_assert(kWindowBytes == 64 * kBlock);
  ticket_ = ticket;
  std::byte* copy = stored_.memory;
  for (CopiedMemory& memory : memories_) {
    memory.watch.ticket = ticket;
    for_each_run(std::exchange(memory.watch.stale, 0), [&](int first, int count) {
      copy_block(copy + first * kBlock, memory.shared + first * kBlock, static_cast<int64_t>(count * kBlock));
    });
    copy += kWindowBytes;
  }
}

void MemoryImage::forget(size_t first, size_t past) {
  constexpr size_t kLine = StoredWords::kLineBytes;
  for (size_t start = first / kLine * kLine; start < past; start += kLine) {
    const size_t below = (std::max(first, start) - start) / kWordBytes;
    const size_t above = (start + kLine - std::min(past, start + kLine)) / kWordBytes;
    stored_.words[start / kLine] &= ~((UINT64_MAX << below) & (UINT64_MAX >> above));
  }
}

void MemoryImage::commit() {
  for (size_t window = 0; window < memories_.size(); ++window) {
    simulation::WriteWatch& watch = memories_[window].watch;
    for (const auto [first, past] : watch.later)
      forget(window * kWindowBytes + first, window * kWindowBytes + past);
    watch.later.clear();
    watch.ticket = INT64_MAX;
  }
  for (size_t group = 0; group < stored_.lines.size(); ++group) {
    if (stored_.lines[group] == 0) continue;
    for (uint64_t lines = std::exchange(stored_.lines[group], 0); lines != 0; lines &= lines - 1) {
      const size_t line = group * 64 + std::countr_zero(lines);
      commit_line(line, std::exchange(stored_.words[line], 0));
    }
  }
}

void MemoryImage::commit_line(size_t line, uint64_t words) {
  const size_t at = line * StoredWords::kLineBytes;
  CopiedMemory& memory = memories_[at / kWindowBytes];
  std::byte* const shared = memory.shared + at % kWindowBytes;
  const uint64_t stale = memory.watch.stale;  // its own copy has these words already
  for_each_run(words, [&](int first, int count) {
    copy_block(shared + first * kWordBytes, stored_.memory + at + first * kWordBytes, count * kWordBytes);
    state_.note_write(memory.tile, shared + first * kWordBytes, count * kWordBytes, ticket_);
  });
  memory.watch.stale = stale;
}

}  // namespace tilewright::emulation
