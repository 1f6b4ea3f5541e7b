#include "codegen/compile.h"

#include <algorithm>

#include "codegen/array_setup.h"
#include "codegen/core_programs.h"
#include "codegen/graph_kernels.h"
#include "codegen/instructions.h"
#include "codegen/manifest_of_mapping.h"
#include "codegen/native/machine_code.h"
#include "codegen/watchdog.h"
#include "validator/validator.h"

namespace tilewright {

Bundle sketch(const Mapping& mapping) {
  return {.manifest = manifest_of(mapping),
          .programs = core_programs(mapping),
          .configuration = array_setup(mapping)};
}

Bundle generate(const Mapping& mapping) {
  Bundle bundle = sketch(mapping);
  bundle.instructions = host_instructions(mapping, bundle.manifest);
  return bundle;
}

std::vector<KernelMemory> memory_needs(const Graph& graph, const Device& device) {
  return memory_needs(build_graph_kernels(graph, device));
}

Design compile(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
               std::optional<int> copies, const CoreToolchain& toolchain) {
  Stopwatch clock;
  check_complete(*graph);
  GraphKernels kernels = build_graph_kernels(*graph, Device::named(options.device));
  clock.lap("kernels");

  Design design = arrange(graph, options, copies, memory_needs(kernels));
  clock.lap("map");

  design.warnings = design.graph->warnings;
  std::vector<Diagnostic> unknown_stacks = stack_warnings(*graph, kernels);
  attach_kernels(design, std::move(kernels));
  std::ranges::move(add_machine_code(design.bundle, toolchain), std::back_inserter(design.warnings));
  // The chip's compiler, where there is one, has had its own say on stacks.
  if (!design.bundle.manifest.has_machine_code)
    std::ranges::move(unknown_stacks, std::back_inserter(design.warnings));
  design.xclbin = write_xclbin(design.bundle);
  clock.lap("generate");

  // What is checked is what was encoded, not what was meant.
  require_sound(read_xclbin(design.xclbin));
  if (std::optional<Diagnostic> warning = watchdog_warning(design))
    design.warnings.push_back(std::move(*warning));
  clock.lap("validate");
  design.times = clock.laps();
  return design;
}

}  // namespace tilewright
