#include "support/error.h"

#include <filesystem>

#include "support/format.h"
#include "support/text.h"

namespace tilewright {
namespace {

Diagnostic in_utf8(Diagnostic diagnostic) {
  for (std::string* text :
       {&diagnostic.message, &diagnostic.where.file, &diagnostic.where.text, &diagnostic.hint})
    *text = as_utf8(*text);
  for (std::string& note : diagnostic.notes) note = as_utf8(note);
  return diagnostic;
}

}  // namespace

SourceLocation SourceLocation::current(std::source_location place) {
  return {.file = place.file_name(), .line = static_cast<int>(place.line())};
}

std::string SourceLocation::str() const {
  if (file.empty()) return "";
  const std::string position = format("{}:{}", std::filesystem::path(file).filename().string(), line);
  return text.empty() ? position : position + "  " + text;
}

std::string Diagnostic::str() const {
  std::string result = format("{}[{}]: {}", severity == Severity::Error ? "error" : "warning", id, message);
  if (!where.file.empty()) result += "\n  " + where.str();
  for (const std::string& note : notes) result += "\n  " + note;
  if (!hint.empty()) result += "\n  try: " + hint;
  return result;
}

Error::Error(ErrorClass error_class, Diagnostic diagnostic, Builtin builtin)
    : std::runtime_error(as_utf8(diagnostic.str())),
      error_class_(error_class),
      builtin_(builtin),
      diagnostic_(std::make_shared<const Diagnostic>(in_utf8(std::move(diagnostic)))) {}

MappingError::MappingError(Diagnostic diagnostic, Certainty certainty)
    : Error(ErrorClass::Mapping, std::move(diagnostic), Builtin::Value), certainty_(certainty) {}

void fail_invariant(std::string_view invariant, std::source_location place) {
  throw InternalError({.id = "internal",
                       .message = format("Tilewright expected that {}", invariant),
                       .where = SourceLocation::current(place),
                       .hint = "report this as a bug, with the program that shows it"});
}

}  // namespace tilewright
