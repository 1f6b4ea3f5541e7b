#include "placer/tactics.h"

#include <algorithm>

#include "placer/passes/buffering.h"
#include "placer/passes/channel_sharing.h"
#include "placer/passes/flows.h"
#include "placer/passes/tile_sharing.h"
#include "placer/passes/timing.h"

namespace tilewright {

std::vector<Tactics> sharing_tactics(const Graph& graph, const Device& device, int cores) {
  const int own_channels = device.limits(TileKind::Compute).channels;
  const bool shares_tiles = cores < std::ranges::count(graph.nodes, NodeKind::Kernel, &Node::kind);
  std::vector<Tactics> list;
  for (const bool lockstep : {false, true}) {
    // A core with idle neighbours can use their channels too.
    for (const int channels : {shares_tiles ? 2 * own_channels : kUnlimited, own_channels}) {
      for (const int spare : {0, 1}) {
        list.push_back({.lockstep = lockstep,
                        .cores = cores,
                        .spare_fifo_channels = spare,
                        .core_channels = channels,
                        .shares_host_channels = true});
      }
    }
    Tactics direct = list.back();
    direct.broadcast_slack = kUnlimited;
    list.push_back(direct);
    direct.relays = false;
    list.push_back(direct);
  }
  return list;
}

Plan make_plan(const Schedule& schedule, const Tactics& tactics, const Device& device, int columns,
               MemoryNeeds needs, const PassObserver& observe) {
  const int fan = device.limits(TileKind::Memory).channels - tactics.spare_fifo_channels;
  const int host_channels = columns * device.limits(TileKind::Interface).channels;
  Plan plan = find_flows(schedule);
  observe("find_flows", &plan);
  const auto run = [&](std::string_view name, auto pass, const auto&... arguments) {
    pass(plan, arguments...);
    observe(name, &plan);
  };

  // Which flows stay within a core decides when the others must move, so sharing comes before timing.
  run("share_tiles", share_tiles, tactics.cores, device, needs);
  run("time_transfers", time_transfers);

  // Where data waits. Relays add flows, so these come before the passes that count channels.
  run("broadcast_host_reads", broadcast_host_reads, tactics.broadcast_slack);
  if (tactics.relays) run("relay_backlogs", relay_backlogs, device);
  if (tactics.delays_writes) run("relay_early_writes", relay_early_writes);
  run("pool_local_rings", pool_local_rings);

  // Channels. The host's come last, as spreading a FIFO takes more of them.
  if (tactics.shares_host_channels && tactics.spare_fifo_channels > 0) run("pair_fifo_legs", pair_fifo_legs);
  run("narrow_fifos", narrow_fifos, fan, columns);
  if (tactics.core_channels != kUnlimited)
    run("share_core_channels", share_core_channels, tactics.core_channels, fan);
  if (tactics.shares_host_channels) run("share_host_channels", share_host_channels, host_channels, fan);
  return plan;
}

}  // namespace tilewright
