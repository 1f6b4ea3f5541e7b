// In: one kernel's sources. Out: that kernel as a plain function, in a worker process of its own, with
// buffers of any size. Its statics last from call to call, until one fails. A forked child gets a worker of
// its own, with fresh statics.
#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "runtime/options.h"
#include "support/source_tree.h"

namespace tilewright {

struct FunctionArgument {
  ParameterRole role = ParameterRole::Input;
  // A buffer, or a scalar's bytes as encode_scalar gives them. Only an output is written to.
  std::span<std::byte> bytes;
};

// A firing's ends of the cascade.
struct CascadeWords {
  std::optional<std::span<const std::byte>> received;  // nothing if no kernel feeds it
  bool sends = false;
};

class KernelProcess {
 public:
  // Only the time limit and the printer of `options` apply.
  KernelProcess(std::string name, const std::vector<std::string>& parameters, SourceTree source,
                int architecture, const RunnerOptions& options = {});
  ~KernelProcess();

  // One argument for each parameter. The kernel sees buffers aligned to 64 bytes. Returns what it has
  // put on the cascade. Throws KernelFault.
  std::vector<std::byte> call(std::span<const FunctionArgument> arguments, const CascadeWords& cascade = {});

 private:
  struct Connection;
  Connection& connection();

  Bundle bundle_;  // describes the kernel, and configures nothing
  int architecture_;
  RunnerOptions options_;
  // Owned, unless it was inherited: a thread of the parent may have left that one half changed.
  std::atomic<Connection*> connection_;
};

}  // namespace tilewright
