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
#include "bundle/instructions/transaction.h"
#include "bundle/manifest.h"
#include "support/source_tree.h"

namespace tilewright {

// How the host calls the xclbin's kernel.
enum class ArgumentConvention {
  Current,  // opcode, instructions, their count, buffers
  Riallto,  // instructions, their count, buffers
};

// What reading a file found out about it. Writing ignores this.
struct Provenance {
  // Another tool wrote it. Then the manifest has only `application`, `device`, `columns` and
  // `has_machine_code`, and there are no programs or sources, nor instructions until some are attached.
  bool foreign = false;
  // The configuration or the instructions are not those that the file was written with. It can be
  // inspected, but is not sound.
  bool altered = false;
  std::array<uint8_t, 16> uuid{};
  std::string kernel;  // the name to give XRT
  ArgumentConvention convention = ArgumentConvention::Current;
  int declared_buffers = 0;
  int other_kernels = 0;  // in the same file, with configurations that were not read
};

struct Bundle {
  Manifest manifest;
  std::vector<CoreProgram> programs;
  std::vector<SourceTree> sources;
  std::vector<Command> configuration;     // applied once, at load
  std::vector<Instruction> instructions;  // run at every call
  Provenance origin;

  // Another tool's design may also take the columns before Device::first_column, and then this has them too.
  const Device& device() const;
  // Whether the manifest names a device that has its columns.
  bool fits_its_device() const;
  // Another tool's file names its device only in its instructions; until then, the manifest has the oldest
  // that fits.
  bool is_device_assumed() const;
};

// Both throw BundleError: writing only for a bundle past the limits of bundle/limits.h. Reading checks the
// container and its checksums; what the contents mean is for the validator.
std::string write_xclbin(const Bundle& bundle);
Bundle read_xclbin(std::string_view bytes);

// The bytes of an xclbin or a file of instructions. Refuses one past the size limit without reading it.
std::string read_bundle_file(const std::filesystem::path& path);

// The instructions as the firmware takes them, and as the text of NAME.seq.
std::vector<uint32_t> instruction_words(const Bundle& bundle);
std::string write_seq(const Bundle& bundle);

// Replaces the instructions by those of a .seq or insts.bin file. Throws BundleError.
void attach_instructions(Bundle& bundle, std::string_view file);

}  // namespace tilewright
