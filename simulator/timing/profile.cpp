#include "simulator/timing/profile.h"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "device/core_model.h"
#include "simulator/timing/advice.h"
#include "simulator/timing/timed_call.h"

namespace tilewright {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(Tile tile) { return {tile.column, tile.row}; }

// A kernel may work in several configurations.
void add(KernelWorks& kernels, const std::string& name, const KernelWork& work) {
  const auto found = std::ranges::find(kernels, name, &KernelWorks::value_type::first);
  if (found == kernels.end()) return kernels.emplace_back(name, work), void();
  KernelWork sum = work.cycles > found->second.cycles ? work : found->second;
  for (const auto total : {&KernelWork::firings, &KernelWork::cycles, &KernelWork::macs, &KernelWork::bytes})
    sum.*total = work.*total + found->second.*total;
  found->second = std::move(sum);
}

// Machine code does not say where one kernel ends, so those of a core count as one.
std::string kernels_on(const Manifest& manifest, Tile tile) {
  std::vector<std::string> names;
  for (const ManifestInstance& instance : manifest.instances) {
    if (instance.tile == tile) names.push_back(instance.name);
  }
  return names.empty() ? "core " + tile.str() : join(names, "+");
}

// That a core's own DMA channels move.
int64_t bytes_at(const TimedCall& call, Tile tile) {
  int64_t bytes = 0;
  for (const Track& track : call.tracks) {
    if (track.kind != Track::Kind::Stream) continue;
    bytes += track.bytes * (std::ranges::count(track.circuit.sinks, tile, &Endpoint::tile) +
                            (track.circuit.source.tile == tile ? 1 : 0));
  }
  return bytes;
}

Json json_of(const KernelWork& work) {
  static constexpr std::array kOrigins = {"bounded", "declared", "counted", "executed"};
  Json lines = Json::array();
  for (const auto& [where, cycles] : work.lines)
    lines.push_back(
        {{"file", where.file}, {"line", where.line}, {"text", where.text}, {"cycles", std::llround(cycles)}});
  return {{"firings", work.firings}, {"cycles", work.cycles},
          {"macs", work.macs},       {"origin", kOrigins.at(static_cast<size_t>(work.origin))},
          {"bytes", work.bytes},     {"lines", lines}};
}

// An operator takes the time from the end of the one before to its own, so that they add up to the call.
void add_operators(Json& operators, const TimedCall& call, const Manifest& manifest) {
  int64_t now = 0;
  for (const auto& [line, name] : manifest.operators) {
    const auto work = call.operators.find(line);
    if (work == call.operators.end()) continue;
    const SourceLocation where = manifest.line_at(line);
    auto entry = std::ranges::find_if(operators, [&, &name = name](const Json& each) {
      return each["line"] == where.line && each["name"] == name && each["file"] == where.file;
    });
    if (entry == operators.end())
      entry = operators.insert(entry, Json{{"name", name},
                                           {"file", where.file},
                                           {"line", where.line},
                                           {"text", where.text},
                                           {"elapsed", 0},
                                           {"cycles", 0}});
    const int64_t end = std::max(now, work->second.ended_at);
    (*entry)["elapsed"] = (*entry)["elapsed"].get<int64_t>() + end - std::exchange(now, end);
    (*entry)["cycles"] = (*entry)["cycles"].get<int64_t>() + work->second.cycles;
  }
}

bool is_generated(const Manifest& manifest, const std::string& kernel) {
  const auto instance = std::ranges::find(manifest.instances, kernel, &ManifestInstance::name);
  return instance != manifest.instances.end() && instance->is_generated;
}

bool are_operators_slowest(const Json& operators, const KernelWorks& kernels, const Manifest& manifest) {
  return !operators.empty() &&
         is_generated(manifest, std::ranges::max_element(kernels, {}, [](const auto& kernel) {
                                  return kernel.second.cycles;
                                })->first);
}

std::string advice_on_operators(const Json& operators, const Estimate& estimate, int64_t cycles) {
  const Json& longest = *std::ranges::max_element(
      operators, {}, [](const Json& each) { return each["elapsed"].get<int64_t>(); });
  return advice_on_operator(estimate, longest["name"], {longest["file"], longest["line"]},
                            share(longest["elapsed"], cycles));
}

Json roofs_of(const Device& device) {
  const CoreModel core = CoreModel::of(device.architecture);
  const int channels = device.limits(TileKind::Compute).channels;
  return {{"macs_per_cycle",
           {{"int8", core.int8_macs}, {"bfloat16", core.bfloat_macs}, {"int16", core.integer_macs(16, 16)}}},
          {"bytes_per_cycle", 2 * channels * Timing::of(device).stream_bytes_per_cycle}};
}

}  // namespace

std::string profile(const Bundle& bundle, std::span<const TimedCall> calls) {
  KernelWorks kernels;
  std::map<Tile, CoreTotals> cores;
  std::vector<Estimate> parts;
  Json operators = Json::array();
  int64_t cycles = 0;
  for (const TimedCall& call : calls) {
    const Manifest& manifest = bundle.configurations().at(parts.size())->manifest;
    parts.push_back(summarise(call, manifest));
    cycles += call.cycles;
    add_operators(operators, call, manifest);
    for (const auto& [instance, work] : call.kernels) add(kernels, manifest.instances[instance].name, work);
    for (const CoreTotals& core : call.cores) {
      cores[core.tile].issued += core.issued;
      cores[core.tile].stalled += core.stalled;
      if (!call.is_executed) continue;
      add(kernels, kernels_on(manifest, core.tile),
          {core.kernel_starts, core.issued, core.macs, bytes_at(call, core.tile), CostOrigin::Executed});
    }
  }
  const Estimate whole = in_turn(parts, Timing::of(bundle.device()));
  Json report = {{"seconds", whole.seconds},
                 {"launch_seconds", whole.launch_seconds},
                 {"cycles", cycles},
                 {"clock_mhz", whole.clock_mhz},
                 {"bottleneck", whole.bottleneck},
                 {"advice", are_operators_slowest(operators, kernels, bundle.manifest)
                                ? advice_on_operators(operators, whole, cycles)
                                : advice_on(whole, kernels, bundle.device())},
                 {"operators", operators},
                 {"kernels", Json::object()},
                 {"cores", Json::array()},
                 {"links", Json::array()},
                 {"roofs", roofs_of(bundle.device())}};
  for (const auto& [name, work] : kernels) {
    report["kernels"][name] = json_of(work);
    report["kernels"][name]["is_generated"] = is_generated(bundle.manifest, name);
  }
  for (const auto& [tile, core] : cores)
    report["cores"].push_back({{"tile", json_of(tile)}, {"issued", core.issued}, {"stalled", core.stalled}});
  for (const LinkLoad& link : whole.links) {
    Json sinks = Json::array();
    for (const Endpoint& sink : link.circuit.sinks) sinks.push_back(sink.str());
    report["links"].push_back({{"name", link.name},
                               {"from", link.circuit.source.str()},
                               {"to", sinks},
                               {"bytes", link.bytes},
                               {"use", link.use}});
  }
  return report.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tilewright
