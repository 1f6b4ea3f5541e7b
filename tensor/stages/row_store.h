// The memory tile behind one row of the overlay. In: the blocks that a stage will send along the row, in
// order. Out: the steps that bring them from the host ahead of their turn, and the slot that each is sent
// from.
//
// A block that the stage sends again is kept, for as long as that leaves enough slots for others to pass
// through.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "graph/tracer.h"

namespace tilewright::tensor {

// A view of a buffer or a constant, of a block or less.
struct HostBlock {
  const Value* buffer = nullptr;
  AccessPattern pattern;
  Formula shift;
};

class RowStore {
 public:
  static constexpr int64_t kBytes = 384 << 10;
  // Two batches of fills: one is sent while the other arrives.
  static constexpr int64_t kPassingBytes = 64 << 10;

  RowStore(Tracer& tracer, int64_t block_bytes);

  // For each of a stage's blocks, and then plan().
  void expect(const HostBlock& block);
  void plan();
  // Traces the next batch of fills, if there is one.
  void fill(Line line);
  // Calls `send` with the slot of the next block. The first two batches must have been traced.
  void send_next(const std::function<void(const Value&)>& send, Line line);

 private:
  struct SlotFill {
    int block;
    int slot;
    size_t use;  // the first
  };
  struct StagePlan {
    std::map<std::tuple<const Value*, AccessPattern, Formula>, int> numbers;
    std::vector<HostBlock> blocks;
    std::vector<int> uses;   // a block for each
    std::vector<int> slots;  // for each use
    std::vector<std::vector<SlotFill>> batches;
    size_t filled = 0;  // batches
    size_t sent = 0;    // uses
  };

  Value slot_view(int slot, int64_t bytes);

  Tracer& tracer_;
  int64_t block_bytes_;
  std::optional<Value> memory_;
  StagePlan stage_;
};

}  // namespace tilewright::tensor
