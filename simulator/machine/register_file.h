// The registers of an AIE2 core, and where an instruction's operand lies among them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tilewright::emulation {

// Indices of the scalar registers. Each r, p, m, dn, dj, dc and s follows the first of its kind.
enum ScalarRegister : uint16_t {
  kR0 = 0,
  kP0 = 32,
  kM0 = 40,
  kDn0 = 48,
  kDj0 = 56,
  kDc0 = 64,
  kS0 = 72,
  kSp = 76,
  kLr,
  kLs,
  kLe,
  kLc,
  kDp,
  kCoreId,
  kVaddSign,
  kF2FMask,
  kF2IMask,
  kFpMask,
  kCascadeOutEnable,
  kPackSign,
  kRounding,
  kCascadeInEnable,
  kSrsSign,
  kSaturation,
  kUpsSign,
  kUnpackSign,
  kCarry,
  kUnmodelledStatus,  // takes what is written to the other status registers
  kAlwaysZero,
  kScalarRegisters,
};

inline constexpr uint32_t kAddressMask = 0xFFFFF;

// The vector registers are bytes: the x registers, the accumulators, and then the sparsity masks.
inline constexpr int kVectorBytes = 64;
inline constexpr int kHalfVectorBytes = 32;
inline constexpr int kAccumulatorBytes = 128;
inline constexpr int kAccumulatorsAt = 12 * kVectorBytes;
inline constexpr int kMasksAt = kAccumulatorsAt + 9 * kAccumulatorBytes;
inline constexpr int kMaskBytes = 16;
inline constexpr int kVectorFileBytes = kMasksAt + 4 * kMaskBytes;

// A scalar's value is that of its register plus `constant`, so a number is an operand like any other.
struct CoreOperand {
  uint16_t at = kAlwaysZero;  // the index of a scalar, or the first byte of a vector
  uint16_t bytes = 0;         // of a vector
  uint32_t mask = 0;          // the bits that a scalar has; or where a sparse vector's mask is
  uint32_t constant = 0;
};

// By its name in assembly. A pair is its lower register, and d3 is m3. Nothing for a port.
std::optional<CoreOperand> operand_named(std::string_view name);

}  // namespace tilewright::emulation
