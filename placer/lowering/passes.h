// The passes of lower(), in order, and the state that they share.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "graph/listing/step_list.h"
#include "placer/lowering/lowering.h"

namespace tilewright::lowering {

// What must be done for a scratch array to read as zeros where nothing has written it.
enum class Zeroing {
  Never,   // nothing reads such bytes
  AtLoad,  // nothing ever writes those that are read
  EachCall,
};

// What the passes have found out about a buffer, or decided for it.
struct BufferFacts {
  Zeroing zeroing = Zeroing::Never;
  int64_t ring_bytes = 0;             // if it is a window onto a longer array
  std::vector<GraphNodeId> nodes;     // whose results it holds
  std::vector<PlacedBytes> contents;  // of one that is filled once, at load
};

struct Lowering {
  StepList list;
  const LoweringOptions& options;
  const Device& device;
  int columns;
  Storage storage;
  std::map<HostBufferId, BufferFacts> facts;
  HostBufferId constants;  // the buffer of those that are read from host memory, if any are

  const TileLimits& core() const { return device.limits(TileKind::Compute); }
  const TileLimits& memory_tile() const { return device.limits(TileKind::Memory); }
  // The most that one store can hold.
  int64_t largest_store() const;
};

// Gives the kernels of each cascade neighbouring tiles.
void pin_cascades(Lowering& lowering);

// Brings the n-th firings of a cascade's kernels together, since they run at once.
void pair_cascades(StepList& list);

// A result that is written in another order is written as it is, to a view in that order.
//
//   out[:] = y.T   ->   out.T[:] = y
void invert_writes(StepList& list);

// A small result is padded by its own core, and an argument by the runner.
void place_pads(Lowering& lowering);

// Constants that no core's memory should hold are read from host memory.
void stream_constants(Lowering& lowering);

// Finds each user's scratch array its Zeroing.
void find_zeroing(Lowering& lowering);

// A memory-tile node whose results no queue can serve becomes a scratch array, with a slot for each result
// that is live.
//
//   w = stage(x);  k(w[3]);  k(w[0])   ->   t[:] = x;  k(t[3]);  k(t[0])
void store_staged_results(Lowering& lowering);

// The same for single uses of a kernel's results.
void spill_results(Lowering& lowering);

// A view of a result is taken by a memory tile as it passes through, or else copied by a core.
void take_views(Lowering& lowering);

// Overlapping windows of an argument are read from a ring in a memory tile, which is filled once.
void cache_windows(Lowering& lowering);

// One memory tile has too few channels for an array that all the cores use. Where each keeps to parts of its
// own, the parts go to several arrays.
//
//   k0(t[0]); k1(t[1]); k0(t[2]); k1(t[3])   ->   k0(a[0]); k1(b[0]); k0(a[1]); k1(b[1])
void bank_arrays(Lowering& lowering);

// A view that is not in whole words is given a padded slot of its own, which the runner fills or empties.
// Where such views overlap in a buffer that is written, a core moves the bytes within the words around them.
void align_views(Lowering& lowering);

// An operand that is updated in place is first copied, unless it is already the core's own, and of no other
// use.
void own_updated_operands(StepList& list);

// A core holds a result that a run-time loop uses from before the loop until after it, however few its
// iterations are.
void hold_invariants(StepList& list);

// Gives each buffer its home. Scratch arrays share memory where their lifetimes allow.
void find_homes(Lowering& lowering);

}  // namespace tilewright::lowering
