#include "codegen/native/peano.h"

#include <algorithm>

#include "codegen/native/peano_flags.h"
#include "kernels/build/cache.h"
#include "kernels/build/messages.h"
#include "kernels/build/workspace.h"
#include "support/elf.h"
#include "support/format.h"
#include "support/installation.h"
#include "support/system/files.h"

namespace tilewright::native {
namespace fs = std::filesystem;
namespace {

constexpr int64_t kMaxObjectBytes = 64 << 20;
constexpr std::string_view kApiHeader = "aie_api/aie.hpp";

std::string stamp(const fs::path& file) {
  return format("{} {}", fs::file_size(file), fs::last_write_time(file).time_since_epoch().count());
}

KernelError unusable(std::string message, std::string note) {
  return KernelError({.id = "peano-unusable",
                      .message = std::move(message),
                      .notes = {std::move(note)},
                      .hint = "check that PEANO_INSTALL_DIR names a release of llvm-aie"});
}

ProcessResult run_compiler(const std::vector<std::string>& command, const fs::path& folder) {
  try {
    return run_process(command, folder);
  } catch (const fs::filesystem_error& error) {
    throw unusable("the compiler for the NPU does not start", error.code().message());
  }
}

// Checked here, so that what a wrong compiler wrote does not enter the cache.
std::string read_output(const fs::path& path) {
  std::string reason = "it wrote no file";
  try {
    if (exists(path)) {
      std::string bytes = read_file(path, kMaxObjectBytes);
      if (Elf32(bytes).symbol_table().sh_type == SHT_SYMTAB) return bytes;
      reason = "it has no symbol table";
    }
  } catch (const BundleError& error) {
    reason = error.diagnostic().message;
  }
  throw unusable("the compiler for the NPU wrote no whole, little-endian, 32-bit ELF file", reason);
}

}  // namespace

Peano::Peano(const CoreToolchain& toolchain, const Device& device) {
  const auto incomplete = [](std::string message, std::string hint) {
    return KernelError({.id = "peano-incomplete", .message = std::move(message), .hint = std::move(hint)});
  };
  if (toolchain.peano.empty()) {
    throw incomplete(
        "PEANO_INSTALL_DIR is not set",
        "install a release of https://github.com/Xilinx/llvm-aie, and set it to the llvm-aie folder");
  }
  const fs::path clang = fs::absolute(toolchain.peano) / "bin/clang++";
  if (!find_program(clang.string()))
    throw incomplete("PEANO_INSTALL_DIR has no bin/clang++", "set it to the folder that does");
  const fs::path api = toolchain.aie_api.empty() ? fs::path() : fs::absolute(toolchain.aie_api);
  if (std::error_code absent; api.empty() || !is_regular_file(api / kApiHeader, absent)) {
    throw incomplete(
        "AMD's AIE API headers were not found",
        "clone https://github.com/Xilinx/aie_api, and set TILEWRIGHT_AIE_API to its include folder");
  }
  command_ = core_flags(device);
  command_.insert(command_.begin(), clang);
  // Our own folder comes last, for MLIR-AIE's aie_kernel_utils.h.
  command_.insert(command_.end(), {"-I", api, "-idirafter", resource_directory() / "include"});
  installation_ = format("{} {} {}", version(), stamp(clang), stamp(api / kApiHeader));
}

std::string Peano::run(const SourceTree& files, std::vector<std::string> arguments,
                       std::string_view failure) const {
  arguments.insert(arguments.begin(), command_.begin(), command_.end());
  return remembered(CacheKey("npu").add(installation_).add(join(arguments, "\n")).add(files), [&] {
    const ScratchFolder scratch;
    write_tree(files, scratch.path() / "sources");
    std::vector<std::string> links;
    const auto build = [&](const std::string& file, const std::vector<std::string>& flags,
                           const std::string& output) {
      std::vector<std::string> command = arguments;
      command.insert(command.end(), flags.begin(), flags.end());
      command.insert(command.end(), {"./" + file, "-o", output});
      const ProcessResult result = run_compiler(command, scratch.path() / "sources");
      if (result.succeeded()) return;
      const Diagnostic errors = compile_error(result, files).diagnostic();
      throw KernelError(
          {.id = "peano-build",
           .message = std::string(failure),
           .where = errors.where,
           .notes = errors.notes,
           .hint = "keep to what the NPU's cores offer; `tilewright doctor` checks Peano itself"},
          Builtin::CalledProcess);
    };
    for (const std::string& unit : files.other_units()) {
      build(unit, {"-emit-llvm"}, format("../{}.bc", unit));
      std::ranges::move(link_unit_flags(format("../{}.bc", unit)), std::back_inserter(links));
    }
    build(files.main, links, "../result");
    return read_output(scratch.path() / "result");
  });
}

std::string Peano::compile(const SourceTree& kernel, std::string_view name) const {
  std::vector<std::string> arguments = prelude_flags(kernel);
  arguments.emplace_back("-c");
  return run(kernel, arguments, format("Peano cannot compile '{}' for the NPU", name));
}

std::string Peano::link(const std::string& main, const std::string& script,
                        std::span<const std::string> objects, std::string_view name) const {
  SourceTree files{"main.cpp", {{"main.cpp", main}, {"core.ld", script}}};
  std::vector<std::string> arguments = {"-fno-unroll-loops", "-Wl,-T,core.ld,--gc-sections,--emit-relocs"};
  for (size_t index = 0; index < objects.size(); ++index)
    files.files[arguments.emplace_back(format("kernel{}.o", index))] = objects[index];
  return run(files, arguments, format("Peano cannot link {}", name));
}

}  // namespace tilewright::native
