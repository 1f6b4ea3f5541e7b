// Implements parse_netlist(), which bare_netlist.h declares.
#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "placer/layout/bare_netlist.h"
#include "placer/layout/model/claims.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

using nlohmann::json;

constexpr int kMaxObjects = 8192;
constexpr int kMaxEnds = 8192;
constexpr int64_t kMaxDepth = 1 << 16;
constexpr int64_t kMaxObjectBytes = 1 << 30;

// A value, and how to find it in the text: "nets[3].depths[0]".
struct JsonField {
  const json& value;
  std::string path;
};

std::string trimmed(const std::string& text) {
  return boost::algorithm::trim_copy(text, std::locale::classic());
}

class NetlistReader {
 public:
  NetlistReader(const std::string& origin, const Device& device) : origin_(origin), device_(device) {}

  Netlist read(std::string_view text) {
    const json document = parse(text);
    const JsonField root{document, ""};
    for (const JsonField& node : items(member(root, "nodes"))) read_node(node);
    for (const JsonField& net : items(member(root, "nets"))) read_net(net);
    if (document.contains("links")) {
      for (const JsonField& link : items(member(root, "links"))) read_link(link);
    } else {
      refuse_misspelt_links(document);
    }
    for (Net& net : netlist_.nets) {
      buffer_if_unlinked(net, net.source);
      for (NetEnd& sink : net.sinks) buffer_if_unlinked(net, sink);
    }
    return std::move(netlist_);
  }

 private:
  // A net's end in a link, and the size of its objects.
  struct LinkLeg {
    NetEnd* end;
    int64_t bytes;
  };

  [[noreturn]] void fail(const std::string& problem) const {
    throw GraphError({.id = "netlist-format",
                      .message = format("{}: {}", origin_, problem),
                      .hint = "see the netlist format in docs/placement.md"});
  }

  [[noreturn]] void expected(const JsonField& field, std::string_view what) const {
    constexpr size_t kLongestQuote = 60;
    const json& value = field.value;
    const std::string found = value.is_structured() ? format("an {}", value.type_name())
                                                    : value.dump(-1, ' ', true).substr(0, kLongestQuote);
    fail(format("{} must be {}, not {}", field.path.empty() ? "the top level" : field.path, what, found));
  }

  json parse(std::string_view text) const {
    if (text.size() > kMaxNetlistBytes) fail(format("it is longer than {} bytes", grouped(kMaxNetlistBytes)));
    std::vector<std::set<std::string>> keys;
    int objects = 0;
    const auto watch = [&](int /*depth*/, json::parse_event_t event, const json& parsed) {
      if (event == json::parse_event_t::object_start) {
        if (++objects > kMaxObjects)
          fail(format("it has more than {} nodes, nets and links", grouped(kMaxObjects)));
        keys.emplace_back();
      } else if (event == json::parse_event_t::object_end) {
        keys.pop_back();
      } else if (event == json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
        fail(format("an object has the key {} twice", parsed.dump()));
      }
      return true;
    };
    try {
      return json::parse(text, watch, true, /*ignore_comments=*/true);
    } catch (const json::exception& error) {
      const std::string_view reason = error.what();
      fail(format("it is not JSON in UTF-8: {}", reason.substr(reason.find(' ') + 1, 300)));
    }
  }

  JsonField member(const JsonField& object, const std::string& key) const {
    if (!object.value.is_object()) expected(object, "an object");
    const auto found = object.value.find(key);
    if (found == object.value.end())
      fail(format("{} has no \"{}\"", object.path.empty() ? "it" : object.path, key));
    return {*found, object.path.empty() ? key : object.path + "." + key};
  }

  std::vector<JsonField> items(const JsonField& array) const {
    if (!array.value.is_array()) expected(array, "an array");
    if (array.value.size() > kMaxEnds)
      fail(format("{} has more than {} entries", array.path, grouped(kMaxEnds)));
    std::vector<JsonField> fields;
    for (const json& item : array.value)
      fields.push_back({item, format("{}[{}]", array.path, fields.size())});
    return fields;
  }

  std::vector<JsonField> some_items(const JsonField& array) const {
    std::vector<JsonField> fields = items(array);
    if (fields.empty()) fail(format("{} is empty", array.path));
    return fields;
  }

  int64_t count(const JsonField& field, int64_t most) const {
    const double number = field.value.is_number() ? field.value.get<double>() : 0;
    if (number < 1 || number > most || number != std::floor(number)) {
      expected(field, format("a whole number from 1 to {}", grouped(most)));
    }
    return static_cast<int64_t>(number);
  }

  std::string name(const JsonField& field) const {
    if (field.value.is_number_integer()) return field.value.dump();
    // Spreadsheets and data frames write 3 as 3.0.
    const double number = field.value.is_number_float() ? field.value.get<double>() : NAN;
    if (number == std::floor(number)) return format("{:.0f}", number);
    if (!field.value.is_string()) expected(field, "a string or an integer");
    return trimmed(field.value.get<std::string>());
  }

  std::string declare(std::map<std::string, int>& known, const JsonField& field) const {
    std::string text = name(field);
    if (!known.emplace(text, static_cast<int>(known.size())).second)
      fail(format("{} repeats '{}'", field.path, text));
    return text;
  }

  int look_up(const std::map<std::string, int>& known, const JsonField& field, std::string_view what) const {
    const auto found = known.find(name(field));
    if (found == known.end()) expected(field, what);
    return found->second;
  }

  // Unknown keys are ignored, so links under a misspelt key would otherwise be dropped silently.
  void refuse_misspelt_links(const json& document) const {
    for (const auto& [key, value] : document.items()) {
      if (value.is_array() && !value.empty() && value[0].contains("from") && value[0].contains("to"))
        fail(format("{} holds links, whose key is \"links\"", json(key).dump()));
    }
  }

  void read_node(const JsonField& node) {
    const JsonField kind = member(node, "kind");
    std::string word = kind.value.is_string() ? trimmed(kind.value.get<std::string>()) : "";
    boost::algorithm::to_lower(word, std::locale::classic());
    for (const TileKind candidate : {TileKind::Compute, TileKind::Memory, TileKind::Interface}) {
      if (word != name_of(candidate)) continue;
      netlist_.nodes.push_back(
          {.name = declare(nodes_, member(node, "name")), .kind = candidate, .exclusive = true});
      return;
    }
    expected(kind, R"("compute", "memory" or "interface")");
  }

  void read_net(const JsonField& described) {
    Net net{.name = declare(nets_, member(described, "id")),
            .slot_bytes = count(member(described, "bytes"), kMaxObjectBytes)};
    const std::vector<JsonField> sinks = some_items(member(described, "sinks"));
    const std::vector<JsonField> depths = items(member(described, "depths"));
    if (depths.size() != 1 + sinks.size()) {
      fail(format("{}.depths must have {} entries, the source's and one for each sink, not {}",
                  described.path, 1 + sinks.size(), depths.size()));
    }
    const auto end = [&](const JsonField& node_name, const JsonField& depth_field) {
      if (++ends_ > kMaxEnds) fail(format("its nets have more than {} ends", grouped(kMaxEnds)));
      const NetlistNodeId node(look_up(nodes_, node_name, "the name of a node"));
      const int depth = static_cast<int>(count(depth_field, kMaxDepth));
      return NetEnd{.node = node,
                    .name = format("{} (net {})", netlist_.nodes[node].name, net.name),
                    .descriptors_per_slot = descriptors_for(net.slot_bytes, TileKind::Compute),
                    .depth = {depth, depth}};
    };
    net.source = end(member(described, "source"), depths[0]);
    for (size_t i = 0; i < sinks.size(); ++i) {
      NetEnd& sink = net.sinks.emplace_back(end(sinks[i], depths[1 + i]));
      const int deeper = std::max(sink.depth.least, net.source.depth.least);
      sink.shared_depth = {deeper, deeper};
    }
    netlist_.nets.push_back(std::move(net));
  }

  int descriptors_for(int64_t bytes, TileKind kind) const {
    return static_cast<int>(layout::descriptors_to_cover(bytes, device_.limits(kind)));
  }

  void read_link(const JsonField& link) {
    const auto net_of = [&](const JsonField& id) -> Net& {
      return netlist_.nets[NetId(look_up(nets_, id, "the id of a net"))];
    };
    const std::vector<JsonField> outputs = some_items(member(link, "to"));
    const NetlistNodeId node = net_of(outputs.front()).source.node;
    const std::string& node_name = netlist_.nodes[node].name;
    if (netlist_.nodes[node].kind != TileKind::Memory) {
      fail(format("{} leaves '{}', which is not a memory node", outputs.front().path, node_name));
    }
    const auto leg = [&](const JsonField& id, const Net& net, std::span<NetEnd> ends, std::string_view verb) {
      const auto is_here = [&](const NetEnd& end) { return end.node == node; };
      const auto end = std::ranges::find_if(ends, [&](const NetEnd& e) { return is_here(e) && !e.fifo; });
      if (end != ends.end()) {
        end->fifo = NetlistFifoId(netlist_.fifos.size());
        return LinkLeg{&*end, net.slot_bytes};
      }
      if (std::ranges::any_of(ends, is_here))
        fail(format("{} links net {} at '{}' again", id.path, net.name, node_name));
      fail(format("{} is net {}, which does not {} at '{}'", id.path, net.name, verb, node_name));
    };
    std::vector<LinkLeg> from;
    std::vector<LinkLeg> to;
    for (const JsonField& id : some_items(member(link, "from")))
      from.push_back(leg(id, net_of(id), net_of(id).sinks, "end"));
    to.reserve(outputs.size());
    for (const JsonField& id : outputs) to.push_back(leg(id, net_of(id), {&net_of(id).source, 1}, "start"));
    if (from.size() < to.size()) std::swap(from, to);
    add_fifo(format("{} ({})", node_name, link.path), from, to);
  }

  void buffer_if_unlinked(const Net& net, NetEnd& end) {
    if (netlist_.nodes[end.node].kind != TileKind::Memory || end.fifo) return;
    end.fifo = NetlistFifoId(netlist_.fifos.size());
    add_fifo(end.name, {{&end, net.slot_bytes}}, {});
  }

  // A lane for each narrow leg; the wide legs move the lanes between them. The FIFO holds whichever side's
  // objects are the larger in all, at the greatest depth that any leg asks for.
  void add_fifo(std::string name, const std::vector<LinkLeg>& narrow, const std::vector<LinkLeg>& wide) {
    NetlistFifo fifo{.name = std::move(name), .node = narrow.front().end->node};
    int64_t surplus = 0;
    int depth = 1;
    for (const LinkLeg& leg : narrow) {
      fifo.lane_bytes.push_back(leg.bytes);
      surplus -= leg.bytes;
      depth = std::max(depth, leg.end->depth.least);
    }
    for (const LinkLeg& leg : wide) {
      surplus += leg.bytes;
      depth = std::max(depth, leg.end->depth.least);
    }
    fifo.lane_bytes.back() += std::max<int64_t>(surplus, 0);
    fifo.depth = {depth, depth};
    int descriptors = 0;
    for (size_t lane = 0; lane < narrow.size(); ++lane) {
      narrow[lane].end->descriptors_per_slot = descriptors_for(fifo.lane_bytes[lane], TileKind::Memory);
      descriptors += narrow[lane].end->descriptors_per_slot;
    }
    for (const LinkLeg& leg : wide)
      leg.end->descriptors_per_slot = static_cast<int>(divide_up(descriptors, std::ssize(wide)));
    netlist_.fifos.push_back(std::move(fifo));
  }

  const std::string& origin_;
  const Device& device_;
  Netlist netlist_;
  std::map<std::string, int> nodes_;
  std::map<std::string, int> nets_;
  int ends_ = 0;
};

}  // namespace

Netlist parse_netlist(std::string_view text, const std::string& origin, const Device& device) {
  return NetlistReader(origin, device).read(text);
}

}  // namespace tilewright
