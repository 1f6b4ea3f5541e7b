// In: kernels' sources. Out: self-contained source trees, and shared objects for this machine in the cache.
//
// Failures throw KernelError, with Clang's messages at the user's own lines. Nothing here runs a kernel.
// Every function may be called from several threads and processes at once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/architecture.h"
#include "graph/kernel_type.h"
#include "kernels/compiled_kernel.h"
#include "kernels/source/package.h"
#include "support/error.h"
#include "support/source_tree.h"

namespace tilewright {

struct HostCodeOptions {
  int architecture = kBaseArchitecture;  // Device::architecture
  bool checks = false;                   // turns on the AIE API's checks, and optimises the checked code
};

struct BuiltKernel {
  SourceTree tree;
  CompiledKernel compiled;
  std::vector<Diagnostic> warnings;
};

CompiledKernel compile_for_host(const SourceTree& tree, const HostCodeOptions& options);
// In parallel, with the results in the order of `trees`.
std::vector<CompiledKernel> compile_for_host(std::span<const SourceTree> trees,
                                             const HostCodeOptions& options);

// Packs and compiles in parallel, with the results in the order of `sources`.
std::vector<BuiltKernel> build_kernels(std::span<const KernelSource> sources, const HostCodeOptions& options);

// For a kernel that is built or called by itself: for the default device, or else for one that has what that
// device lacks. The second part is the one that it was built for.
std::pair<BuiltKernel, HostCodeOptions> build_alone(const KernelSource& source);

// This machine's assembly for a kernel.
std::string assembly_listing(const SourceTree& tree, const HostCodeOptions& options);

// The user's file, line and text for the code at `offset` from the start of a loaded kernel, if it is the
// user's code or was inlined into it. For a return address, pass one less. Starts programs: call it after
// the fault, and outside the process that faulted.
std::optional<SourceLocation> locate(const SourceTree& tree, const HostCodeOptions& options, uint64_t offset);

}  // namespace tilewright
