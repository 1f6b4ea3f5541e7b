// A part of the array that runs a sequence of its own, and can say why it has stopped: a core, a DMA channel
// or the sequencer.
#pragma once

#include <string>

#include "simulator/engine/scheduler.h"
#include "support/error.h"

namespace tilewright::simulation {

class Agent;
class StreamEnd;

// At most one of `lock`, `end` and `reason` is set.
struct Wait {
  std::string who;       // "'add_0' on (0, 2)"
  SourceLocation where;  // in the user's callgraph, if that is known
  const Lock* lock = nullptr;
  const StreamEnd* end = nullptr;  // the agent's own, which waits for the rest of its stream
  std::string reason;              // "has no task"
  const Agent* on = nullptr;       // who could remove the reason, if anyone
  bool is_core = false;
};

class Agent : public Actor {
 public:
  // Only while the array is quiet.
  virtual Wait current_wait() const = 0;
  // Whether it would ever release `lock`, as far as it can tell.
  virtual bool releases(const Lock& /*lock*/) const { return false; }

 protected:
  ~Agent() = default;
};

}  // namespace tilewright::simulation
