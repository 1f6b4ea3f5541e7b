// The cores' machine code, as text and as bytes.
#include <pybind11/stl.h>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/configuration.h"
#include "bundle/bundle.h"
#include "isa/assembly.h"
#include "python/bindings/bindings.h"
#include "simulator/emulator.h"

namespace tilewright::python {
namespace {

py::list listing_of(const py::bytes& code) {
  const std::string_view bytes = code;
  py::list lines;
  for (const isa::ListingLine& line :
       isa::disassemble(isa::aie2(), {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}))
    lines.append(py::make_tuple(line.address, line.bytes, line.text));
  return lines;
}

py::list programs_of(const Bundle& bundle) {
  if (std::optional<Diagnostic> obstacle = architecture_obstacle(bundle))
    throw BundleError(std::move(*obstacle));
  py::list programs;
  for (int number = 0; const Bundle* each : bundle.configurations()) {
    const Configuration configuration(each->device(), each->manifest.columns, each->configuration);
    for (const TileConfiguration& tile : configuration.tiles()) {
      if (tile.program.empty()) continue;
      programs.append(py::make_tuple(number, py::make_tuple(tile.tile.column, tile.tile.row),
                                     bytes_of(std::as_bytes(std::span(tile.program)))));
    }
    ++number;
  }
  return programs;
}

}  // namespace

void bind_isa(py::module_ module) {
  module.def("assemble", [](const std::string& text) {
    const std::vector<uint8_t> code = isa::assemble(isa::aie2(), text);
    return bytes_of(std::as_bytes(std::span(code)));
  });
  module.def("disassemble", &listing_of);
  module.def("programs", &programs_of);
}

}  // namespace tilewright::python
