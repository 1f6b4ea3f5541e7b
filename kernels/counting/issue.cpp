#include "kernels/counting/issue.h"

#include "support/arithmetic.h"

namespace tilewright {
namespace {

using enum IssueSlot;

int pieces(int64_t whole, int64_t each) { return static_cast<int>(divide_up(whole, each)); }

// The multiplier takes factors of 16 bits at most. Wider ones are shuffled into halves.
Issue integer_product(const VectorOperation& operation, const CoreModel& core) {
  const int passes = pieces(operation.bits, 16) * pieces(operation.other_bits, 16);
  const int lanes = passes > 1 ? core.integer_lanes / 2 : core.integer_lanes;
  const int count = std::max(pieces(operation.lanes, lanes) * passes,
                             pieces(int64_t{operation.lanes} * operation.points,
                                    core.integer_macs(operation.bits, operation.other_bits)));
  Issue issue = Issue::of(Multiplier, count, core.integer_product_latency);
  issue.sum_latency = core.integer_sum_latency;
  if (passes > 1) issue[Move] = count;
  return issue;
}

Issue float_product(const VectorOperation& operation, const CoreModel& core) {
  const int registers = pieces(operation.lanes, core.float_lanes);
  const bool is_chain = operation.kind == VectorOperation::ProductChain;
  const int count =
      is_chain ? registers * operation.points
               : std::max(registers, pieces(int64_t{operation.lanes} * operation.points, core.bfloat_macs));
  Issue issue = Issue::of(Multiplier, count, core.float_product_latency);
  issue.sum_latency = core.float_sum_latency;
  // On AIE2 a lane takes two products, so the upper half of a factor must be cleared.
  if (operation.points == 1 && core.float_lanes == 16) issue[Move] = count;
  if (is_chain) {
    // Each point shifts the data and spreads a coefficient, and waits for the sum so far.
    issue[Move] = 2 * count;
    const int wait = operation.points * std::max(core.float_sum_latency - 2 * registers, 0);
    issue.latency += wait;
    issue.sum_latency += wait;
  }
  if (operation.float_products == 1) return issue;

  // Each factor is split into three bfloat16 by narrowing and subtracting, and the products are summed in
  // turn.
  constexpr int kParts = 3;
  issue[Multiplier] = count * (operation.float_products + 2 * (kParts - 1));
  issue[Store] = count * 2 * kParts;
  issue[Move] += count * 2 * kParts;
  issue.latency += (kParts - 1) * (core.move_latency + core.float_product_latency) +
                   operation.float_products * (core.float_sum_latency - 1);
  issue.emulates = Constraint::FloatProducts;
  return issue;
}

}  // namespace

Issue issue_of(const VectorOperation& operation, const CoreModel& core) {
  const int bytes = pieces(int64_t{operation.lanes} * operation.bits, 8);
  const int registers = pieces(bytes, core.vector_bytes);
  const int float_registers = pieces(operation.lanes, core.float_lanes);
  const int accesses = pieces(bytes, core.access_bytes);
  Issue issue;
  switch (operation.kind) {
    case VectorOperation::Product:
    case VectorOperation::ProductChain:
      issue =
          operation.float_products == 0 ? integer_product(operation, core) : float_product(operation, core);
      issue.macs = int64_t{operation.lanes} * operation.points;
      break;
    case VectorOperation::FloatSum:
      issue = Issue::of(Multiplier, float_registers, core.float_product_latency);
      issue.sum_latency = core.float_sum_latency;
      break;
    case VectorOperation::FloatCompare:
      // Only bfloat16 has an instruction. Floats are compared as integers, with their signs set right.
      return operation.bits == 16 ? Issue::of(Move, registers, core.move_latency)
                                  : Issue::of(Move, 4 * registers, 2 * core.move_latency);
    case VectorOperation::Widen:
      return Issue::of(Move, pieces(bytes, 2 * core.vector_bytes), core.widen_latency);
    case VectorOperation::Narrow:
      return Issue::of(Store, accesses,
                       operation.float_products > 0 ? core.move_latency : core.narrow_latency);
    case VectorOperation::Unpack:
      return Issue::of(Load, registers, core.unpack_latency);
    case VectorOperation::ToFixed:
      if (operation.float_products > 0) return Issue::of(Store, registers, core.move_latency);
      // A float goes as two halves, each by adding a large number and taking that number's bits away.
      issue = Issue::of(Multiplier, 5 * float_registers, 4 * core.float_product_latency);
      issue[Move] = 6 * registers;
      break;
    case VectorOperation::Shuffle:
      return Issue::of(Move, registers, core.move_latency);
    case VectorOperation::Lane:
      issue = Issue::of(Move, 1, core.move_latency);
      issue[Scalar] = 1;  // the lane's number
      break;
    case VectorOperation::Lookup:
      // One load fetches four entries, on one port only; shuffles then put them side by side.
      issue = Issue::of(Load, 2 * pieces(operation.lanes, 4), core.load_latency + 3 * core.move_latency);
      issue[Move] = pieces(operation.lanes, 4);
      break;
    case VectorOperation::Elementary:
      return Issue::of(Move, pieces(operation.lanes, 16), core.narrow_latency);
    case VectorOperation::Reciprocal:
      issue = Issue::of(Move, 2 * operation.lanes, core.narrow_latency);
      issue[Scalar] = operation.lanes;
      break;
    case VectorOperation::UnalignedLoad:
      issue = Issue::of(Move, registers, core.move_latency);
      issue[Load] = issue[Scalar] = 1;
      break;
    case VectorOperation::UnalignedStore:
      // It reads what it will overwrite, and selects.
      issue = Issue::of(Move, 3 * registers + 1, core.load_latency);
      issue[Load] = accesses + 1;
      issue[Store] = 1;
      issue[Scalar] = 4;
      break;
  }
  return issue;
}

}  // namespace tilewright
