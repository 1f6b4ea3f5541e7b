#include "placer/tactics.h"

#include <algorithm>

#include "placer/passes/buffering.h"
#include "placer/passes/flows.h"
#include "placer/passes/iterations.h"
#include "placer/passes/layouts.h"
#include "placer/passes/sharing/channel_sharing.h"
#include "placer/passes/sharing/tile_sharing.h"
#include "placer/passes/timing.h"

namespace tilewright {
namespace {

struct PassRunner {
  Plan& plan;
  const PassObserver& observe;

  void operator()(std::string_view name, auto pass, const auto&... arguments) const {
    pass(plan, arguments...);
    observe(name, &plan);
  }
};

}  // namespace

std::vector<Tactics> sharing_tactics(const Device& device, int cores, bool shares_tiles) {
  const int own_channels = device.limits(TileKind::Compute).channels;
  std::vector<Tactics> list;
  // A core with idle neighbours can use their channels too.
  for (const int channels : {shares_tiles ? 2 * own_channels : kUnlimited, own_channels}) {
    for (const int spare : {0, 1})
      list.push_back({.cores = cores,
                      .spare_fifo_channels = spare,
                      .core_channels = channels,
                      .shares_host_channels = true});
  }
  Tactics direct = list.back();
  direct.broadcast_slack = kUnlimited;
  list.push_back(direct);
  direct.relays = false;
  list.push_back(direct);
  return list;
}

Plan make_plan(const Schedule& schedule, const Tactics& tactics, const Device& device, MemoryNeeds needs,
               const CountedCycles& counted, const PassObserver& observe) {
  Plan plan = find_flows(schedule);
  observe("find_flows", &plan);
  const PassRunner run{plan, observe};
  // Which flows stay within a core decides when the others must move, so sharing comes before timing.
  run("share_tiles", share_tiles, tactics.cores, device, needs, counted);
  run("time_transfers", time_transfers);

  // Where data waits. Relays add flows, so these come before the passes that count channels.
  run("broadcast_host_reads", broadcast_host_reads, tactics.broadcast_slack);
  if (tactics.relays) run("relay_backlogs", relay_backlogs, device);
  if (tactics.delays_writes) run("relay_early_writes", relay_early_writes);
  run("pool_local_rings", pool_local_rings);

  return plan;
}

Plan fit_channels(Plan plan, const Tactics& tactics, const Device& device, int columns,
                  const PassObserver& observe) {
  const TileLimits& memory_tile = device.limits(TileKind::Memory);
  const int fan = memory_tile.channels - tactics.spare_fifo_channels;
  const int host_channels = columns * device.limits(TileKind::Interface).channels;
  const PassRunner run{plan, observe};
  // The host's channels come last, as spreading a FIFO takes more of them.
  if (tactics.shares_host_channels && tactics.spare_fifo_channels > 0) run("pair_fifo_legs", pair_fifo_legs);
  run("narrow_fifos", narrow_fifos, fan, columns);
  if (tactics.core_channels != kUnlimited)
    run("share_core_channels", share_core_channels, tactics.core_channels, fan);
  const auto& stores = plan.schedule->storage.stores;
  for (const StoreId store : stores.ids()) {
    const int channels = stores[store].first_column ? kNeighbourChannels : memory_tile.channels;
    // A store leaves half of its tile's channels to the FIFOs that serve it.
    const bool is_sparing = tactics.shares_host_channels && tactics.spare_fifo_channels > 0;
    run("share_store_channels", share_host_channels, store, is_sparing ? memory_tile.channels / 2 : channels,
        fan);
  }
  if (tactics.shares_host_channels)
    run("share_host_channels", share_host_channels, StoreId(), host_channels, fan);
  if (tactics.relays_layouts) run("relay_layouts", relay_layouts, device);
  check_iterations(plan);
  return plan;
}

}  // namespace tilewright
