#include "codegen/link.h"

#include <algorithm>
#include <map>

#include "codegen/graph_kernels.h"
#include "codegen/native/machine_code.h"
#include "support/text.h"

namespace tilewright {
namespace {

// Sizes move with the mapping, as a core's own program does, so one more may not be enough.
constexpr int kMaxRemaps = 6;

// Whether anything grew. A kernel's own `stack_bytes` still overrules its need.
bool grow(std::vector<KernelMemory>& needs, std::span<const CoreExcess> cores) {
  const std::vector<KernelMemory> before = needs;
  for (const auto& [sources, stack_bytes, data_bytes, code_bytes] : cores) {
    for (size_t node = 0; node < needs.size(); ++node) {
      KernelMemory& need = needs[node];
      if (std::ranges::count(sources, need.source) == 0) continue;
      need.stack_bytes = std::max(need.stack_bytes, stack_bytes);
      need.code_bytes = std::max(need.code_bytes, code_bytes);
      if (need.source == sources[0])
        need.constant_bytes = std::max(need.constant_bytes, before[node].constant_bytes + data_bytes);
    }
  }
  return needs != before;
}

void add_chip_prefixes(const Graph& graph, std::vector<SourceTree>& sources) {
  const IdVector<GraphNodeId, int> source_of = number_sources(graph);
  std::map<int, std::string> prefixes;
  for (const GraphNodeId node : graph.nodes.ids()) {
    if (const std::string& prefix = graph.nodes[node].kernel.chip_prefix; !prefix.empty())
      prefixes[source_of[node]] = prefix;
  }
  for (const auto& [source, prefix] : prefixes)
    sources[source].files.at(sources[source].main).insert(0, prefix);
}

std::vector<Diagnostic> link_until_it_fits(GeneratedDesign& design, std::vector<KernelMemory> needs,
                                           const CoreToolchain& toolchain, const Remap& remap) {
  std::optional<GeneratedDesign> remapped;
  for (int remaps = 0;; ++remaps) {
    try {
      // A copy, so that a failure in a later configuration leaves the first as it was.
      Bundle bundle = (remapped ? *remapped : design).bundle;
      const std::vector<SourceTree> sources = bundle.sources;
      add_chip_prefixes(*design.graph, bundle.sources);
      std::vector<Diagnostic> warnings = add_machine_code(bundle, toolchain);
      for (Bundle& next : bundle.later) {
        next.sources = bundle.sources;
        std::ranges::move(add_machine_code(next, toolchain), std::back_inserter(warnings));
        next.sources = sources;
      }
      bundle.sources = sources;
      if (remapped) design = std::move(*remapped);
      design.bundle = std::move(bundle);
      return warnings;
    } catch (const MemoryOverflow& overflow) {
      if (remaps == kMaxRemaps || !grow(needs, overflow.cores())) throw;
      try {
        remapped = remap(needs);
      } catch (const MappingError& refusal) {
        Diagnostic diagnostic = overflow.diagnostic();
        diagnostic.notes.push_back("with room for that, " + refusal.diagnostic().message);
        diagnostic.hint = refusal.diagnostic().hint;
        throw MappingError(std::move(diagnostic), Certainty::NotFound);
      }
      remapped->bundle.sources = design.bundle.sources;
    }
  }
}

// A stored file names no folder of this machine, so of a compiler's line it keeps what follows the position.
std::string reason_to_store(const Diagnostic& failure) {
  constexpr std::string_view kError = "error: ";
  for (const std::string& note : failure.notes) {
    const size_t at = note.find(kError);
    if (at == std::string::npos || note.find('/', at) != std::string::npos) continue;
    return failure.message + ": " + note.substr(at + kError.size());
  }
  return failure.message;
}

}  // namespace

std::vector<Diagnostic> link(GeneratedDesign& design, MemoryNeeds needs, const CoreToolchain& toolchain,
                             const Remap& remap) {
  if (toolchain.peano.empty() && !toolchain.is_required) return {};
  if (design.bundle.programs.empty() && design.bundle.later.empty()) return {};
  try {
    return link_until_it_fits(design, {needs.begin(), needs.end()}, toolchain, remap);
  } catch (const Error& error) {
    if (toolchain.is_required) throw;
    Diagnostic warning = error.diagnostic();
    design.bundle.manifest.machine_code_failure = as_utf8(reason_to_store(warning));
    warning.message = "the xclbin will run only on the simulator: " + warning.message;
    warning.severity = Severity::Warning;
    return {warning};
  }
}

}  // namespace tilewright
