// In: instructions. Out: a transaction stream (version 0.1) as words or hex text; and the way back, also from
// version 1.0 and from the older stream in Riallto's .seq files.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/operations.h"
#include "device/device.h"

namespace tilewright {

struct Transaction {
  int generation = 0;  // Device::generation
  int columns = 0;     // 0 if the stream does not say
  std::vector<Instruction> instructions;
};

std::vector<uint32_t> encode_transaction(std::span<const Instruction> instructions, const Device& device,
                                         int columns);
// These readers throw BundleError.
Transaction decode_transaction(std::span<const uint32_t> words);

// The text of a .seq file: one word a line, in hex.
std::string write_hex_words(std::span<const uint32_t> words);
// The words of a file of instructions: such text, or the binary form that MLIR-AIE writes.
std::vector<uint32_t> read_instruction_words(std::string_view file);

// Where an operation lies in a stream of either kind.
struct OperationSpan {
  int opcode = 0;
  int64_t start = 0;  // in words
  int64_t words = 0;
  std::optional<int64_t> value_at;  // the word that a plain write stores
};

bool is_riallto_stream(std::span<const uint32_t> words);
std::vector<OperationSpan> split_operations(std::span<const uint32_t> words);
// Appends what one of them means, which for one of Riallto's may be two instructions.
void decode_operation(std::span<const uint32_t> words, const OperationSpan& span,
                      std::vector<Instruction>& instructions);

}  // namespace tilewright
