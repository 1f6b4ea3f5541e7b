#include "graph/listing/loop_check.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/listing/carries.h"
#include "support/digest.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Gives each value a text that says how it is computed, whatever numbers the trace gave its parts.
class Meanings {
 public:
  Meanings(const Graph& graph, int64_t limit)
      : list_(graph), traced_buffers_(graph.buffers.size()), traced_nodes_(graph.nodes.size()) {
    resolve_carries(list_);
    for (const Unknown& unknown : graph.run_time.unknowns)
      unknowns_.push_back(short_form(
          format("{} {} {}", static_cast<int>(unknown.kind), unknown.number, text_of(unknown.of))));
    for (const SharedBytes& constant : graph.constants) constants_.push_back(digest(constant.view()).hex());
    values_.resize(list_.id_count());
    for (const ListedId step : list_.order()) {
      if (happens(list_[step].guard, limit)) {
        visit(step);
      } else if (list_[step].carries) {
        pass_on(step);
      }
    }
  }

  struct Effect {
    std::string meaning;
    SourceLocation where;
  };
  std::vector<Effect> effects;

 private:
  static std::string short_form(const std::string& text) { return digest(text).hex(); }

  bool happens(GuardId guard, int64_t limit) const {
    const RunTimeTable& table = list_.graph().run_time;
    return !guard || (table.guards[guard].index < limit && happens(table.outer_of(guard), limit));
  }

  std::string text_of(const Formula& formula) const {
    std::set<std::string> terms;
    for (const auto [unknown, factor] : formula.summands)
      terms.insert(format("+{}*{}", factor, unknowns_[unknown]));
    std::string text = std::to_string(formula.constant);
    for (const std::string& term : terms) text += term;
    return text;
  }

  std::string text_of(FormulaId formula) const {
    return formula ? text_of(list_.graph().run_time.formulas[formula]) : "";
  }

  std::string meaning_of(Use use) {
    const Operand& operand = list_[use];
    std::string whole;
    if (operand.origin == Origin::Host) {
      if (operand.source >= traced_buffers_) return cells_[operand.source];
      whole = list_.graph().buffers[operand.buffer()].role == BufferRole::Argument
                  ? format("argument {}", operand.source)
                  : std::to_string(buffers_.try_emplace(operand.source, buffers_.size()).first->second);
    } else {
      whole = operand.origin == Origin::Constant ? constants_[use.position]
                                                 : values_[use.producer()][operand.port];
      if (list_.is_whole(use)) return whole;
    }
    const AccessPattern pattern = list_.pattern_of(use);
    std::string text = format("{} {} {} {}", whole, pattern.offset, pattern.run, text_of(operand.shift));
    for (const auto [size, stride] : pattern.dimensions) text += format(" {} {}", size, stride);
    return short_form(text);
  }

  // A buffer that is not updated keeps its value.
  void pass_on(ListedId step) {
    values_[step].resize(list_.head(step).results.size());
    for (int index = 0; index < list_[step].use_count; ++index) {
      const Use use = list_.use(step, index);
      const std::optional<int> port = list_.graph().output_in_place(list_.node(step), index);
      if (port && list_[use].origin == Origin::Result && !values_[use.producer()].empty())
        values_[step][*port] = meaning_of(use);
    }
  }

  void visit(ListedId step) {
    const StepForm& form = list_.head(step);
    if (form.node.index >= traced_nodes_) return values_[step].push_back(meaning_of(list_.use(step, 0)));
    if (list_.is_write(step) && list_[list_.use(step, 1)].source >= traced_buffers_) {
      cells_[list_[list_.use(step, 1)].source] = meaning_of(list_.use(step, 0));
      return;
    }
    std::string text =
        list_.graph().is_kernel(form.node) ? list_.graph().nodes[form.node].kernel.type->source.entry : "";
    for (int index = 0; index < list_[step].use_count; ++index)
      text += " " + meaning_of(list_.use(step, index));
    for (int index = 0; const int64_t scalar : list_.scalars(step)) {
      const bool is_formula = std::ranges::count(form.run_time_scalars, index++) > 0;
      text += " " + (is_formula ? text_of(FormulaId(scalar)) : std::to_string(scalar));
    }
    for (const ArrayType& result : form.results)
      values_[step].push_back(short_form(format("{} {} {}", text, values_[step].size(), result.bytes())));
    effects.push_back({short_form(text), list_.graph().lines[form.line]});
  }

  StepList list_;
  int64_t traced_buffers_;
  int64_t traced_nodes_;
  std::vector<std::string> unknowns_;
  std::vector<std::string> constants_;
  IdVector<ListedId, std::vector<std::string>> values_;  // by port
  std::map<int, std::string> cells_;
  std::map<int, size_t> buffers_;  // numbered as they are first used
};

}  // namespace

std::optional<SourceLocation> first_difference(const Graph& whole, const Graph& cut_short, int64_t limit) {
  const std::vector<Meanings::Effect> ours = Meanings(whole, limit).effects;
  const std::vector<Meanings::Effect> theirs = Meanings(cut_short, limit).effects;
  const auto [first, second] =
      std::ranges::mismatch(ours, theirs, {}, &Meanings::Effect::meaning, &Meanings::Effect::meaning);
  if (first != ours.end()) return first->where;
  if (second != theirs.end()) return second->where;
  return std::nullopt;
}

}  // namespace tilewright
