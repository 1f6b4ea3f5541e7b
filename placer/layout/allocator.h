// In: an arrangement that fits. Out: the streams to route; and then, with their routes, the Layout: rings as
// deep as there is room for, and every address, lock and descriptor.
#pragma once

#include <optional>
#include <vector>

#include "placer/layout/claims.h"
#include "placer/layout/layout.h"
#include "placer/layout/ledger.h"
#include "placer/layout/router.h"

namespace tilewright::layout {

class Allocator {
 public:
  Allocator(const Fabric& fabric, const Claims& claims, const Arrangement& arrangement);

  const std::vector<Stream>& streams() const { return streams_; }

  // `routes` run parallel to streams(). Call it once.
  Layout finish(const std::vector<Route>& routes);

 private:
  // What a tile has handed out so far.
  struct Stock {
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

  void open_stocks();
  uint32_t take_bytes(int tile, int64_t bytes);
  LockPair take_locks(int tile);
  RingId take_ring(int tile, int64_t slot_bytes, int depth);
  ChannelUse take_channel(int end, int number);
  void allocate_nodes();
  void allocate_stages();
  void allocate_rings(NetId net);

  const Fabric& fabric_;
  const Claims& claims_;
  const Arrangement& arrangement_;
  Ledger ledger_;
  std::vector<PlacedClaim> placed_;
  std::vector<int> depths_;                // by Claim::ring
  std::vector<int> channel_claims_;        // by end: its position in `placed_`
  std::vector<std::optional<int>> pools_;  // by end, where the choice matters
  std::vector<Stream> streams_;

  std::vector<Stock> stocks_;
  Layout layout_;
};

}  // namespace tilewright::layout
