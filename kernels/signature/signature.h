// In: a kernel's source, packed. Out: which function is its entry, and what that takes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/kernel_type.h"
#include "kernels/signature/declarations.h"
#include "kernels/source/main_file.h"
#include "support/error.h"

namespace tilewright {

struct Signature {
  FunctionDeclaration entry;
  SourceLocation where;
  std::vector<Parameter> parameters;
  // For each parameter: the template parameter that it is, points to or is an array of; otherwise -1.
  std::vector<int> template_indices;
  std::vector<WidenedScalar> widened;
  // The template parameters with neither an argument nor a default.
  std::vector<std::string> missing;
  // Clang's errors, if it cannot parse the parameters or does not know a scalar's type. They are not thrown
  // at once, as a header that does not exist yet may cure them.
  std::optional<Diagnostic> unreadable;

  // Throws KernelError unless nothing is missing or unreadable.
  void check_callable() const;
};

Signature read_signature(const KernelSource& source, const PackedSource& packed);

// The qualified names of the functions in the text that may be entries, in order.
std::vector<std::string> read_entry_points(const PackedSource& packed);

}  // namespace tilewright
