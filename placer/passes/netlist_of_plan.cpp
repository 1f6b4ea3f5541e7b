#include "placer/passes/netlist_of_plan.h"

#include <algorithm>

#include "placer/ir/slots.h"
#include "placer/passes/timing.h"
#include "support/format.h"

namespace tilewright {
namespace {

// One slot more than the least lets a ring's writer and reader work at once.
Depth overlapped(int least, int objects) { return {least, std::max(least, std::min(least + 1, objects))}; }

class NetlistBuilder {
 public:
  NetlistBuilder(const Plan& plan, const Device& device)
      : plan_(plan), graph_(plan.graph()), device_(device) {}

  Netlist run(const IdVector<CoreId, CoreData>& cores) && {
    for (const CoreId core : cores.ids()) add_core(plan_.cores[core], cores[core]);
    for (const FifoId fifo : plan_.fifos.ids()) add_fifo(fifo);
    for (const Flow& flow : plan_.flows) add_net(flow, cores);
    return std::move(netlist_);
  }

 private:
  void add_core(const std::vector<GraphNodeId>& kernels, const CoreData& data) {
    const Node& first = graph_.nodes[kernels[0]];
    NetlistNode node{.name = first.name,
                     .where = graph_.lines[first.line],
                     .reservations = data.reservations,
                     .locks = data.needs_start_lock ? 1 : 0};
    if (kernels.size() > 1)
      node.name += (kernels.size() > 2 ? " ... " : " + ") + graph_.nodes[kernels.back()].name;
    for (const GraphNodeId kernel : kernels) {
      if (const auto& pin = graph_.nodes[kernel].kernel.tile) node.pin = Tile{pin->first, pin->second};
    }
    netlist_.nodes.push_back(std::move(node));
  }

  void add_fifo(FifoId index) {
    const Fifo& fifo = plan_.fifos[index];
    NetlistFifo buffering{fifo.name, NetlistNodeId(netlist_.nodes.size())};
    netlist_.nodes.push_back({fifo.name, TileKind::Memory, graph_.lines[fifo.line]});
    lanes_.push_back(find_lanes(plan_, index));
    for (const Lane& lane : lanes_.back()) {
      buffering.lane_bytes.push_back(lane.bytes);
      if (!lane.reader) continue;
      const int least = max_live(plan_.flows[lane.writer].transfers, plan_.flows[lane.reader].transfers);
      if (least > fifo.depth.value_or(least)) refuse_depth(fifo, lane, least);
      buffering.depth.least = std::max(buffering.depth.least, least);
    }
    buffering.depth = fifo.depth
                          ? Depth{*fifo.depth, *fifo.depth}
                          : overlapped(buffering.depth.least, plan_.flows[lanes_.back()[0].writer].objects);
    netlist_.fifos.push_back(std::move(buffering));
  }

  [[noreturn]] void refuse_depth(const Fifo& fifo, const Lane& lane, int least) const {
    const Terminal& writer = plan_.flows[lane.writer].source;
    const Terminal& reader = plan_.flows[lane.reader].sinks[0];
    throw MappingError(
        {.id = "depth-too-small",
         .message = format("'{}' is pinned to depth {}, and needs depth {} for the callgraph not to deadlock",
                           fifo.name, *fifo.depth, least),
         .where = graph_.lines[fifo.line],
         .notes = {format("'{}' waits for room in '{}', at {}", writer.name, fifo.name,
                          graph_.lines[writer.line].str()),
                   format("'{}' waits for '{}' to take its oldest object, at {}", fifo.name, reader.name,
                          graph_.lines[reader.line].str()),
                   format("'{}' takes it only after '{}' has sent {}", reader.name, writer.name,
                          counted(least, "object"))},
         .hint = format("pass depth={}, or leave the depth out to have it derived", least)},
        Certainty::NotFound);
  }

  NetEnd end_of(const Flow& flow, const Terminal& terminal) {
    NetEnd end{NetlistNodeId(terminal.index), terminal.name};
    if (terminal.site == Site::Core) {
      if (flow.parts.size() > 1) end.name += format(" ({} blocks at a time)", flow.parts.size());
      end.descriptors_per_slot = static_cast<int>(core_pieces(flow, device_).size());
    } else if (terminal.site == Site::Fifo) {
      end.fifo = NetlistFifoId(terminal.index);
      end.node = netlist_.fifos[end.fifo].node;
      end.descriptors_per_slot = static_cast<int>(
          fifo_pieces(plan_.fifos[terminal.fifo()], lanes_[terminal.fifo()], terminal, device_).size());
    } else {
      end.node = NetlistNodeId(netlist_.nodes.size());
      netlist_.nodes.push_back({terminal.name, TileKind::Interface, graph_.lines[terminal.line]});
    }
    return end;
  }

  void add_net(const Flow& flow, const IdVector<CoreId, CoreData>& cores) {
    Net net{.name = flow.source.name,
            .where = graph_.lines[flow.source.line],
            .source = end_of(flow, flow.source),
            .slot_bytes = part_offsets(flow, device_).back(),
            .traffic = flow.objects * flow.bytes()};
    const bool from_core = flow.source.site == Site::Core;
    if (from_core && cores[flow.source.core()].pads_outputs) net.slot_bytes += device_.vector_alignment;
    if (from_core) net.source.depth = overlapped(source_depth(flow), flow.objects);
    for (const Terminal& sink : flow.sinks) {
      NetEnd& end = net.sinks.emplace_back(end_of(flow, sink));
      if (sink.site != Site::Core) continue;
      end.depth = overlapped(sink_depth(flow, sink), flow.objects);
      if (from_core)
        end.shared_depth = overlapped(shared_depth(flow, sink), flow.is_local(sink) ? 1 : flow.objects);
    }
    // Results that nothing takes still need somewhere to be written.
    if (net.sinks.empty())
      net.sinks.push_back({.node = net.source.node,
                           .name = net.name,
                           .shared_depth = {source_depth(flow), source_depth(flow)}});
    netlist_.nets.push_back(std::move(net));
  }

  const Plan& plan_;
  const Graph& graph_;
  const Device& device_;
  IdVector<FifoId, std::vector<Lane>> lanes_;
  Netlist netlist_;
};

}  // namespace

Netlist netlist_of(const Plan& plan, const IdVector<CoreId, CoreData>& cores, const Device& device) {
  return NetlistBuilder(plan, device).run(cores);
}

}  // namespace tilewright
