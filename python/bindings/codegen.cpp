// Mapping and compiling a traced graph, as Python sees them.
#include <pybind11/stl.h>

#include <set>

#include "codegen/compile.h"
#include "codegen/generate/generate.h"
#include "codegen/mlir.h"
#include "codegen/mlir/mlir_gaps.h"
#include "codegen/native/code_budget.h"
#include "codegen/watchdog.h"
#include "graph/graph_json.h"
#include "python/bindings/bindings.h"
#include "python/bindings/tracing/proxy_tracer.h"
#include "support/text.h"

namespace tilewright::python {
namespace {

struct BuildOptions {
  MappingOptions mapping;
  std::optional<int> copies;
};

MappedGraph map_traced(const TracedGraph& traced, const BuildOptions& options) {
  const LongWork work;
  return map_to_describe(traced.graph, options.mapping, options.copies);
}

Design compile_traced(const TracedGraph& traced, const BuildOptions& options,
                      std::optional<bool> machine_code) {
  const LongWork work;
  CoreToolchain toolchain = machine_code == false ? CoreToolchain() : CoreToolchain::from_environment();
  toolchain.is_required = machine_code == true;
  return compile(traced.graph, options.mapping, options.copies, toolchain);
}

// KernelFacts, in a form that pickles.
using PlainNeed = std::tuple<int64_t, int64_t, int64_t, int, bool, bool>;

using PlainCost = std::tuple<std::string, int, int64_t, int64_t, int64_t, bool>;
using PlainFacts = std::pair<std::vector<PlainNeed>, std::vector<PlainCost>>;

PlainFacts plain_facts(const TracedGraph& traced, const std::string& device) {
  const LongWork work;
  const KernelFacts facts = kernel_facts(traced.graph, Device::named(device));
  PlainFacts plain;
  for (const KernelMemory& need : facts.needs)
    plain.first.emplace_back(need.stack_bytes, need.static_bytes, need.constant_bytes, need.source,
                             need.pads_outputs, need.keeps_state);
  for (const auto& [name, lines] : facts.costs()) {
    for (const auto& [line, cycles, macs, paired, is_bound] : lines)
      plain.second.emplace_back(name, line, cycles, macs, paired, is_bound);
  }
  return plain;
}

std::string report_of(const std::string& graph, const PlainFacts& plain, const BuildOptions& options) {
  std::vector<KernelMemory> needs;
  needs.reserve(plain.first.size());
  for (const auto& [stack, statics, constants, source, pads, keeps_state] : plain.first)
    needs.push_back({stack, statics, constants, source, pads, keeps_state});
  KernelCosts costs;
  for (const auto& [name, line, cycles, macs, paired, is_bound] : plain.second)
    costs[name].push_back({line, cycles, macs, paired, is_bound});
  return report(map_and_generate(std::make_shared<const Graph>(deserialize_graph(graph)), options.mapping,
                                 options.copies, needs, observe_nothing, known_costs(std::move(costs))));
}

std::vector<std::pair<int, int>> tiles_of(const MappedGraph& design) {
  std::vector<std::pair<int, int>> tiles;
  tiles.reserve(design.graph->nodes.size());
  for (const Tile tile : design.tiles()) tiles.emplace_back(tile.column, tile.row);
  return tiles;
}

py::dict host_channels_of(const MappedGraph& design) {
  py::dict channels;
  const Mapping& mapping = design.mapping();
  for (const HostStream& stream : mapping.host_streams) {
    if (stream.store) continue;
    const Channel channel = mapping.layout_of(stream).channel->channel;
    std::set<std::string> names;
    for (const HostMove& move : stream.moves) {
      if (move.view.buffer) names.insert(mapping.schedule->graph->buffers[move.view.buffer].name);
    }
    channels[py::make_tuple(channel.tile.column, stream.writes(), channel.number)] = names;
  }
  return channels;
}

py::dict kernels_of(const Design& design) {
  py::dict was_cached;
  for (const KernelBuild& kernel : design.kernels) {
    const py::str entry(kernel.entry);
    if (!kernel.was_cached || !was_cached.contains(entry)) was_cached[entry] = kernel.was_cached;
  }
  return was_cached;
}

py::dict times_of(const Design& design) {
  py::dict seconds;
  for (const StageTime& time : design.times) seconds[py::str(time.stage)] = time.seconds;
  return seconds;
}

}  // namespace

void bind_codegen(py::module_ module) {
  py::class_<BuildOptions>(module, "BuildOptions")
      .def(py::init(
          [](std::string device, std::optional<int> columns, uint64_t seed, std::optional<int> copies) {
            return BuildOptions{{std::move(device), columns, seed}, copies};
          }));

  py::class_<MappedGraph>(module, "MappedGraph")
      .def("graph", [](const MappedGraph& self,
                       const TracedGraph& traced) { return TracedGraph{self.graph, traced.trails}; })
      .def("tiles", &tiles_of)
      .def("bundle_to_draw",
           [](const MappedGraph& self) { return generate_without_instructions(self.mapping()); })
      .def("host_channels", &host_channels_of)
      .def("riallto_mlir", [](const MappedGraph& self) { return as_utf8(riallto_mlir(self)); });

  py::class_<Design, MappedGraph>(module, "CompiledDesign")
      .def("mlir_aie_project",
           [](const Design& self) {
             py::dict files;
             for (const auto& [path, bytes] : mlir_aie_project(self))
               files[py::bytes(path)] = py::bytes(bytes);
             return files;
           })
      .def("xclbin", [](const Design& self) { return self.xclbin; })
      .def("counted", &Design::counted, py::call_guard<LongWork>())
      .def("counted_xclbin", &counted_xclbin, py::call_guard<LongWork>())
      .def("code_budget_warning", [](const Design& self) { return code_budget_warning(self); })
      .def(
          "watchdog_warning", [](const Design& self) { return watchdog_warning(self, self.costs()); },
          py::call_guard<LongWork>())
      .def("seq", [](const Design& self) { return write_seq(self.bundle); })
      .def("report", py::overload_cast<const Design&>(&report), py::call_guard<LongWork>())
      .def("kernels", &kernels_of)
      .def("architecture", [](const Design& self) { return self.mapping().device->architecture; })
      .def("times", &times_of)
      .def("warnings", [](const Design& self) { return self.warnings; });

  module.def("fingerprint", [](const TracedGraph& traced) { return fingerprint(*traced.graph); });
  module.def("serialize", [](const TracedGraph& traced) { return py::bytes(serialize(*traced.graph)); });
  module.def("refuse_partial_words", [](const TracedGraph& traced) { refuse_partial_words(*traced.graph); });
  module.def("kernel_facts", &plain_facts);
  module.def("report_of", &report_of, py::call_guard<LongWork>());
  module.def("map_to_describe", &map_traced);
  module.def("compile", &compile_traced);
}

}  // namespace tilewright::python
