// In: a port's buffer, for one firing. Out: a copy of it with nothing else near, so that an access names its
// port exactly however tightly the tile's memory is packed; and which of its bytes have been written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "simulator/memory/guarded_memory.h"

namespace tilewright::worker {

// A byte's mark. Those from kFirstWriter on say which port wrote to it as its input.
inline constexpr uint8_t kSound = 0;
inline constexpr uint8_t kUnwritten = 1;
inline constexpr uint8_t kFirstWriter = 2;

enum class PortUse {
  Input,
  Output,       // whose bytes mean something before they are written
  BlankOutput,  // whose bytes do not
};

class PortCopy {
 public:
  // The copy starts `phase` bytes past a multiple of 64. `shared_marks` are the simulator's, or null.
  void hold(std::span<std::byte> buffer, PortUse port_use, uintptr_t phase, uint8_t* shared_marks,
            bool may_be_marked);
  // Returns whether it leaves shared marks behind.
  bool give_back(bool may_be_marked);

  bool is_near(uintptr_t address) const { return address - near_begin_ < near_bytes_; }
  // A blank output gets marks only if it is not simply written from start to end.
  void need_marks();
  bool marks_stores() const { return use == PortUse::BlankOutput && has_marks_; }
  // Of a blank output; `bytes` if there is none.
  int64_t first_unwritten();
  // Makes a pointer that a kernel has kept fault, until the next hold().
  void close();

  std::byte* copy = nullptr;
  int64_t bytes = 0;
  int64_t sound = 0;  // this many leading bytes are written, whatever their marks say
  PortUse use = PortUse::Input;
  std::byte* original = nullptr;
  uint8_t* marks = nullptr;  // may be null, unless it is a blank output
  int port = 0;
  uint8_t writer = 0;  // the mark of an input that this firing has written to

 private:
  uintptr_t near_begin_ = 0;
  uintptr_t near_bytes_ = 0;
  std::optional<GuardedMemory> memory_;
  std::vector<uint8_t> own_marks_;
  bool has_marks_ = false;
  bool shares_marks_ = false;
  bool is_closed_ = false;
};

}  // namespace tilewright::worker
