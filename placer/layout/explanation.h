// In: what ran out, and who asked for it. Out: the diagnostic that tells the user.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "placer/layout/claims.h"
#include "placer/layout/layout.h"
#include "placer/layout/ledger.h"
#include "placer/layout/router.h"

namespace tilewright::layout {

// "`subject` needs 7 input DMA channels; `supplier` 6", and a line for each of the largest claims.
struct Shortage {
  Resource resource = Resource::Memory;
  TileKind kind = TileKind::Compute;
  int tiles = 1;         // whose supply counts
  std::string subject;   // "'blend'"
  std::string supplier;  // "a core can reach"
  std::vector<Claim> claims;
};

Shortfall explain(const Shortage& shortage, const Device& device);

// More nets must take a link than it has ports. `link` is like "from row 2 to row 1".
Shortfall explain_link(const Netlist& netlist, std::span<const NetId> nets, const std::string& link,
                       int ports);

// The worst overdraft of an arrangement, whose claims and streams `ledger` holds.
Shortfall explain_overdraft(const Fabric& fabric, const Claims& claims, const Arrangement& arrangement,
                            const Ledger& ledger);

Shortfall explain_jam(const Fabric& fabric, const Netlist& netlist, std::span<const Stream> streams,
                      const Jam& jam);

}  // namespace tilewright::layout
