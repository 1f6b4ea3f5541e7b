#include "graph/rules/call_binding.h"

#include <algorithm>

#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

constexpr const char* kTracedNumberNote =
    "an element of a traced array has no value yet, so only a pointer parameter can take it";

bool is_element(const CallArgument& argument) {
  return argument.kind == ArgumentKind::Element || argument.kind == ArgumentKind::ZeroRankArray;
}

class Binder {
 public:
  Binder(const Callee& callee, std::span<const CallArgument> arguments)
      : callee_(callee), arguments_(arguments), slots_(callee.parameters.size(), kOutputParameter) {}

  std::vector<int> bind() && {
    for (int index = 0; index < std::ssize(arguments_); ++index) {
      check_usable(index);
      if (!arguments_[index].keyword.empty()) bind_keyword(index);
    }
    bind_positions();
    check_in_place();
    check_like_first_call();
    return std::move(slots_);
  }

 private:
  [[noreturn]] void refuse(Diagnostic diagnostic, Builtin builtin) const {
    std::vector<std::string> declarations;
    declarations.reserve(callee_.parameters.size());
    for (const Parameter& parameter : callee_.parameters) {
      declarations.push_back(parameter.c_type + (parameter.c_type.ends_with('*') ? "" : " ") +
                             parameter.name);
    }
    diagnostic.notes.push_back(format("the kernel's parameters are ({})", join(declarations, ", ")));
    if (std::ranges::count(arguments_, ArgumentKind::TracedElement, &CallArgument::kind) > 0) {
      diagnostic.notes.emplace_back(kTracedNumberNote);
    }
    throw GraphError(std::move(diagnostic), builtin);
  }

  bool is_declared_output(int parameter) const {
    return std::ranges::count(callee_.declared_outputs, parameter) > 0;
  }

  // The pointers, or the other parameters, that can still take an argument.
  std::vector<int> open_parameters(bool buffers) const {
    std::vector<int> open;
    for (int i = 0; i < std::ssize(slots_); ++i) {
      const bool is_free = slots_[i] == kOutputParameter && !is_declared_output(i);
      if (is_free && callee_.parameters[i].is_buffer == buffers) open.push_back(i);
    }
    return open;
  }

  std::string names_of(std::span<const int> parameters) const {
    std::vector<std::string> names;
    for (const int parameter : parameters) names.push_back(callee_.parameters[parameter].name);
    return quoted_list(names);
  }

  void check_usable(int index) const {
    const CallArgument& argument = arguments_[index];
    if (argument.kind != ArgumentKind::Unusable) return;
    const std::string which =
        argument.keyword.empty() ? std::to_string(index + 1) : "'" + argument.keyword + "'";
    refuse({.id = "argument-type",
            .message =
                format("Unable to parse some datatype(s) found in args of '{}': argument {} is of type {}",
                       callee_.name, which, argument.type_name),
            .hint = "pass arrays, real numbers or lists of them; spread a list of arrays with *, or join it "
                    "with MTConcat"},
           Builtin::Type);
  }

  void bind_keyword(int index) {
    const CallArgument& argument = arguments_[index];
    const auto found = std::ranges::find(callee_.parameters, argument.keyword, &Parameter::name);
    const int parameter = static_cast<int>(found - callee_.parameters.begin());
    const auto refuse_keyword = [&](std::string_view problem) {
      refuse({.id = "argument-keyword",
              .message = format("'{}' cannot take '{}': {}", callee_.name, argument.keyword, problem)},
             Builtin::Type);
    };
    if (found == callee_.parameters.end()) refuse_keyword("it has no such parameter");
    if (is_declared_output(parameter)) refuse_keyword("that is an output, which the call returns");
    if (!is_element(argument) && found->is_buffer == (argument.kind == ArgumentKind::Scalar)) {
      refuse_keyword(found->is_buffer ? "that is a pointer, and it was given a number"
                                      : "that is a number, and it was given an array");
    }
    slots_[parameter] = index;
  }

  void bind_positions() {
    const std::vector<int> pointers = open_parameters(true);
    const std::vector<int> numbers = open_parameters(false);
    const auto may_be_number = [](const CallArgument& argument) {
      return argument.keyword.empty() && (argument.kind == ArgumentKind::Scalar || is_element(argument));
    };
    int64_t surplus = std::ranges::count_if(arguments_, may_be_number) - std::ssize(numbers);
    std::vector<bool> is_spare(arguments_.size());
    for (const ArgumentKind kind : {ArgumentKind::ZeroRankArray, ArgumentKind::Element}) {
      for (size_t i = 0; i < arguments_.size(); ++i) {
        if (arguments_[i].keyword.empty() && arguments_[i].kind == kind) is_spare[i] = surplus-- > 0;
      }
    }
    std::vector<int> buffers;
    std::vector<int> scalars;
    for (int index = 0; index < std::ssize(arguments_); ++index) {
      const CallArgument& argument = arguments_[index];
      if (!argument.keyword.empty()) continue;
      (may_be_number(argument) && !is_spare[index] ? scalars : buffers).push_back(index);
    }
    check_buffer_count(std::ssize(buffers), pointers);
    check_scalar_count(std::ssize(scalars), numbers);
    for (size_t i = 0; i < buffers.size(); ++i) slots_[pointers[i]] = buffers[i];
    for (size_t i = 0; i < scalars.size(); ++i) slots_[numbers[i]] = scalars[i];
  }

  void check_buffer_count(int64_t given, std::span<const int> pointers) const {
    const bool is_declared = !callee_.declared_outputs.empty();
    const bool has_output = is_declared || !callee_.in_place.empty();
    const int64_t too_many = std::ssize(pointers) + (has_output ? 1 : 0);
    if (given >= too_many) {
      refuse({.id = "buffer-count",
              .message =
                  format("'{}' was given {} by position, expecting less than {}{}", callee_.name,
                         counted(given, "buffer"), too_many,
                         callee_.in_place.empty() ? ": at least one pointer must be left for an output" : ""),
              .hint = "pass only the inputs; the call returns the outputs, as in `out[:] = k(x)`"},
             Builtin::Index);
    }
    if (is_declared && given < std::ssize(pointers)) {
      refuse({.id = "buffer-count",
              .message =
                  format("'{}' was given no buffer for {}", callee_.name, names_of(pointers.subspan(given))),
              .hint = "pass an array for each pointer that `outputs=` does not name"},
             Builtin::Value);
    }
  }

  void check_scalar_count(int64_t given, std::span<const int> numbers) const {
    if (given == std::ssize(numbers)) return;
    refuse({.id = "scalar-count",
            .message = format("'{}' was given {} RTP args, but expecting {}{}", callee_.name, given,
                              numbers.size(), numbers.empty() ? "" : ": " + names_of(numbers)),
            .hint = "pass one number for each parameter that is not a pointer"},
           Builtin::Value);
  }

  void check_in_place() const {
    for (const int parameter : callee_.in_place) {
      if (slots_[parameter] != kOutputParameter) continue;
      refuse({.id = "buffer-count",
              .message = format("'{}' was given no buffer for '{}', which it updates in place", callee_.name,
                                callee_.parameters[parameter].name),
              .hint = "pass the value to start from, such as np.zeros(shape, dtype)"},
             Builtin::Value);
    }
  }

  void check_like_first_call() const {
    const std::vector<int>& earlier = callee_.earlier_outputs;
    std::vector<int> outputs;
    for (int i = 0; i < std::ssize(slots_); ++i) {
      if (slots_[i] == kOutputParameter) outputs.push_back(i);
    }
    if (earlier.empty() || outputs == earlier) return;
    const int64_t pointers = std::ranges::count_if(callee_.parameters, &Parameter::is_buffer);
    refuse({.id = "input-count",
            .message = format(
                "'{}' is called with {}, leaving {} as output, but previously called with {}, leaving {}",
                callee_.name, counted(pointers - std::ssize(outputs), "input"), names_of(outputs),
                pointers - std::ssize(earlier), names_of(earlier)),
            .hint = "pass the same inputs in every call, or create another Kernel"},
           Builtin::Value);
  }

  const Callee& callee_;
  std::span<const CallArgument> arguments_;
  std::vector<int> slots_;
};

}  // namespace

std::vector<int> bind_call(const Callee& callee, std::span<const CallArgument> arguments) {
  return Binder(callee, arguments).bind();
}

}  // namespace tilewright
