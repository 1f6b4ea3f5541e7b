#include "simulator/cores/call_cost.h"

#include <algorithm>
#include <span>
#include <variant>
#include <vector>

#include "device/core_model.h"
#include "device/timing.h"
#include "support/arithmetic.h"

namespace tilewright::simulation {
namespace {

// How often two loads of one cycle meet in a bank. They come from two inputs, if the kernel has as many.
double bank_share(std::span<const CoreRing* const> inputs, const Device& device) {
  const TileLimits& limits = device.limits(TileKind::Compute);
  const int64_t bank_bytes = limits.memory_bytes / limits.banks;
  double meetings = 0;
  double pairs = 0;
  for (size_t one = 0; one < inputs.size(); ++one) {
    for (size_t other = 0; other < one; ++other) {
      const std::vector<uint32_t>& a = inputs[one]->slots;
      const std::vector<uint32_t>& b = inputs[other]->slots;
      for (size_t turn = 0; turn < std::max(a.size(), b.size()); ++turn, ++pairs)
        meetings += a[turn % a.size()] / bank_bytes == b[turn % b.size()] / bank_bytes ? 1 : 0;
    }
  }
  return pairs == 0 ? 1 : meetings / pairs;
}

}  // namespace

Computation cost_of_call(const CallOp& call, const CoreProgram& program, const Manifest& manifest,
                         const Device& device) {
  const ManifestInstance& instance = manifest.instances[call.instance];
  const Timing timing = Timing::of(device);
  Computation cost{.core = program.tile,
                   .kernel = call.instance,
                   .overhead = CoreModel::of(device.architecture).jump_cycles + std::ssize(call.arguments)};
  std::vector<const CoreRing*> inputs;
  int64_t loaded = 0;
  int64_t stored = 0;
  for (size_t i = 0; const ManifestParameter& parameter : instance.parameters) {
    const auto* buffer = std::get_if<BufferArgument>(&call.arguments[i++]);
    if (buffer == nullptr) continue;
    if (is_written(parameter.role)) stored += buffer->bytes;
    if (parameter.role != ParameterRole::Output) loaded += buffer->bytes;
    if (parameter.role == ParameterRole::Input) inputs.push_back(&program.rings[buffer->ring]);
    // What is updated in place does not travel.
    if (parameter.role != ParameterRole::InOut) cost.bytes += buffer->bytes;
    if (parameter.role == ParameterRole::Output && instance.outputs == OutputStart::Cleared)
      cost.overhead += divide_up(buffer->bytes, timing.store_bytes_per_cycle);
  }

  const auto counted = std::ranges::find(instance.counted, call.line, &CountedFiring::line);
  if (call.cycles > 0) {
    cost.cycles = call.cycles;
    cost.origin = CostOrigin::Declared;
  } else if (counted != instance.counted.end()) {
    cost.cycles = counted->cycles;
    cost.origin = counted->is_lower_bound ? CostOrigin::Bounded : CostOrigin::Counted;
    cost.macs = counted->macs;
    cost.paired_loads = counted->paired_loads;
  } else {
    // It must at least load its inputs and store its outputs.
    cost.cycles = std::max(divide_up(loaded, timing.load_bytes_per_cycle),
                           divide_up(stored, timing.store_bytes_per_cycle));
    cost.origin = CostOrigin::Bounded;
  }
  if (instance.is_generated) cost.operator_line = call.line;
  cost.bank_share = bank_share(inputs, device);
  return cost;
}

}  // namespace tilewright::simulation
