#include "kernels/build/messages.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "kernels/source/lexer.h"
#include "support/format.h"
#include "support/text.h"

namespace tilewright {
namespace {

constexpr size_t kMaxLines = 60;
constexpr size_t kMaxWarnings = 10;
constexpr size_t kLongestLine = 400;
constexpr std::string_view kSomeKernel = "a kernel";

// The cut may split a character, and a stored bundle's sources may be in any encoding.
std::string shortened(std::string_view line) {
  return as_utf8(line.substr(0, kLongestLine)) + (line.size() > kLongestLine ? "..." : "");
}

std::string shown(std::string_view line) {
  while (line.starts_with("./")) line.remove_prefix(2);
  return shortened(line);
}

bool reports_error(std::string_view line) {
  return contains(line, "error: ") || contains(line, "undefined reference");
}

// An error inside the AIE API is followed by notes that lead back to the user's call.
SourceLocation first_error(std::string_view printed, const SourceTree& tree) {
  bool has_failed = false;
  for (const std::string_view line : lines_of(printed)) {
    has_failed |= reports_error(line);
    if (!has_failed) continue;
    if (std::optional<SourceLocation> location = named_location(line, tree)) return *location;
  }
  return {};
}

std::string hint_for(std::string_view printed) {
  if (contains(printed, "' file not found")) {
    return "put the file beside the kernel and include it in quotes, or name its folder in include_dirs";
  }
  if (contains(printed, "undefined reference") || contains(printed, "undefined symbol")) {
    return "define the symbol in the kernel, or name the file that does in `sources=`";
  }
  const bool is_clash =
      contains(printed, "conflicting types for") || contains(printed, "cannot be overloaded");
  if (is_clash && contains(printed, "/usr/include/")) {
    return "rename the function: the C library has one of that name";
  }
  return "correct the first error above; the others may follow from it";
}

}  // namespace

std::optional<SourceLocation> named_location(std::string_view text, const SourceTree& tree) {
  for (size_t colon = text.find(':'); colon < kLongestLine; colon = text.find(':', colon + 1)) {
    int line = 0;
    std::from_chars(text.data() + colon + 1, text.data() + text.size(), line);
    if (line <= 0) continue;
    const std::string file = std::filesystem::path(text.substr(0, colon)).lexically_normal();
    if (file != tree.main && tree.files.contains(file)) return location_in(tree, file, line);
  }
  return std::nullopt;
}

SourceLocation location_in(const SourceTree& tree, const std::string& file, int line) {
  const std::vector<std::string_view> lines = lines_of(tree.files.at(file));
  std::string_view text = line <= lines.size() ? lines[line - 1] : "";
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return {.file = file, .line = line, .text = shortened(text)};
}

std::vector<std::string> message_lines(std::string_view printed) {
  std::vector<std::string> lines;
  for (const std::string_view line : lines_of(printed)) {
    if (line.starts_with("In file included from ")) continue;
    if (line.empty() || line.ends_with(" generated.") || contains(line, "linker command failed")) continue;
    if (lines.size() == kMaxLines) {
      lines.emplace_back("...");
      break;
    }
    lines.push_back(shown(line));
  }
  return lines;
}

std::vector<std::string> warning_lines(std::string_view printed, const SourceTree& tree,
                                       const std::function<bool(const SourceLocation&)>& is_ignored) {
  std::vector<std::vector<std::string_view>> groups;  // each a warning and its notes
  for (const std::string_view line : lines_of(printed)) {
    if (contains(line, ": warning: ")) {
      groups.push_back({line});
    } else if (contains(line, ": note: ") && !groups.empty()) {
      groups.back().push_back(line);
    }
  }
  std::vector<std::string> warnings;
  for (const std::vector<std::string_view>& group : groups) {
    if (warnings.size() >= kMaxWarnings && !is_out_of_bounds(group[0]) && !is_refusal(group[0])) continue;
    // Redefining a macro of our prelude is harmless: the chip's compiler does not define it.
    if (group[0].ends_with("[-Wmacro-redefined]") && group.size() > 1 && group[1].starts_with('/')) continue;
    std::optional<SourceLocation> place;
    for (size_t i = 0; i < group.size() && !place; ++i) place = named_location(group[i], tree);
    const std::string warning = place && is_refusal(group[0])
                                    ? format("{}:{}{}", place->file, place->line,
                                             shown(group[0].substr(group[0].find(": warning: "))))
                                    : shown(group[0]);
    // The device's compiler reads even the code that nothing calls.
    const bool is_shown = !place || !is_ignored(*place) || contains(warning, "not supported on this device");
    if (is_shown && std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  return warnings;
}

Diagnostic compile_errors(std::string_view printed, const SourceTree& tree) {
  // Warnings in front would push the error out of sight.
  for (const std::string_view line : lines_of(printed)) {
    if (!reports_error(line)) continue;
    printed.remove_prefix(line.data() - printed.data());
    break;
  }
  // Clang notices an open brace only in the code that we put after the user's.
  if (printed.starts_with("./" + tree.main)) {
    for (const std::string_view line : lines_of(printed)) {
      const std::optional<SourceLocation> brace =
          line.ends_with("to match this '{'") ? named_location(line, tree) : std::nullopt;
      if (!brace) continue;
      return {.id = "kernel-compile",
              .message = format("{} does not compile: expected '}}'", kSomeKernel),
              .where = *brace,
              .hint = "close the '{' of this line, or one inside its block"};
    }
  }
  return {.id = "kernel-compile",
          .message = format("{} does not compile", kSomeKernel),
          .where = first_error(printed, tree),
          .notes = message_lines(printed),
          .hint = hint_for(printed)};
}

Diagnostic naming_kernel(Diagnostic diagnostic, std::string_view entry) {
  if (diagnostic.message.starts_with(kSomeKernel))
    diagnostic.message.replace(0, kSomeKernel.size(), format("the kernel '{}'", entry));
  return diagnostic;
}

KernelError compile_error(const ProcessResult& failed, const SourceTree& tree, Builtin builtin) {
  if (failed.status >= 0) return KernelError(compile_errors(failed.errors, tree), builtin);
  return KernelError({.id = "compiler-stopped",
                      .message = format("the compiler was stopped by signal {}", -failed.status),
                      .notes = message_lines(failed.errors),
                      .hint = "it may have run out of memory; build again, or make the kernel smaller"},
                     builtin);
}

}  // namespace tilewright
