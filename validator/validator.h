// In: a bundle, or the bytes of an xclbin. Out: the rules that it breaks; none if it is sound.
// docs/validation.md lists the rules. Nothing in the bundle is executed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bundle/bundle.h"
#include "support/error.h"

namespace tilewright {

struct Validation {
  std::vector<Diagnostic> faults;
  std::vector<std::string> unchecked;  // what the file does not allow us to check, and why
};

Validation examine(const Bundle& bundle);

std::vector<Diagnostic> validate(const Bundle& bundle);
// A file that cannot be read gives that as its one diagnostic.
std::vector<Diagnostic> validate(std::string_view xclbin);

// Throws Deadlock or BundleError for the first fault. A bundle that passes is safe to
// simulate: every index, address and lock in it is in range.
void require_sound(const Bundle& bundle);

}  // namespace tilewright
