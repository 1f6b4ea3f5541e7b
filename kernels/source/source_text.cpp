#include "kernels/source/source_text.h"

#include <algorithm>

#include "kernels/kernel.h"
#include "kernels/source/lexer.h"
#include "support/error.h"
#include "support/format.h"
#include "support/system/files.h"
#include "support/text.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

// Where bytes that are not UTF-8 first reach the program, in `text` that has U+FFFD in their place.
size_t first_misreading(std::string_view text) {
  constexpr std::string_view kReplacement = "\uFFFD";
  // In Shift JIS the second byte of a character can be that of a backslash, and a comment would then hide the
  // next line.
  constexpr std::string_view kSplice = "\\\n";
  for (size_t at = text.find(kSplice, 1); at != kNowhere; at = text.find(kSplice, at + 1)) {
    if (static_cast<unsigned char>(text[at - 1]) >= 0x80) return at;
  }
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    for (const Token& part :
         token.kind == TokenKind::Directive ? directive_tokens(text, token) : std::vector{token}) {
      if (part.text.find(kReplacement) != kNowhere) return part.offset;
    }
  }
  return kNowhere;
}

std::string with_unix_line_ends(std::string_view text) {
  std::string clean;
  clean.reserve(text.size() + 1);
  for (std::string_view line : lines_of(without_byte_order_mark(text))) {
    while (line.ends_with('\r')) line.remove_suffix(1);
    clean.append(line).push_back('\n');
  }
  std::ranges::replace(clean, '\r', '\n');  // A carriage return alone ends a line too.
  return clean;
}

// Bytes that are not UTF-8 do no harm in a comment. Elsewhere their meaning would be a guess.
std::string decoded(std::string_view what, std::string_view bytes) {
  std::string text = as_utf8(bytes);
  if (text == bytes && text.find('\0') == kNowhere) return text;
  const std::string lines = with_unix_line_ends(text);
  const size_t at = std::min(lines.find('\0'), first_misreading(lines));
  if (at == kNowhere) return text;
  throw KernelError(
      {.id = "kernel-encoding",
       .message =
           format("line {} of {} is not UTF-8 text", 1 + std::ranges::count(lines.substr(0, at), '\n'), what),
       .hint = "save it as UTF-8, or convert it with `iconv -f ENCODING -t UTF-8`, where ENCODING "
               "is the one that it has, such as UTF-16, CP1252 or CP932 (Shift JIS)"},
      Builtin::Value);
}

}  // namespace

void check_source_size(std::string_view what, int64_t bytes, int64_t limit) {
  if (bytes <= limit) return;
  throw KernelError(
      {.id = "kernel-too-large",
       .message = format("{} has {}; the limit is {}", what, counted(bytes, "byte"), grouped(limit)),
       .hint = "pass large tables to the kernel as arrays"},
      Builtin::Value);
}

std::string read_source(const fs::path& path) {
  try {
    const std::string what = format("'{}'", path.string());
    check_source_size(what, static_cast<int64_t>(fs::file_size(path)), kMaxSourceBytes);
    return decoded(what, read_file(path, kMaxSourceBytes));
  } catch (const fs::filesystem_error& error) {
    const bool is_missing = error.code() == std::errc::no_such_file_or_directory;
    throw KernelError(
        {.id = "kernel-file",
         .message = format("cannot read '{}': {}", path.string(), error.code().message()),
         .hint = path.is_relative() ? "a relative path starts from " + fs::current_path().string()
                                    : "check the path, and that you may read the file"},
        is_missing ? Builtin::FileNotFound : Builtin::Os);
  }
}

std::string clean_text(std::string_view text) {
  constexpr std::string_view kWhat = "the kernel's source";
  check_source_size(kWhat, std::ssize(text), kMaxSourceBytes);
  return with_unix_line_ends(decoded(kWhat, text));
}

}  // namespace tilewright
