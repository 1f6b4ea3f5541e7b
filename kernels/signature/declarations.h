// In: packed sources, and a probe to put after them. Out: the functions that they declare and the types that
// the probe names, from Clang's syntax tree. Answers are cached, and errors are reported, not thrown.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/architecture.h"
#include "kernels/source/outline.h"
#include "kernels/source/packing.h"

namespace tilewright {

// Signatures are read as for this architecture, as a kernel is made before its device is chosen.
inline constexpr int kSignatureArchitecture = kBaseArchitecture;

struct DeclaredParameter {
  std::string name;
  std::string type;
  bool is_valid = true;  // false if Clang does not know the type
};

struct DeclaredTemplateParameter {
  std::string name;
  std::string kind;  // "type", the type of a value, or "" for a pack or a template
  bool has_default = false;
  std::string default_text;
  bool is_named = true;

  bool is_type() const { return kind == "type"; }
};

// All declarations of one function. The position is that of its definition, if it has one.
struct FunctionDeclaration {
  std::string name;
  std::vector<std::string> namespaces;  // outermost first; "" for an unnamed one
  std::string type;                     // "void (uint8_t *, int)"
  std::vector<DeclaredParameter> parameters;
  std::vector<DeclaredTemplateParameter> template_parameters;
  std::string file;  // in the tree
  size_t begin = 0;  // offsets in that file
  size_t end = 0;
  bool is_template = false;
  bool is_variadic = false;
  bool is_defined = false;
  bool is_declared_ahead = false;
  bool is_internal = false;  // static, inline, or in an unnamed namespace
  bool has_c_linkage = false;
  bool is_overloaded = false;

  std::string qualified_name() const;
};

// A type, seen through its typedefs.
struct TypeShape {
  bool is_buffer = false;
  std::string builtin;      // what it is or holds: "unsigned char", "void"; empty for any other type
  int64_t extent = 0;       // of an array
  int template_index = -1;  // of the template parameter that it is or holds
  bool is_enum = false;
  bool is_open = false;  // an enum or a dependent type, which only the plain probe can resolve
};

// The typedefs that a probe may declare, each of a function type.
inline constexpr std::string_view kWrittenProbe = "tilewright_written";  // keeps the extents of arrays
inline constexpr std::string_view kPlainProbe = "tilewright_plain";      // has integers for enums
inline constexpr std::string_view kPatternProbe = "tilewright_pattern";  // keeps template parameters

struct Declarations {
  std::vector<FunctionDeclaration> functions;  // in order
  // For each probe that compiled: the result's type, then the parameters'.
  std::map<std::string, std::vector<TypeShape>, std::less<>> probes;
  std::string errors;           // as Clang printed them
  bool has_own_errors = false;  // outside the probe, other than for a missing include
};

class DeclarationReader {
 public:
  explicit DeclarationReader(const PackedSource& source);

  const std::string& likely_entry() const { return outlines_.at(source_.text_file).likely_entry(); }

  // Reads outlines (source/outline.h) where they suffice. Line numbers in `errors` are then not the user's.
  Declarations read(std::string_view probe) const;
  Declarations read_in_full(std::string_view probe) const;

  // What Clang reads in those two cases. In both, int64_t is long long as on a core, and so no long.
  SourceTree outlined(std::string_view probe) const;
  SourceTree whole(std::string_view probe) const;

 private:
  const PackedSource& source_;
  std::map<std::string, Outline> outlines_;
};

}  // namespace tilewright
