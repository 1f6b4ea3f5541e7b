// In: a kernel's object file. Out: a copy for one instance, so that each on a core has statics of its own.
#pragma once

#include <string>
#include <string_view>

#include "support/elf.h"

namespace tilewright::native {

// Instances can share one copy of an object that has none.
bool has_writable_data(const Elf32& object);

// The object with `suffix` after the name of every symbol that it defines. Copies with different suffixes
// link side by side and share nothing, not even the statics of inline functions.
std::string with_suffix(const Elf32& object, std::string_view suffix);

}  // namespace tilewright::native
