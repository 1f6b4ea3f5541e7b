#include "kernels/analysis/llvm_module.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "kernels/source/lexer.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "support/text.h"

namespace tilewright::llvm_ir {
namespace {

// Sizes stop growing here, far above any memory, so that sums of them cannot overflow.
constexpr int64_t kMaxBytes = int64_t{1} << 40;

bool skip(std::string_view& text, std::string_view prefix) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// A quote inside a string is written \22, so the next one ends it.
std::string_view take_name(std::string_view& text) {
  const bool is_quoted = text.starts_with('"');
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '$' || c == '-';
  };
  const size_t end = is_quoted ? std::min(text.find('"', 1), text.size() - 1) + 1
                               : std::ranges::find_if_not(text, is_plain) - text.begin();
  const std::string_view name = is_quoted ? text.substr(1, end - 2) : text.substr(0, end);
  text.remove_prefix(end);
  return name;
}

bool names_api_type(std::string_view name) {
  name.remove_prefix(name.find('.') + 1);  // "class.aie::vector.3"
  return name.starts_with("aie::") || name.starts_with("tilewright::");
}

int64_t bytes_of_scalar(std::string_view name) {
  if (name.starts_with('i')) return std::bit_ceil<uint64_t>((leading_number(name.substr(1)) + 7) / 8);
  if (name == "half" || name == "bfloat") return 2;
  if (name == "float") return 4;
  return name == "double" || name == "ptr" ? 8 : 16;
}

}  // namespace

std::string_view term(std::string_view text, std::string_view stops) {
  int depth = 0;
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (depth == 0 && stops.find(c) != kNowhere) return text.substr(0, at);
    if (c == '(' || c == '[' || c == '{' || c == '<') ++depth;
    if (c == ')' || c == ']' || c == '}' || c == '>') --depth;
  }
  return text;
}

std::vector<std::string_view> split_terms(std::string_view text) {
  std::vector<std::string_view> terms;
  for (; !text.empty(); skip(text, ", ")) text.remove_prefix(terms.emplace_back(term(text, ",")).size());
  return terms;
}

std::string_view skip_to_type(std::string_view text) {
  for (skip(text, ""); !text.empty(); skip(text, ","), skip(text, "")) {
    const std::string_view word = term(text, " ,");
    const bool is_integer =
        word.size() > 1 && word[0] == 'i' && std::isdigit(static_cast<unsigned char>(word[1])) != 0;
    static constexpr std::array kNames = {"void",   "ptr",      "half",  "bfloat", "float",
                                          "double", "x86_fp80", "fp128", "label"};
    if (is_integer || starts_with_any(word, {"<", "[", "{", "%"}) || std::ranges::count(kNames, word) > 0)
      break;
    text.remove_prefix(word.size());
  }
  return text;
}

int64_t leading_number(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string_view Metadata::field(std::string_view name) const {
  std::string_view rest = text_.substr(text_.find('(') + 1);
  while (!rest.empty()) {
    const bool is_wanted = take_name(rest) == name;
    skip(rest, ": ");
    std::string_view value = rest.substr(0, rest.find_first_of(",)"));
    if (rest.starts_with('"')) value = take_name(rest);
    if (is_wanted) return value;
    const size_t comma = rest.find(", ");
    rest = comma == kNowhere ? "" : rest.substr(comma + 2);
  }
  return {};
}

int64_t Metadata::number(std::string_view name) const { return leading_number(field(name)); }

std::vector<std::string_view> Metadata::items() const {
  std::vector<std::string_view> items;
  for (std::string_view rest = text_.substr(text_.find('{') + 1); rest.size() > 1; skip(rest, ", ")) {
    items.push_back(rest.substr(0, rest.find_first_of(",}")));
    rest.remove_prefix(items.back().size());
  }
  return items;
}

std::vector<NameUse> uses_in(std::string_view line) {
  std::vector<NameUse> uses;
  for (size_t at = 0; (at = line.find_first_of("@%\"")) != kNowhere;) {
    const char sigil = line[at];
    line.remove_prefix(sigil == '"' ? at : at + 1);
    const std::string_view name = take_name(line);
    if (sigil != '"') uses.push_back({name, sigil == '@', line.starts_with('(')});
  }
  return uses;
}

Module::Module(std::string_view text) {
  Function* open = nullptr;
  for (std::string_view line : lines_of(text)) {
    if (open != nullptr) {
      if (line == "}") open = nullptr;
      skip(line, "");
      if (open != nullptr && !line.empty()) open->lines.push_back(line);
    } else if (line.starts_with('!')) {
      const size_t space = line.find(" = ");
      metadata_[line.substr(0, space)] = line.substr(space + 3);
    } else if (line.starts_with("define ")) {
      const std::vector<NameUse> uses = uses_in(line);
      open = &functions[std::ranges::find_if(uses, &NameUse::is_global)->name];
      open->header = line;
    } else if (skip(line, "%")) {
      const std::string_view name = take_name(line);
      if (skip(line, "= type ")) types_[name] = line;
    } else if (skip(line, "@")) {
      const std::string_view name = take_name(line);
      for (std::string_view word; !line.empty() && !word.starts_with("extern");) {
        skip(line, "");
        word = line.substr(0, line.find(' '));
        line.remove_prefix(word.size());
        if (word != "global" && word != "constant" && word != "alias") continue;
        globals[name] = {line, word == "constant", word == "alias"};
        break;
      }
    }
  }
}

Type Module::read_structure(std::string_view& text, bool is_packed) const {
  Type structure;
  for (; !skip(text, is_packed ? "}>" : "}"); skip(text, ",")) {
    const Type member = read_type(text);
    const int64_t alignment = is_packed ? 1 : member.alignment;
    structure.bytes = std::min(round_up(structure.bytes, alignment) + member.bytes, kMaxBytes);
    structure.alignment = std::max(structure.alignment, alignment);
    structure.holds_array |= member.holds_array;
  }
  structure.bytes = round_up(structure.bytes, structure.alignment);
  return structure;
}

Type Module::read_type(std::string_view& text) const {
  if (skip(text, "<{")) return read_structure(text, true);
  if (skip(text, "{")) return read_structure(text, false);
  if (const bool is_array = skip(text, "["); is_array || skip(text, "<")) {
    const int64_t count = leading_number(take_name(text));
    skip(text, "x");
    const Type element = read_type(text);
    skip(text, is_array ? "]" : ">");
    const int64_t bytes =
        count > kMaxBytes / std::max<int64_t>(element.bytes, 1) ? kMaxBytes : count * element.bytes;
    if (is_array) return {.bytes = bytes, .alignment = element.alignment, .holds_array = true};
    const auto whole = static_cast<int64_t>(std::bit_ceil<uint64_t>(bytes));
    return {.bytes = whole, .alignment = whole};
  }
  const bool is_named = skip(text, "%");
  const std::string_view name = take_name(text);
  ensure(!name.empty(), "Clang prints well-formed types");
  if (!is_named) return {.bytes = bytes_of_scalar(name), .alignment = bytes_of_scalar(name)};
  if (const auto known = known_types_.find(name); known != known_types_.end()) return known->second;
  std::string_view definition = types_.at(name);
  Type type = read_type(definition);
  type.is_from_api = names_api_type(name);
  type.holds_array &= !type.is_from_api;
  return known_types_[name] = type;
}

Metadata Module::node(std::string_view id) const {
  const auto found = metadata_.find(id);
  return found == metadata_.end() ? Metadata() : Metadata(found->second);
}

Metadata Module::debug_info(std::string_view line) const {
  constexpr std::string_view kLead = " !dbg ";
  const size_t lead = line.rfind(kLead);
  if (lead == kNowhere) return Metadata();
  line.remove_prefix(lead + kLead.size());
  return node(line.substr(0, line.find_first_of(", ")));
}

std::string Module::file_of(Metadata node) const {
  while (node && node.field("file").empty()) node = child(node, "scope");
  const std::string_view escaped = child(node, "file").field("filename");
  std::string file;
  for (size_t at = 0; at < escaped.size(); ++at) {
    auto byte = static_cast<unsigned char>(escaped[at]);
    if (byte == '\\' && escaped[++at] != '\\') {  // Two hexadecimal digits follow.
      std::from_chars(escaped.data() + at, escaped.data() + at + 2, byte, 16);
      ++at;
    }
    file += static_cast<char>(byte);
  }
  return file.starts_with('/') ? file : std::filesystem::path(file).lexically_normal().string();
}

}  // namespace tilewright::llvm_ir
