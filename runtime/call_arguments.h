// In: the arrays that a caller passes, by position or by name. Out: the buffer that each is, or the
// GraphError that refuses the call.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "bundle/bundle.h"

namespace tilewright {

// NumPy's name for T. Characters and std::byte are raw bytes, and a structure is known only by its size.
template <typename T>
std::string_view dtype_of() {
  constexpr bool kIsRaw = std::is_same_v<T, char> || std::is_same_v<T, std::byte>;
  const char* const kind = std::is_floating_point_v<T>       ? "float"
                           : kIsRaw || std::is_unsigned_v<T> ? "uint"
                           : std::is_integral_v<T>           ? "int"
                                                             : "void";
  static const std::string name = std::is_same_v<T, bool> ? "bool" : kind + std::to_string(8 * sizeof(T));
  return name;
}

// One contiguous array of a call. It owns nothing but its shape.
struct HostMemory {
  std::span<std::byte> bytes;
  bool writable = true;
  std::string_view dtype = "uint8";  // NumPy's name; uint8 also stands for the raw bytes of any type
  std::vector<int64_t> shape;        // empty if it has no axes to mistake
  std::string_view name;             // of the callgraph's parameter; empty if passed by position

  template <typename T>
  static HostMemory of(std::span<T> items, std::string_view name = {}) {
    auto* first = const_cast<std::byte*>(reinterpret_cast<const std::byte*>(items.data()));
    return {{first, items.size_bytes()}, !std::is_const_v<T>, dtype_of<std::remove_const_t<T>>(), {}, name};
  }
};

// Who names the buffers, and so how a hint spells them. The command line takes those that are read apart
// from those that are written.
enum class Caller { Cpp, Python, InputFiles, OutputFiles };

// What an application's calls take.
class CallSignature {
 public:
  // `bundle` must outlive it.
  explicit CallSignature(const Bundle& bundle);

  // The name under which each of the manifest's buffers is passed.
  const std::vector<std::string>& keywords() const { return keywords_; }

  // For each of a call's `names`, empty where it is passed by position, the index of its buffer; nothing for
  // a parameter that the callgraph does not use.
  std::vector<std::optional<size_t>> match(std::span<const std::string_view> names, Caller caller) const;

  // Throws unless the array suits the buffer at `index`.
  void check(size_t index, const HostMemory& array) const;

  // Throws if a buffer that is written shares memory with another. `share_memory` takes two buffers' indices,
  // so that a caller with strided arrays can answer for them before it copies them.
  void require_apart(const std::function<bool(size_t, size_t)>& share_memory) const;

  // `arguments` in the manifest's order, once each is found to suit its buffer.
  std::vector<const HostMemory*> bind(std::span<const HostMemory> arguments, Caller caller) const;

 private:
  std::optional<size_t> find(std::string_view name, std::span<const size_t> wanted, Caller caller) const;
  bool is_ambiguous(std::span<const size_t> unnamed, std::span<const size_t> wanted, Caller caller) const;
  [[noreturn]] void refuse(Diagnostic fault, std::span<const size_t> wanted, Caller caller) const;

  const Manifest& manifest_;
  bool knows_types_;  // or only the least size of each buffer, as inferred from the instructions
  std::vector<std::string> keywords_;
};

// One past the last byte that a call touches.
int64_t bytes_used(const ManifestBuffer& buffer);
// For messages: "'x_out'", or "'result'" for what the callgraph returns.
std::string buffer_name(const Manifest& manifest, size_t index);

// "arrays[0]", one of a callgraph's *arrays, is passed as "arrays_0".
std::string as_identifier(std::string label);

}  // namespace tilewright
