// Bundles, their instructions and the validator, as Python sees them.
#include "bundle/bundle.h"

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "bundle/describe.h"
#include "python/bindings/bindings.h"
#include "support/text.h"
#include "validator/validator.h"

namespace tilewright::python {
namespace {

template <typename Work>
auto without_gil(Work work) {
  const LongWork long_work;
  return work();
}

Bundle read_bundle(const SharedBytes& xclbin, const std::optional<py::bytes>& instructions,
                   const std::string& kernel) {
  const auto stream = instructions ? std::optional<std::string_view>(*instructions) : std::nullopt;
  return without_gil([&] {
    Bundle bundle = read_shared_xclbin(xclbin, kernel);
    if (stream) attach_instructions(bundle, *stream);
    return bundle;
  });
}

// Each is (opcode, start, length, text, parameter). A parameter is (column, row, position of its value).
py::list list_operations(const std::vector<uint32_t>& words) {
  // The widest device has every tile that a stream can name.
  const Device& device = Device::all().back();
  py::list operations;
  for (const OperationSpan& span : split_operations(words)) {
    std::vector<Instruction> meaning;
    decode_operation(words, span, meaning);
    std::vector<std::string> texts;
    texts.reserve(meaning.size());
    for (const Instruction& instruction : meaning) texts.push_back(instruction_text(device, instruction));
    py::object parameter = py::none();
    if (span.value_at) {
      const Register target = classify(device, std::get<Write>(meaning.front()).address);
      if (target.kind == RegisterKind::DataMemory) {
        parameter = py::make_tuple(target.tile.column, target.tile.row, *span.value_at);
      }
    }
    operations.append(py::make_tuple(span.opcode, span.start, span.words, join(texts, "; "), parameter));
  }
  return operations;
}

}  // namespace

void bind_bundle(py::module_ module) {
  py::class_<SharedBytes>(module, "SharedBytes")
      .def(py::init([](const py::bytes& bytes) { return SharedBytes(std::string(bytes)); }))
      .def_static("read",
                  [](const std::filesystem::path& path) { return SharedBytes(read_bundle_file(path)); })
      .def("__bytes__", [](const SharedBytes& self) { return py::bytes(self.view()); });
  py::implicitly_convertible<py::bytes, SharedBytes>();

  py::class_<Bundle, py::smart_holder>(module, "Bundle")
      .def(py::init(&read_bundle), py::arg("xclbin"), py::arg("instructions") = py::none(),
           py::arg("kernel") = "")
      .def_property_readonly("kernels",
                             [](const Bundle& b) {
                               std::vector<std::string> names =
                                   b.has_manifest() ? std::vector{b.manifest.application} : b.origin.kernels;
                               std::ranges::transform(names, names.begin(), as_utf8);
                               return names;
                             })
      .def_property_readonly(
          "takes_opcode", [](const Bundle& b) { return b.origin.convention == ArgumentConvention::Current; })
      .def_property_readonly("application", [](const Bundle& b) { return as_utf8(b.manifest.application); })
      .def_property_readonly("has_manifest", &Bundle::has_manifest)
      .def_property_readonly("has_instructions", &Bundle::has_instructions)
      .def_property_readonly("has_run_time_values", [](const Bundle& b) { return !b.host.run_time.empty(); })
      .def_property_readonly("altered", [](const Bundle& b) { return b.origin.altered; })
      .def_property_readonly("instruction_words", &instruction_words)
      .def("describe",
           [](const Bundle& b) {
             return py::module_::import("json").attr("loads")(without_gil([&] { return describe(b); }));
           })
      .def("examine", [](const Bundle& b) {
        Validation validation = without_gil([&] { return examine(b); });
        return std::pair(std::move(validation.faults), std::move(validation.unchecked));
      });
  module.def("read_file",
             [](const std::filesystem::path& path) { return py::bytes(read_bundle_file(path)); });
  module.def("read_instruction_words", [](const py::bytes& file) { return read_instruction_words(file); });
  module.def("write_hex_words", [](const std::vector<uint32_t>& words) { return write_hex_words(words); });
  module.def("is_riallto_stream",
             [](const std::vector<uint32_t>& words) { return is_riallto_stream(words); });
  module.def("list_operations", &list_operations);
}

}  // namespace tilewright::python
