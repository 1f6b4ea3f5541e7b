#include "runtime/worker/port_copy.h"

#include <algorithm>
#include <utility>

#include "runtime/worker/buffer_uses.h"
#include "simulator/memory/block_moves.h"

namespace tilewright::worker {
namespace {

int64_t sound_prefix(const uint8_t* marks, int64_t bytes) {
  if (is_zero_block(marks, bytes)) return bytes;
  return std::find_if(marks, marks + bytes, [](uint8_t mark) { return mark != kSound; }) - marks;
}

}  // namespace

void PortCopy::hold(std::span<std::byte> buffer, PortUse port_use, uintptr_t phase, uint8_t* shared_marks,
                    bool may_be_marked) {
  original = buffer.data();
  bytes = std::ssize(buffer);
  use = port_use;
  writer = 0;
  const int64_t room = GuardedRegion::room_for(bytes, kVectorOverhang);
  if (!memory_ || std::ssize(memory_->bytes()) < room) {
    memory_.emplace(room);
    near_begin_ = reinterpret_cast<uintptr_t>(memory_->bytes().data()) - GuardedMemory::kGuardBytes;
    near_bytes_ = memory_->bytes().size() + 2 * GuardedMemory::kGuardBytes;
  }
  if (std::exchange(is_closed_, false)) set_accessible(memory_->bytes(), true);
  copy = GuardedRegion::place(memory_->bytes(), bytes, kVectorOverhang, phase);
  fill_block(copy - kVectorOverhang, 0, kVectorOverhang);
  fill_block(copy + bytes, 0, kVectorOverhang);

  marks = shared_marks;
  shares_marks_ = marks != nullptr;
  has_marks_ = use != PortUse::BlankOutput;
  if (use == PortUse::BlankOutput) {
    sound = 0;
    return;
  }
  sound = use == PortUse::Input && shares_marks_ && may_be_marked ? sound_prefix(marks, bytes) : bytes;
  copy_block(copy, original, bytes);
}

void PortCopy::need_marks() {
  if (std::exchange(has_marks_, true)) return;
  if (!shares_marks_) {
    own_marks_.resize(bytes);
    marks = own_marks_.data();
  }
  fill_block(marks, kUnwritten, bytes);
}

int64_t PortCopy::first_unwritten() {
  if (sound == bytes) return bytes;
  need_marks();
  return sound + sound_prefix(marks + sound, bytes - sound);
}

bool PortCopy::give_back(bool may_be_marked) {
  if (use == PortUse::Input) {
    if (writer != 0) copy_block(original, copy, bytes);
    return writer != 0 && shares_marks_;
  }
  const bool has_own_marks = use == PortUse::BlankOutput && (has_marks_ || sound < bytes);
  if (has_own_marks) need_marks();
  if (sound < bytes && use == PortUse::BlankOutput && is_zero_block(marks + sound, bytes - sound)) {
    sound = bytes;
  }
  if (shares_marks_ && (has_own_marks || may_be_marked)) fill_block(marks, kSound, sound);
  copy_block(original, copy, sound);
  for (int64_t at = sound; at < bytes; ++at) {
    if (marks[at] == kSound) original[at] = copy[at];
  }
  return shares_marks_ && !is_zero_block(marks + sound, bytes - sound);
}

void PortCopy::close() {
  if (memory_ && !std::exchange(is_closed_, true)) set_accessible(memory_->bytes(), false);
}

}  // namespace tilewright::worker
