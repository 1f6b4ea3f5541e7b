// In: a Graph and its Mapping. Out: the design in MLIR-AIE's terms (tiles, object FIFOs, links, cores and
// host transfers), in no particular spelling, with a gap for each thing that those terms cannot say.
#pragma once

#include <string>
#include <vector>

#include "codegen/design.h"
#include "codegen/mlir/mlir_windows.h"
#include "graph/graph.h"
#include "placer/mapping.h"

namespace tilewright {

struct MlirFifo {
  std::string name;
  Tile source;
  std::vector<Tile> sinks;
  int64_t words = 0;
  int depth = 2;
};

// FIFOs, in the order of their slices of a memory tile's buffer.
struct MlirLink {
  std::vector<int> inputs;
  std::vector<int> outputs;
};

struct MlirArgument {
  enum class Kind { Input, Output, Local, Scalar };  // Local: a buffer that no FIFO fills or drains

  Kind kind = Kind::Scalar;
  int fifo = -1;
  int64_t words = 0;  // of a buffer
  int slot = 0;       // among the kernel's ports: buffers, then scalars
  uint64_t bits = 0;  // of a scalar
};

struct MlirFunction {
  std::string name;
  std::vector<int64_t> words;  // for each parameter; 0 for a scalar
  GraphNodeId node;            // the first that calls it
};

struct MlirCore {
  Tile tile;
  int function = 0;
  std::vector<MlirArgument> arguments;  // one for each parameter
  MlirProgram program;
  int64_t stack_bytes = 0;  // or 0 for the default

  bool has_scalars() const;
};

struct MlirTransfer {
  HostBufferId buffer;
  int fifo = 0;
  Tile tile;
  bool is_write = false;
  AccessPattern pattern;  // of a whole call, in at most three dimensions besides the run
};

struct MlirGap {
  std::string what;
  SourceLocation where;
  bool wrapper_closes = false;  // a C function around the kernel would do
};

struct MlirDesign {
  std::vector<Tile> tiles;
  std::vector<MlirFifo> fifos;
  std::vector<MlirLink> links;
  std::vector<MlirFunction> functions;
  std::vector<MlirCore> cores;
  std::vector<MlirTransfer> transfers;  // writes first
  std::vector<MlirGap> gaps;
};

// Whether a firing takes one object of each FIFO, as in Riallto's files, or any of a window of them.
enum class MlirCores { OneObject, Windows };

// The graph is complete.
MlirDesign describe_for_mlir(const MappedGraph& design, MlirCores cores);

}  // namespace tilewright
