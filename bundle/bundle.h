// A compiled application, as a plain value.
// In: a Bundle. Out: the bytes of an xclbin, the same on every machine; and the way back, also from the
// xclbins of Riallto and MLIR-AIE. docs/bundle-format.md describes the file.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "bundle/core_program.h"
#include "bundle/host/host_program.h"
#include "bundle/instructions/transaction.h"
#include "bundle/manifest.h"
#include "support/shared_bytes.h"
#include "support/source_tree.h"

namespace tilewright {

// How the host calls the xclbin's kernel.
enum class ArgumentConvention {
  Current,  // opcode, instructions, their count, buffers
  Riallto,  // instructions, their count, buffers
};

// What reading a file found out about it. Writing ignores this.
struct Provenance {
  // Whether it has the "tw." sections, which come all together or not at all.
  bool has_own_sections = true;
  // The configuration or the instructions are not those that the file was written with. It can be
  // inspected, but is not sound.
  bool altered = false;
  std::array<uint8_t, 16> uuid{};
  std::string kernel;  // the name to give XRT
  ArgumentConvention convention = ArgumentConvention::Current;
  int declared_buffers = 0;
  int other_kernels = 0;             // in the same file, with configurations that were not read
  std::vector<std::string> kernels;  // the names of all
  bool is_kernel_chosen = false;
};

struct Bundle {
  Manifest manifest;
  std::vector<CoreProgram> programs;
  std::vector<SourceTree> sources;
  std::vector<Command> configuration;     // applied once, at load
  std::vector<Instruction> instructions;  // run at every call
  Provenance origin;
  HostProgram host;
  std::vector<PlacedBytes> constants;  // in private memory, in order
  // The configurations that follow in each call. Each has the same arrays, sources and width, and no `later`.
  std::vector<Bundle> later;

  // This one, and then the later ones.
  std::vector<const Bundle*> configurations() const;
  // What the NPU is handed. Without a host program, that is the manifest's buffers as they are.
  std::vector<NpuBuffer> npu_buffers() const;
  // Of the memory that all configurations share.
  int64_t carried_bytes() const;

  // Whether the file stores its manifest. If not, `manifest` is inferred from the XRT sections and the
  // instructions: it has no instances or names, and of each buffer only the bytes that a call reaches.
  bool has_manifest() const { return origin.has_own_sections; }
  // Whether `programs` and `sources` tell what every core does. If not, only its machine code does.
  bool has_core_programs() const { return origin.has_own_sections; }
  // A file without our sections has none until some are attached.
  bool has_instructions() const { return origin.has_own_sections || !instructions.empty(); }

  // An inferred partition may also take the columns before Device::first_column, and then this has them too.
  const Device& device() const;
  // Whether the manifest names a device that has its columns.
  bool fits_its_device() const;
  // Without a manifest, only the instructions name the device. Until they are attached, the oldest that fits
  // is assumed.
  bool is_device_assumed() const;
};

// Both throw BundleError: writing only for a bundle past the limits of bundle/limits.h. Reading checks the
// container and its checksums; what the contents mean is for the validator.
std::string write_xclbin(const Bundle& bundle);
Bundle read_xclbin(std::string_view bytes);
// The same, but the bundle's constants stay where they are in the file. `kernel` chooses among those of a
// merged xclbin.
Bundle read_shared_xclbin(const SharedBytes& file, std::string_view kernel = {});

// What a back end loads: all that the runner itself does not keep.
Bundle without_constants(Bundle bundle);

// The bytes of an xclbin or a file of instructions. Refuses one past the size limit without reading it.
std::string read_bundle_file(const std::filesystem::path& path);

// The instructions as the firmware takes them, and as the text of NAME.seq.
std::vector<uint32_t> instruction_words(const Bundle& bundle);
std::string write_seq(const Bundle& bundle);

// Replaces the instructions by those of a .seq or insts.bin file, and infers the manifest anew if the file
// stores none. Throws BundleError.
void attach_instructions(Bundle& bundle, std::string_view file);

}  // namespace tilewright
