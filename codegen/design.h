// What the compiler's stages give, in order. Each adds to the one before, and has every field filled.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "codegen/kernel_costs.h"
#include "codegen/stage_clock.h"
#include "graph/graph.h"
#include "placer/mapping.h"

namespace tilewright {

// One way to build a graph.
struct BuildRequest {
  std::shared_ptr<const Graph> graph;  // as traced
  MappingOptions options;
  int copies = 1;
};

struct MappedGraph {
  std::shared_ptr<const Graph> graph;  // with its copies, if it was replicated
  int copies = 1;
  std::vector<Mapping> configurations;  // that a call goes through; nearly always one

  const Mapping& mapping() const { return configurations.front(); }
  // By node of `graph`: where it first works.
  IdVector<GraphNodeId, Tile> tiles() const;
};

// Enough to tell what the array does and how long it takes. The bundle has no kernels' sources yet.
struct GeneratedDesign : MappedGraph {
  Bundle bundle;
  CostSource costs = known_costs();

  // The bundle, with its kernels' cycles in it. The first use counts them.
  Bundle counted() const;
};

struct KernelBuild {
  std::string entry;
  bool was_cached = false;
};

struct Design : GeneratedDesign {
  SharedBytes xclbin;                // without the counts: counted_xclbin() has them
  std::vector<KernelBuild> kernels;  // one for each distinct source
  std::vector<Diagnostic> warnings;
  std::vector<StageTime> times;
};

}  // namespace tilewright
