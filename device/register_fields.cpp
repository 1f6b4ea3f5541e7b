// What the bits of each register mean. A `layout` function lists a register's fields once, and is run with
// either a FieldPacker or an FieldUnpacker.
#include <algorithm>

#include "device/registers.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace tilewright {
namespace {

// value = (stored + bias) * unit
struct Scale {
  int unit = 1;
  int bias = 0;
  bool is_signed = false;
};

constexpr Scale kWords{.unit = kWordBytes};
constexpr Scale kStep{.unit = kWordBytes, .bias = 1};
constexpr Scale kCount{.bias = 1};
constexpr Scale kSigned{.is_signed = true};

// Bits [high:low] of `word`. A field may run on into the next word, whose bits then count from 32.
struct Bits {
  int word;
  int high;
  int low;

  int64_t values() const { return int64_t{1} << (high - low + 1); }
};

class FieldPacker {
 public:
  explicit FieldPacker(std::span<uint32_t> words) : words_(words) {}

  void operator()(const char* name, Bits bits, int64_t value, Scale scale = {}) const {
    const int64_t lowest = scale.is_signed ? -bits.values() / 2 : 0;
    const int64_t units = value / scale.unit;
    if (value % scale.unit != 0 || units < lowest + scale.bias ||
        units >= lowest + scale.bias + bits.values()) {
      fail_invariant(format("the register field '{}' can hold {}", name, value),
                     std::source_location::current());
    }
    const uint64_t placed = static_cast<uint64_t>((units - scale.bias) & (bits.values() - 1)) << bits.low;
    words_[bits.word] |= static_cast<uint32_t>(placed);
    if (bits.high >= 32) words_[bits.word + 1] |= static_cast<uint32_t>(placed >> 32);
  }

 private:
  std::span<uint32_t> words_;
};

class FieldUnpacker {
 public:
  explicit FieldUnpacker(std::span<const uint32_t> words) : words_(words) {}

  template <typename Value>
  void operator()(const char* /*name*/, Bits bits, Value& value, Scale scale = {}) const {
    uint64_t both = words_[bits.word];
    if (bits.high >= 32) both |= uint64_t{words_[bits.word + 1]} << 32;
    int64_t stored = static_cast<int64_t>(both >> bits.low) & (bits.values() - 1);
    if (scale.is_signed && stored >= bits.values() / 2) stored -= bits.values();
    value = static_cast<Value>((stored + scale.bias) * scale.unit);
  }

 private:
  std::span<const uint32_t> words_;
};

// Compute and interface tiles share these two words.
void packet_layout(const auto& field, int word, Descriptor& d) {
  field("packet", {word, 30, 30}, d.packet);
  field("out-of-order id", {word, 29, 24}, d.out_of_order_id);
  field("packet id", {word, 23, 19}, d.packet_id);
  field("packet type", {word, 18, 16}, d.packet_type);
}

void control_layout(const auto& field, int word, Descriptor& d) {
  field("suppress last", {word, 31, 31}, d.suppress_last);
  field("next", {word, 30, 27}, d.next);
  field("has next", {word, 26, 26}, d.has_next);
  field("valid", {word, 25, 25}, d.valid);
  field("release value", {word, 24, 18}, d.release_value, kSigned);
  field("release lock", {word, 16, 13}, d.release_lock);
  field("acquires", {word, 12, 12}, d.acquires);
  field("acquire value", {word, 11, 5}, d.acquire_value, kSigned);
  field("acquire lock", {word, 3, 0}, d.acquire_lock);
}

// The step takes the low `step_bits` of the word; the count and the current iteration follow.
void iteration_layout(const auto& field, int word, int step_bits, Descriptor& d) {
  field("iteration step", {word, step_bits - 1, 0}, d.iteration_step_bytes, kStep);
  field("iterations", {word, step_bits + 5, step_bits}, d.iterations, kCount);
  field("current iteration", {word, step_bits + 11, step_bits + 6}, d.iteration);
}

void compute_layout(const auto& field, Descriptor& d) {
  field("address", {0, 27, 14}, d.address, kWords);
  field("length", {0, 13, 0}, d.bytes, kWords);
  field("compressed", {1, 31, 31}, d.compressed);
  packet_layout(field, 1, d);
  field("step 1", {2, 25, 13}, d.dimensions[1].step_bytes, kStep);
  field("step 0", {2, 12, 0}, d.dimensions[0].step_bytes, kStep);
  field("wrap 1", {3, 28, 21}, d.dimensions[1].wrap);
  field("wrap 0", {3, 20, 13}, d.dimensions[0].wrap);
  field("step 2", {3, 12, 0}, d.dimensions[2].step_bytes, kStep);
  iteration_layout(field, 4, 13, d);
  control_layout(field, 5, d);
}

void memory_layout(const auto& field, Descriptor& d) {
  field("packet", {0, 31, 31}, d.packet);
  field("packet type", {0, 30, 28}, d.packet_type);
  field("packet id", {0, 27, 23}, d.packet_id);
  field("out-of-order id", {0, 22, 17}, d.out_of_order_id);
  field("length", {0, 16, 0}, d.bytes, kWords);
  field("pad before 0", {1, 31, 26}, d.dimensions[0].pad_before);
  field("next", {1, 25, 20}, d.next);
  field("has next", {1, 19, 19}, d.has_next);
  field("address", {1, 18, 0}, d.address, kWords);
  field("suppress last", {2, 31, 31}, d.suppress_last);
  field("pad before 1", {3, 31, 27}, d.dimensions[1].pad_before);
  field("compressed", {4, 31, 31}, d.compressed);
  field("pad before 2", {4, 30, 27}, d.dimensions[2].pad_before);
  for (int i = 0; i < 3; ++i) field("wrap", {2 + i, 26, 17}, d.dimensions[i].wrap);
  for (int i = 0; i < 4; ++i) field("step", {2 + i, 16, 0}, d.dimensions[i].step_bytes, kStep);
  field("pad after 2", {5, 31, 28}, d.dimensions[2].pad_after);
  field("pad after 1", {5, 27, 23}, d.dimensions[1].pad_after);
  field("pad after 0", {5, 22, 17}, d.dimensions[0].pad_after);
  iteration_layout(field, 6, 17, d);
  field("valid", {7, 31, 31}, d.valid);
  field("release value", {7, 30, 24}, d.release_value, kSigned);
  field("release lock", {7, 23, 16}, d.release_lock);
  field("acquires", {7, 15, 15}, d.acquires);
  field("acquire value", {7, 14, 8}, d.acquire_value, kSigned);
  field("acquire lock", {7, 7, 0}, d.acquire_lock);
}

void interface_layout(const auto& field, Descriptor& d) {
  field("length", {0, 31, 0}, d.bytes, kWords);
  field("address", {kHostAddressWord, 47, 2}, d.address, kWords);
  packet_layout(field, 2, d);
  field("secure", {3, 30, 30}, d.secure);
  field("burst", {4, 31, 30}, d.burst_code);
  for (int i = 0; i < 2; ++i) field("wrap", {3 + i, 29, 20}, d.dimensions[i].wrap);
  for (int i = 0; i < 3; ++i) field("step", {3 + i, 19, 0}, d.dimensions[i].step_bytes, kStep);
  field("stream id", {5, 31, 28}, d.stream_id);
  field("cache", {5, 27, 24}, d.cache);
  field("quality of service", {5, 23, 20}, d.quality_of_service);
  iteration_layout(field, 6, 20, d);
  control_layout(field, 7, d);
}

void layout(const auto& field, Descriptor& descriptor, TileKind tile) {
  if (tile == TileKind::Compute) compute_layout(field, descriptor);
  if (tile == TileKind::Memory) memory_layout(field, descriptor);
  if (tile == TileKind::Interface) interface_layout(field, descriptor);
}

void layout(const auto& field, Task& task, TileKind tile) {
  field("issues token", {0, 31, 31}, task.issues_token);
  field("repeats", {0, 23, 16}, task.repeats, kCount);
  field("first descriptor", {0, tile == TileKind::Memory ? 5 : 3, 0}, task.descriptor);
}

void layout(const auto& field, ChannelControl& control, TileKind tile) {
  field("finish on last", {0, 17, 16}, control.finish_on_last);
  field("controller id", {0, 15, 8}, control.controller_id);
  field("out of order", {0, 3, 3}, control.out_of_order);
  if (tile == TileKind::Interface) {
    field("pause stream", {0, 2, 2}, control.pause_stream);
    field("pause memory", {0, 1, 1}, control.pause_memory);
  } else {
    field("compression", {0, 4, 4}, control.compression);
    field("reset", {0, 1, 1}, control.reset);
  }
}

void layout(const auto& field, SwitchOutput& output) {
  field("enabled", {0, 31, 31}, output.enabled);
  field("packet", {0, 30, 30}, output.packet);
  field("drops header", {0, 7, 7}, output.drops_header);
  if (output.packet) {
    field("selects", {0, 6, 3}, output.selects);
    field("arbiter", {0, 2, 0}, output.arbiter);
  } else {
    field("input", {0, 6, 0}, output.input);
  }
}

void layout(const auto& field, SwitchInput& input) {
  field("enabled", {0, 31, 31}, input.enabled);
  field("packet", {0, 30, 30}, input.packet);
}

void layout(const auto& field, SwitchSlot& slot) {
  field("id", {0, 28, 24}, slot.id);
  field("mask", {0, 20, 16}, slot.mask);
  field("enabled", {0, 8, 8}, slot.enabled);
  field("select", {0, 5, 4}, slot.select);
  field("arbiter", {0, 2, 0}, slot.arbiter);
}

void layout(const auto& field, CascadeControl& control) {
  field("sends_east", {0, 1, 1}, control.sends_east);
  field("receives_west", {0, 0, 0}, control.receives_west);
}

void layout(const auto& field, CoreControl& control) {
  field("reset", {0, 1, 1}, control.reset);
  field("enabled", {0, 0, 0}, control.enabled);
}

struct LockValue {
  int value = 0;
  bool operator==(const LockValue&) const = default;
};

void layout(const auto& field, LockValue& lock) { field("lock value", {0, 5, 0}, lock.value); }

template <typename Value>
Value unpack(std::span<const uint32_t> words, auto... tile) {
  Value value;
  layout(FieldUnpacker(words), value, tile...);
  return value;
}

template <typename Value>
void pack(std::span<uint32_t> words, Value value, auto... tile) {
  layout(FieldPacker(words), value, tile...);
  ensure(unpack<Value>(words, tile...) == value, "a register has a field for every setting made");
}

uint32_t pack_word(const auto& value, auto... tile) {
  uint32_t word = 0;
  pack({&word, 1}, value, tile...);
  return word;
}

template <typename Value>
Value unpack_word(uint32_t word, auto... tile) {
  return unpack<Value>({&word, 1}, tile...);
}

}  // namespace

std::vector<uint32_t> encode(TileKind tile, const Descriptor& descriptor) {
  std::vector<uint32_t> words(descriptor_words(tile));
  pack(words, descriptor, tile);
  return words;
}

Descriptor decode_descriptor(TileKind tile, std::span<const uint32_t> words) {
  ensure(std::ssize(words) >= descriptor_words(tile), "a descriptor has all its words");
  return unpack<Descriptor>(words, tile);
}

int64_t extent_bytes(const Descriptor& descriptor) {
  if (descriptor.bytes == 0) return 0;
  // Splits the number of the last word into one index for each dimension. The highest address is either that
  // word's, or has one index lower and all those inside it at their wrap.
  int64_t rest = descriptor.bytes / kWordBytes - 1;
  int64_t highest = 0;
  int64_t whole_inner = 0;
  for (const Dimension& dimension : descriptor.dimensions) {
    const int64_t period = dimension.pad_before + dimension.wrap + dimension.pad_after;
    const int64_t position = (dimension.wrap == 0 ? rest : rest % period) - dimension.pad_before;
    const int64_t index = std::clamp<int64_t>(position, 0, dimension.wrap == 0 ? rest : dimension.wrap - 1);
    highest += index * dimension.step_bytes;
    if (position > 0) {
      highest = std::max(highest, std::min(position - 1, index) * dimension.step_bytes + whole_inner);
    }
    if (dimension.wrap == 0) break;
    whole_inner += (dimension.wrap - 1) * dimension.step_bytes;
    rest /= period;
  }
  const int64_t last_iteration = std::max(descriptor.iterations - 1, descriptor.iteration);
  return highest + last_iteration * descriptor.iteration_step_bytes + kWordBytes;
}

uint32_t encode(TileKind tile, const Task& task) { return pack_word(task, tile); }
uint32_t encode(TileKind tile, const ChannelControl& control) { return pack_word(control, tile); }
uint32_t encode(const SwitchOutput& output) { return pack_word(output); }
uint32_t encode(const SwitchInput& input) { return pack_word(input); }
uint32_t encode(const SwitchSlot& slot) { return pack_word(slot); }
uint32_t encode(const CoreControl& control) { return pack_word(control); }
uint32_t encode(const CascadeControl& control) { return pack_word(control); }
uint32_t encode_lock_value(int value) { return pack_word(LockValue{value}); }

Task decode_task(TileKind tile, uint32_t word) { return unpack_word<Task>(word, tile); }
ChannelControl decode_channel_control(TileKind tile, uint32_t word) {
  return unpack_word<ChannelControl>(word, tile);
}
SwitchOutput decode_switch_output(uint32_t word) { return unpack_word<SwitchOutput>(word); }
SwitchInput decode_switch_input(uint32_t word) { return unpack_word<SwitchInput>(word); }
SwitchSlot decode_switch_slot(uint32_t word) { return unpack_word<SwitchSlot>(word); }
CoreControl decode_core_control(uint32_t word) { return unpack_word<CoreControl>(word); }
CascadeControl decode_cascade_control(uint32_t word) { return unpack_word<CascadeControl>(word); }
int decode_lock_value(uint32_t word) { return unpack_word<LockValue>(word).value; }

}  // namespace tilewright
