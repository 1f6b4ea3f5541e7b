// In: what went wrong, where in the user's program, and what to try. Out: an exception or a warning that
// reads the same in C++ and Python. docs/errors.md lists the ids.
//
//   throw GraphError({.id = "write-size", .message = "...", .where = line, .hint = "..."});
#pragma once

#include <compare>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

struct SourceLocation {
  std::string file;  // empty when unknown
  int line = 0;
  std::string text;  // the line itself, where the front end has it

  // The caller's position, when used as a default argument.
  static SourceLocation current(std::source_location place = std::source_location::current());

  // "edge.py:41  out[r] = k(x[r])", or "" when unknown.
  std::string str() const;
  auto operator<=>(const SourceLocation&) const = default;
};

enum class Severity { Error, Warning };

struct Diagnostic {
  std::string id;  // stable, in kebab-case
  std::string message;
  SourceLocation where;
  std::vector<std::string> notes;
  std::string hint;  // the next step
  Severity severity = Severity::Error;

  std::string str() const;
};

enum class ErrorClass { Graph, Kernel, Mapping, Bundle, KernelFault, Deadlock, Mismatch, Internal };

// The built-in Python exception that an error also is, so that programs written for Riallto catch it.
enum class Builtin { Value, Type, Index, Runtime, Syntax, FileNotFound, Os, CalledProcess };

// Its text is valid UTF-8, whatever bytes the paths that it quotes have.
class Error : public std::runtime_error {
 public:
  Error(ErrorClass error_class, Diagnostic diagnostic, Builtin builtin);

  ErrorClass error_class() const { return error_class_; }
  Builtin builtin() const { return builtin_; }
  const Diagnostic& diagnostic() const { return *diagnostic_; }

 private:
  ErrorClass error_class_;
  Builtin builtin_;
  std::shared_ptr<const Diagnostic> diagnostic_;  // shared, so that copying an exception cannot throw
};

template <ErrorClass kClass, Builtin kUsualBuiltin>
class ErrorOf : public Error {
 public:
  explicit ErrorOf(Diagnostic diagnostic, Builtin builtin = kUsualBuiltin)
      : Error(kClass, std::move(diagnostic), builtin) {}
};

using GraphError = ErrorOf<ErrorClass::Graph, Builtin::Value>;
using KernelError = ErrorOf<ErrorClass::Kernel, Builtin::Runtime>;
using BundleError = ErrorOf<ErrorClass::Bundle, Builtin::Runtime>;
using KernelFault = ErrorOf<ErrorClass::KernelFault, Builtin::Runtime>;
using Deadlock = ErrorOf<ErrorClass::Deadlock, Builtin::Runtime>;
using Mismatch = ErrorOf<ErrorClass::Mismatch, Builtin::Value>;
using InternalError = ErrorOf<ErrorClass::Internal, Builtin::Runtime>;

// Whether a design is known not to fit, or only no fit was found.
enum class Certainty { Proven, NotFound };

class MappingError : public Error {
 public:
  MappingError(Diagnostic diagnostic, Certainty certainty);
  Certainty certainty() const { return certainty_; }

 private:
  Certainty certainty_;
};

[[noreturn]] void fail_invariant(std::string_view invariant, std::source_location place);

// Throws InternalError unless `holds`. For our own invariants, never for what a user can get wrong.
inline void ensure(bool holds, std::string_view invariant,
                   std::source_location place = std::source_location::current()) {
  if (!holds) fail_invariant(invariant, place);
}

}  // namespace tilewright
