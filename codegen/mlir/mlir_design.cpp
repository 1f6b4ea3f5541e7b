#include "codegen/mlir/mlir_design.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "graph/edges.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

constexpr size_t kMaxOuterDimensions = 3;

// All that one edge carries in a call.
struct Traffic {
  LineId line;
  const Operand* view = nullptr;   // at the host's end, if it has one
  bool is_uniform = true;          // every block has the pattern of the first
  std::vector<int64_t> positions;  // of `view`
  bool is_in_step = true;          // a result is taken whole, once, as soon as it is made
};

std::map<Edge, Traffic> traffic_of(const Graph& graph) {
  std::map<Edge, Traffic> traffic;
  IdVector<FormId, std::vector<Traffic*>> of_form;
  for (const StepForm& form : graph.forms) {
    std::vector<Traffic*>& carriers = of_form.emplace_back();
    for (const Edge& edge : edges_of(form)) {
      const Operand& view =
          edge.sink.origin == Origin::Host ? form.operands.back() : form.operands[carriers.size()];
      Traffic& carrier = traffic.try_emplace(edge, Traffic{form.line, &view}).first->second;
      carrier.is_uniform &= carrier.view->pattern == view.pattern;
      carriers.push_back(&carrier);
    }
  }
  IdVector<GraphNodeId, int64_t> firings(graph.nodes.size());
  graph.for_each_step([&](const Step& step) {
    const bool is_write = step.form.is_host_write();
    for (size_t i = 0; i < of_form[step.form_id].size(); ++i) {
      Traffic& carrier = *of_form[step.form_id][i];
      const Operand& operand = step.form.operands[i];
      if (operand.origin == Origin::Result) {
        const Node& source = graph.nodes[operand.node()];
        carrier.is_in_step &= step.positions[i] == std::ssize(carrier.positions) &&
                              step.positions[i] + 1 == firings[operand.node()] &&
                              operand.type.bytes() == source.outputs[operand.port].type.bytes();
      }
      carrier.positions.push_back(step.positions[is_write ? 1 : i]);
    }
    if (!is_write) ++firings[step.form.node];
  });
  return traffic;
}

// The one pattern of all the views in turn, if they make one that a descriptor's fields can hold.
std::optional<AccessPattern> whole_pattern(const Traffic& traffic) {
  if (!traffic.is_uniform) return std::nullopt;
  AccessPattern pattern = traffic.view->pattern;
  pattern.offset = traffic.positions.front();
  for (std::vector<int64_t> starts = traffic.positions; starts.size() > 1;) {
    const int64_t stride = starts[1] - starts[0];
    size_t size = 2;
    while (size < starts.size() && starts[size] - starts[size - 1] == stride) ++size;
    if (stride <= 0 || starts.size() % size != 0) return std::nullopt;
    std::vector<int64_t> outer;
    for (size_t i = 0; i < starts.size(); ++i) {
      if (i % size == 0) outer.push_back(starts[i]);
      if (starts[i] != outer.back() + static_cast<int64_t>(i % size) * stride) return std::nullopt;
    }
    pattern.dimensions.insert(pattern.dimensions.begin(), {static_cast<int64_t>(size), stride});
    starts = std::move(outer);
  }
  pattern = pattern.simplified();
  const bool steps_forward = std::ranges::all_of(pattern.dimensions, [](Axis d) { return d.stride > 0; });
  if (!steps_forward || pattern.dimensions.size() > kMaxOuterDimensions) return std::nullopt;
  return pattern;
}

bool is_called_alike(const Node& a, const Node& b) {
  return *a.kernel.type == *b.kernel.type && a.kernel.overwrites == b.kernel.overwrites &&
         std::ranges::equal(a.outputs, b.outputs, {}, &NodePort::parameter, &NodePort::parameter);
}

class MlirDescriber {
 public:
  MlirDescriber(const Graph& graph, const Mapping& mapping)
      : graph_(graph), mapping_(mapping), traffic_(traffic_of(graph)) {}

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
                first.positions == carried.positions && group.back().sink.index != joining.sink.index);
      };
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
      add_transfer({source.buffer(), index, fifo.source, false}, first);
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
      check_edge(edge, is_only_source, sink == fifo.source || std::ranges::count(fifo.sinks, sink) > 0);
      fifo.sinks.push_back(sink);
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
    if (!traffic.is_in_step || std::ssize(traffic.positions) != graph_.nodes[edge.source.node()].firings) {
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

  void add_core(GraphNodeId index) {
    const Node& node = graph_.nodes[index];
    const Tile tile = mapping_.tiles[index];
    if (std::ranges::count(design_.cores, tile, &MlirCore::tile) > 0) {
      add_gap(format("'{}' shares tile {} with another kernel", node.name, tile.str()), node.line);
      return;
    }
    std::vector<MlirArgument> arguments = arguments_of(index);
    const int function = function_for(node, arguments);
    design_.cores.push_back({tile, function, std::move(arguments)});
  }

  const Graph& graph_;
  const Mapping& mapping_;
  const std::map<Edge, Traffic> traffic_;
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

MlirDesign describe_for_mlir(const Graph& graph, const Mapping& mapping) {
  return MlirDescriber(graph, mapping).describe();
}

}  // namespace tilewright
