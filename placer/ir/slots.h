// How objects lie in memory. In: a flow or a FIFO. Out: the runs of bytes that a DMA moves for one object,
// each of which takes a descriptor.
#pragma once

#include <vector>

#include "device/device.h"
#include "placer/ir/plan.h"

namespace tilewright {

// The legs of a FIFO that one flow fills and one flow empties. They share a ring and a pair of locks, so
// that a fast branch of a split or a concat cannot take the turn of a slow one.
struct Lane {
  FlowId writer;
  FlowId reader;  // none if the legs are never read
  std::vector<int> legs;
  int64_t bytes = 0;
};

std::vector<Lane> find_lanes(const Plan& plan, FifoId fifo);

struct Piece {
  int lane = 0;  // 0 at a core
  int64_t offset = 0;
  int64_t bytes = 0;
  const AccessPattern* order = nullptr;  // from `offset`, if it is no mere run
};

// Where each part starts in a slot at a core, and then where the last ends.
std::vector<int64_t> part_offsets(const Flow& flow, const Device& device);

std::vector<Piece> core_pieces(const Flow& flow, const Device& device);
std::vector<Piece> fifo_pieces(const Fifo& fifo, const std::vector<Lane>& lanes, const Terminal& terminal,
                               Direction direction, const Device& device);

}  // namespace tilewright
