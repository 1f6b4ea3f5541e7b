#include "codegen/remedy.h"

#include <algorithm>

#include "support/format.h"

namespace tilewright {
namespace {

// Failures are the slow attempts. Past this many, the changes that are known to work stand as they are.
constexpr int kMaxFailures = 10;

struct OptionChange {
  enum class Kind { Device, Depth, Pin, Copies, Columns };

  Kind kind;
  GraphNodeId node;  // of a depth or a pin
  bool is_made = true;
};

const Device& widest_device() { return *std::ranges::max_element(Device::all(), {}, &Device::columns); }

// What users would least like to change comes first, and so is taken back first.
std::vector<OptionChange> changes_on_offer(const BuildRequest& request) {
  const Device& device = Device::named(request.options.device);
  const IdVector<GraphNodeId, Node>& nodes = request.graph->nodes;
  std::vector<OptionChange> changes;
  if (device.columns < widest_device().columns) changes.push_back({OptionChange::Kind::Device});
  for (const GraphNodeId node : nodes.ids()) {
    if (nodes[node].depth) changes.push_back({OptionChange::Kind::Depth, node});
  }
  for (const GraphNodeId node : nodes.ids()) {
    if (nodes[node].kernel.tile) changes.push_back({OptionChange::Kind::Pin, node});
  }
  if (request.copies > 1) changes.push_back({OptionChange::Kind::Copies});
  if (request.options.columns) changes.push_back({OptionChange::Kind::Columns});
  return changes;
}

class RemedySearch {
 public:
  RemedySearch(const BuildRequest& refused, const TryRequest& attempt)
      : refused_(refused), attempt_(attempt), changes_(changes_on_offer(refused)) {}

  // Whether any changes make the design fit. From then on, those that are made always do.
  bool run() {
    if (!fits()) return false;
    for (auto first = changes_.begin(); first != changes_.end();) {
      const auto last = std::find_if(first, changes_.end(),
                                     [&](const OptionChange& other) { return other.kind != first->kind; });
      take_back({first, last});
      first = last;
    }
    if (is_made(OptionChange::Kind::Copies)) keep_most_copies();
    if (is_made(OptionChange::Kind::Columns)) name_columns();
    return true;
  }

  bool is_made(OptionChange::Kind kind) const {
    return std::ranges::any_of(
        changes_, [&](const OptionChange& change) { return change.is_made && change.kind == kind; });
  }

  std::string advice() const {
    std::vector<std::string> options;
    if (is_made(OptionChange::Kind::Device)) options.push_back(format("device=\"{}\"", widest_device().name));
    if (is_made(OptionChange::Kind::Columns) && columns_) options.push_back(format("columns={}", *columns_));
    if (is_made(OptionChange::Kind::Copies)) options.push_back(format("replicate={}", copies_));

    std::vector<std::string> steps;
    if (!options.empty()) steps.push_back("pass " + join(options, ", "));
    if (is_made(OptionChange::Kind::Columns) && !columns_) steps.emplace_back("leave out `columns`");
    if (is_made(OptionChange::Kind::Pin))
      steps.push_back("leave out the `tloc` of " + names(OptionChange::Kind::Pin));
    if (is_made(OptionChange::Kind::Depth))
      steps.push_back("leave out the `depth` of " + names(OptionChange::Kind::Depth));
    return join(steps, ", and ");
  }

 private:
  std::string names(OptionChange::Kind kind) const {
    std::vector<std::string> quoted;
    for (const OptionChange& change : changes_) {
      if (change.is_made && change.kind == kind)
        quoted.push_back(format("'{}'", refused_.graph->nodes[change.node].name));
    }
    return join(quoted, ", ");
  }

  BuildRequest changed_request() const {
    BuildRequest request = refused_;
    if (is_made(OptionChange::Kind::Device)) request.options.device = widest_device().name;
    if (is_made(OptionChange::Kind::Columns)) request.options.columns = columns_;
    if (is_made(OptionChange::Kind::Copies)) request.copies = copies_;
    if (!is_made(OptionChange::Kind::Pin) && !is_made(OptionChange::Kind::Depth)) return request;
    Graph graph = *refused_.graph;
    for (const OptionChange& change : changes_) {
      if (change.is_made && change.kind == OptionChange::Kind::Pin)
        graph.nodes[change.node].kernel.tile.reset();
      if (change.is_made && change.kind == OptionChange::Kind::Depth) graph.nodes[change.node].depth.reset();
    }
    request.graph = std::make_shared<const Graph>(std::move(graph));
    return request;
  }

  bool fits() {
    if (failures_ >= kMaxFailures || std::ranges::none_of(changes_, &OptionChange::is_made)) return false;
    try {
      columns_taken_ = attempt_(changed_request());
      return true;
    } catch (const MappingError&) {
      ++failures_;
      return false;
    }
  }

  // All of them, or else what can be of each half. Of two pins that clash, the earlier stays.
  void take_back(std::span<OptionChange> changes) {
    for (OptionChange& change : changes) change.is_made = false;
    if (fits()) return;
    for (OptionChange& change : changes) change.is_made = true;
    if (changes.size() == 1) return;
    take_back(changes.first(changes.size() / 2));
    take_back(changes.subspan(changes.size() / 2));
  }

  void keep_most_copies() {
    for (copies_ = refused_.copies / 2; copies_ > 1; copies_ /= 2) {
      if (fits()) return;
    }
    copies_ = 1;
  }

  // A number of columns is not always laid out as it is when it is the fewest that fit, so it is tried too.
  void name_columns() {
    if (*refused_.options.columns < 1 || columns_taken_ <= *refused_.options.columns) return;
    columns_ = columns_taken_;
    if (!fits()) columns_.reset();
  }

  const BuildRequest& refused_;
  const TryRequest& attempt_;
  std::vector<OptionChange> changes_;
  // What those two changes set.
  int copies_ = 1;
  std::optional<int> columns_;
  int columns_taken_ = 0;  // in the latest attempt that fitted
  int failures_ = 0;
};

}  // namespace

MappingError with_remedy(const MappingError& error, const BuildRequest& refused, const TryRequest& attempt) {
  RemedySearch search(refused, attempt);
  if (!search.run()) return error;
  Diagnostic diagnostic = error.diagnostic();
  std::string hint = search.advice() + "; it then fits";
  // Not everyone has the other device.
  if (search.is_made(OptionChange::Kind::Device))
    hint += format(". To stay on {}, {}", refused.options.device, diagnostic.hint);
  diagnostic.hint = std::move(hint);
  return {std::move(diagnostic), error.certainty()};
}

}  // namespace tilewright
