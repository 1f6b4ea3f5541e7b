// Errors, diagnostics, logging and files, as Python sees them.
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <array>

#include "python/bindings/bindings.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/log.h"
#include "support/system/files.h"

namespace tilewright::python {
namespace {

// In the order of ErrorClass, Builtin and LogLevel.
constexpr std::array kErrorClasses = {"GraphError",  "KernelError", "MappingError", "BundleError",
                                      "KernelFault", "Deadlock",    "Mismatch",     "InternalError"};
constexpr std::array kBuiltins = {"ValueError",  "TypeError",         "IndexError", "RuntimeError",
                                  "SyntaxError", "FileNotFoundError", "OSError",    "CalledProcessError"};
constexpr std::array kLogLevels = {"debug", "info", "warning"};

void raise_in_python(const Error& error) {
  const auto* mapping = dynamic_cast<const MappingError*>(&error);
  const py::object raised =
      py::module_::import("tilewright.errors")
          .attr("_create")(kErrorClasses.at(static_cast<size_t>(error.error_class())),
                           kBuiltins.at(static_cast<size_t>(error.builtin())), error.diagnostic());
  if (mapping != nullptr) raised.attr("proven") = mapping->certainty() == Certainty::Proven;
  py::set_error(py::type::of(raised), raised);
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    raise_in_python(error);
  } catch (const std::filesystem::filesystem_error& error) {
    const Diagnostic diagnostic{.id = "file-access",
                                .message = "'" + error.path1().string() + "': " + error.code().message()};
    const bool missing = error.code() == std::errc::no_such_file_or_directory;
    raise_in_python(BundleError(diagnostic, missing ? Builtin::FileNotFound : Builtin::Os));
  } catch (const py::builtin_exception&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    raise_in_python(InternalError({.id = "internal", .message = error.what()}));
  }
}

void log_to_python(LogLevel level, std::string_view message) {
  const py::gil_scoped_acquire gil;
  const py::object logger = py::module_::import("logging").attr("getLogger")("tilewright");
  logger.attr(kLogLevels.at(static_cast<size_t>(level)))("%s", message);
}

Diagnostic make_diagnostic(std::string id, std::string message, std::string file, int line, std::string text,
                           std::vector<std::string> notes, std::string hint, bool warning) {
  return {std::move(id),    std::move(message), {std::move(file), line, std::move(text)},
          std::move(notes), std::move(hint),    warning ? Severity::Warning : Severity::Error};
}

void bind_diagnostic(py::module_& module) {
  py::class_<Diagnostic>(module, "Diagnostic")
      .def(py::init(&make_diagnostic), py::arg("id"), py::arg("message"), py::arg("file") = "",
           py::arg("line") = 0, py::arg("text") = "", py::arg("notes") = std::vector<std::string>(),
           py::arg("hint") = "", py::arg("warning") = false)
      .def_readonly("id", &Diagnostic::id)
      .def_readonly("message", &Diagnostic::message)
      .def_property_readonly("file", [](const Diagnostic& d) { return d.where.file; })
      .def_property_readonly("line", [](const Diagnostic& d) { return d.where.line; })
      .def_readonly("notes", &Diagnostic::notes)
      .def_readonly("hint", &Diagnostic::hint)
      .def_property_readonly(
          "severity", [](const Diagnostic& d) { return d.severity == Severity::Error ? "error" : "warning"; })
      .def("__str__", &Diagnostic::str)
      .def("__repr__", &Diagnostic::str)
      .def("__reduce__", [](const Diagnostic& d) {
        return py::make_tuple(py::type::of<Diagnostic>(),
                              py::make_tuple(d.id, d.message, d.where.file, d.where.line, d.where.text,
                                             d.notes, d.hint, d.severity == Severity::Warning));
      });
}

}  // namespace

LongWork::LongWork()
    : interruption_([] {
        const py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      }) {}

void bind_support(py::module_ module) {
  bind_diagnostic(module);
  py::register_local_exception_translator(translate);
  redirect_log(log_to_python);
  module.def("version", &version);
  module.def("resource_directory", &resource_directory);
  module.def("write_files", [](const std::vector<std::pair<std::filesystem::path, std::string>>& files) {
    std::vector<FileContents> contents;
    contents.reserve(files.size());
    for (const auto& [path, bytes] : files) contents.push_back({path, bytes});
    write_files(contents);
  });
}

}  // namespace tilewright::python
