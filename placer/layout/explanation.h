// In: what ran out, and who asked for it. Out: the diagnostic that tells the user.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "placer/layout/layout.h"
#include "placer/layout/model/claims.h"
#include "placer/layout/model/ledger.h"
#include "placer/layout/router.h"

namespace tilewright::layout {

// "`subject` needs 7 input DMA channels; `supplier` 6", and a line for each of the largest claims.
struct ResourceShortage {
  Resource resource = Resource::Memory;
  TileKind kind = TileKind::Compute;
  int tiles = 1;         // whose supply counts
  std::string subject;   // "'blend'"
  std::string supplier;  // "a core can reach"
  std::vector<Claim> claims;
};

Shortfall explain(const ResourceShortage& shortage, const Device& device);

// More nets must take a link than it has ports. `link` is like "from row 2 to row 1".
Shortfall explain_link(const Netlist& netlist, std::span<const NetId> nets, const std::string& link,
                       int ports);

// The worst overuse of an placement, whose claims and streams `ledger` holds.
Shortfall explain_overuse(const TileGrid& grid, const Claims& claims, const Placement& placement,
                          const Ledger& ledger);

Shortfall explain_congestion(const TileGrid& grid, const Netlist& netlist,
                             std::span<const RouteRequest> streams, const CongestedLink& congestion);

}  // namespace tilewright::layout
