// In: a manifest, core programs or sources. Out: the bytes of their section of an xclbin; and the way back.
// The manifest is JSON and the others are binary. All throw BundleError past a limit, and the readers also
// for bytes of the wrong form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bundle/core_program.h"
#include "bundle/host/host_program.h"
#include "bundle/manifest.h"

namespace tilewright {

std::string write_manifest(Manifest manifest);  // cuts very long source lines
Manifest read_manifest(std::string_view bytes);

std::string write_programs(const std::vector<CoreProgram>& programs);
std::vector<CoreProgram> read_programs(std::string_view bytes);

std::string write_host_program(const HostProgram& program);
HostProgram read_host_program(std::string_view bytes);

std::string write_sources(const std::vector<SourceTree>& sources);
std::vector<SourceTree> read_sources(std::string_view bytes);

}  // namespace tilewright
