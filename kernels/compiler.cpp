#include "kernels/compiler.h"

#include <algorithm>
#include <array>

#include "device/installed_npu.h"
#include "kernels/analysis/inspection.h"
#include "kernels/build/checked_code.h"
#include "kernels/build/core_semantics.h"
#include "kernels/build/linking.h"
#include "kernels/build/messages.h"
#include "kernels/build/object_entry.h"
#include "kernels/build/workspace.h"
#include "kernels/source/lexer.h"
#include "kernels/source/loop_promises.h"
#include "support/format.h"
#include "support/log.h"
#include "support/system/files.h"
#include "support/system/parallel.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

std::string compile_or_throw(Workspace& workspace, const SourceTree& tree, const HostCodeOptions& options,
                             std::vector<std::string> flags) {
  flags.insert(flags.end(), {"-ferror-limit=10", "-ftemplate-backtrace-limit=6"});
  ProcessResult result = compile_as_core(workspace, options, flags);
  if (!result.succeeded()) throw compile_error(result, tree);
  return std::move(result.errors);
}

// Machine code for the checked module, which the linker must see first, and for the fast one.
std::array<fs::path, 2> generate_code(Workspace& workspace, const SourceTree& tree,
                                      const HostCodeOptions& options, const fs::path& ir) {
  const TwinModules modules = twin_modules(read_file(ir, kMaxEntryBytes));
  std::vector<std::string> fast_flags;
  if (modules.is_fast_optimised) fast_flags = {"-Xclang", "-disable-llvm-passes"};
  const std::array flags = {instrumentation_flags(), fast_flags};
  std::array objects = {workspace.output("checked.o"), workspace.output("fast.o")};
  parallel_for(objects.size(), [&](size_t job) {
    const fs::path module = fs::path(objects[job]).replace_extension(".ll");
    write_file(module, job == 0 ? modules.checked : modules.fast);
    std::vector<std::string> command = workspace.toolchain().command(options);
    command.insert(command.end(), flags[job].begin(), flags[job].end());
    command.insert(command.end(), {"-c", "-o", objects[job], module});
    const ProcessResult result = run_process(command);
    if (!result.succeeded()) throw compile_error(result, tree);
  });
  return objects;
}

CompiledKernel build(const SourceTree& tree, const HostCodeOptions& options, const ObjectEntry& entry) {
  const EntryLock lock(entry.folder());
  if (std::optional<CompiledKernel> built_meanwhile = entry.find()) return *built_meanwhile;

  Workspace workspace(options.checks ? with_loop_checks(tree) : tree, options);
  Inspection inspection(workspace, tree, options);
  const fs::path ir = workspace.output("optimised.ll");
  const std::string printed =
      compile_or_throw(workspace, tree, options, {"-S", "-emit-llvm", "-fno-discard-value-names", "-o", ir});
  const std::array code = generate_code(workspace, tree, options, ir);
  return entry.store(inspection.finish(link_shared_object(workspace, tree, options, code), printed));
}

// `sources` is empty, or has what each tree was packed from, so that an error can name its kernel.
std::vector<CompiledKernel> compile_trees(std::span<const SourceTree> trees, const HostCodeOptions& options,
                                          std::span<const KernelSource> sources) {
  std::vector<CompiledKernel> kernels(trees.size());
  std::vector<std::pair<size_t, ObjectEntry>> absent;
  for (size_t i = 0; i < trees.size(); ++i) {
    ObjectEntry entry(trees[i], options);
    if (std::optional<CompiledKernel> found = entry.find()) {
      kernels[i] = std::move(*found);
    } else {
      absent.emplace_back(i, std::move(entry));
    }
  }
  if (!absent.empty()) log(LogLevel::Info, "compiling " + counted(std::ssize(absent), "kernel"));
  parallel_for(absent.size(), [&](size_t job) {
    const auto& [index, entry] = absent[job];
    try {
      kernels[index] = build(trees[index], options, entry);
    } catch (const KernelError& error) {
      if (sources.empty()) throw;
      throw KernelError(naming_kernel(error.diagnostic(), sources[index].entry), error.builtin());
    }
  });
  return kernels;
}

}  // namespace

CompiledKernel compile_for_host(const SourceTree& tree, const HostCodeOptions& options) {
  return compile_for_host(std::span(&tree, 1), options).front();
}

std::vector<CompiledKernel> compile_for_host(std::span<const SourceTree> trees,
                                             const HostCodeOptions& options) {
  return compile_trees(trees, options, {});
}

std::vector<BuiltKernel> build_kernels(std::span<const KernelSource> sources,
                                       const HostCodeOptions& options) {
  std::vector<SourceTree> trees;
  trees.reserve(sources.size());
  for (const KernelSource& source : sources) trees.push_back(package(source, options.architecture));
  const std::vector<CompiledKernel> compiled = compile_trees(trees, options, sources);
  std::vector<BuiltKernel> built;
  built.reserve(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    std::vector<Diagnostic> warnings = warnings_for(sources[i], trees[i], compiled[i]);
    built.push_back({std::move(trees[i]), compiled[i], std::move(warnings)});
  }
  return built;
}

std::pair<BuiltKernel, HostCodeOptions> build_alone(const KernelSource& source) {
  const auto build_for = [&](const Device& device) {
    const HostCodeOptions options{.architecture = device.architecture};
    return std::pair(build_kernels({&source, 1}, options).front(), options);
  };
  const Device& preferred = default_device();
  try {
    return build_for(preferred);
  } catch (const KernelError& error) {
    if (std::ranges::none_of(error.diagnostic().notes, is_refusal_by_device)) throw;
    for (const Device& device : Device::all()) {
      try {
        if (device.architecture != preferred.architecture) return build_for(device);
      } catch (const KernelError& other) {
        log(LogLevel::Debug, format("for {}, {}", device.name, other.diagnostic().message));
      }
    }
    throw;
  }
}

std::string assembly_listing(const SourceTree& tree, const HostCodeOptions& options) {
  return remembered(Toolchain::current()->key("listings", options).add(tree), [&] {
    Workspace workspace(tree, options);
    const fs::path listing = workspace.output("kernel.s");
    compile_or_throw(workspace, tree, options,
                     {"-S", "-g0", "-fno-asynchronous-unwind-tables", "-o", listing});
    return read_file(listing, kMaxEntryBytes);
  });
}

std::optional<SourceLocation> locate(const SourceTree& tree, const HostCodeOptions& options,
                                     uint64_t offset) {
  const std::shared_ptr<const Toolchain> toolchain = Toolchain::current();
  fs::path reader = toolchain->program("llvm-addr2line");
  if (reader.empty()) reader = toolchain->program("addr2line");
  if (reader.empty()) return std::nullopt;
  // One line for each inlined call, innermost first.
  const std::string calls =
      run_process({reader, "-i", "-e", compile_for_host(tree, options).object, format("{:#x}", offset)})
          .output;
  for (const std::string_view call : lines_of(calls)) {
    if (std::optional<SourceLocation> location = named_location(call, tree)) return location;
  }
  return std::nullopt;
}

}  // namespace tilewright
