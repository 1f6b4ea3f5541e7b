#include "codegen/kernel_costs.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "codegen/graph_kernels.h"
#include "runtime/counting/sampling.h"

namespace tilewright {
namespace {

// The firings of one form, and the scalars of a few that lie evenly among them.
struct FormFirings {
  static constexpr size_t kMostKept = 8;

  int64_t count = 0;
  int64_t spacing = 1;
  std::vector<std::vector<int64_t>> scalars;

  void add(std::span<const int64_t> values) {
    if (count++ % spacing != 0) return;
    if (scalars.size() == kMostKept) {
      for (size_t i = 1; i < kMostKept / 2; ++i) scalars[i] = std::move(scalars[2 * i]);
      scalars.resize(kMostKept / 2);
      spacing *= 2;
    }
    scalars.emplace_back(values.begin(), values.end());
  }
};

FiringSample sample_of(const Graph& graph, const StepForm& form, int source, std::span<const int64_t> scalars,
                       CallValues& values) {
  const Node& node = graph.nodes[form.node];
  const std::vector<Parameter>& parameters = node.kernel.type->parameters;
  FiringSample sample{source, std::vector<SampleArgument>(parameters.size())};
  // Only the kernel that runs a program has no buffer but its workspace.
  if (node.kernel.is_generated && node.inputs.size() + node.outputs.size() == 2)
    sample.program = graph.constants[graph.operator_at(form.line)->program].view();
  const auto set_buffer = [&](int parameter, const ArrayType& type, bool is_read) {
    sample.arguments[parameter] = {
        .bytes = type.bytes(),
        .element = element_type_named(type.dtype)
                       .value_or(parameters[parameter].element.value_or(ElementType::UInt8)),
        .is_buffer = true,
        .is_read = is_read};
  };
  for (size_t i = 0; i < node.outputs.size(); ++i)
    set_buffer(node.outputs[i].parameter, form.results[i], false);
  for (size_t i = 0; i < node.inputs.size(); ++i)
    set_buffer(node.inputs[i].parameter, form.operands[i].type, true);
  for (int i = 0; i < std::ssize(node.scalars); ++i) {
    const int parameter = node.scalars[i].parameter;
    uint64_t& bits = sample.arguments[parameter].bits = scalars[i];
    if (std::ranges::count(form.run_time_scalars, i) > 0)
      bits = encode_scalar(*parameters[parameter].element, values[FormulaId(static_cast<int>(scalars[i]))],
                           parameters[parameter].name);
  }
  return sample;
}

// The mean over a line's firings.
struct MeanCost {
  double firings = 0;
  double cycles = 0;
  double macs = 0;
  double paired_loads = 0;
  bool is_lower_bound = false;

  void add(const CountedFiring& cost, double weight) {
    firings += weight;
    cycles += weight * static_cast<double>(cost.cycles);
    macs += weight * static_cast<double>(cost.macs);
    paired_loads += weight * static_cast<double>(cost.paired_loads);
    is_lower_bound |= cost.is_lower_bound;
  }

  CountedFiring at(int line) const {
    const auto mean = [&](double total) { return static_cast<int64_t>(std::ceil(total / firings - 1e-6)); };
    return {line, mean(cycles), mean(macs), mean(paired_loads), is_lower_bound};
  }
};

KernelCosts count_kernels(const Graph& graph, std::span<const SourceTree> sources, int architecture) {
  IdVector<FormId, FormFirings> firings(graph.forms.size());
  graph.for_each_step([&](const Step& step) {
    if (graph.is_kernel(step.form.node) && step.form.cycles == 0) firings[step.form_id].add(step.scalars);
  });

  const IdVector<GraphNodeId, int> source_of = number_sources(graph);
  CallValues values(graph.run_time);
  values.forgive();
  std::map<FiringSample, size_t> numbers;
  std::vector<FiringSample> samples;
  std::vector<std::pair<FormId, size_t>> uses;
  for (const FormId id : graph.forms.ids()) {
    for (const std::vector<int64_t>& scalars : firings[id].scalars) {
      FiringSample sample =
          sample_of(graph, graph.forms[id], source_of[graph.forms[id].node], scalars, values);
      const auto [entry, is_new] = numbers.try_emplace(sample, samples.size());
      if (is_new) samples.push_back(std::move(sample));
      uses.emplace_back(id, entry->second);
    }
  }

  const std::vector<std::optional<CountedFiring>> counts = count_samples(sources, architecture, samples);
  std::map<std::pair<GraphNodeId, LineId>, MeanCost> means;
  for (const auto& [id, number] : uses) {
    if (!counts[number]) continue;
    const double weight =
        static_cast<double>(firings[id].count) / static_cast<double>(firings[id].scalars.size());
    means[{graph.forms[id].node, graph.forms[id].line}].add(*counts[number], weight);
  }
  KernelCosts costs;
  for (const auto& [place, mean] : means)
    costs[graph.nodes[place.first].name].push_back(mean.at(place.second.index));
  return costs;
}

}  // namespace

CostSource counted_on_demand(std::shared_ptr<const Graph> graph, std::vector<SourceTree> sources,
                             int architecture) {
  struct State {
    std::vector<SourceTree> sources;
    std::mutex mutex;
    std::optional<KernelCosts> costs;
  };
  auto state = std::make_shared<State>();
  state->sources = std::move(sources);
  return [graph = std::move(graph), state = std::move(state), architecture]() -> const KernelCosts& {
    const std::lock_guard lock(state->mutex);
    if (!state->costs) state->costs = count_kernels(*graph, state->sources, architecture);
    return *state->costs;
  };
}

CostSource known_costs(KernelCosts costs) {
  return [known = std::make_shared<const KernelCosts>(std::move(costs))]() -> const KernelCosts& {
    return *known;
  };
}

void add_costs(Bundle& bundle, const KernelCosts& costs) {
  for (ManifestInstance& instance : bundle.manifest.instances) {
    const auto found = costs.find(instance.copy_of.empty() ? instance.name : instance.copy_of);
    if (found != costs.end()) instance.counted = found->second;
  }
  for (Bundle& next : bundle.later) add_costs(next, costs);
}

}  // namespace tilewright
