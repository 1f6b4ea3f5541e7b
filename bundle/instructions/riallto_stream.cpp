// The instructions of Riallto's .seq files, said in today's operations.
#include <array>
#include <utility>

#include "bundle/instructions/stream_dialects.h"
#include "device/registers.h"
#include "support/arithmetic.h"

namespace tilewright::dialects {
namespace {

enum RialltoOpcode { kWrite = 2, kSync = 3, kHostDescriptor = 6 };
// By opcode; 0 where there is no such operation.
constexpr std::array kOperationWords = {1, 9, 3, 2, 11, 10, 10, 11, 11, 0, 2, 9, 9, 3};

Tile tile_of(const OperationSpan& span, WordSpan op) {
  const Tile tile{byte_of(op[0], 2), span.opcode == kWrite ? byte_of(op[0], 1) : 0};
  if (!riallto_device().contains(tile))
    refuse_operation(span.start, format("is for tile {}, which npu1 lacks", tile.str()));
  return tile;
}

// It holds its offset in a host buffer where the address belongs, so it is also a patch.
void decode_host_descriptor(Tile tile, WordSpan op, std::vector<Instruction>& instructions) {
  BlockWrite descriptor{descriptor_address(riallto_device(), tile, static_cast<int>(op[0] & 0xF)),
                        {op.begin() + 2, op.end()}};
  const uint32_t buffer = op[0] >> 4 & 0xF;
  const uint32_t offset = std::exchange(descriptor.words[kHostAddressWord], 0);
  const AddressPatch patch{descriptor.address + kHostAddressWord * kWordBytes, buffer,
                           offset + (buffer >= kTranslatedBuffers ? kUntranslatedBuffer : 0)};
  instructions.emplace_back(std::move(descriptor));
  instructions.emplace_back(patch);
}

}  // namespace

const Device& riallto_device() { return Device::named("npu1"); }

OperationSpan measure_riallto_operation(WordSpan stream, int64_t start) {
  const int opcode = byte_of(stream[start], 3);
  if (opcode >= std::ssize(kOperationWords) || kOperationWords[opcode] == 0)
    refuse_operation(start, format("has the unknown opcode {}", opcode));
  OperationSpan span{opcode, start, kOperationWords[opcode]};
  if (opcode == kWrite) span.value_at = start + 2;
  return span;
}

void decode_riallto_operation(const OperationSpan& span, WordSpan op,
                              std::vector<Instruction>& instructions) {
  const bool is_for_one_column = byte_of(op[0], 1) <= 1;
  if (span.opcode == kWrite) {
    instructions.emplace_back(Write{address_of({tile_of(span, op)}) | op[1], op[2]});
  } else if (span.opcode == kSync) {
    instructions.emplace_back(decode_sync(op[0], op[1]));
  } else if (span.opcode == kHostDescriptor && is_for_one_column) {
    decode_host_descriptor(tile_of(span, op), op, instructions);
  } else {
    instructions.emplace_back(OpaqueOperation{span.opcode, {op.begin(), op.end()}});
  }
}

}  // namespace tilewright::dialects
