// Kernels' signatures and builds, as Python sees them.
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <algorithm>

#include "kernels/build/cache.h"
#include "kernels/build/toolchain.h"
#include "kernels/compiler.h"
#include "kernels/kernel.h"
#include "kernels/source/main_file.h"
#include "kernels/source/relocation.h"
#include "python/bindings/bindings.h"
#include "support/system/files.h"
#include "support/text.h"

namespace tilewright::python {
namespace {

namespace fs = std::filesystem;
using TextMap = std::map<std::string, std::string>;

constexpr int64_t kMaxLogBytes = 1 << 30;

struct HostBuild {
  BuiltKernel kernel;
  HostCodeOptions options;
};

KernelSource make_source(std::optional<std::string> text, const std::optional<fs::path>& path,
                         std::string entry, bool boilerplate, TextMap defines,
                         std::vector<fs::path> include_directories, TextMap template_arguments,
                         std::vector<fs::path> other_sources) {
  return {.text = text ? std::move(*text) : read_kernel_file(path.value_or("")).text,
          .path = path.value_or(""),
          .entry = std::move(entry),
          .boilerplate = boilerplate,
          .defines = std::move(defines),
          .include_directories = std::move(include_directories),
          .template_arguments = std::move(template_arguments),
          .other_sources = std::move(other_sources)};
}

py::tuple reduce_source(const KernelSource& source) {
  // As bytes: pathlib would drop the final slash that marks a folder.
  return py::make_tuple(py::type::of<KernelSource>(),
                        py::make_tuple(py::bytes(source.text), py::bytes(source.path.native()), source.entry,
                                       source.boilerplate, source.defines, source.include_directories,
                                       source.template_arguments, source.other_sources));
}

py::dict as_bytes(const TextMap& files) {
  py::dict converted;
  for (const auto& [name, text] : files) converted[py::bytes(name)] = py::bytes(text);
  return converted;
}

py::tuple kernel_state(const Kernel& kernel) {
  const KernelSource source = [&] {
    const LongWork work;
    return kernel.current().source();
  }();
  const PackedSource packed = pack(source, kSignatureArchitecture);
  return py::make_tuple(source, py::bytes(packed.text_file), as_bytes(packed.tree.files), packed.other_files);
}

Kernel restore_kernel(const py::tuple& state) {
  const auto [source, text_file, files, other_files] =
      state.cast<std::tuple<KernelSource, std::string, TextMap, std::vector<std::string>>>();
  const LongWork work;
  return Kernel(with_files(source, {.tree = {.main = std::string(kMainFile), .files = files},
                                    .text_file = text_file,
                                    .other_files = other_files}));
}

Kernel deduce(const Kernel& kernel, const std::vector<std::optional<std::string>>& dtypes) {
  std::vector<std::optional<ElementType>> elements(dtypes.size());
  std::ranges::transform(dtypes, elements.begin(),
                         [](const auto& dtype) { return element_type_named(dtype.value_or("")); });
  return kernel.deduce(elements);
}

HostBuild build(const Kernel& kernel, std::optional<int> architecture) {
  if (!architecture) return std::make_from_tuple<HostBuild>(build_alone(kernel.type()->source));
  const HostCodeOptions options{.architecture = *architecture};
  return {build_kernels({&kernel.type()->source, 1}, options).front(), options};
}

py::dict files_of(const HostBuild& build) {
  py::dict files;
  for (const auto& [name, text] : build.kernel.tree.files) files[py::str(name)] = py::bytes(text);
  return files;
}

std::string listing(const HostBuild& build) {
  const LongWork work;
  return assembly_listing(build.kernel.tree, build.options);
}

void bind_source(py::module_& module) {
  py::class_<KernelSource>(module, "KernelSource")
      .def(py::init(&make_source), py::arg("text") = py::none(), py::arg("path") = py::none(),
           py::arg("entry") = "", py::arg("boilerplate") = false, py::arg("defines") = TextMap(),
           py::arg("include_dirs") = std::vector<fs::path>(), py::arg("template_arguments") = TextMap(),
           py::arg("other_sources") = std::vector<fs::path>())
      .def_readonly("text", &KernelSource::text)
      .def_property_readonly(
          "path",
          [](const KernelSource& s) { return s.path.has_filename() ? std::optional(s.path) : std::nullopt; })
      .def_readonly("template_arguments", &KernelSource::template_arguments)
      .def("__reduce__", &reduce_source);
}

void bind_kernel(py::module_& module) {
  py::class_<Parameter>(module, "Parameter")
      .def_readonly("name", &Parameter::name)
      .def_readonly("c_type", &Parameter::c_type)
      .def_readonly("is_buffer", &Parameter::is_buffer)
      .def_property_readonly("element", [](const Parameter& p) {
        return p.element ? std::optional(numpy_name(*p.element)) : std::nullopt;
      });

  py::class_<TemplateParameter>(module, "TemplateParameter")
      .def_readonly("name", &TemplateParameter::name)
      .def_readonly("kind", &TemplateParameter::kind);

  const py::call_guard<LongWork> long_work;
  py::class_<Kernel>(module, "Signature")
      .def(py::init([](const KernelSource& source) {
             const LongWork work;
             return Kernel(source);
           }),
           py::arg("source"))
      .def_property_readonly("source", &Kernel::source)
      .def_property_readonly("name", &Kernel::name)
      .def_property_readonly("completed_text", &Kernel::completed_text)
      .def_property_readonly("parameters", &Kernel::parameters)
      .def_property_readonly("template_parameters", &Kernel::template_parameters)
      .def_property_readonly("is_complete", &Kernel::is_complete)
      .def(
          "require_complete", [](const Kernel& k) { k.type(); }, long_work)
      .def("reread", &Kernel::reread, long_work)
      .def("specialize", &Kernel::specialize, py::arg("arguments"), long_work)
      .def("deduce", &deduce, py::arg("dtypes"), long_work)
      .def("build", &build, py::arg("architecture") = py::none(), long_work)
      .def(py::pickle(&kernel_state, &restore_kernel));
}

void bind_build(py::module_& module) {
  py::class_<HostBuild>(module, "BuiltKernel")
      .def_property_readonly("object", [](const HostBuild& b) { return b.kernel.compiled.object; })
      .def_property_readonly(
          "log", [](const HostBuild& b) { return as_utf8(read_file(b.kernel.compiled.log, kMaxLogBytes)); })
      .def_property_readonly("was_cached", [](const HostBuild& b) { return b.kernel.compiled.was_cached; })
      .def_property_readonly("warnings", [](const HostBuild& b) { return b.kernel.warnings; })
      .def_property_readonly("files", &files_of)
      .def("listing", &listing);
}

}  // namespace

void bind_kernels(py::module_ module) {
  bind_source(module);
  bind_build(module);
  bind_kernel(module);
  const py::call_guard<LongWork> long_work;
  module.def(
      "c_name",
      [](std::string_view dtype) {
        const std::optional<ElementType> element = element_type_named(dtype);
        return element ? std::optional(c_name(*element)) : std::nullopt;
      },
      py::arg("dtype"));
  module.def("entry_points", &entry_points, py::arg("source"), long_work);
  module.def("cache_directory", &cache_directory);
  module.def("cache_limit", &cache_limit);
  module.def("clear_cache", &clear_cache, long_work);
  module.def(
      "compiler",
      [] {
        const std::shared_ptr<const Toolchain> toolchain = Toolchain::current();
        return std::pair(toolchain->clang(), toolchain->version());
      },
      long_work);
}

}  // namespace tilewright::python
