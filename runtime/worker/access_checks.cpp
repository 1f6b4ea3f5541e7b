#include "runtime/worker/access_checks.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <set>

#include "runtime/call_arguments.h"
#include "runtime/worker/faults.h"
#include "runtime/worker/sanitizer.h"
#include "runtime/worker/shared_inputs.h"
#include "simulator/block_moves.h"

namespace tilewright::worker {
namespace {

// Each copy lies in the middle of a cell of this size.
constexpr int kCellBits = 24;
constexpr int64_t kCellBytes = int64_t{1} << kCellBits;
// Copies keep the low bits of their addresses, and so their alignment.
constexpr uintptr_t kKeptAlignment = 64;
// Spreads the copies over the cache's sets.
constexpr int64_t kCellStagger = 21 * kKeptAlignment;
// An instance's firings take turns between banks of cells, so that a pointer kept from the last one is stale.
constexpr int kBanks = 2;

// Marks. Those from kFirstWriter on say which port wrote to these bytes as its input.
constexpr uint8_t kSound = 0;
constexpr uint8_t kUnwritten = 1;
constexpr uint8_t kFirstWriter = 2;

int64_t sound_prefix(const uint8_t* marks, int64_t bytes) {
  if (is_zero_block(marks, bytes)) return bytes;
  return std::find_if(marks, marks + bytes, [](uint8_t mark) { return mark != kSound; }) - marks;
}

struct Cell {
  std::byte* copy = nullptr;
  int64_t bytes = 0;  // 0 while no firing holds it
  int64_t sound = 0;  // this many leading bytes are written, whatever their marks say
  std::byte* original = nullptr;
  uint8_t* marks = nullptr;
  bool is_output = false;
  bool has_marks = false;  // an output gets them only if it is not simply written from start to end
  uint8_t writer = 0;      // the mark of an input that this firing has written to

  void hold(std::byte* buffer, int64_t size, bool output, bool may_be_marked) {
    original = buffer;
    copy += static_cast<int64_t>(reinterpret_cast<uintptr_t>(original) % kKeptAlignment) -
            static_cast<int64_t>(reinterpret_cast<uintptr_t>(copy) % kKeptAlignment);
    bytes = size;
    marks = reinterpret_cast<uint8_t*>(original + kMarkDistance);
    is_output = output;
    has_marks = !output;
    writer = 0;
    sound = output ? 0 : may_be_marked ? sound_prefix(marks, bytes) : bytes;
    if (!output) copy_block(copy, original, bytes);
  }

  void need_marks() {
    if (!std::exchange(has_marks, true)) fill_block(marks, kUnwritten, bytes);
  }

  // Returns whether it leaves marks behind.
  bool give_back(bool may_be_marked) {
    bool leaves_marks = writer != 0;
    if (is_output) {
      if (sound < bytes) need_marks();
      if (has_marks || may_be_marked) fill_block(marks, kSound, sound);
      leaves_marks = !is_zero_block(marks + sound, bytes - sound);
      copy_block(original, copy, sound);
      for (int64_t at = sound; at < bytes; ++at) {
        if (marks[at] == kSound) original[at] = copy[at];
      }
    } else if (writer != 0) {
      copy_block(original, copy, bytes);
    }
    bytes = sound = 0;
    return leaves_marks;
  }
};

class Checker {
 public:
  void start(const Bundle& bundle, KernelHost& host);
  void fire(void* const* arguments);
  void reached_host(int buffer, uint8_t mark);
  std::vector<Diagnostic> take_warnings();

  template <bool kWrites>
  [[gnu::always_inline]] void access(const void* address, int64_t bytes, const void* caller) {
    const uintptr_t index = (reinterpret_cast<uintptr_t>(address) - base_) >> kCellBits;
    if (index >= cell_count_) return sanitizer_.check(address, bytes, kWrites);
    Cell& cell = cells_[index];
    const int64_t offset = static_cast<const std::byte*>(address) - cell.copy;
    if (offset >= 0 && bytes >= 0) [[likely]] {
      if (!kWrites && bytes <= cell.sound - offset) return;
      if (kWrites && cell.is_output && offset <= cell.sound && bytes <= cell.bytes - offset) {
        cell.sound = std::max(cell.sound, offset + bytes);
        return;
      }
    }
    examine(cell, offset, bytes, kWrites, caller);
  }

 private:
  void examine(Cell& cell, int64_t offset, int64_t bytes, bool writes, const void* caller);
  void write_input(Cell& cell, int64_t offset, int64_t bytes, const void* caller);
  void describe(FaultRecord& record, const Cell& cell, int64_t offset, int64_t bytes, bool writes) const;
  [[noreturn]] void blame_writer(uint8_t mark);
  int port_of(const Cell& cell) const { return static_cast<int>((&cell - cells_.data()) % ports_); }

  uintptr_t base_ = 0;
  uintptr_t cell_count_ = 0;
  std::vector<Cell> cells_;  // by bank, then port
  Sanitizer sanitizer_;
  const Manifest* manifest_ = nullptr;
  size_t ports_ = 1;
  std::vector<KernelEntry> entries_;
  std::vector<int> banks_;  // by instance
  std::vector<void*> arguments_;
  std::vector<std::vector<bool>> shared_inputs_;
  std::map<std::pair<int, int>, uint8_t> writer_marks_;  // by instance and port
  std::array<FaultRecord, UINT8_MAX + 1> writes_;        // by mark: the latest write to an input
  std::set<int> unwritten_outputs_;
  bool any_marked_ = false;
};

Checker checker;

void Checker::start(const Bundle& bundle, KernelHost& host) {
  manifest_ = &bundle.manifest;
  shared_inputs_ = find_shared_inputs(bundle);
  banks_.resize(manifest_->instances.size());
  for (const ManifestInstance& instance : manifest_->instances)
    ports_ = std::max(ports_, instance.parameters.size());
  arguments_.resize(ports_);
  cells_.resize(kBanks * ports_);
  void* const cells = mmap(nullptr, cells_.size() * kCellBytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (cells == MAP_FAILED) throw std::bad_alloc();
  base_ = reinterpret_cast<uintptr_t>(cells);
  cell_count_ = cells_.size();
  for (size_t i = 0; i < cells_.size(); ++i) {
    cells_[i].copy = static_cast<std::byte*>(cells) + i * kCellBytes + kCellBytes / 2 + i % 64 * kCellStagger;
  }

  entries_ = host.entries;
  std::ranges::fill(host.entries, +[](void* const* arguments) { checker.fire(arguments); });
  host.any_marked = &any_marked_;
  host.marked_output = [](int buffer, std::byte mark) {
    checker.reached_host(buffer, static_cast<uint8_t>(mark));
  };
}

void Checker::fire(void* const* arguments) {
  Firing& firing = fault_record().firing;
  const std::vector<ManifestParameter>& parameters = manifest_->instances[firing.instance].parameters;
  int& bank = banks_[firing.instance];
  bank = (bank + 1) % kBanks;
  const std::span<Cell> cells = std::span(cells_).subspan(bank * ports_, parameters.size());

  for (size_t i = 0; i < cells.size(); ++i) {
    arguments_[i] = arguments[i];
    if (parameters[i].role == ParameterRole::Scalar) continue;
    Cell& cell = cells[i];
    cell.hold(static_cast<std::byte*>(arguments[i]), firing.sizes[i],
              parameters[i].role == ParameterRole::Output, any_marked_);
    for (int64_t at = cell.sound; at < cell.bytes && !cell.is_output; ++at) {
      if (cell.marks[at] >= kFirstWriter) blame_writer(cell.marks[at]);
    }
    arguments_[i] = cell.copy;
  }

  const auto originals = std::exchange(firing.arguments, std::span(arguments_).first(cells.size()));
  entries_[firing.instance](arguments_.data());
  firing.arguments = originals;

  for (Cell& cell : cells) {
    if (cell.bytes > 0) any_marked_ |= cell.give_back(any_marked_);
  }
}

void Checker::describe(FaultRecord& record, const Cell& cell, int64_t offset, int64_t bytes,
                       bool writes) const {
  record.has_address = true;
  record.address = reinterpret_cast<uintptr_t>(cell.copy) + offset;
  record.access_bytes = bytes;
  record.writes = writes;
  record.port = port_of(cell);
  record.port_offset = offset;
  record.port_bytes = cell.bytes;
}

[[gnu::noinline]] void Checker::examine(Cell& cell, int64_t offset, int64_t bytes, bool writes,
                                        const void* caller) {
  const auto fail = [&](FaultCause cause) {
    describe(fault_record(), cell, offset, bytes, writes);
    stop(cause);
  };
  if (bytes == 0) return;
  if (cell.bytes == 0) fail(FaultCause::StaleBuffer);
  if (offset < 0 || bytes < 0 || bytes > cell.bytes - offset) fail(FaultCause::OutsideBuffer);
  cell.need_marks();
  uint8_t* const marks = cell.marks + offset;
  if (!writes) {
    // A vector or a struct may well take in some bytes that mean nothing, beside those that it is read for.
    const auto unwritten = [](uint8_t mark) { return mark == kUnwritten; };
    if (offset >= cell.sound && std::all_of(marks, marks + bytes, unwritten))
      fail(FaultCause::UnwrittenOutput);
  } else if (cell.is_output) {
    fill_block(marks, kSound, bytes);
  } else {
    if (cell.writer == 0) write_input(cell, offset, bytes, caller);
    std::memset(marks, cell.writer, bytes);
  }
}

// An input that is the port's alone may serve as scratch. Whether anyone reads it later, its marks will tell.
void Checker::write_input(Cell& cell, int64_t offset, int64_t bytes, const void* caller) {
  const Firing& firing = fault_record().firing;
  const auto next = static_cast<uint8_t>(std::min<size_t>(kFirstWriter + writer_marks_.size(), UINT8_MAX));
  cell.writer = writer_marks_.try_emplace({firing.instance, port_of(cell)}, next).first->second;
  FaultRecord& write = writes_[cell.writer];
  write = {.firing = firing};
  describe(write, cell, offset, bytes, true);
  note_caller(write, caller);

  const auto is_same_buffer = [&](const Cell& other) {
    return &other != &cell && other.bytes > 0 && other.original == cell.original;
  };
  if (shared_inputs_[firing.instance][port_of(cell)] || std::ranges::any_of(cells_, is_same_buffer)) {
    describe(fault_record(), cell, offset, bytes, true);
    stop(FaultCause::SharedInput);
  }
}

void Checker::blame_writer(uint8_t mark) {
  fault_record() = writes_[mark];
  stop(FaultCause::SharedInput);
}

void Checker::reached_host(int buffer, uint8_t mark) {
  if (mark >= kFirstWriter) blame_writer(mark);
  unwritten_outputs_.insert(buffer);
}

std::vector<Diagnostic> Checker::take_warnings() {
  std::vector<Diagnostic> warnings;
  for (const int buffer : std::exchange(unwritten_outputs_, {})) {
    warnings.push_back(
        {.id = "output-unwritten",
         .message = format("{} received bytes that were never written by the kernel that made them",
                           buffer_name(*manifest_, buffer)),
         .notes = {"they hold whatever was in the tile's memory before"},
         .hint = "have the kernel write the whole of its output",
         .severity = Severity::Warning});
  }
  return warnings;
}

}  // namespace

void add_access_checks(const Bundle& bundle, KernelHost& host) { checker.start(bundle, host); }

std::vector<Diagnostic> take_access_warnings() { return checker.take_warnings(); }

// What Clang's instrumentation and the AIE API call in a checked kernel.
#pragma GCC visibility push(default)
extern "C" {

#define TILEWRIGHT_ACCESS_CHECKS(BYTES)                                 \
  void tilewright_check_load##BYTES(const void* address) {              \
    checker.access<false>(address, BYTES, __builtin_return_address(0)); \
  }                                                                     \
  void tilewright_check_store##BYTES(const void* address) {             \
    checker.access<true>(address, BYTES, __builtin_return_address(0));  \
  }
TILEWRIGHT_ACCESS_CHECKS(1)
TILEWRIGHT_ACCESS_CHECKS(2)
TILEWRIGHT_ACCESS_CHECKS(4)
TILEWRIGHT_ACCESS_CHECKS(8)
TILEWRIGHT_ACCESS_CHECKS(16)

void tilewright_check_loadN(const void* address, int64_t bytes) {
  checker.access<false>(address, bytes, __builtin_return_address(0));
}

void tilewright_check_storeN(const void* address, int64_t bytes) {
  checker.access<true>(address, bytes, __builtin_return_address(0));
}

void* tilewright_check_memmove(void* to, const void* from, int64_t bytes) {
  checker.access<false>(from, bytes, __builtin_return_address(0));
  checker.access<true>(to, bytes, __builtin_return_address(0));
  return std::memmove(to, from, bytes);
}

void* tilewright_check_memcpy(void* to, const void* from, int64_t bytes) {
  checker.access<false>(from, bytes, __builtin_return_address(0));
  checker.access<true>(to, bytes, __builtin_return_address(0));
  copy_block(to, from, bytes);
  return to;
}

void* tilewright_check_memset(void* to, int value, int64_t bytes) {
  checker.access<true>(to, bytes, __builtin_return_address(0));
  return std::memset(to, value, bytes);
}

void tilewright_misaligned_access(const void* address, unsigned alignment) {
  note_address(fault_record(), address);
  fault_record().access_bytes = alignment;
  stop(FaultCause::Misaligned);
}

void tilewright_unaligned_table(unsigned alignment) {
  fault_record().access_bytes = alignment;
  stop(FaultCause::UnalignedTable);
}

void tilewright_broken_loop_promise(long long least, long long most, long long made) {
  auto& detail = fault_record().detail;
  std::snprintf(detail.data(), detail.size(), "%lld time%s, where its hint promises at %s %lld", made,
                made == 1 ? "" : "s", made < least ? "least" : "most", made < least ? least : most);
  stop(FaultCause::LoopPromise);
}
}
#pragma GCC visibility pop

}  // namespace tilewright::worker
