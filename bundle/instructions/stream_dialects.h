// The encodings of an instruction stream. Each says how long an operation is, and what it means.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "bundle/bytes.h"
#include "bundle/instructions/transaction.h"

namespace tilewright::dialects {

inline int byte_of(uint32_t word, int byte) { return static_cast<int>(word >> (8 * byte) & 0xFF); }

[[noreturn]] void refuse_operation(int64_t start, std::string_view fault);

// Every dialect spells a wait in the same two words.
Sync decode_sync(uint32_t place, uint32_t range);

// Only npu1 ever ran Riallto's.
const Device& riallto_device();
// The operation at word `start`, which may run past the end of `stream`.
OperationSpan measure_riallto_operation(WordSpan stream, int64_t start);
void decode_riallto_operation(const OperationSpan& span, WordSpan op, std::vector<Instruction>& instructions);

}  // namespace tilewright::dialects
