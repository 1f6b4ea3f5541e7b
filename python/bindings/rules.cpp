// The tracer's rules, for the calls and writes that Python plans or runs at once, and the stock kernels'
// rules.
#include <pybind11/stl.h>

#include "graph/rules/dtype_rules.h"
#include "graph/rules/kernel_options.h"
#include "graph/rules/port_rules.h"
#include "kernels/kernel.h"
#include "kernels/stock/numeric.h"
#include "python/bindings/arguments.h"
#include "python/bindings/tracing/proxy.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

std::vector<int> slots_of(const Kernel& signature, std::string name, std::vector<int> declared_outputs,
                          std::vector<int> earlier_outputs, std::vector<int> in_place, const py::tuple& args,
                          const py::dict& kwargs) {
  return bind_arguments({std::move(name), signature.parameters(), std::move(declared_outputs),
                         std::move(earlier_outputs), std::move(in_place)},
                        classify(args, kwargs));
}

void check_buffer(const Parameter& parameter, const py::array& array, const std::string& owner,
                  bool is_output) {
  const ArrayType type = type_of(array);
  check_pointer_dtype(owner, parameter, type, is_output);
  check_extent({.name = owner}, parameter, type);
}

// What a model gets for an argument: an array of its own, or the number as the C type holds it.
py::object parameter_value(const Parameter& parameter, py::handle object, const std::string& owner) {
  const PythonArgument given = classify(object);
  if (!parameter.is_buffer) {
    ensure(parameter.element.has_value(), "a scalar's type is known before it gets a value");
    const uint64_t bits =
        encode_scalar(*parameter.element, given.number, format("'{}' of '{}'", parameter.name, owner));
    return to_python(decode_scalar(*parameter.element, bits));
  }
  const py::array array =
      given.proxy != nullptr ? given.proxy->view_of(given.proxy->data) : array_for(parameter, given, owner);
  check_buffer(parameter, array, owner, false);
  return array.attr("copy")();
}

py::dtype model_dtype(const Parameter& output, const py::array& result,
                      const std::vector<std::pair<Parameter, py::array>>& given, const std::string& owner) {
  std::vector<ModelInput> inputs;
  inputs.reserve(given.size());
  for (const auto& [parameter, array] : given) inputs.push_back({parameter, type_of(array)});
  const std::optional<ElementType> element = model_conversion(owner, output, type_of(result), inputs);
  return element ? dtype_named(std::string(numpy_name(*element))) : result.dtype();
}

// An input's name, or a shape and a dtype.
using DeclaredShape = std::variant<std::string, std::pair<std::vector<int64_t>, py::object>>;

// By the output's parameter: the input's parameter, or the shape and the dtype as they were given.
py::dict rules_of(const Kernel& signature,
                  const std::vector<std::pair<std::string, DeclaredShape>>& outputs) {
  std::vector<OutputDeclaration> declarations;
  for (const auto& [name, shape] : outputs) {
    if (const auto* typed = std::get_if<1>(&shape)) {
      declarations.push_back({name, type_of(py::dtype(typed->second), typed->first)});
    } else {
      declarations.push_back({name, std::get<0>(shape)});
    }
  }
  const std::vector<OutputRule> rules = output_rules(signature.name(), signature.parameters(), declarations);
  py::dict by_output;
  for (size_t i = 0; i < rules.size(); ++i) {
    const int* input = std::get_if<int>(&rules[i].shape);
    by_output[py::int_(rules[i].output)] = input != nullptr ? py::cast(*input) : py::cast(outputs[i].second);
  }
  return by_output;
}

std::vector<int> in_place_of(const Kernel& signature, const std::vector<std::string>& names,
                             const std::vector<int>& outputs) {
  return in_place_parameters(signature.name(), signature.parameters(), names, outputs);
}

// The shape and the dtype.
py::tuple type_like(const Parameter& output, const Parameter& input, const py::array& array) {
  const ArrayType given = type_of(array);
  const ArrayType type = shaped_like(output, input, given);
  // A name does not give a record's fields.
  return py::make_tuple(type.shape, type.dtype == given.dtype ? array.dtype() : dtype_named(type.dtype));
}

void check_write(const py::array& from, const py::array& to) {
  check_write_dtype(type_of(from), type_of(to));
  check_write_size(type_of(from), type_of(to));
}

void check_write_target(py::handle target) {
  if (!py::isinstance<py::array>(target)) refuse_write_target("a value of type " + type_name(target));
}

// A plain run splits arrays of any dtype, even those that type_of refuses.
void check_split(const py::array& whole, int pieces) {
  piece_type({{whole.shape(), whole.shape() + whole.ndim()}, py::str(whole.dtype()), whole.itemsize()},
             pieces);
}

NumericCall plan_numeric_call(const NumericOperator& op, const py::tuple& args, const py::dict& kwargs,
                              const std::optional<std::string>& specialized) {
  if (!kwargs.empty() || args.size() != op.operands.size()) refuse_operand_list(op);
  std::vector<ArrayType> types;
  for (const py::handle operand : args) {
    if (const Proxy* proxy = as_proxy(operand)) {
      types.push_back(proxy->value.type());
    } else if (py::isinstance<py::array>(operand)) {
      types.push_back(type_of(py::reinterpret_borrow<py::array>(operand)));
    } else {
      refuse({.id = "numeric-operands",
              .message = format("{} cannot take a value of type {} as '{}'", op.name, type_name(operand),
                                op.operands[types.size()]),
              .hint = "pass a NumPy array"},
             Builtin::Type);
    }
  }
  return plan_call(op, types, element_type_named(specialized.value_or("")));
}

// `rule`, with the user's line in its errors.
template <typename Result, typename... Arguments>
auto located(Result (*rule)(Arguments...)) {
  return [rule](Arguments... arguments) {
    return at_user_line([&] { return rule(std::forward<Arguments>(arguments)...); });
  };
}

void bind_stock(py::module_& module) {
  py::class_<NumericCall>(module, "NumericCall").def_readonly("sizes", &NumericCall::sizes);
  py::class_<NumericOperator>(module, "NumericOperator")
      .def(py::init([](std::string_view name) { return numeric_operator(name); }))
      .def_readonly("source", &NumericOperator::source)
      .def_readonly("entry", &NumericOperator::entry)
      .def("plan", located(&plan_numeric_call));
}

}  // namespace

void bind_rules(py::module_ module) {
  module.def("bind_call", &slots_of);
  module.def("parameter_value", located(&parameter_value));
  module.def("check_buffer", located(&check_buffer));
  module.def("model_dtype", located(&model_dtype));
  module.def("output_rules", located(&rules_of));
  module.def("in_place_parameters", located(&in_place_of));
  module.def("type_like", located(&type_like));
  module.def("whole_count", located(&whole_count));
  module.def("positive_count", located(&positive_count));
  module.def("check_write", located(&check_write));
  module.def("check_write_target", located(&check_write_target));
  module.def("check_split", located(&check_split));
  module.def("dtype_named", &dtype_named);
  bind_stock(module);
}

}  // namespace tilewright::python
