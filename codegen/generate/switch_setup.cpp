#include "codegen/generate/switch_setup.h"

#include <map>
#include <set>
#include <utility>

#include "device/registers.h"

namespace tilewright {
namespace {

class SwitchWriter {
 public:
  explicit SwitchWriter(const Mapping& mapping) : mapping_(mapping), device_(*mapping.device) {}

  std::vector<Command> run() && {
    for (const NetLayout& net : mapping_.layout.nets) {
      for (const Connection& connection : net.route)
        net.packet_id ? route_packets(connection, *net.packet_id) : connect(connection);
    }
    std::set<Tile> awaited;
    for (const HostStream& stream : mapping_.host_streams) {
      const Channel channel = mapping_.layout_of(stream).channel->channel;
      awaited.insert(channel.tile);
      if (stream.store) continue;
      const RegisterField mux = mux_setting(device_, channel);
      commands_.emplace_back(MaskWrite{mux.address, mux.mask, mux.value});
    }
    for (const Tile tile : awaited) route_tokens(tile);
    join_cascades();
    return std::move(commands_);
  }

 private:
  void connect(const Connection& connection) {
    const auto& [tile, input, output] = connection;
    commands_.emplace_back(
        Write{output_address(device_, tile, output),
              encode(SwitchOutput{true, input_index(device_, device_.kind(tile), input)})});
    commands_.emplace_back(Write{input_address(device_, tile, input), encode(SwitchInput{true})});
  }

  void add_rule(const Connection& connection, int id, int arbiter, int select, bool drops_header) {
    const auto& [tile, input, output] = connection;
    commands_.emplace_back(
        Write{output_address(device_, tile, output), encode(SwitchOutput{.enabled = true,
                                                                         .packet = true,
                                                                         .drops_header = drops_header,
                                                                         .arbiter = arbiter,
                                                                         .selects = 1 << select})});
    commands_.emplace_back(
        Write{input_address(device_, tile, input), encode(SwitchInput{.enabled = true, .packet = true})});
    commands_.emplace_back(Write{slot_address(device_, tile, input, slots_[{tile, input}]++),
                                 encode(SwitchSlot{true, id, kPacketIds - 1, arbiter, select})});
  }

  // Each output has an arbiter to itself, so that only packets that share a link wait for each other.
  void route_packets(const Connection& connection, int id) {
    std::map<Port, int>& arbiters = arbiters_[connection.tile];
    add_rule(connection, id, arbiters.try_emplace(connection.output, arbiters.size()).first->second, 0,
             !device_.across(connection.tile, connection.output, mapping_.layout.columns));
  }

  // The way by which a finished task's token reaches the firmware, with MLIR-AIE's ids, arbiter and select.
  void route_tokens(Tile tile) {
    const int id = token_packet_id(device_.kind(tile));
    Device::Link at{tile, {PortKind::Control, 0}};
    if (device_.kind(tile) == TileKind::Memory) {
      add_rule({tile, at.input, kMemoryTokenPort}, id, kTokenArbiter, kTokenSelect, false);
      at = device_.across(tile, kMemoryTokenPort, mapping_.layout.columns).value();
    }
    add_rule({at.tile, at.input, {PortKind::South, 0}}, id, kTokenArbiter, kTokenSelect, false);
  }

  void join_cascades() {
    const IdVector<GraphNodeId, Node>& nodes = mapping_.plan.graph().nodes;
    std::map<Tile, CascadeControl> controls;
    for (const GraphNodeId node : nodes.ids()) {
      if (!nodes[node].cascade_to || nodes[node].firings == 0) continue;
      const auto [column, row] = nodes[node].kernel.tile.value();
      const auto [next_column, next_row] = nodes[nodes[node].cascade_to].kernel.tile.value();
      controls[{column, row}].sends_east = controls[{next_column, next_row}].receives_west =
          next_column > column;
    }
    for (const auto& [tile, control] : controls)
      commands_.emplace_back(Write{cascade_address(tile), encode(control)});
  }

  const Mapping& mapping_;
  const Device& device_;
  std::map<Tile, std::map<Port, int>> arbiters_;
  std::map<std::pair<Tile, Port>, int> slots_;  // how many each input has used
  std::vector<Command> commands_;
};

}  // namespace

std::vector<Command> switch_setup(const Mapping& mapping) { return SwitchWriter(mapping).run(); }

}  // namespace tilewright
