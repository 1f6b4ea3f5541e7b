#include "placer/passes/netlist_of_plan.h"

#include <algorithm>

#include "placer/ir/slots.h"
#include "placer/passes/timing.h"
#include "support/arithmetic.h"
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
    for (const Store& store : plan_.schedule->storage.stores) add_store(store);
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
    std::vector<GraphNodeId> named = kernels;
    std::erase_if(named, [&](GraphNodeId each) { return !graph_.is_kernel(each); });
    if (named.size() > 1) node.name += (named.size() > 2 ? " ... " : " + ") + graph_.nodes[named.back()].name;
    for (const GraphNodeId kernel : kernels) {
      if (const auto pin = graph_.pin_of(kernel)) node.pin = Tile{pin->first, pin->second};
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

  void add_store(const Store& store) {
    const int64_t tile_bytes = device_.limits(TileKind::Memory).memory_bytes;
    const auto tiles = static_cast<int>(divide_up(store.bytes, tile_bytes));
    const int middle = (tiles - 1) / 2;
    store_nodes_.emplace_back(std::ssize(netlist_.nodes) + middle);
    for (int part = 0; part < tiles; ++part) {
      NetlistNode& node =
          netlist_.nodes.emplace_back(NetlistNode{store.name, TileKind::Memory, graph_.lines[store.line]});
      node.reservations = {{store.name, std::min(tile_bytes, store.bytes - part * tile_bytes), true}};
      node.issues_tokens = part == middle;
      if (store.first_column)
        node.pin = device_.tiles(TileKind::Memory, device_.columns)[*store.first_column + part];
    }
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
          fifo_pieces(plan_.fifos[terminal.fifo()], lanes_[terminal.fifo()], terminal,
                      &terminal == &flow.source ? Direction::ToStream : Direction::ToMemory, device_)
              .size());
    } else if (const StoreId store = terminal.store()) {
      end.node = store_nodes_[store];
      end.reaches_neighbours = plan_.schedule->storage.stores[store].first_column.has_value();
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
            .traffic = bytes_moved(plan_, flow)};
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
  IdVector<StoreId, NetlistNodeId> store_nodes_;  // whose channels serve each
  Netlist netlist_;
};

}  // namespace

Netlist netlist_of(const Plan& plan, const IdVector<CoreId, CoreData>& cores, const Device& device) {
  return NetlistBuilder(plan, device).run(cores);
}

}  // namespace tilewright
