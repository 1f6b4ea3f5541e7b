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
                        .spare_stage_channels = spare,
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
               MemoryNeeds needs) {
  const int fan = device.limits(TileKind::Memory).channels - tactics.spare_stage_channels;
  Plan plan = find_flows(schedule);
  share_tiles(plan, tactics.cores, device, needs);
  time_transfers(plan);
  broadcast_host_reads(plan, tactics.broadcast_slack);
  if (tactics.relays) relay_backlogs(plan, device);
  if (tactics.delays_writes) relay_early_writes(plan);
  pool_local_rings(plan);
  if (tactics.shares_host_channels && tactics.spare_stage_channels > 0) pair_stage_legs(plan);
  narrow_stages(plan, fan, columns);
  if (tactics.core_channels != kUnlimited) share_core_channels(plan, tactics.core_channels, fan);
  if (tactics.shares_host_channels) {
    share_host_channels(plan, columns * device.limits(TileKind::Interface).channels, fan);
  }
  return plan;
}

}  // namespace tilewright
