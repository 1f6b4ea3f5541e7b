#include "graph/rules/kernel_options.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Past this, a double no longer holds every integer.
constexpr double kCountLimit = 0x1p53;

[[noreturn]] void refuse_option(std::string message, std::string hint) {
  throw KernelError({.id = "kernel-option", .message = std::move(message), .hint = std::move(hint)},
                    Builtin::Value);
}

std::optional<int> pointer_named(std::span<const Parameter> parameters, std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end() || !found->is_buffer) return std::nullopt;
  return static_cast<int>(found - parameters.begin());
}

}  // namespace

std::vector<OutputRule> output_rules(std::string_view entry, std::span<const Parameter> parameters,
                                     std::span<const OutputDeclaration> declarations) {
  const auto is_output = [&](const std::string& name) {
    return std::ranges::count(declarations, name, &OutputDeclaration::output) > 0;
  };
  std::vector<std::string> pointers;
  std::vector<std::string> inputs;
  for (const Parameter& parameter : parameters) {
    if (parameter.is_buffer) pointers.push_back(parameter.name);
    if (parameter.is_buffer && !is_output(parameter.name)) inputs.push_back(parameter.name);
  }

  std::vector<OutputRule> rules;
  for (const auto& [name, shape] : declarations) {
    const std::optional<int> output = pointer_named(parameters, name);
    if (!output) {
      refuse_option(format("outputs= names '{}', which is not a pointer parameter of '{}'", name, entry),
                    "choose from " + join(pointers, ", "));
    }
    if (const auto* type = std::get_if<ArrayType>(&shape)) {
      if (std::ranges::any_of(type->shape, [](int64_t size) { return size < 1; }))
        refuse_option(format("output '{}' cannot be {}", name, type->str()), "make each size at least 1");
      rules.push_back({*output, *type});
      continue;
    }
    const auto& like = std::get<std::string>(shape);
    const std::optional<int> input = pointer_named(parameters, like);
    if (!input || is_output(like)) {
      refuse_option(
          format("output '{}' cannot be shaped like '{}', which is not an input", name, like),
          "give its shape and dtype" + (inputs.empty() ? "" : ", or choose from " + join(inputs, ", ")));
    }
    rules.push_back({*output, *input});
  }
  return rules;
}

std::vector<int> in_place_parameters(std::string_view entry, std::span<const Parameter> parameters,
                                     std::span<const std::string> names, std::span<const int> outputs) {
  std::set<int> found;
  for (const std::string& name : names) {
    const std::optional<int> pointer = pointer_named(parameters, name);
    if (!pointer) {
      std::vector<std::string> pointers;
      for (const Parameter& parameter : parameters) {
        if (parameter.is_buffer) pointers.push_back(parameter.name);
      }
      refuse_option(format("inout= names '{}', which is not a pointer parameter of '{}'", name, entry),
                    "choose from " + join(pointers, ", "));
    }
    if (std::ranges::count(outputs, *pointer) > 0) {
      refuse_option(format("both inout= and outputs= name '{}'", name),
                    "leave it out of outputs=: it has the shape of the value that is passed");
    }
    if (parameters[*pointer].c_type.starts_with("const "))
      refuse_option(format("inout= names '{}', which points to const", name),
                    "name the pointer that the kernel updates");
    found.insert(*pointer);
  }
  return {found.begin(), found.end()};
}

ArrayType shaped_like(const Parameter& output, const Parameter& input, const ArrayType& given) {
  if (!output.element || output.element == input.element) return given;
  return ArrayType::of(*output.element, given.shape);
}

int64_t whole_count(double value, std::string_view what) {
  if (value >= 0 && value < kCountLimit) return static_cast<int64_t>(std::ceil(value));
  refuse_option(format("{} cannot be {}", what, value), "pass a number from 0 up, and below 2**53");
}

}  // namespace tilewright
