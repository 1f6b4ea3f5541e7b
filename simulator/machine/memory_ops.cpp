// Loads and stores that convert nothing, and steps of pointers.
#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include "simulator/machine/semantics.h"
#include "support/arithmetic.h"

namespace tilewright::emulation {
namespace {

constexpr int kNarrowDataStage = 7;
constexpr int kNarrowWriteStage = Pipeline::kLastStoreStage;
constexpr int kQuadBytes = 16;

template <typename T>
void load_scalar(Pipeline& core, const MicroOp& op) {
  const auto read = [](Pipeline& core, const LateStep& step) {
    core.write(step.op->d, lanes_at<T, 1>(step.memory)[0], kLoadStage, kMemoryStage);
  };
  core.later(op, read, kMemoryStage).memory = core.load_from(op, sizeof(T));
}

template <int kBytes>
void load_vector(Pipeline& core, const MicroOp& op) {
  const auto read = [](Pipeline& core, const LateStep& step) {
    std::byte* const result = core.result(step.op->d, kLoadStage, kMemoryStage);
    std::memcpy(result, step.memory, kBytes);
    std::memset(result + kBytes, 0, kHalfVectorBytes - kBytes);
  };
  core.later(op, read, kMemoryStage).memory = core.load_from(op, kBytes);
}

void store_word(Pipeline& core, const MicroOp& op) {
  put(core.result(core.store_to(op, kWordBytes), kWordBytes, kMemoryStage), core.value(op.a));
}

template <int kBytes>
void store_vector(Pipeline& core, const MicroOp& op) {
  std::memcpy(core.result(core.store_to(op, kBytes), kBytes, kMemoryStage), core.vector(op.a), kBytes);
}

// It reads the whole word, puts its part in, and writes the word back.
template <typename T>
void store_narrow(Pipeline& core, const MicroOp& op) {
  static constexpr LateStep::Action kMerge = [](Pipeline& core, const LateStep& step) {
    std::byte* const word =
        core.result(step.memory - step.word, kWordBytes, kNarrowWriteStage, kNarrowDataStage);
    std::memcpy(word, step.data.data(), kWordBytes);
    put(word + step.word, static_cast<T>(core.value(step.op->a)));
  };
  const auto read = [](Pipeline& core, const LateStep& step) {
    LateStep& merge = core.later(*step.op, kMerge, kNarrowDataStage, kMemoryStage);
    merge.memory = step.memory;
    merge.word = reinterpret_cast<uintptr_t>(step.memory) % kWordBytes;
    std::memcpy(merge.data.data(), step.memory - merge.word, kWordBytes);
  };
  core.later(op, read, kMemoryStage).memory = core.store_to(op, sizeof(T));
}

// Four look-ups in tables whose rows of 16 bytes are each stored twice. `variant` has the first lane to use,
// and above that the bytes of an element.
void gather(Pipeline& core, const MicroOp& op) {
  constexpr int kResultBytes = 8;
  struct LookUp {
    const std::byte* from;
    int bytes;
  };
  const auto read = [](Pipeline& core, const LateStep& step) {
    std::byte* result = core.result(step.op->d, kLoadStage, kMemoryStage);
    std::memset(result, 0, kHalfVectorBytes);
    for (const LookUp& each : lanes_at<LookUp, 4>(step.data.data()))
      std::memcpy(std::exchange(result, result + kResultBytes), each.from, each.bytes);
  };
  const auto addresses = lanes_at<uint32_t, 4>(core.vector(op.a) + (op.variant & 0xFF) * kWordBytes);
  const uint32_t element = op.variant >> 8;
  std::array<LookUp, 4> look_ups{};
  for (int i = 0; i < 4; ++i) {
    const uint32_t address = addresses[i] & kAddressMask;
    const int skipped = static_cast<int>(address % kHalfVectorBytes / 2 / element * element);
    const uint32_t row = address - address % kHalfVectorBytes + i % 2 * kQuadBytes;
    look_ups[i] = {core.memory(op, row, kQuadBytes, false) + skipped,
                   std::min(kResultBytes, kQuadBytes - skipped)};
  }
  put(core.later(op, read, kMemoryStage).data.data(), look_ups);
}

void step_pointer(Pipeline& core, const MicroOp& op) { core.next_address(op); }

}  // namespace

void bind_memory(const Mnemonic& name, MicroOp& op) {
  const std::string_view kind = name.suffixes.empty() ? "" : name.suffixes.front();
  if (name.stem.starts_with("padd")) {
    op.run = step_pointer;
  } else if (name.stem == "lda") {
    op.run = handler_for(kind, {{"", op.d.bytes > 0 ? load_vector<kMaskBytes> : load_scalar<uint32_t>},
                                {"s8", load_scalar<int8_t>},
                                {"u8", load_scalar<uint8_t>},
                                {"s16", load_scalar<int16_t>},
                                {"u16", load_scalar<uint16_t>}});
  } else if (name.stem == "st") {
    op.run = handler_for(kind, {{"", op.a.bytes > 0 ? store_vector<kMaskBytes> : store_word},
                                {"s8", store_narrow<uint8_t>},
                                {"s16", store_narrow<uint16_t>}});
  } else if (name.stem == "vst") {
    op.run = handler_for(kind, {{"", store_vector<kHalfVectorBytes>}, {"128", store_vector<kQuadBytes>}});
  } else if (name.stem == "vldb" && kind.starts_with("4x")) {
    op.run = gather;
    op.variant = (name.has("hi") ? 4 : 0) | name.bits(1) / 8 << 8;
  } else if (name.stem == "vlda" || name.stem == "vldb") {
    op.run = handler_for(kind, {{"", load_vector<kHalfVectorBytes>}, {"128", load_vector<kQuadBytes>}});
  }
}

}  // namespace tilewright::emulation
