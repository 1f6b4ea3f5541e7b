// The last stage, in two steps around the router. In: a Placement that fits. Out: the streams to route; and
// then, given their routes, the Layout: rings as deep as there is room for, and every address, lock and
// descriptor.
//
//   in:  a core at (0, 2) with a stack of 1,024 bytes and a streamed input of 256 bytes, at depth 1..2
//   out: the stack at 0x0; slots at 0x500 and 0x700; locks 0 and 1; descriptors 0 and 1
#pragma once

#include <optional>
#include <vector>

#include "placer/layout/layout.h"
#include "placer/layout/model/claims.h"
#include "placer/layout/model/ledger.h"
#include "placer/layout/router.h"

namespace tilewright::layout {

class Allocator {
 public:
  Allocator(const TileGrid& grid, const Claims& claims, const Placement& placement);

  const std::vector<RouteRequest>& streams() const { return streams_; }

  // `routes` run parallel to streams(). Call it once.
  Layout finish(const std::vector<RoutedStream>& routes);

 private:
  // What a tile has handed out so far.
  struct TileAllocation {
    int64_t address = 0;
    int64_t spare_bytes = 0;
    int64_t gap_bytes = 0;
    int locks = 0;
    std::vector<int> descriptors;  // by pool
  };

  void deepen_rings();
  void choose_pools();
  bool try_pools(int tile, bool pairs_loops);
  void list_streams();

  void start_allocations();
  uint32_t take_bytes(int tile, int64_t bytes);
  LockPair take_locks(int tile);
  RingId take_ring(int tile, int64_t slot_bytes, int depth);
  ChannelUse take_channel(int end, int number);
  void allocate_nodes();
  void allocate_fifos();
  void allocate_rings(NetId net);

  const TileGrid& grid_;
  const Claims& claims_;
  const Placement& placement_;
  Ledger ledger_;
  std::vector<PlacedClaim> placed_;
  std::vector<int> depths_;                // by Claim::ring
  std::vector<int> channel_claims_;        // by end: its position in `placed_`
  std::vector<std::optional<int>> pools_;  // by end, where the choice matters
  std::vector<RouteRequest> streams_;

  std::vector<TileAllocation> allocations_;
  Layout layout_;
};

}  // namespace tilewright::layout
