// In: a traced Graph. Out: its `call_order`, by Riallto's rule.
#pragma once

#include "graph/graph.h"

namespace tilewright {

void set_call_order(Graph& graph);

}  // namespace tilewright
