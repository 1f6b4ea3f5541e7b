#include "placer/layout/layout.h"

#include <algorithm>
#include <set>

#include "placer/layout/allocator.h"
#include "placer/layout/broadcast_grid.h"
#include "placer/layout/counting.h"
#include "placer/layout/explanation.h"
#include "placer/layout/search.h"
#include "support/format.h"
#include "support/log.h"

namespace tilewright {
namespace layout {
namespace {

constexpr int kMaxEffort = 1024;
constexpr int kMaxRoutingAttempts = 6;

std::optional<Shortfall> prove_shortfall(const Claims& claims, int columns) {
  ensure(columns >= 1 && columns <= claims.device().columns, "the device has the columns asked for");
  return find_shortfall(claims, columns);
}

[[noreturn]] void give_up(const Claims& claims, int columns, Shortfall shortfall) {
  Diagnostic& diagnostic = shortfall.diagnostic;
  diagnostic.message = format("no layout was found in {} of {}: in the closest, {}",
                              counted(columns, "column"), claims.device().name, diagnostic.message);
  diagnostic.notes.emplace_back("a layout may exist all the same: this is not proven");
  throw LayoutError(std::move(shortfall), Certainty::NotFound);
}

// Tells the search to send fewer streams across the lines on which the router was stuck. Streams between
// memory tiles leave their row only to change columns, so the lines between those columns count too.
void penalize_congested_cuts(const TileGrid& grid, const std::vector<RouteRequest>& streams,
                             const std::vector<CongestedLink>& congested, Ledger& ledger) {
  std::set<int> cuts;
  for (const CongestedLink& congestion : congested) {
    if (congestion.heading != PortKind::Dma)
      cuts.insert(grid.cut_leaving(congestion.tile, congestion.heading));
    for (const int stream : congestion.streams) {
      const Tile from = grid.tile(streams[stream].source.tile);
      for (const RouteTerminal& sink : streams[stream].sinks) {
        const Tile to = grid.tile(sink.tile);
        if (to.row != from.row || to.column == from.column) continue;
        cuts.insert(grid.cut_leaving(from, to.column > from.column ? PortKind::East : PortKind::West));
      }
    }
  }
  for (const int cut : cuts) ledger.penalize(cut);
}

Layout search(const Claims& claims, const LayoutOptions& options) {
  const Netlist& netlist = claims.netlist();
  const TileGrid grid(claims.device(), options.columns);
  Annealer annealer(grid, claims, options.style, options.seed);
  Floorplan& floorplan = annealer.floorplan();
  for (int attempt = 1;; ++attempt) {
    if (!annealer.run(options.effort)) {
      give_up(claims, options.columns,
              explain_overuse(grid, claims, floorplan.placement(), floorplan.ledger()));
    }
    Allocator allocator(grid, claims, floorplan.placement());
    std::vector<int> token_tiles;
    for (const NetlistNodeId node : netlist.nodes.ids()) {
      if (netlist.nodes[node].issues_tokens) token_tiles.push_back(floorplan.placement().tiles[node]);
    }
    Routing routing = route(grid, allocator.streams(), options.seed + attempt, token_tiles);
    if (routing.congested.empty()) return allocator.finish(routing.routes);

    log(LogLevel::Debug, format("routing attempt {} left {}", attempt,
                                counted(std::ssize(routing.congested), "congested link")));
    penalize_congested_cuts(grid, allocator.streams(), routing.congested, floorplan.ledger());
    if (attempt < kMaxRoutingAttempts) continue;
    give_up(claims, options.columns,
            explain_congestion(grid, netlist, allocator.streams(), routing.congested.front()));
  }
}

bool is_laid_out(const Netlist& netlist, const Device& device, LayoutOptions options, int columns) {
  options.columns = columns;
  try {
    lay_out(netlist, device, options);
    return true;
  } catch (const LayoutError&) {
    return false;
  }
}

// The least width, or else a wider device, in which a layout is found; empty if there is none. The full width
// is tried first, since the narrower ones are pointless if it fails.
std::string advise_more_room(const Netlist& netlist, const Device& device, const LayoutOptions& options) {
  if (options.columns < device.columns && is_laid_out(netlist, device, options, device.columns)) {
    int enough = options.columns + 1;
    while (enough < device.columns && !is_laid_out(netlist, device, options, enough)) ++enough;
    return format("pass columns={}", enough);
  }
  for (const Device& other : Device::all()) {
    if (other.columns > device.columns && is_laid_out(netlist, other, options, other.columns))
      return format("use the device \"{}\" with all its {} columns", other.name, other.columns);
  }
  return "";
}

}  // namespace
}  // namespace layout

void check_columns(const Device& device, int columns) {
  if (columns >= 1 && columns <= device.columns) return;
  throw MappingError({.id = "bad-columns",
                      .message = format("{1} has {0} columns, so a design may use from 1 to {0}, not {2}",
                                        device.columns, device.name, columns),
                      .hint = "leave out `columns`"},
                     Certainty::Proven);
}

std::optional<Shortfall> count_shortfall(const Netlist& netlist, const Device& device, int columns) {
  return layout::prove_shortfall(layout::Claims(netlist, device), columns);
}

Layout lay_out(const Netlist& netlist, const Device& device, const LayoutOptions& options) {
  using namespace layout;
  ensure(options.effort >= 1 && options.effort <= kMaxEffort, "the effort is in range");
  const Claims claims(netlist, device);
  if (auto shortfall = prove_shortfall(claims, options.columns)) {
    throw LayoutError(std::move(*shortfall), Certainty::Proven);
  }
  std::optional<Layout> best;
  for (const Netlist& pinned : pinned_as_grid(netlist, device, options.columns)) {
    try {
      Layout found = lay_out(pinned, device, options);
      if (!best || found.stream_hops < best->stream_hops) best = std::move(found);
    } catch (const LayoutError& error) {
      log(LogLevel::Debug, "no fit as a grid: " + error.diagnostic().message);
    }
  }
  return best ? std::move(*best) : search(claims, options);
}

Layout lay_out_or_advise(const Netlist& netlist, const Device& device, const LayoutOptions& options) {
  try {
    return lay_out(netlist, device, options);
  } catch (const LayoutError& error) {
    Diagnostic diagnostic = error.diagnostic();
    if (const std::string room = layout::advise_more_room(netlist, device, options); !room.empty())
      diagnostic.hint = format("{}, or {}", room, diagnostic.hint);
    throw LayoutError({error.reason(), std::move(diagnostic)}, error.certainty());
  }
}

}  // namespace tilewright
