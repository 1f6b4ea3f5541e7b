#include "placer/layout/explanation.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright::layout {
namespace {

constexpr int kMaxLines = 12;

struct Competitor {
  std::string text;
  const SourceLocation* where = nullptr;
};

// The diagnostic points at the first line that is known, and each competitor names its own.
void list_competitors(const std::vector<Competitor>& competitors, Diagnostic& diagnostic) {
  std::vector<std::pair<std::string, int>> notes;  // each with how many competitors read alike
  int unlisted = 0;
  for (const auto& [text, where] : competitors) {
    if (diagnostic.where.file.empty()) diagnostic.where = *where;
    const std::string line = SourceLocation{where->file, where->line}.str();
    std::string note = line.empty() ? text : format("{} ({})", text, line);
    if (!notes.empty() && notes.back().first == note) {
      ++notes.back().second;
    } else if (notes.size() < kMaxLines) {
      notes.emplace_back(std::move(note), 1);
    } else {
      ++unlisted;
    }
  }
  for (const auto& [note, times] : notes)
    diagnostic.notes.push_back(times > 1 ? format("{}, {} times", note, times) : note);
  if (unlisted > 0) diagnostic.notes.push_back(format("and {} more", unlisted));
}

struct ResourceWording {
  LayoutFailure reason;
  std::string id;
  std::string_view unit;
  std::string_view hint;
};

ResourceWording wording_of(Resource resource) {
  constexpr std::string_view kFewerStreams =
      "pack several arrays into one, or spread the streams over more nodes";
  constexpr std::string_view kShallower = "use smaller depths, or fewer legs in a split or a concat";
  switch (resource) {
    case Resource::InputChannels:
      return {.reason = LayoutFailure::DmaChannels,
              .id = "dma-channels",
              .unit = "input DMA channel",
              .hint = kFewerStreams};
    case Resource::OutputChannels:
      return {.reason = LayoutFailure::DmaChannels,
              .id = "dma-channels",
              .unit = "output DMA channel",
              .hint = kFewerStreams};
    case Resource::Memory:
      return {.reason = LayoutFailure::Memory,
              .id = "tile-memory",
              .unit = "byte",
              .hint = "pass smaller blocks"};
    case Resource::Locks:
      return {.reason = LayoutFailure::Locks, .id = "tile-locks", .unit = "lock", .hint = kFewerStreams};
    case Resource::DescriptorPools:
      return {.reason = LayoutFailure::Descriptors,
              .id = "descriptor-pool",
              .unit = "descriptor",
              .hint = kShallower};
    default:
      return {.reason = LayoutFailure::Descriptors,
              .id = "dma-descriptors",
              .unit = "descriptor",
              .hint = kShallower};
  }
}

Diagnostic explain_overflow(const Claim& claim, const TileLimits& limits, TileKind kind) {
  if (claim.overflow == FieldOverflow::LockValue) {
    return {.id = "lock-range",
            .message = format("'{}' needs a depth of {}; a lock counts to {}", *claim.name,
                              grouped(claim.depth.least), limits.max_lock_value),
            .where = *claim.where,
            .hint = "pass larger blocks, so that fewer are in flight"};
  }
  return {.id = "descriptor-length",
          .message = format("'{}' moves {} at a time; a {} tile's descriptor holds at most {}", *claim.name,
                            counted(claim.object_bytes, "byte"), name_of(kind),
                            grouped(limits.max_length_words * kWordBytes)),
          .where = *claim.where,
          .hint = "pass smaller blocks"};
}

std::string share_of(const Claim& claim, Resource resource) {
  std::string text = format("'{}' takes {}", *claim.name,
                            counted(amount(claim.demand(), resource), wording_of(resource).unit));
  if (resource == Resource::Memory && claim.depth.least > 1) {
    text += format(", as {} buffers of {}", claim.depth.least, grouped(claim.slot_bytes));
  }
  return text;
}

std::string_view heading_name(PortKind heading) {
  switch (heading) {
    case PortKind::North:
      return "north";
    case PortKind::South:
      return "south";
    case PortKind::East:
      return "east";
    default:
      return "west";
  }
}

Shortfall explain_cut(const TileGrid& grid, const Claims& claims, const Placement& placement,
                      const Cut& cut) {
  const bool vertical = cut.heading == PortKind::North || cut.heading == PortKind::South;
  const bool forward = cut.heading == PortKind::North || cut.heading == PortKind::East;
  const auto is_past = [&](int end) {
    const Tile tile = grid.tile(placement.homes[end]);
    return ((vertical ? tile.row : tile.column) > cut.line) == forward;
  };
  std::vector<NetId> nets;
  for (const NetId net : claims.netlist().nets.ids()) {
    if (is_past(claims.source_of(net))) continue;
    for (int end = claims.source_of(net) + 1; end < claims.end_of(net); ++end) {
      if (placement.homes[end] == kShared || !is_past(end)) continue;
      nets.push_back(net);
      break;
    }
  }
  const std::string link = format("from {0} {1} to {0} {2}", vertical ? "row" : "column",
                                  cut.line + (forward ? 0 : 1), cut.line + (forward ? 1 : 0));
  return explain_link(claims.netlist(), nets, link, cut.capacity);
}

}  // namespace

Shortfall explain(const ResourceShortage& shortage, const Device& device) {
  const Resource resource = shortage.resource;
  const TileLimits& limits = device.limits(shortage.kind);
  const auto share = [&](const Claim& claim) { return amount(claim.demand(), resource); };
  std::vector<Claim> claims = shortage.claims;
  std::erase_if(claims, [&](const Claim& claim) { return share(claim) == 0; });
  std::stable_sort(claims.begin(), claims.end(),
                   [&](const Claim& a, const Claim& b) { return share(a) > share(b); });
  if (resource == Resource::Fields)
    return {LayoutFailure::RegisterField, explain_overflow(claims.front(), limits, shortage.kind)};

  int64_t need = 0;
  std::vector<Competitor> competitors;
  for (const Claim& claim : claims) {
    need += share(claim);
    competitors.push_back({share_of(claim, resource), claim.where});
  }
  const ResourceWording wording = wording_of(resource);
  Diagnostic diagnostic{
      .id = wording.id,
      .message = format("{} needs {}{}; {} {}", shortage.subject, counted(need, wording.unit),
                        resource == Resource::Memory ? " of buffers" : "", shortage.supplier,
                        grouped(shortage.tiles * supply(limits, resource))),
      .hint = std::string(wording.hint)};
  // Smaller blocks do not shrink a stack, statics or a constant.
  if (const Claim& largest = claims.front(); resource == Resource::Memory && largest.is_reservation)
    diagnostic.hint = format("make '{}' smaller", *largest.name);
  if (resource == Resource::DescriptorPools) {
    diagnostic.message += format(", but in {} pools of {}, and each channel draws on one pool only",
                                 limits.descriptor_pools, limits.descriptors / limits.descriptor_pools);
  }
  list_competitors(competitors, diagnostic);
  return {wording.reason, std::move(diagnostic)};
}

Shortfall explain_link(const Netlist& netlist, std::span<const NetId> nets, const std::string& link,
                       int ports) {
  Diagnostic diagnostic{.id = "switch-ports",
                        .message = format("{} must go {}, where the switches carry {}",
                                          counted(std::ssize(nets), "stream"), link, ports),
                        .hint = "pack several arrays into one, so that there are fewer streams"};
  std::vector<Competitor> competitors;
  for (const NetId number : nets) {
    const Net& net = netlist.nets[number];
    std::vector<std::string> sinks;
    sinks.reserve(net.sinks.size());
    for (const NetEnd& sink : net.sinks) sinks.push_back(sink.name);
    competitors.push_back({format("'{}' to {}", net.source.name, quoted_list(sinks)), &net.where});
  }
  list_competitors(competitors, diagnostic);
  return {LayoutFailure::SwitchPorts, std::move(diagnostic)};
}

Shortfall explain_overuse(const TileGrid& grid, const Claims& claims, const Placement& placement,
                          const Ledger& ledger) {
  int worst = 0;
  for (int tile = 0; tile < grid.size(); ++tile) {
    if (ledger.cost(tile).violation > ledger.cost(worst).violation) worst = tile;
  }
  if (const std::optional<Resource> resource = ledger.overused(worst)) {
    ResourceShortage shortage{
        .resource = *resource,
        .kind = grid.kind(worst),
        .subject = format("{} tile {}", name_of(grid.kind(worst)), grid.tile(worst).str()),
        .supplier = "it has"};
    for (const auto& [tile, claim] : claims.all(placement)) {
      if (tile == worst) shortage.claims.push_back(claim);
    }
    return explain(shortage, grid.device());
  }
  int cut = 0;
  while (ledger.streams_across(cut) <= grid.cuts().at(cut).capacity) ++cut;
  return explain_cut(grid, claims, placement, grid.cuts()[cut]);
}

Shortfall explain_congestion(const TileGrid& grid, const Netlist& netlist,
                             std::span<const RouteRequest> streams, const CongestedLink& congestion) {
  const Device& device = grid.device();
  std::vector<NetId> nets;
  nets.reserve(congestion.streams.size());
  for (const int stream : congestion.streams) nets.push_back(streams[stream].net);
  if (congestion.heading == PortKind::Dma) {
    return explain_link(netlist, nets, format("through the DMA of tile {}", congestion.tile.str()),
                        2 * device.limits(congestion.tile).channels);
  }
  return explain_link(netlist, nets,
                      format("{} from tile {}", heading_name(congestion.heading), congestion.tile.str()),
                      links_from(device, grid.columns(), congestion.tile, congestion.heading));
}

}  // namespace tilewright::layout
