#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "codegen/compile.h"
#include "codegen/native/code_budget.h"
#include "codegen/native/machine_code.h"
#include "simulator/timing/estimate.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Estimate& estimate) {
  Json tiles = Json::array();
  for (const CoreLoad& core : estimate.cores)
    tiles.push_back(
        {{"tile", {core.tile.column, core.tile.row}}, {"kernels", core.kernels}, {"use", core.use}});
  Json links = Json::array();
  for (const LinkLoad& link : estimate.links) {
    Json sinks = Json::array();
    for (const Endpoint& sink : link.circuit.sinks) sinks.push_back(sink.str());
    links.push_back({{"name", link.name},
                     {"from", link.circuit.source.str()},
                     {"to", sinks},
                     {"bytes", link.bytes},
                     {"use", link.use}});
  }
  return {{"seconds", estimate.seconds},
          {"bottleneck", estimate.bottleneck},
          {"clock_mhz", estimate.clock_mhz},
          {"launch_seconds", estimate.launch_seconds},
          {"tiles", tiles},
          {"links", links},
          {"bounded", estimate.bounded}};
}

Json host_bytes_of(const Estimate& estimate, const Device& device) {
  const auto is_host = [&](const Endpoint& end) { return device.kind(end.tile) == TileKind::Interface; };
  int64_t read = 0;
  int64_t written = 0;
  for (const LinkLoad& link : estimate.links) {
    if (is_host(link.circuit.source)) read += link.bytes;
    written += link.bytes * std::ranges::count_if(link.circuit.sinks, is_host);
  }
  return {{"read", read}, {"written", written}};
}

// What is moved only to be padded, re-laid, packed or kept from an update.
Json copied_bytes_of(const GeneratedDesign& design) {
  int64_t by_runner = 0;
  for (const Bundle* each : design.bundle.configurations()) {
    for (const auto* copies : {&each->host.copies_in, &each->host.copies_out}) {
      for (const HostCopy& copy : *copies) by_runner += copy.copy.destination().bytes();
    }
  }
  int64_t by_cores = 0;
  for (const Mapping& mapping : design.configurations) {
    for (const StepId step : mapping.schedule->steps.ids()) {
      for (const StridedCopy& copy : mapping.schedule->form(step).copies)
        by_cores += copy.destination().bytes();
    }
  }
  return {{"runner", by_runner}, {"cores", by_cores}};
}

// Each array that the application itself keeps, and the memory tiles that hold it: none, if the host does.
Json storage_of(const GeneratedDesign& design) {
  Json arrays = Json::array();
  for (const Mapping& mapping : design.configurations) {
    const Storage& storage = mapping.schedule->storage;
    for (const HostBufferId id : storage.homes.ids()) {
      const HostBuffer& buffer = mapping.plan.graph().buffers[id];
      if (buffer.is_callers() || buffer.bytes_read + buffer.bytes_written == 0) continue;
      int64_t bytes = buffer.type.bytes();
      Json tiles = Json::array();
      if (const StoreId store = storage.store_of(id)) {
        bytes = std::min(bytes, storage.stores[store].bytes);
        for (const Location& place : mapping.places_of(store))
          tiles.push_back({place.tile.column, place.tile.row});
      }
      arrays.push_back({{"name", buffer.shown_name()}, {"bytes", bytes}, {"tiles", tiles}});
    }
  }
  return arrays;
}

// The most that any configuration takes of each tile.
std::vector<TileUse> peak_use(const GeneratedDesign& design) {
  std::map<Tile, TileUse> peaks;
  for (const Mapping& mapping : design.configurations) {
    for (const TileUse& use : mapping.layout.use) {
      TileUse& peak = peaks.try_emplace(use.tile, use).first->second;
      peak.memory_bytes = std::max(peak.memory_bytes, use.memory_bytes);
      for (const auto count :
           {&TileUse::input_channels, &TileUse::output_channels, &TileUse::descriptors, &TileUse::locks})
        peak.*count = std::max(peak.*count, use.*count);
    }
  }
  std::vector<TileUse> uses;
  uses.reserve(peaks.size());
  for (const auto& [tile, use] : peaks) uses.push_back(use);
  return uses;
}

std::string report_with(const GeneratedDesign& design, const std::vector<Diagnostic>& warnings) {
  const Device& device = design.bundle.device();
  Json tiles = Json::object();
  size_t instruction_bytes = 0;
  for (const Bundle* each : design.bundle.configurations()) {
    for (const ManifestInstance& instance : each->manifest.instances)
      tiles.emplace(instance.name, Json{instance.tile.column, instance.tile.row});
    instruction_bytes += instruction_words(*each).size() * kWordBytes;
  }
  int stream_hops = 0;
  for (const Mapping& mapping : design.configurations) stream_hops += mapping.layout.stream_hops;
  const Estimate timing = estimate(design.counted());

  Json resources = Json::array();
  for (const TileUse& use : peak_use(design)) {
    const TileLimits& limits = device.limits(use.tile);
    const auto share = [](int64_t used, int64_t available) {
      return Json{{"used", used}, {"available", available}};
    };
    resources.push_back({{"tile", {use.tile.column, use.tile.row}},
                         {"kind", name_of(device.kind(use.tile))},
                         {"memory_bytes", share(use.memory_bytes, limits.memory_bytes)},
                         {"input_channels", share(use.input_channels, limits.channels)},
                         {"output_channels", share(use.output_channels, limits.channels)},
                         {"descriptors", share(use.descriptors, limits.descriptors)},
                         {"locks", share(use.locks, limits.locks)}});
  }
  // Kernels that keep state cannot be copied, so they limit what more copies could gain.
  Json limited_by = Json::array();
  for (const Node& node : design.graph->nodes) {
    if (node.kind == NodeKind::Kernel && !node.kernel.stateless && !node.kernel.is_generated)
      limited_by.push_back(node.name);
  }
  Json whole = {{"device", device.name},
                {"columns", design.bundle.manifest.columns},
                {"configurations", design.configurations.size()},
                {"tiles", tiles},
                {"stream_hops", stream_hops},
                {"resources", resources},
                {"instruction_bytes", instruction_bytes},
                {"host_bytes", host_bytes_of(timing, device)},
                {"copied_bytes", copied_bytes_of(design)},
                {"storage", storage_of(design)},
                {"estimate", to_json(timing)},
                {"replication", {{"copies", design.copies}, {"limited_by_stateful", limited_by}}},
                {"unchecked", unchecked_sizes(design.bundle, warnings)}};
  if (const std::optional<CodeBudget> code = code_budget(design))
    whole["operator_code"] = {{"kernel_bytes", code->kernel_bytes},
                              {"program_bytes", code->program_bytes},
                              {"table_bytes", code->table_bytes},
                              {"available", code->available},
                              {"margin", kCodeMargin},
                              {"fits", code->fits()}};
  return whole.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string report(const GeneratedDesign& design) { return report_with(design, {}); }
std::string report(const Design& design) { return report_with(design, design.warnings); }

}  // namespace tilewright
