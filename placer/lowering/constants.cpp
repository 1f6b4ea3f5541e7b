#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "placer/lowering/passes.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

// Each constant in a core's memory is a buffer of its own to place.
constexpr size_t kMaxResident = 64;

// What a core keeps of its kernels' constants. It reaches its neighbours' memories too.
int64_t resident_limit(const Lowering& lowering) {
  const int64_t tile = lowering.core().memory_bytes;
  return lowering.options.spill == Spill::Necessary ? tile * 3 / 2 : tile / 16;
}

}  // namespace

void stream_constants(Lowering& lowering) {
  StepList& list = lowering.list;
  const Graph& graph = list.graph();
  if (graph.constants.empty()) return;
  IdVector<ConstantId, bool> is_zero;
  for (const SharedBytes& constant : graph.constants)
    is_zero.push_back(constant.view().find_first_not_of('\0') == std::string_view::npos);

  std::vector<Consumers::Consumer> uses;
  std::map<CoreKey, std::set<ConstantId>> by_core;
  for (const ListedId step : list.order()) {
    for (int index = 0; index < list[step].use_count; ++index) {
      const Use use = list.use(step, index);
      if (list[use].origin != Origin::Constant) continue;
      // A core makes these itself.
      if (is_zero[ConstantId(use.position)] && graph.output_in_place(list.node(step), index)) continue;
      uses.push_back({step, index});
      if (list.runs_on_core(step)) by_core[list.core_of(step)].emplace(use.position);
    }
  }
  // A core keeps its smallest constants, as far as they go.
  for (auto& [core, constants] : by_core) {
    std::vector<ConstantId> sorted(constants.begin(), constants.end());
    const auto size = [&](ConstantId constant) { return graph.constants[constant].size(); };
    std::ranges::stable_sort(sorted, {}, size);
    int64_t total = 0;
    const auto first_out = std::ranges::find_if(sorted, [&, count = size_t{0}](ConstantId constant) mutable {
      return (total += size(constant)) > resident_limit(lowering) || ++count > kMaxResident;
    });
    // Blocks of one size are alike, and go one way.
    if (first_out != sorted.end())
      std::erase_if(constants, [&](ConstantId constant) { return size(constant) >= size(*first_out); });
  }

  std::map<ConstantId, int64_t> offsets;
  int64_t end = 0;
  for (const auto [step, index] : uses) {
    const Use use = list.use(step, index);
    const ConstantId constant(use.position);
    if (list.runs_on_core(step) && !list[use].shift && by_core[list.core_of(step)].contains(constant))
      continue;
    if (!lowering.constants) lowering.constants = list.add_buffer("constants", 0, BufferRole::Filled);
    const auto [offset, is_new] = offsets.try_emplace(constant, end);
    if (is_new) {
      lowering.facts[lowering.constants].contents.push_back({end, graph.constants[constant]});
      end += round_up(graph.constants[constant].size(), kWordBytes);
    }
    list.set_use(
        step, index,
        list.rebased(use, list.view(lowering.constants, run_of(list.whole_bytes(use), offset->second))));
  }
  if (lowering.constants) list.graph().buffers[lowering.constants].type.shape = {end};
}

}  // namespace tilewright::lowering
