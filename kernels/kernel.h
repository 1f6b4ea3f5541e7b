// In: a kernel's C++. Out: its signature, as Clang reads it from the declarations alone.
//
//   Kernel scale({.text = "template <class T, int N> void scale(T* in, T* out) { ... }"});
//   auto type = scale.specialize({{"T", "int16_t"}, {"N", "32"}}).type();
//
// Missing includes and errors in bodies wait for the build (kernels/compiler.h). Failures throw KernelError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/kernel_type.h"

namespace tilewright {

// Of a kernel's text, and of each file that it includes.
inline constexpr int64_t kMaxSourceBytes = 8 << 20;

struct TemplateParameter {
  std::string name;
  std::string kind;  // "type", or the type of a value: "int"
  bool has_default = false;

  bool operator==(const TemplateParameter&) const = default;
};

// A kernel as its files were when it was read. Immutable, and cheap to copy.
class Kernel {
 public:
  // Relative paths in `source` start from the working directory, which also stands in for the folder of
  // a source that has no path. Where the path names a file that exists, the text is that file's.
  explicit Kernel(KernelSource source);

  // The kernel read afresh, if its file or a file that it includes has changed, or a new header hides one.
  // While nothing has, this costs a stat for each path. specialize(), deduce() and type() call it.
  std::optional<Kernel> reread() const;
  Kernel current() const { return reread().value_or(*this); }

  // With the entry named and the folders absolute. Kernel(source()) is the same kernel again.
  // The path of a text is the folder in which it was given, with a final slash.
  const KernelSource& source() const;
  // The entry without its namespaces.
  std::string name() const;
  // The source as a whole file: with the boilerplate, if it asked for that.
  std::string completed_text() const;

  // Before specialisation, a parameter whose type depends on a template parameter has no `element`.
  const std::vector<Parameter>& parameters() const;
  // Those that have not been given an argument yet, in order.
  std::vector<TemplateParameter> template_parameters() const;

  // Gives some or all template parameters their arguments, as C++.
  Kernel specialize(const std::map<std::string, std::string>& arguments) const;
  // Gives each open type parameter T, where a parameter is a `T`, `T *` or `T[]`, the element type of that
  // parameter's argument. `elements` has an item for each parameter: nothing where the type is unknown.
  // Buffers take precedence over scalars, and must agree with each other.
  Kernel deduce(std::span<const std::optional<ElementType>> elements) const;

  // Whether every template parameter has an argument or a default.
  bool is_complete() const;
  // Throws, naming the missing template parameters, unless is_complete().
  std::shared_ptr<const KernelType> type() const;

 private:
  struct State;
  struct Watch;
  std::shared_ptr<const State> state_;
  std::shared_ptr<Watch> watch_;
};

// The source of a kernel that was traced earlier, as its files are now. Throws KernelError if its parameters
// are not the traced ones any more.
KernelSource current_source(const KernelType& traced);

// A source with the text and path of a file.
KernelSource read_kernel_file(const std::filesystem::path& path);

// The functions and function templates that the text itself defines and that return void, in order.
std::vector<std::string> entry_points(KernelSource source);

}  // namespace tilewright
