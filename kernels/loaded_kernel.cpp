#include "kernels/loaded_kernel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

[[noreturn]] void fail(const std::filesystem::path& object, std::string_view reason) {
  throw KernelError({.id = "kernel-load",
                     .message = format("cannot load the compiled kernel '{}': {}", object.string(), reason),
                     .hint = "delete that file; the next build makes it again"});
}

// The loader maps a file only once, so each instance gets a file of its own.
FileDescriptor copy_into_memory(const std::filesystem::path& object) {
  const FileDescriptor original(open(object.c_str(), O_RDONLY | O_CLOEXEC));
  if (!original) fail(object, std::strerror(errno));
  FileDescriptor copy(memfd_create("tilewright-kernel", MFD_CLOEXEC));
  if (!copy) fail(object, std::strerror(errno));
  constexpr size_t kChunkBytes = 1 << 30;
  while (const ssize_t count = sendfile(copy.number(), original.number(), nullptr, kChunkBytes)) {
    if (count < 0 && errno != EINTR) fail(object, std::strerror(errno));
  }
  return copy;
}

// A debugger is another process, to which /proc/self would mean itself.
std::string path_of(const FileDescriptor& file) { return format("/proc/{}/fd/{}", getpid(), file.number()); }

uintptr_t mapped_bytes(const void* image) {
  const auto* header = static_cast<const ElfW(Ehdr)*>(image);
  const auto* first = reinterpret_cast<const ElfW(Phdr)*>(static_cast<const char*>(image) + header->e_phoff);
  uintptr_t bytes = 0;
  for (const auto& segment : std::span(first, header->e_phnum)) {
    if (segment.p_type == PT_LOAD) bytes = std::max<uintptr_t>(bytes, segment.p_vaddr + segment.p_memsz);
  }
  return bytes;
}

}  // namespace

LoadedKernel::LoadedKernel(const std::filesystem::path& object)
    : object_(object),
      copy_(copy_into_memory(object)),
      library_(dlopen(path_of(copy_).c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
  if (!library_) fail(object, dlerror());
  void* const entry = symbol("tilewright_entry");
  entry_ = reinterpret_cast<KernelEntry>(entry);

  Dl_info image{};
  ensure(dladdr(entry, &image) != 0, "the loader knows where a symbol of its own is");
  begin_ = reinterpret_cast<uintptr_t>(image.dli_fbase);
  end_ = begin_ + mapped_bytes(image.dli_fbase);
}

void* LoadedKernel::symbol(const char* name) const {
  void* const address = dlsym(library_.get(), name);
  if (address == nullptr) fail(object_, format("it has no {}", name));
  return address;
}

std::optional<uint64_t> LoadedKernel::offset_of(const void* address) const {
  const auto position = reinterpret_cast<uintptr_t>(address);
  if (position < begin_ || position >= end_) return std::nullopt;
  return position - begin_;
}

}  // namespace tilewright
