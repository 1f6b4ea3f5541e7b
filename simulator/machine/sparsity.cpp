#include "simulator/machine/sparsity.h"

#include <array>
#include <bit>
#include <cstring>

#include "simulator/machine/semantics.h"
#include "support/arithmetic.h"

namespace tilewright::emulation {
namespace {

constexpr int kChunkMaskBytes = 8;

// A chunk in memory is a mask, then the bytes that it marks, and then padding to a whole word. `variant` has
// the bytes of an element.

void read_chunk(Pipeline& core, const LateStep& step) {
  const MicroOp& op = *step.op;
  uint32_t address = core.sparse_position;
  const auto next_byte = [&] { return *core.memory(op, address++ & kAddressMask, 1, false); };
  const std::span mask(core.result(&core.vectors[op.d.mask], kChunkMaskBytes, kLoadStage, kMemoryStage),
                       kChunkMaskBytes);
  std::ranges::generate(mask, next_byte);
  std::array<std::byte, kVectorBytes> dense{};
  for (int i = 0; i < kVectorBytes; ++i) {
    if ((static_cast<int>(mask[i / 8]) >> i % 8 & 1) != 0) dense[i] = next_byte();
  }
  core.sparse_position = round_up(address, kWordBytes);

  const auto bytes = static_cast<int>(op.variant);
  const std::optional<std::vector<int>> kept = kept_elements(mask, bytes);
  if (!kept) fail_unknown(op, "sparse data with more than two of four elements");
  std::byte* to = core.result(op.d, kLoadStage, kMemoryStage);
  std::memset(to, 0, kHalfVectorBytes);
  for (const int element : *kept) {
    if (element >= 0) std::memcpy(to, &dense[element * bytes], bytes);
    to += bytes;
  }
}

// The chip's pointer runs ahead of the chunks by an amount that we do not know. So we keep our own place, and
// clear the pointer, which makes any other use of it fault.
void reset(Pipeline& core, const MicroOp& op) {
  const auto start = [](Pipeline& core, const LateStep& step) { core.sparse_position = step.word; };
  core.later(op, start, kMemoryStage).word = core.value(op.p);
  core.write(op.p, 0);
}

}  // namespace

std::optional<std::vector<int>> kept_elements(std::span<const std::byte> mask, int element_bytes) {
  std::vector<int> kept;
  for (int first = 0; first * element_bytes < 8 * std::ssize(mask); first += 4) {
    unsigned present = 0;
    for (int i = 0; i < 4; ++i) {
      const int bit = (first + i) * element_bytes;
      if ((static_cast<int>(mask[bit / 8]) >> bit % 8 & ((1 << element_bytes) - 1)) != 0) present |= 1U << i;
    }
    // One that is alone is kept on its own side.
    const int count = std::popcount(present);
    if (count > 2) return std::nullopt;
    kept.push_back(count == 2 || (present & 0b0011) != 0 ? first + std::countr_zero(present) : -1);
    kept.push_back(
        count == 2 || (present & 0b1100) != 0 ? first + static_cast<int>(std::bit_width(present)) - 1 : -1);
  }
  return kept;
}

void bind_sparse_load(const Mnemonic& name, MicroOp& op) {
  if (!name.has("sparse") || name.bits() < 8) return;
  op.variant = name.bits() / 8;
  op.run = handler_for(
      name.suffixes[1],
      {{"reset", reset},
       {"fill", [](Pipeline&, const MicroOp&) {}},
       {"pop", [](Pipeline& core, const MicroOp& op) { core.later(op, read_chunk, kMemoryStage); }}});
}

}  // namespace tilewright::emulation
