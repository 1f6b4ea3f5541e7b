#include "tensor/operators/long_lanes.h"

namespace tilewright::tensor {
namespace {

Int is_below(const Int& a, const Int& b) { return is_less(unsigned_order(a), unsigned_order(b)); }

}  // namespace

Long operator+(const Long& a, const Long& b) {
  // Each plane is a stage of its own. Adding twice is quicker than sharing a sum through memory.
  return {a.low + b.low, a.high + b.high + is_below(a.low + b.low, a.low)};
}

Long operator-(const Long& a, const Long& b) {
  return {a.low - b.low, a.high - b.high - is_below(a.low, b.low)};
}

Long operator*(const Long& a, const Long& b) {
  const Int carried = product_above(a.low, b.low, 32) + ((a.low >> 31) & b.low) + ((b.low >> 31) & a.low);
  return {a.low * b.low, carried + a.low * b.high + a.high * b.low};
}

Int shifted_down_unsigned(const Int& a, int bits) {
  return shifted(a, 0, bits, static_cast<int32_t>(UINT32_MAX >> bits));
}

Long shifted_up(const Long& a, int bits) {
  if (bits == 0) return a;
  if (bits >= 32) return {0, a.low << (bits - 32)};
  return {a.low << bits, (a.high << bits) | shifted_down_unsigned(a.low, 32 - bits)};
}

Long shifted_down(const Long& a, int bits, bool is_signed) {
  const auto down = [&](int count) {
    return is_signed ? a.high >> count : shifted_down_unsigned(a.high, count);
  };
  if (bits == 0) return a;
  if (bits >= 32) return {down(bits - 32), is_signed ? a.high >> 31 : 0};
  return {shifted_down_unsigned(a.low, bits) | (a.high << (32 - bits)), down(bits)};
}

Long where(const Int& condition, const Long& then, const Long& otherwise) {
  return {where(condition, then.low, otherwise.low), where(condition, then.high, otherwise.high)};
}

Int compare(const Long& a, const Long& b, int outcomes, bool is_signed) {
  const Int by_high = is_signed ? compare(a.high, b.high, outcomes)
                                : compare(unsigned_order(a.high), unsigned_order(b.high), outcomes);
  return where(a.high ^ b.high, by_high, compare(unsigned_order(a.low), unsigned_order(b.low), outcomes));
}

}  // namespace tilewright::tensor
