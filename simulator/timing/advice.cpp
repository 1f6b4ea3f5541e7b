#include "simulator/timing/advice.h"

#include <algorithm>

#include "support/format.h"

namespace tilewright {
namespace {

constexpr const char* kOnLaunch = "The launch takes longer than the work; do more in each call.";

std::string percent(double share) { return format("{:.0f}%", 100 * share); }

std::string on_core(const CoreLoad& core, const Estimate& estimate, const KernelWorks& kernels,
                    const Device& device) {
  const KernelWorks::value_type* slowest = nullptr;
  for (const auto& kernel : kernels) {
    if (std::ranges::count(core.kernels, kernel.first) > 0 &&
        (slowest == nullptr || kernel.second.cycles > slowest->second.cycles))
      slowest = &kernel;
  }
  if (slowest == nullptr) {
    return format(
        "Core {} limits the design, and is busy for {} of the call; give some of its work to other cores.",
        core.tile.str(), percent(core.use));
  }
  const auto& [name, work] = *slowest;
  std::string sentence =
      format("'{}' limits the design: its core is busy for {} of the call", name, percent(core.use));
  if (work.cycles < core.busy_cycles / 2 && core.kernels.size() == 1)
    return sentence +
           ", mostly with locks, calls and clearing outputs; pass larger blocks, or overwrites=True.";
  if (!work.constraint.empty()) sentence += ", mostly " + work.constraint;
  if (!work.lines.empty())
    sentence += format(", at {}:{}", work.lines[0].where.file, work.lines[0].where.line);
  const bool has_idle_cores =
      2 * estimate.cores.size() <= device.tiles(TileKind::Compute, device.columns).size();
  const std::string spread = core.kernels.size() > 1 ? "give it a core of its own, with more columns"
                             : has_idle_cores
                                 ? "spread it over more cores, with stateless=True and replicate=\"auto\""
                                 : "do less work in it";
  return format("{}; {}.", sentence, work.remedy.empty() ? spread : work.remedy);
}

std::string on_host_memory(const Estimate& estimate) {
  if (estimate.burst_use < 0.75) {
    return format(
        "Host memory limits the design, and short runs fill only {} of each burst; "
        "move longer rows, or lay the arrays out block by block.",
        percent(estimate.burst_use));
  }
  return "Host memory limits the design; move fewer bytes, with narrower types, or by holding what is read "
         "again in a memory tile.";
}

}  // namespace

std::string advice_on_operator(const Estimate& estimate, const std::string& name, const SourceLocation& where,
                               double share) {
  if (estimate.launch_seconds > estimate.seconds / 2) return kOnLaunch;
  const char* const remedy =
      estimate.limit == Limit::Core
          ? "the cores limit the design, so try bfloat16 or int8 where that is precise enough"
      : estimate.limit == Limit::Instructions
          ? "the instruction stream limits the design, so try fewer and larger operators, on rows of a power "
            "of two"
          : "moving data limits the design, so try narrower types, and rows that are contiguous";
  return format("'{}' at {}:{} takes {} of the call; {}.", name, where.file, where.line, percent(share),
                remedy);
}

std::string advice_on(const Estimate& estimate, const KernelWorks& kernels, const Device& device) {
  switch (estimate.limit) {
    case Limit::Core:
      return on_core(*std::ranges::max_element(estimate.cores, {}, &CoreLoad::use), estimate, kernels,
                     device);
    case Limit::Stream:
      return format(
          "The stream {} limits the design, at {} bytes a cycle; deal the data out over more streams, "
          "with replicate= or more columns.",
          estimate.bottleneck, Timing::of(device).stream_bytes_per_cycle);
    case Limit::HostMemory:
      return on_host_memory(estimate);
    case Limit::Instructions:
      return "The instruction stream limits the design; move larger blocks, or ones that lie evenly apart.";
    case Limit::Launch:
      return kOnLaunch;
    case Limit::Configurations:
      return "Changes of configuration limit the design; use fewer distinct kernels, or do more in each "
             "call.";
    case Limit::Unknown:
      break;
  }
  return format("What limits the design is {}.", estimate.bottleneck);
}

}  // namespace tilewright
