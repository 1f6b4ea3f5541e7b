#include "graph/firings_macro.h"

namespace tilewright {

void define_firings(Graph& graph) {
  const std::string macro = "TILEWRIGHT_FIRINGS";
  for (Node& node : graph.nodes) {
    if (node.kind != NodeKind::Kernel || node.kernel.type->source.text.find(macro) == std::string::npos)
      continue;
    auto type = std::make_shared<KernelType>(*node.kernel.type);
    type->source.defines.try_emplace(macro, std::to_string(node.firings));
    node.kernel.type = std::move(type);
  }
}

}  // namespace tilewright
