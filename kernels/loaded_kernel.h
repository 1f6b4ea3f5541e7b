// In: a compiled kernel. Out: an instance of it in this process, with statics of its own.
//
// Loading runs the kernel's static constructors, so it belongs in the process that may crash.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "support/system/file_descriptor.h"

namespace tilewright {

// The tilewright_entry of support/source_tree.h.
using KernelEntry = void (*)(void* const* arguments);

// Checked code describes its variables in granules of this size.
inline constexpr int kShadowScale = 6;
inline constexpr int kShadowGranule = 1 << kShadowScale;

// Checked code loads a vector without a call if the entry for its address, in the table that is exported as
// tilewright_readable, holds all of it.
struct ReadableRange {
  static constexpr int kEntries = 256;
  static constexpr int kAddressShift = 20;

  uintptr_t begin = 0;
  uintptr_t end = 0;
};

// What a kernel's checked code says of itself.
struct CodeTraits {
  bool loads_vectors = false;
  bool has_unlisted_statics = false;  // some have no gaps, and are left out of its list
  bool has_other_memory = false;      // it may rightly use the heap, or a library's data
  bool calls_library = false;         // other than to move memory; or it has other memory
};

class LoadedKernel {
 public:
  // `object` is a CompiledKernel's. Throws KernelError if it does not load. For its checked code, and for a
  // kernel compiled with checks, the program must export what runtime/worker does.
  explicit LoadedKernel(const std::filesystem::path& object);

  KernelEntry entry() const { return entry_; }
  // Throws KernelError if it has no such symbol.
  void* symbol(const char* name) const;
  // The same function on the same statics, with a call before each access. A counting build has neither of
  // these.
  KernelEntry checked_entry() const {
    return reinterpret_cast<KernelEntry>(symbol("tilewright_checked_entry"));
  }
  CodeTraits traits() const { return *static_cast<const CodeTraits*>(symbol("tilewright_traits")); }

  uintptr_t begin() const { return begin_; }
  uintptr_t end() const { return end_; }
  // How far `address` is from the start of this instance, if it is inside: what `locate` takes.
  // Safe in a signal handler.
  std::optional<uint64_t> offset_of(const void* address) const;

 private:
  std::filesystem::path object_;
  // Open for as long as the library is loaded: the loader knows a library by its path, which holds this
  // number.
  FileDescriptor copy_;
  std::unique_ptr<void, int (*)(void*)> library_;
  KernelEntry entry_ = nullptr;

  uintptr_t begin_ = 0;
  uintptr_t end_ = 0;
};

}  // namespace tilewright
