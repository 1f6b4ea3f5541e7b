// In: a Graph and its Mapping. Out: the design as MLIR text. Nothing here reads MLIR back.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "codegen/compile.h"

namespace tilewright {

// In the late-2023 dialect that Riallto writes. What that cannot express becomes a comment that says so.
// Throws GraphError if the graph is not complete.
std::string riallto_mlir(const MappedGraph& design);

// The release of MLIR-AIE whose spelling mlir_aie_project writes.
inline constexpr std::string_view kMlirAieRelease = "v1.2.1";

// By relative path: the placed design as "aie.mlir", its kernels' sources, and a Makefile that takes them
// through AMD's tools. Throws GraphError, naming each thing that object FIFOs
// cannot express.
std::map<std::string, std::string> mlir_aie_project(const Design& design);

}  // namespace tilewright
