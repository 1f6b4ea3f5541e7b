// What the runtime and its messages need to know of an application, beyond the register writes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/tile.h"
#include "support/element_type.h"
#include "support/error.h"
#include "support/source_tree.h"

namespace tilewright {

// The version of the stored manifest and core programs.
inline constexpr int kManifestFormat = 4;

struct ManifestBuffer {
  std::string name;   // "itbuffer_0"
  std::string label;  // the callgraph's own name for it, if it has one
  ArrayType type;
  int64_t bytes_read = 0;  // one past the last byte that the application reads; 0 if it reads none
  int64_t bytes_written = 0;
  // Its place among the callgraph's arrays, with returned values last, if the file has a callgraph.
  std::optional<int> position;

  bool operator==(const ManifestBuffer&) const = default;
};

// Where the instruction stream writes a run-time parameter: one word, or two for a 64-bit type, low first.
struct RuntimeParameter {
  Tile tile;
  uint32_t address = 0;  // in that tile's memory
  uint64_t bits = 0;     // of the traced value, as encode_scalar gives them
  bool is_size = false;  // it describes the kernel's buffers, so it can have no other value

  bool operator==(const RuntimeParameter&) const = default;
};

enum class ParameterRole { Input, Output, Scalar, InOut };

inline bool is_written(ParameterRole role) {
  return role == ParameterRole::Output || role == ParameterRole::InOut;
}

struct ManifestParameter {
  std::string name;
  std::string c_type;  // as written
  ParameterRole role = ParameterRole::Input;
  std::optional<ElementType> element;  // of a scalar, or of a buffer of plain numbers
  std::optional<ArrayType> array;      // of a buffer, at the first call
  // Absent for a buffer, and for a scalar that differs from call to call.
  std::optional<RuntimeParameter> runtime;

  bool operator==(const ManifestParameter&) const = default;
};

// What a kernel's output buffers hold when a firing begins.
enum class OutputStart {
  Kept,         // whatever they held last, as in format 1
  Cleared,      // zeros
  Overwritten,  // anything: the kernel promises to write every byte
};

// What a firing was counted to take, on average, where one line of the callgraph calls the kernel.
struct CountedFiring {
  int line = 0;  // in Manifest::lines
  int64_t cycles = 0;
  int64_t macs = 0;
  int64_t paired_loads = 0;     // cycles in which both load ports work
  bool is_lower_bound = false;  // as the count depends on the data

  bool operator==(const CountedFiring&) const = default;
};

// One kernel object, with statics and arithmetic modes of its own.
struct ManifestInstance {
  std::string name;   // "plusone_0"
  std::string entry;  // "plusone"
  int source = 0;     // in Bundle::sources
  Tile tile;
  std::vector<ManifestParameter> parameters;
  std::string copy_of;  // in a replicated design: the instance whose run-time parameters it follows
  OutputStart outputs = OutputStart::Kept;
  int cascade_to = -1;  // the instance that takes what it puts on the cascade
  std::vector<CountedFiring> counted;
  bool is_generated = false;  // it runs operators

  bool operator==(const ManifestInstance&) const = default;
};

enum class RegionKind { Stack, Parameters, Constant, Slot, Statics, Store };

// A named range of a tile's memory.
struct Region {
  std::string name;
  RegionKind kind = RegionKind::Slot;
  Tile tile;
  uint32_t address = 0;
  int64_t bytes = 0;

  bool operator==(const Region&) const = default;
};

// What waiting on a lock means, for messages: "room in gray_0.out_buffer".
struct LockName {
  Tile tile;
  int id = 0;
  std::string meaning;
  int line = 0;  // in Manifest::lines

  bool operator==(const LockName&) const = default;
};

// A line at which the generated kernels work for these operators.
struct ManifestOperator {
  int line = 0;  // in Manifest::lines
  std::string name;

  bool operator==(const ManifestOperator&) const = default;
};

struct Manifest {
  std::string application;
  std::string producer;  // the version of Tilewright that wrote it
  std::string device;
  int columns = 1;
  int calling_convention = kCallingConvention;
  bool has_machine_code = false;        // whether the configuration loads programs for the NPU's cores
  std::vector<ManifestBuffer> buffers;  // the caller's arrays, in Riallto's order
  std::vector<ManifestInstance> instances;
  std::vector<Region> regions;
  std::vector<LockName> locks;
  std::vector<SourceLocation> lines;  // of the callgraph, with file names but no folders
  // The labels of the callgraph's arrays that it neither reads nor writes, and that so are no buffers.
  std::vector<std::string> unused_arguments;
  std::string machine_code_failure;  // why Peano gave none, if it was tried
  // Whether a call may depend on earlier ones, by statics or arithmetic modes. Format 1 does not say.
  bool keeps_state = true;
  int configurations = 1;  // that a call goes through, of which this describes one
  std::vector<ManifestOperator> operators;

  // Empty for a line that a damaged file does not have.
  SourceLocation line_at(int line) const {
    return line >= 0 && line < std::ssize(lines) ? lines[line] : SourceLocation{};
  }
  bool operator==(const Manifest&) const = default;
};

}  // namespace tilewright
