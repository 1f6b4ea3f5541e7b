// Runners, their buffers, and kernels called as plain functions.
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstring>
#include <map>
#include <set>

#include "kernels/compiler.h"
#include "kernels/kernel.h"
#include "python/bindings/bindings.h"
#include "runtime/kernel_process.h"
#include "runtime/runner.h"
#include "support/text.h"

namespace tilewright::python {
namespace {

// Looks the stream up each time, as notebooks and tests replace it.
void print_in_python(OutputStream stream, std::string_view text) {
  const py::gil_scoped_acquire gil;
  const py::object file =
      py::module_::import("sys").attr(stream == OutputStream::Standard ? "stdout" : "stderr");
  if (!file.is_none()) file.attr("write")(as_utf8(text));
}

Number number_of(py::handle value, const std::string& what) {
  if (PyIndex_Check(value.ptr()) != 0 && !py::isinstance<py::array>(value)) {
    const auto integer = py::reinterpret_steal<py::int_>(PyNumber_Index(value.ptr()));
    if (!integer) throw py::error_already_set();
    if (integer >= py::int_(INT64_MIN) && integer <= py::int_(INT64_MAX)) return integer.cast<int64_t>();
    if (integer > py::int_(0) && integer <= py::int_(UINT64_MAX)) return integer.cast<uint64_t>();
  }
  const double real = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() == nullptr) return real;
  PyErr_Clear();
  throw GraphError({.id = "not-a-number",
                    .message = format("{} takes a number that fits its type, not a {}", what,
                                      Py_TYPE(value.ptr())->tp_name)},
                   Builtin::Type);
}

void require_plain_items(const py::dtype& dtype) {
  constexpr uint64_t kHoldsObjects = 1;  // NumPy's NPY_ITEM_REFCOUNT
  if ((dtype.flags() & kHoldsObjects) != 0) {
    throw GraphError({.id = "buffer-type", .message = "an array of Python objects cannot be a buffer"},
                     Builtin::Type);
  }
}

HostMemory argument_of(const py::array& array) {
  require_plain_items(array.dtype());
  ensure((array.flags() & py::array::c_style) != 0, "arrays are made contiguous before a call");
  auto* first = static_cast<std::byte*>(const_cast<void*>(array.data()));
  return {{first, static_cast<size_t>(array.nbytes())}, array.writeable()};
}

// NumPy's name for it. That takes microseconds to work out, so the names of plain numbers are kept.
std::string dtype_name(const py::dtype& dtype) {
  const auto ask = [&] {
    const auto name = dtype.attr("name").cast<std::string>();
    return dtype.attr("isnative").cast<bool>() ? name : "big-endian " + name;
  };
  // NumPy's NPY_STRING to NPY_TIMEDELTA, each of which stands for many dtypes.
  const int number = dtype.num();
  if ((number >= 18 && number <= 22) || dtype.byteorder() == '>') return ask();
  static std::map<int, std::string> names;  // guarded by the GIL
  const auto found = names.find(number);
  return found != names.end() ? found->second : names.emplace(number, ask()).first->second;
}

HostMemory typed_argument_of(const py::array& array, std::string_view dtype) {
  HostMemory argument = argument_of(array);
  argument.dtype = dtype;
  argument.shape.assign(array.shape(), array.shape() + array.ndim());
  return argument;
}

struct PythonFiring {
  std::string instance;
  int64_t number = 0;
  py::list arguments;
  py::list updated;
  SourceLocation where;
};

PythonFiring firing_of(const Bundle& bundle, const FiringRecord& record) {
  const Manifest& manifest = bundle.configurations().at(record.configuration)->manifest;
  const ManifestInstance& instance = manifest.instances.at(record.instance);
  PythonFiring firing{instance.name, record.number, py::list(), py::list()};
  for (const std::span<const std::byte> before : record.updated) firing.updated.append(bytes_of(before));
  if (record.line >= 0 && record.line < std::ssize(manifest.lines))
    firing.where = manifest.lines[record.line];
  for (size_t i = 0; i < record.arguments.size(); ++i) {
    const ManifestParameter& parameter = instance.parameters[i];
    const std::span<const std::byte> bytes = record.arguments[i];
    if (parameter.role != ParameterRole::Scalar || !parameter.element) {
      firing.arguments.append(bytes_of(bytes));
      continue;
    }
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof(bits)));
    firing.arguments.append(decode_scalar(*parameter.element, bits));
  }
  return firing;
}

// `names` are those of the last arrays.
std::vector<Diagnostic> call(Runner& runner, const std::vector<py::array>& arrays,
                             const std::vector<std::string>& names, const py::object& on_firing,
                             const std::vector<std::pair<std::string, int64_t>>& given) {
  ensure(names.size() <= arrays.size(), "each name has an array");
  const size_t by_position = arrays.size() - names.size();
  std::vector<std::string> dtypes(arrays.size());
  std::vector<HostMemory> arguments;
  arguments.reserve(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) {
    dtypes[i] = dtype_name(arrays[i].dtype());
    arguments.push_back(typed_argument_of(arrays[i], dtypes[i]));
    if (i >= by_position) arguments.back().name = names[i - by_position];
  }
  FiringReceiver receiver;
  if (!on_firing.is_none()) {
    receiver = [&](const FiringRecord& record) {
      const py::gil_scoped_acquire gil;
      on_firing(firing_of(runner.bundle(), record));
    };
  }
  std::vector<VariableValue> variables;
  variables.reserve(given.size());
  for (const auto& [name, value] : given) variables.push_back({name, value});
  const LongWork work;
  return runner.call(arguments, receiver, Caller::Python, variables);
}

py::list describe_buffers(const Runner& runner) {
  py::list buffers;
  const Bundle& bundle = runner.bundle();
  const CallSignature signature(bundle);
  for (const ManifestBuffer& buffer : bundle.manifest.buffers) {
    buffers.append(
        py::dict(py::arg("name") = signature.keywords()[buffers.size()], py::arg("node") = buffer.name,
                 py::arg("shape") = py::tuple(py::cast(buffer.type.shape)),
                 py::arg("dtype") = buffer.type.dtype, py::arg("item_bytes") = buffer.type.item_bytes,
                 py::arg("bytes_read") = buffer.bytes_read, py::arg("bytes_written") = buffer.bytes_written));
  }
  return buffers;
}

// Each once, though it may work in several configurations.
std::vector<ManifestInstance> instances_of(const Bundle& bundle) {
  std::vector<ManifestInstance> instances;
  std::set<std::string> names;
  for (const Bundle* configuration : bundle.configurations()) {
    std::ranges::copy_if(
        configuration->manifest.instances, std::back_inserter(instances),
        [&](const ManifestInstance& instance) { return names.insert(instance.name).second; });
  }
  return instances;
}

py::list describe_instances(const Runner& runner) {
  py::list instances;
  for (const ManifestInstance& instance : instances_of(runner.bundle())) {
    py::list parameters;
    for (const ManifestParameter& parameter : instance.parameters) {
      parameters.append(py::dict(py::arg("name") = parameter.name, py::arg("c_type") = parameter.c_type,
                                 py::arg("dtype") = parameter.element ? numpy_name(*parameter.element) : "",
                                 py::arg("is_scalar") = parameter.role == ParameterRole::Scalar,
                                 py::arg("is_output") = parameter.role == ParameterRole::Output,
                                 py::arg("is_runtime") = parameter.runtime && parameter.element,
                                 py::arg("is_size") = parameter.runtime && parameter.runtime->is_size));
    }
    instances.append(py::dict(py::arg("name") = instance.name, py::arg("entry") = instance.entry,
                              py::arg("is_copy") = !instance.copy_of.empty(),
                              py::arg("tile") = py::make_tuple(instance.tile.column, instance.tile.row),
                              py::arg("parameters") = parameters));
  }
  return instances;
}

void bind_runner(py::module_& module) {
  py::class_<SharedBuffer, std::shared_ptr<SharedBuffer>>(module, "SharedBuffer", py::buffer_protocol())
      .def_buffer([](const SharedBuffer& self) {
        return py::buffer_info(reinterpret_cast<uint8_t*>(self.bytes().data()), std::ssize(self.bytes()));
      })
      .def("holds",
           [](const SharedBuffer& self, const py::array& array) {
             const auto first = reinterpret_cast<uintptr_t>(self.bytes().data());
             return reinterpret_cast<uintptr_t>(array.data()) - first <= self.bytes().size();
           })
      .def("sync_to_npu", &SharedBuffer::sync_to_npu)
      .def("sync_from_npu", &SharedBuffer::sync_from_npu)
      .def("missed_sync_from_npu", &SharedBuffer::missed_sync_from_npu);

  py::class_<PythonFiring>(module, "FiringRecord")
      .def_readonly("instance", &PythonFiring::instance)
      .def_readonly("number", &PythonFiring::number)
      .def_readonly("arguments", &PythonFiring::arguments)
      .def_readonly("updated", &PythonFiring::updated)
      .def_property_readonly("where", [](const PythonFiring& self) {
        return py::make_tuple(self.where.file, self.where.line, self.where.text);
      });

  const auto open = [](const SharedBytes& xclbin, const std::optional<std::string>& instructions,
                       std::string backend, bool checks, std::optional<double> timeout,
                       std::optional<uint64_t> schedule_seed, std::string kernel) {
    const LongWork work;
    return std::make_unique<Runner>(
        xclbin,
        RunnerOptions{std::move(backend), checks, timeout, schedule_seed, print_in_python, std::move(kernel)},
        instructions);
  };
  py::enum_<Caller>(module, "Caller")
      .value("PYTHON", Caller::Python)
      .value("INPUT_FILES", Caller::InputFiles)
      .value("OUTPUT_FILES", Caller::OutputFiles);
  py::class_<Runner>(module, "Runner")
      .def(py::init(open))
      .def_property_readonly("bundle", &Runner::bundle)
      .def_property_readonly("application",
                             [](const Runner& self) { return as_utf8(self.bundle().manifest.application); })
      .def_property_readonly("is_callable",
                             [](const Runner& self) {
                               try {
                                 self.signature();
                               } catch (const BundleError&) {
                                 return false;
                               }
                               return true;
                             })
      .def_property_readonly("backend", &Runner::backend)
      .def_property_readonly("closed", &Runner::closed)
      .def("buffers", &describe_buffers)
      .def("variables", &Runner::variables)
      .def("instances", &describe_instances)
      .def("allocate",
           [](Runner& self, int64_t bytes, const py::dtype& dtype) {
             require_plain_items(dtype);
             return self.allocate(bytes);
           })
      .def("match",
           [](const Runner& self, const std::vector<std::string>& names, Caller caller) {
             return self.signature().match(std::vector<std::string_view>(names.begin(), names.end()), caller);
           })
      .def("check",
           [](const Runner& self, size_t index, const py::array& array) {
             ensure(index < self.bundle().manifest.buffers.size(), "the buffer exists");
             self.signature().check(index, typed_argument_of(array, dtype_name(array.dtype())));
           })
      .def("require_apart",
           [](const Runner& self, const py::function& share_memory) {
             self.signature().require_apart(
                 [&](size_t one, size_t other) { return share_memory(one, other).cast<bool>(); });
           })
      .def("call", &call)
      .def("is_traced_value",
           [](Runner& self, const std::string& instance, const std::string& name, py::handle value) {
             return self.instructions().is_traced_value(instance, name,
                                                        number_of(value, format("'{}.{}'", instance, name)));
           })
      .def("parameter", [](Runner& self, const std::string& instance,
                           const std::string& name) { return self.instructions().parameter(instance, name); })
      .def("set_parameter",
           [](Runner& self, const std::string& instance, const std::string& name, py::handle value) {
             self.instructions().set_parameter(instance, name,
                                               number_of(value, format("'{}.{}'", instance, name)));
           })
      .def("instruction_words",
           [](Runner& self) {
             return bytes_of(std::as_bytes(std::span<const uint32_t>(self.instructions().words())));
           })
      .def("replace_instructions",
           [](Runner& self, const py::array_t<uint32_t, py::array::c_style>& words) {
             self.instructions().replace({words.data(), static_cast<size_t>(words.size())});
           })
      .def("timeline", &Runner::timeline, py::arg("counted").none(), py::call_guard<LongWork>())
      .def("profile", &Runner::profile, py::call_guard<LongWork>())
      .def("close", &Runner::close, py::call_guard<LongWork>());
}

// A kernel's signature, with the process that runs it.
class PythonKernelProcess {
 public:
  PythonKernelProcess(const Kernel& kernel, const std::string& name,
                      const std::pair<BuiltKernel, HostCodeOptions>& built)
      : type_(kernel.type()),
        process_(name, names_of(type_->parameters), built.first.tree, built.second.architecture,
                 {.print = print_in_python}) {}

  py::bytes call(const py::list& values, const std::vector<size_t>& outputs,
                 const std::optional<std::string>& received, bool sends) {
    const std::vector<Parameter>& parameters = type_->parameters;
    ensure(values.size() == parameters.size(), "each parameter has a value");
    std::vector<uint64_t> scalars(parameters.size());
    std::vector<FunctionArgument> arguments;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].is_buffer) {
        const bool is_output = std::ranges::count(outputs, i) != 0;
        ensure(py::isinstance<py::array>(values[i]), "a pointer is given an array");
        const HostMemory buffer = argument_of(values[i].cast<py::array>());
        ensure(buffer.writable || !is_output, "an output can be written");
        arguments.push_back({is_output ? ParameterRole::InOut : ParameterRole::Input, buffer.bytes});
      } else {
        const std::string what = format("'{}'", parameters[i].name);
        scalars[i] = encode_scalar(*parameters[i].element, number_of(values[i], what), what);
        arguments.push_back({ParameterRole::Scalar, std::as_writable_bytes(std::span(&scalars[i], 1))});
      }
    }
    CascadeWords cascade{.sends = sends};
    if (received) cascade.received = std::as_bytes(std::span(*received));
    std::vector<std::byte> sent;
    {
      const LongWork work;
      sent = process_.call(arguments, cascade);
    }
    return bytes_of(sent);
  }

 private:
  static std::vector<std::string> names_of(const std::vector<Parameter>& parameters) {
    std::vector<std::string> names;
    names.reserve(parameters.size());
    for (const Parameter& parameter : parameters) names.push_back(parameter.name);
    return names;
  }

  std::shared_ptr<const KernelType> type_;
  KernelProcess process_;
};

}  // namespace

void bind_runtime(py::module_ module) {
  bind_runner(module);
  py::class_<PythonKernelProcess>(module, "KernelProcess")
      .def(py::init([](const Kernel& kernel, const std::string& name) {
        const LongWork work;
        return std::make_unique<PythonKernelProcess>(kernel, name, build_alone(kernel.type()->source));
      }))
      .def("call", &PythonKernelProcess::call);
  module.def("loaded_applications", [] {
    py::list applications;
    for (const LoadedApplication& loaded : loaded_applications()) {
      applications.append(py::dict(py::arg("name") = as_utf8(loaded.name), py::arg("device") = loaded.device,
                                   py::arg("columns") = loaded.columns,
                                   py::arg("backend") = name_of(loaded.backend)));
    }
    return applications;
  });
}

}  // namespace tilewright::python
