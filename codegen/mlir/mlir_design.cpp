#include "codegen/mlir/mlir_design.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "codegen/mlir/mlir_gaps.h"
#include "codegen/mlir/mlir_traffic.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Each takes a descriptor, and a compute tile has 16 for all its FIFOs.
constexpr int64_t kMaxWindow = 7;

bool is_called_alike(const Node& a, const Node& b) {
  return *a.kernel.type == *b.kernel.type && a.kernel.overwrites == b.kernel.overwrites &&
         std::ranges::equal(a.outputs, b.outputs, {}, &NodePort::parameter, &NodePort::parameter);
}

class MlirDescriber {
 public:
  MlirDescriber(const Graph& graph, const Mapping& mapping, MlirCores cores)
      : graph_(graph),
        mapping_(mapping),
        has_windows_(cores == MlirCores::Windows),
        all_(traffic_of(graph)) {}

  MlirDesign describe() && {
    for (const std::vector<Edge>& edges : fifo_groups()) add_fifo(edges);
    for (const GraphNodeId node : graph_.nodes.ids()) {
      graph_.nodes[node].kind == NodeKind::Kernel ? add_core(node) : add_link(node);
    }
    std::ranges::stable_partition(design_.transfers, &MlirTransfer::is_write);
    check_host_order();
    std::set<Tile> tiles(mapping_.tiles.begin(), mapping_.tiles.end());
    for (const auto& [use, count] : interface_channels_) tiles.insert({use.first, 0});
    design_.tiles.assign(tiles.begin(), tiles.end());
    return std::move(design_);
  }

 private:
  void add_gap(std::string what, LineId line, bool wrapper_closes = false) {
    design_.gaps.push_back({std::move(what), graph_.lines[line], wrapper_closes});
  }

  std::string unique_symbol(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 1; !symbols_.insert(name).second; ++number) name = format("{}_{}", wanted, number);
    return name;
  }

  bool feeds_a_window(const Edge& edge) const {
    return has_windows_ && edge.sink.origin == Origin::Result &&
           graph_.nodes[edge.sink.node()].kind == NodeKind::Kernel &&
           std::ssize(traffic_.at(edge).positions) == graph_.nodes[edge.sink.node()].firings;
  }

  static bool is_host_window(const std::vector<Edge>& edges) {
    return edges.size() > 1 && edges[0].source.origin == Origin::Host &&
           edges[0].sink.index == edges[1].sink.index;
  }

  // Each view that the edges take, once, by address.
  Traffic merged(const std::vector<Edge>& edges) const {
    Traffic all = traffic_.at(edges.front());
    std::set<int64_t> positions;
    for (const Edge& edge : edges) {
      const Traffic& traffic = traffic_.at(edge);
      all.is_uniform &= traffic.is_uniform && traffic.view->pattern == all.view->pattern;
      positions.insert(traffic.positions.begin(), traffic.positions.end());
    }
    all.positions.assign(positions.begin(), positions.end());
    return all;
  }

  // All the edges from the host buffer of `edge` to its kernel, if there are several and one FIFO can serve
  // them.
  std::vector<Edge> host_window(const Edge& edge) const {
    std::vector<Edge> edges;
    if (edge.source.origin != Origin::Host || !feeds_a_window(edge)) return edges;
    for (auto each = traffic_.lower_bound({edge.source, {Origin::Result, edge.sink.index}});
         each != traffic_.end() && each->first.source == edge.source &&
         each->first.sink.index == edge.sink.index;
         ++each) {
      if (!feeds_a_window(each->first)) return {};
      edges.push_back(each->first);
    }
    if (edges.size() < 2 || !whole_pattern(merged(edges))) return {};
    const MlirProgram program =
        fold_firings({{0, use_of(edges, edge.sink.node())}}, graph_.nodes[edge.sink.node()].firings);
    const bool is_short = std::ranges::all_of(program.firings, [](const MlirFiring& firing) {
      return firing.windows.at(0).acquired <= kMaxWindow;
    });
    return is_short ? edges : std::vector<Edge>();
  }

  // How one kernel takes the objects of the FIFO of these edges.
  FifoUse use_of(const std::vector<Edge>& edges, GraphNodeId kernel) const {
    const EdgeEnd& source = edges.front().source;
    const bool is_merged = is_host_window(edges);
    const std::vector<int64_t> views =
        is_merged ? merged(edges).positions : traffic_.at(edges.front()).positions;
    FifoUse use{source.origin == Origin::Host ? std::ssize(views) : graph_.nodes[source.node()].firings};
    for (const Edge& edge : edges) {
      if (edge.sink.origin != Origin::Result || edge.sink.node() != kernel) continue;
      std::vector<int64_t> objects = traffic_.at(edge).positions;
      for (int64_t firing = 0; source.origin == Origin::Host && firing < std::ssize(objects); ++firing)
        objects[firing] =
            is_merged ? std::ranges::lower_bound(views, objects[firing]) - views.begin() : firing;
      use.arguments[graph_.nodes[kernel].inputs[edge.sink.port].parameter] = std::move(objects);
    }
    return use;
  }

  // The step by which each object of a FIFO has been sent. The host sends one when a kernel first needs it.
  std::vector<int64_t> sending_steps(const std::vector<Edge>& edges) const {
    if (edges.front().source.origin == Origin::Result) return all_.firings[edges.front().source.node()];
    std::vector<int64_t> steps = traffic_.at(edges.front()).steps;
    for (const Edge& edge : edges)
      std::ranges::transform(steps, traffic_.at(edge).steps, steps.begin(), std::ranges::min);
    return steps;
  }

  // With the slots that this gives, the callgraph's own order is one in which the cores can run.
  int64_t slots_needed(const std::vector<Edge>& edges, GraphNodeId kernel, const FifoUse& use) const {
    const std::vector<int64_t> released = released_before(use);
    const std::vector<int64_t>& firings = all_.firings[kernel];
    int64_t slots = use.objects - released.back();
    const std::vector<int64_t> sent = is_host_window(edges) ? std::vector<int64_t>() : sending_steps(edges);
    for (size_t firing = 0; firing < firings.size(); ++firing) {
      int64_t arrived = std::ranges::upper_bound(sent, firings[firing]) - sent.begin();
      for (const auto& [argument, objects] : use.arguments) arrived = std::max(arrived, objects[firing] + 1);
      slots = std::max(slots, arrived - released[firing]);
    }
    return slots;
  }

  void add_window(const std::vector<Edge>& edges, const Edge& edge, int index, MlirFifo& fifo) {
    const GraphNodeId kernel = edge.sink.node();
    const FifoUse& use = uses_[kernel][index] = use_of(edges, kernel);
    const int64_t slots = slots_needed(edges, kernel, use);
    if (slots > kMaxWindow) {
      add_gap(format("'{}' must hold {} objects of '{}' at once", graph_.nodes[kernel].name, grouped(slots),
                     fifo.name),
              traffic_.at(edge).line);
    } else if (slots > 1) {
      fifo.depth = std::max(fifo.depth, static_cast<int>(slots) + 1);
    }
  }

  // The edges that share a FIFO: all those from one port, or those that take the same views of a host buffer.
  std::vector<std::vector<Edge>> fifo_groups() {
    std::vector<std::vector<Edge>> groups;
    size_t first_of_source = 0;
    for (const auto& [edge, traffic] : traffic_) {
      if (edge.source.origin == Origin::Constant) continue;
      if (!groups.empty() && groups.back().front().source != edge.source) first_of_source = groups.size();
      const auto can_join = [&, &joining = edge, &carried = traffic](const std::vector<Edge>& group) {
        const Traffic& first = traffic_.at(group.front());
        return joining.source.origin == Origin::Result ||
               (first.is_uniform && carried.is_uniform && first.view->pattern == carried.view->pattern &&
                first.positions == carried.positions && group.back().sink.index != joining.sink.index &&
                !is_host_window(group));
      };
      if (std::vector<Edge> window = host_window(edge); !window.empty()) {
        if (window.front() == edge) groups.push_back(std::move(window));
        continue;
      }
      const auto found = std::find_if(groups.begin() + first_of_source, groups.end(), can_join);
      (found == groups.end() ? groups.emplace_back() : *found).push_back(edge);
    }
    return groups;
  }

  // The nearest with a channel to spare.
  Tile interface_tile(Tile near, bool is_write, LineId line) {
    const int channels = mapping_.device->limits(TileKind::Interface).channels;
    const auto cost = [&](int column) {
      const auto used = interface_channels_.find({column, is_write});
      return std::pair(used != interface_channels_.end() && used->second >= channels,
                       std::abs(column - near.column));
    };
    int best = 0;
    for (int column = 1; column < mapping_.layout.columns; ++column)
      best = cost(column) < cost(best) ? column : best;
    if (cost(best).first) add_gap("host transfers share an interface tile's channel", line);
    ++interface_channels_[{best, is_write}];
    return {best, 0};
  }

  void add_fifo(const std::vector<Edge>& edges) {
    const int index = static_cast<int>(design_.fifos.size());
    const EdgeEnd& source = edges.front().source;
    const Traffic& first = traffic_.at(edges.front());
    const EdgeNames names = names_of(graph_, edges.front());
    MlirFifo fifo{
        unique_symbol(edges.size() == 1 ? names.joined() : names.source + "__" + names.source_port)};
    const auto visit_node = [&](const EdgeEnd& end) {
      if (const std::optional<int> depth = graph_.nodes[end.node()].depth) fifo.depth = *depth;
      return mapping_.tiles[end.node()];
    };
    if (source.origin == Origin::Host) {
      fifo.source = interface_tile(mapping_.tiles[edges.front().sink.node()], false, first.line);
      fifo.words = first.view->type.bytes() / kWordBytes;
      add_transfer({source.buffer(), index, fifo.source, false},
                   is_host_window(edges) ? merged(edges) : first);
    } else {
      fifo.source = visit_node(source);
      fifo.words = graph_.nodes[source.node()].outputs[source.port].type.bytes() / kWordBytes;
      fifo_from_[source] = index;
    }
    for (const Edge& edge : edges) {
      const Traffic& traffic = traffic_.at(edge);
      const bool to_host = edge.sink.origin == Origin::Host;
      const Tile sink = to_host ? interface_tile(fifo.source, true, traffic.line) : visit_node(edge.sink);
      if (to_host) add_transfer({edge.sink.buffer(), index, sink, true}, traffic);
      const bool is_only_source = to_host || fifo_into_.try_emplace(edge.sink, index).second;
      const bool is_known = std::ranges::count(fifo.sinks, sink) > 0;
      const bool joins_window = is_known && feeds_a_window(edge);
      check_edge(edge, is_only_source, sink == fifo.source || (is_known && !joins_window));
      if (!joins_window) fifo.sinks.push_back(sink);
    }
    // After the loop above, in which a pinned depth is taken.
    for (const Edge& edge : edges) {
      const auto is_plain = [&](const Edge& other) {
        return other.sink.origin == Origin::Host || other.sink.index != edge.sink.index ||
               feeds_a_window(other);
      };
      if (feeds_a_window(edge) && !uses_[edge.sink.node()].contains(index) &&
          std::ranges::all_of(edges, is_plain))
        add_window(edges, edge, index, fifo);
    }
    design_.fifos.push_back(std::move(fifo));
  }

  void check_edge(const Edge& edge, bool is_only_source, bool meets_tile_again) {
    const Traffic& traffic = traffic_.at(edge);
    const EdgeNames names = names_of(graph_, edge);
    const std::string from = format("'{}' of '{}'", names.source_port, names.source);
    const std::string to = format("'{}' of '{}'", names.sink_port, names.sink);
    if (!is_only_source)
      add_gap(format("{} takes data from several places, {} among them", to, from), traffic.line);
    if (meets_tile_again)
      add_gap(format("the FIFO from {} meets the tile of {} twice", from, to), traffic.line);
    if (edge.source.origin != Origin::Result) return;
    if (traffic.is_whole && feeds_a_window(edge)) return;
    if (!traffic.is_whole || !traffic.is_in_step ||
        std::ssize(traffic.positions) != graph_.nodes[edge.source.node()].firings) {
      add_gap(format("{} does not take each result of {} whole, once, and before the next", to, from),
              traffic.line);
    }
  }

  void add_transfer(MlirTransfer transfer, const Traffic& traffic) {
    if (std::optional<AccessPattern> pattern = whole_pattern(traffic)) {
      transfer.pattern = std::move(*pattern);
      design_.transfers.push_back(std::move(transfer));
      return;
    }
    add_gap(format("the {} views of '{}' that are {} here take more than one descriptor",
                   grouped(std::ssize(traffic.positions)), graph_.buffers[transfer.buffer].shown_name(),
                   transfer.is_write ? "written" : "read"),
            traffic.line);
  }

  // Transfers all start at once, which is safe only where a view is written after that same view is read.
  void check_host_order() {
    for (const auto& [write, written] : traffic_) {
      if (write.sink.origin != Origin::Host) continue;
      const auto may_race = [&, &sink = write.sink, &mine = written](const auto& other) {
        return other.first.source == sink &&
               (other.second.positions != mine.positions || other.second.view->pattern != mine.view->pattern);
      };
      if (std::ranges::none_of(traffic_, may_race)) continue;
      add_gap(format("'{}' is both read and written, in an order that matters",
                     graph_.buffers[write.sink.buffer()].shown_name()),
              written.line);
    }
  }

  void add_link(GraphNodeId index) {
    const Node& node = graph_.nodes[index];
    MlirLink& link = design_.links.emplace_back();
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      link.inputs.push_back(fifo_into_.at(EdgeEnd::at(index, port)));
    }
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      link.outputs.push_back(fifo_from_.at(EdgeEnd::at(index, port)));
    }
  }

  std::vector<MlirArgument> arguments_of(GraphNodeId index) {
    const Node& node = graph_.nodes[index];
    const std::vector<Parameter>& parameters = node.kernel.type->parameters;
    std::vector<MlirArgument> arguments(parameters.size());
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      const NodePort& input = node.inputs[port];
      const EdgeEnd end = EdgeEnd::at(index, port);
      const auto fifo = fifo_into_.find(end);
      arguments[input.parameter] =
          fifo == fifo_into_.end()
              ? MlirArgument{MlirArgument::Kind::Local, -1, divide_up(input.type.bytes(), kWordBytes)}
              : MlirArgument{MlirArgument::Kind::Input, fifo->second, design_.fifos[fifo->second].words};
      if (!traffic_.contains({{Origin::Constant}, end})) continue;
      add_gap(format("'{}' of '{}' takes a constant array", input.name, node.name), node.line);
    }
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      const int fifo = fifo_from_.at(EdgeEnd::at(index, port));
      arguments[node.outputs[port].parameter] = {MlirArgument::Kind::Output, fifo, design_.fifos[fifo].words};
    }
    for (const ScalarPort& scalar : node.scalars) {
      const Parameter& parameter = parameters[scalar.parameter];
      arguments[scalar.parameter].bits = scalar.first_bits;
      const bool is_integer_word =
          !is_floating(*parameter.element) && size_of(*parameter.element) <= kWordBytes;
      if (is_integer_word && !scalar.varies) continue;
      add_gap(
          format("'{}' of '{}' {}", parameter.name, node.name,
                 scalar.varies ? "differs from call to call" : "is a " + parameter.c_type + ", not an i32"),
          node.line, !scalar.varies && size_of(*parameter.element) <= kWordBytes);
    }
    int slot = 0;
    for (const bool buffers : {true, false}) {
      for (size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].is_buffer == buffers) arguments[i].slot = slot++;
      }
    }
    return arguments;
  }

  int function_for(const Node& node, const std::vector<MlirArgument>& arguments) {
    const std::string& entry = node.kernel.type->source.entry;
    std::vector<int64_t> words;
    words.reserve(arguments.size());
    for (const MlirArgument& argument : arguments) words.push_back(argument.words);
    for (int i = 0; i < std::ssize(design_.functions); ++i) {
      const MlirFunction& function = design_.functions[i];
      if (function.words == words && is_called_alike(graph_.nodes[function.node], node)) return i;
    }
    design_.functions.push_back(
        {unique_symbol(entry), std::move(words), GraphNodeId(&node - graph_.nodes.data())});
    if (design_.functions.back().name != entry || !node.kernel.type->source.template_arguments.empty()) {
      add_gap(format("'{}' needs its own instance of '{}', with C linkage, named '{}'", node.name, entry,
                     design_.functions.back().name),
              node.line, true);
    }
    return static_cast<int>(design_.functions.size()) - 1;
  }

  // A FIFO with no window of its own gives, or takes, one object a firing.
  MlirProgram program_of(GraphNodeId kernel, const std::vector<MlirArgument>& arguments) {
    const int64_t firings = has_windows_ ? graph_.nodes[kernel].firings : 1;
    std::vector<int64_t> in_order(firings);
    std::iota(in_order.begin(), in_order.end(), 0);
    std::map<int, FifoUse>& uses = uses_[kernel];
    for (int index = 0; index < std::ssize(arguments); ++index) {
      if (arguments[index].fifo < 0) continue;
      uses.try_emplace(arguments[index].fifo, FifoUse{firings})
          .first->second.arguments.try_emplace(index, in_order);
    }
    return fold_firings(uses, firings);
  }

  void add_core(GraphNodeId index) {
    const Node& node = graph_.nodes[index];
    const Tile tile = mapping_.tiles[index];
    if (std::ranges::count(design_.cores, tile, &MlirCore::tile) > 0) {
      add_gap(format("'{}' shares tile {} with another kernel", node.name, tile.str()), node.line);
      return;
    }
    std::vector<MlirArgument> arguments = arguments_of(index);
    const int function = function_for(node, arguments);
    MlirProgram program = program_of(index, arguments);
    design_.cores.push_back({tile, function, std::move(arguments), std::move(program)});
  }

  const Graph& graph_;
  const Mapping& mapping_;
  bool has_windows_;
  const GraphTraffic all_;
  const std::map<Edge, Traffic>& traffic_ = all_.edges;
  std::map<GraphNodeId, std::map<int, FifoUse>> uses_;  // by kernel and FIFO
  MlirDesign design_;
  std::set<std::string> symbols_ = {"sequence"};
  std::map<EdgeEnd, int> fifo_from_;
  std::map<EdgeEnd, int> fifo_into_;
  std::map<std::pair<int, bool>, int> interface_channels_;  // by column, and whether they write to the host
};

}  // namespace

bool MlirCore::has_scalars() const {
  return std::ranges::count(arguments, MlirArgument::Kind::Scalar, &MlirArgument::kind) > 0;
}

MlirDesign describe_for_mlir(const MappedGraph& design, MlirCores cores) {
  const Graph& graph = *design.graph;
  std::vector<MlirGap> gaps = unsaid_features(graph);
  if (design.configurations.size() > 1)
    gaps.push_back({"a call goes through several configurations", graph.lines.front()});
  if (!gaps.empty()) return {.gaps = std::move(gaps)};
  Mapping mapping = design.mapping();
  // An object FIFO serves a node whose results we read from host memory.
  for (Tile& tile : mapping.tiles) tile.row = std::max(tile.row, 1);
  return MlirDescriber(graph, mapping, cores).describe();
}

}  // namespace tilewright
