// In: a traced graph, and its kernels' sources. Out: the counted cycles of each kernel that declares none,
// for each line that calls it. A few firings stand for the rest (runtime/counting/sampling.h).
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "graph/graph.h"

namespace tilewright {

using KernelCosts = std::map<std::string, std::vector<CountedFiring>>;  // by the node's name

// Counting takes a second build of each kernel, and runs it. So it waits until someone asks.
using CostSource = std::function<const KernelCosts&()>;

// `sources` are in the order of number_sources(). Any thread may ask the result.
CostSource counted_on_demand(std::shared_ptr<const Graph> graph, std::vector<SourceTree> sources,
                             int architecture);
CostSource known_costs(KernelCosts costs = {});

// Into the manifest of each configuration.
void add_costs(Bundle& bundle, const KernelCosts& costs);

}  // namespace tilewright
