#include "placer/layout/layout.h"

#include <algorithm>
#include <set>

#include "placer/layout/allocator.h"
#include "placer/layout/counting.h"
#include "placer/layout/explanation.h"
#include "placer/layout/search.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/log.h"

namespace tilewright {
namespace layout {
namespace {

constexpr int kMaxEffort = 1024;
// While something is overdrawn, each search works twice as hard as the last, for as long as that helps or
// costs next to nothing.
constexpr int kMaxSearches = 5;
constexpr int kMaxFruitlessSearches = 2;
constexpr int64_t kNegligibleWork = 1 << 20;
constexpr int kMaxJams = 6;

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

// Leaves the search at the best arrangement found, and says whether that fits.
bool arrange(Search& search, int effort) {
  const auto violation = [&] { return search.floorplan().cost().violation; };
  search.anneal(effort);
  int fruitless = 0;
  for (int searches = 0; violation() > 0; ++searches) {
    const int patience = kMaxFruitlessSearches + (violation() <= kOneTooMany ? 1 : 0);
    const bool is_in_vain = searches >= kMaxSearches || fruitless >= patience;
    if (is_in_vain && search.floorplan().work() > kNegligibleWork) return false;
    const int64_t before = violation();
    search.melt(static_cast<int>(divide_up(effort, 2)) << searches);
    fruitless = violation() < before ? 0 : fruitless + 1;
  }
  return true;
}

// Tells the search to send fewer streams across the lines on which the router was stuck. Streams between
// memory tiles leave their row only to change columns, so the lines between those columns count too.
void steer_clear(const Fabric& fabric, const std::vector<Stream>& streams, const std::vector<Jam>& jams,
                 Ledger& ledger) {
  std::set<int> cuts;
  for (const Jam& jam : jams) {
    if (jam.heading != PortKind::Dma) cuts.insert(fabric.cut_leaving(jam.tile, jam.heading));
    for (const int stream : jam.streams) {
      const Tile from = fabric.tile(streams[stream].source.tile);
      for (const Terminal& sink : streams[stream].sinks) {
        const Tile to = fabric.tile(sink.tile);
        if (to.row != from.row || to.column == from.column) continue;
        cuts.insert(fabric.cut_leaving(from, to.column > from.column ? PortKind::East : PortKind::West));
      }
    }
  }
  for (const int cut : cuts) ledger.discourage(cut);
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

// Empty if there is none. Each device's full width is tried first, which spares a hopeless netlist the
// others.
std::string more_room(const Netlist& netlist, const Device& device, const LayoutOptions& options) {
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
  const Fabric fabric(device, options.columns);
  Search search(fabric, claims, options.style, options.seed);
  Floorplan& floorplan = search.floorplan();
  for (int attempt = 1;; ++attempt) {
    if (!arrange(search, options.effort)) {
      give_up(claims, options.columns,
              explain_overdraft(fabric, claims, floorplan.arrangement(), floorplan.ledger()));
    }
    Allocator allocator(fabric, claims, floorplan.arrangement());
    Routing routing = route(fabric, allocator.streams(), options.seed + attempt);
    if (routing.jams.empty()) return allocator.finish(routing.routes);

    log(LogLevel::Debug,
        format("routing attempt {} left {}", attempt, counted(std::ssize(routing.jams), "jammed link")));
    steer_clear(fabric, allocator.streams(), routing.jams, floorplan.ledger());
    if (attempt < kMaxJams) continue;
    give_up(claims, options.columns, explain_jam(fabric, netlist, allocator.streams(), routing.jams.front()));
  }
}

Layout lay_out_or_advise(const Netlist& netlist, const Device& device, const LayoutOptions& options) {
  try {
    return lay_out(netlist, device, options);
  } catch (const LayoutError& error) {
    Diagnostic diagnostic = error.diagnostic();
    if (const std::string room = layout::more_room(netlist, device, options); !room.empty())
      diagnostic.hint = format("{}, or {}", room, diagnostic.hint);
    throw LayoutError({error.reason(), std::move(diagnostic)}, error.certainty());
  }
}

}  // namespace tilewright
