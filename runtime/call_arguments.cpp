#include "runtime/call_arguments.h"

#include <algorithm>
#include <functional>

#include "support/format.h"

namespace tilewright {
namespace {

std::vector<std::string> keywords_of(const Manifest& manifest) {
  const std::vector<ManifestBuffer>& buffers = manifest.buffers;
  const auto is_result = [](const ManifestBuffer& buffer) {
    return buffer.label.empty() && buffer.bytes_read == 0;
  };
  const auto results = std::ranges::count_if(buffers, is_result);
  std::vector<std::string> keywords;
  keywords.reserve(buffers.size());
  for (int result = 0; const ManifestBuffer& buffer : buffers) {
    std::string keyword = as_identifier(buffer.label);
    if (is_result(buffer)) keyword = results == 1 ? "result" : format("result_{}", result++);
    if (keyword.empty()) keyword = format("array_{}", buffer.position.value_or(std::ssize(keywords)));
    // A name that we made up gives way to the user's own.
    while (keyword != buffer.label && (std::ranges::count(buffers, keyword, &ManifestBuffer::label) > 0 ||
                                       std::ranges::count(manifest.unused_arguments, keyword) > 0 ||
                                       std::ranges::count(keywords, keyword) > 0)) {
      keyword += '_';
    }
    keywords.push_back(std::move(keyword));
  }
  return keywords;
}

const char* use_of(const ManifestBuffer& buffer) {
  if (buffer.bytes_written == 0) return "input";
  return buffer.bytes_read == 0 ? "output" : "input and output";
}

bool is_passed_by(const ManifestBuffer& buffer, Caller caller) {
  if (caller == Caller::InputFiles) return buffer.bytes_read > 0;
  return caller != Caller::OutputFiles || buffer.bytes_written > 0;
}

bool is_command_line(Caller caller) { return caller == Caller::InputFiles || caller == Caller::OutputFiles; }

std::string spelled_call(std::vector<std::string> names, Caller caller) {
  const char* const pattern = caller == Caller::Cpp      ? R"(named("{0}", {0}))"
                              : caller == Caller::Python ? "{0}={0}"
                                                         : "{0}={0}.npy";
  for (std::string& name : names) name = format(pattern, name);
  if (caller == Caller::Cpp) return format("call(runner, {})", join(names, ", "));
  if (caller == Caller::Python) return format("runner.call({})", join(names, ", "));
  return (caller == Caller::OutputFiles ? "-o " : "") + join(names, " ");
}

bool suits(std::string_view dtype, const ArrayType& traced) {
  if (dtype == traced.dtype || dtype == "uint8" || dtype == "bytes8") return true;
  // Neither C++ nor a .npy file has a name for these, so there they are items of the right size.
  const bool is_nameless = traced.dtype == "bfloat16" || traced.dtype.starts_with("float8");
  return is_nameless && dtype == format("void{}", 8 * traced.item_bytes);
}

// An axis of length 1 moves no item, wherever it stands.
bool has_permuted_axes(const std::vector<int64_t>& given, const std::vector<int64_t>& traced) {
  if (given == traced) return false;
  std::vector<int64_t> ours = given;
  std::vector<int64_t> theirs = traced;
  std::erase(ours, 1);
  std::erase(theirs, 1);
  return ours != theirs && std::ranges::is_permutation(ours, theirs);
}

void require_traced_type(const Manifest& manifest, size_t index, const HostMemory& given) {
  const ManifestBuffer& buffer = manifest.buffers[index];
  const auto refuse = [&](const char* id, const std::string& found, const char* hint) {
    throw GraphError(
        {.id = id,
         .message = format("{} {}, but '{}' was built for {} ({})", buffer_name(manifest, index), found,
                           manifest.application, buffer.type.str(), counted(buffer.type.bytes(), "byte")),
         .hint = format("{}, or build the application for this array", hint)});
  };
  if (!suits(given.dtype, buffer.type)) {
    refuse("buffer-dtype", format("holds {}", given.dtype),
           "pass an array of the traced dtype, or view raw bytes as uint8");
  }
  if (const int64_t bytes = std::ssize(given.bytes); bytes != buffer.type.bytes()) {
    const char* const too_short = buffer.bytes_read > 0 ? "input-too-short" : "output-too-short";
    refuse(bytes > buffer.type.bytes() ? "buffer-too-long" : too_short,
           given.shape.size() > 1 ? format("is {} ({})", shape_text(given.shape), counted(bytes, "byte"))
                                  : format("has {}", counted(bytes, "byte")),
           "pass an array of the traced size");
  }
  if (has_permuted_axes(given.shape, buffer.type.shape))
    refuse("buffer-axes", format("is {}", shape_text(given.shape)), "transpose it to the traced shape");
}

void require_reach(const Manifest& manifest, size_t index, const HostMemory& given) {
  const ManifestBuffer& buffer = manifest.buffers[index];
  const int64_t bytes = std::ssize(given.bytes);
  if (bytes >= bytes_used(buffer)) return;
  throw GraphError({.id = bytes < buffer.bytes_read ? "input-too-short" : "output-too-short",
                    .message = format("{} has {}, but the application uses {}", buffer_name(manifest, index),
                                      counted(bytes, "byte"), grouped(bytes_used(buffer))),
                    .hint = "pass a longer array"});
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less<> before;
  return before(std::max(a.data(), b.data(), before),
                std::min(a.data() + a.size(), b.data() + b.size(), before));
}

}  // namespace

int64_t bytes_used(const ManifestBuffer& buffer) { return std::max(buffer.bytes_read, buffer.bytes_written); }

std::string as_identifier(std::string label) {
  std::erase(label, ']');
  std::ranges::replace(label, '[', '_');
  return label;
}

std::string buffer_name(const Manifest& manifest, size_t index) {
  const std::string& label = manifest.buffers.at(index).label;
  return format("'{}'", label.empty() ? keywords_of(manifest)[index] : label);
}

CallSignature::CallSignature(const Bundle& bundle)
    : manifest_(bundle.manifest), knows_types_(bundle.has_manifest()), keywords_(keywords_of(manifest_)) {}

// Adds what the application takes, in the callgraph's order, and the call that names it all.
void CallSignature::refuse(Diagnostic fault, std::span<const size_t> wanted, Caller caller) const {
  std::vector<size_t> order(wanted.begin(), wanted.end());
  std::ranges::stable_sort(order, {}, [&](size_t index) { return manifest_.buffers[index].position; });
  std::vector<std::string> names;
  for (const size_t index : order) {
    const ManifestBuffer& buffer = manifest_.buffers[index];
    fault.notes.push_back(format("{}: {}, {}", keywords_[index], use_of(buffer), buffer.type.str()));
    names.push_back(keywords_[index]);
  }
  if (!manifest_.unused_arguments.empty())
    fault.notes.push_back(format("the callgraph does not use {}", quoted_list(manifest_.unused_arguments)));
  fault.hint = names.empty() ? "pass none" : "pass them by name: " + spelled_call(std::move(names), caller);
  throw GraphError(std::move(fault));
}

std::optional<size_t> CallSignature::find(std::string_view name, std::span<const size_t> wanted,
                                          Caller caller) const {
  for (const size_t index : wanted) {
    if (keywords_[index] == name || manifest_.buffers[index].label == name) return index;
  }
  const auto is_named = [&](const std::string& label) {
    return label == name || as_identifier(label) == name;
  };
  if (!is_command_line(caller) && std::ranges::any_of(manifest_.unused_arguments, is_named)) return {};
  const char* const kind = caller == Caller::InputFiles    ? "input"
                           : caller == Caller::OutputFiles ? "output"
                                                           : "buffer";
  refuse({.id = "buffer-name",
          .message = format("'{}' has no {} called '{}'", manifest_.application, kind, name),
          .notes = {"scalars are no buffers: they are set as run-time parameters"}},
         wanted, caller);
}

// Whether a reader of the callgraph could take the arrays passed by position for other buffers than Riallto
// does.
bool CallSignature::is_ambiguous(std::span<const size_t> unnamed, std::span<const size_t> wanted,
                                 Caller caller) const {
  const auto position = [&](size_t index) { return manifest_.buffers[index].position; };
  if (unnamed.empty()) return false;
  if (!std::ranges::is_sorted(unnamed, {}, position)) return true;
  if (is_command_line(caller) || manifest_.unused_arguments.empty()) return false;

  // Returned values take places that unused parameters leave, so the callgraph's own arguments may be just
  // as many: callgraph(out, x) returning k(x) is Riallto's call(x, result).
  const auto is_parameter = [&](size_t index) { return !manifest_.buffers[index].label.empty(); };
  if (std::ranges::count_if(wanted, is_parameter) + manifest_.unused_arguments.size() != wanted.size())
    return false;
  return std::ranges::any_of(unnamed, [&](size_t index) {
    return is_parameter(index) && position(index) != static_cast<int>(index);
  });
}

std::vector<std::optional<size_t>> CallSignature::match(std::span<const std::string_view> names,
                                                        Caller caller) const {
  std::vector<size_t> wanted;
  wanted.reserve(manifest_.buffers.size());
  for (size_t index = 0; index < manifest_.buffers.size(); ++index) {
    if (is_passed_by(manifest_.buffers[index], caller)) wanted.push_back(index);
  }

  std::vector<std::optional<size_t>> matched(names.size());
  std::vector<size_t> unnamed = wanted;
  size_t by_position = 0;
  const auto refuse_twice = [&](size_t index) {
    refuse({.id = "buffer-name", .message = format("{} is passed twice", buffer_name(manifest_, index))},
           wanted, caller);
  };
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) {
      ++by_position;
    } else if (matched[i] = find(names[i], wanted, caller); matched[i]) {
      if (std::erase(unnamed, *matched[i]) == 0) refuse_twice(*matched[i]);
    }
  }
  if (by_position != unnamed.size()) {
    const char* const noun = caller == Caller::InputFiles    ? "input file"
                             : caller == Caller::OutputFiles ? "output file"
                                                             : "buffer";
    refuse(
        {.id = "buffer-count",
         .message = format("'{}' takes {}, but was given {}", manifest_.application,
                           counted(std::ssize(wanted), noun), wanted.size() - unnamed.size() + by_position)},
        wanted, caller);
  }
  if (is_ambiguous(unnamed, wanted, caller)) {
    std::vector<std::string> order;
    order.reserve(wanted.size());
    for (const size_t index : wanted) order.push_back(keywords_[index]);
    refuse({.id = "call-order",
            .message = format("the buffers of '{}' cannot be passed by position: Riallto's order, ({}), is "
                              "not the callgraph's",
                              manifest_.application, join(order, ", "))},
           wanted, caller);
  }
  // As in Python, a parameter passed by position comes before those passed by name.
  for (const std::optional<size_t> named : matched) {
    for (const size_t index : named ? std::span<const size_t>(unnamed) : std::span<const size_t>()) {
      const ManifestBuffer& buffer = manifest_.buffers[index];
      if (!buffer.label.empty() && manifest_.buffers[*named].position < buffer.position) refuse_twice(*named);
    }
  }
  for (size_t i = 0, next = 0; i < names.size(); ++i) {
    if (names[i].empty()) matched[i] = unnamed[next++];
  }
  return matched;
}

void CallSignature::check(size_t index, const HostMemory& array) const {
  (knows_types_ ? require_traced_type : require_reach)(manifest_, index, array);
  if (manifest_.buffers[index].bytes_written > 0 && !array.writable) {
    throw GraphError({.id = "output-read-only",
                      .message = format("{} is an output, but is read-only", buffer_name(manifest_, index)),
                      .hint = "pass an array that can be written"});
  }
}

void CallSignature::require_apart(const std::function<bool(size_t, size_t)>& share_memory) const {
  for (size_t output = 0; output < manifest_.buffers.size(); ++output) {
    if (manifest_.buffers[output].bytes_written == 0) continue;
    for (size_t other = 0; other < manifest_.buffers.size(); ++other) {
      if (other == output || !share_memory(output, other)) continue;
      throw GraphError({.id = "buffers-overlap",
                        .message = format("{} is written, and shares memory with {}",
                                          buffer_name(manifest_, output), buffer_name(manifest_, other)),
                        .hint = "pass separate buffers, or have the callgraph update one array in place"});
    }
  }
}

std::vector<const HostMemory*> CallSignature::bind(std::span<const HostMemory> arguments,
                                                   Caller caller) const {
  std::vector<std::string_view> names(arguments.size());
  std::ranges::transform(arguments, names.begin(), &HostMemory::name);
  const std::vector<std::optional<size_t>> matched = match(names, caller);
  std::vector<const HostMemory*> bound(manifest_.buffers.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!matched[i]) continue;
    check(*matched[i], arguments[i]);
    bound[*matched[i]] = &arguments[i];
  }
  const auto used = [&](size_t i) { return bound[i]->bytes.first(bytes_used(manifest_.buffers[i])); };
  require_apart([&](size_t one, size_t other) { return overlap(used(one), used(other)); });
  return bound;
}

}  // namespace tilewright
