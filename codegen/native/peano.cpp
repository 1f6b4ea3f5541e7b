#include "codegen/native/peano.h"

#include "kernels/build/cache.h"
#include "kernels/build/messages.h"
#include "kernels/build/workspace.h"
#include "support/elf.h"
#include "support/format.h"
#include "support/installation.h"
#include "support/system/files.h"
#include "support/text.h"

namespace tilewright::native {
namespace fs = std::filesystem;
namespace {

constexpr int64_t kMaxObjectBytes = 64 << 20;
constexpr std::string_view kApiHeader = "aie_api/aie.hpp";
constexpr std::string_view kWithoutPeano = "to build for the simulator alone, unset PEANO_INSTALL_DIR";

std::string stamp(const fs::path& file) {
  return format("{} {}", fs::file_size(file), fs::last_write_time(file).time_since_epoch().count());
}

// Checked here, so that what a wrong compiler wrote does not enter the cache.
std::string read_output(const fs::path& path) {
  std::string bytes = read_file(path, kMaxObjectBytes);
  std::string reason = "it has no symbol table";
  try {
    if (Elf32(bytes).symbol_table().sh_type == SHT_SYMTAB) return bytes;
  } catch (const BundleError& error) {
    reason = error.diagnostic().message;
  }
  throw KernelError({.id = "peano-unusable",
                     .message = "the compiler for the NPU wrote no whole, little-endian, 32-bit ELF file",
                     .notes = {reason},
                     .hint = "check that PEANO_INSTALL_DIR names a release of llvm-aie"});
}

}  // namespace

std::optional<Peano> Peano::find(const CoreToolchain& toolchain, const Device& device,
                                 std::vector<Diagnostic>& warnings) {
  if (toolchain.peano.empty()) return std::nullopt;
  const fs::path clang = fs::absolute(toolchain.peano) / "bin/clang++";
  const fs::path api = toolchain.aie_api.empty() ? fs::path() : fs::absolute(toolchain.aie_api);

  const bool has_clang = find_program(clang.string()).has_value();
  if (std::error_code absent; has_clang && !api.empty() && is_regular_file(api / kApiHeader, absent))
    return Peano(clang, api, device);
  warnings.push_back({.id = "peano-incomplete",
                      .message = "the xclbin gets no machine code for the NPU: " +
                                 (has_clang ? "AMD's AIE API headers were not found"
                                            : format("there is no '{}'", as_utf8(clang.string()))),
                      .hint = has_clang
                                  ? format("set TILEWRIGHT_AIE_API to the folder that holds {}", kApiHeader)
                                  : "set PEANO_INSTALL_DIR to the folder that holds bin/clang++",
                      .severity = Severity::Warning});
  return std::nullopt;
}

Peano::Peano(const fs::path& clang, const fs::path& api, const Device& device)
    : command_{clang, format("--target={}-none-unknown-elf", device.core_name), "-O2", "-std=c++20",
               "-DNDEBUG", "-w",
               // Keeps aie.hpp from including <adf.h>, which only Vitis has.
               "-D__AIE_API_AIE_ADF_HPP__",
               // As on the simulator.
               "-fwrapv", "-fno-strict-aliasing", "-fsigned-char", "-ffp-contract=off",
               // There is no C++ run-time library, and a program never ends.
               "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-c++-static-destructors",
               "-fuse-init-array", "-ffunction-sections", "-fdata-sections", "-fstack-size-section", "-I",
               api,
               // Our own folder comes last, for MLIR-AIE's aie_kernel_utils.h.
               "-idirafter", resource_directory() / "include"},
      installation_(format("{} {} {}", version(), stamp(clang), stamp(api / kApiHeader))) {}

std::string Peano::run(const SourceTree& files, const std::vector<std::string>& arguments,
                       std::string_view failure) const {
  std::vector<std::string> command = command_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.insert(command.end(), {"./" + files.main, "-o", "../result"});
  return remembered(CacheKey("npu").add(installation_).add(join(command, "\n")).add(files), [&] {
    const ScratchFolder scratch;
    write_tree(files, scratch.path() / "sources");
    const ProcessResult result = run_process(command, scratch.path() / "sources");
    if (result.succeeded()) return read_output(scratch.path() / "result");
    const Diagnostic errors = compile_error(result, files).diagnostic();
    throw KernelError({.id = "peano-build",
                       .message = std::string(failure),
                       .where = errors.where,
                       .notes = errors.notes,
                       .hint = format("keep to what the NPU's cores offer; {}", kWithoutPeano)},
                      Builtin::CalledProcess);
  });
}

std::string Peano::compile(const SourceTree& kernel, std::string_view name) const {
  return run(kernel, {"-c", "-include", "stdint.h"}, format("Peano cannot compile '{}' for the NPU", name));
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
