#include "kernels/source/outline.h"

#include <algorithm>
#include <array>
#include <optional>

namespace tilewright {
namespace {

// Clang prints about a kilobyte for each number of a table.
constexpr size_t kLongInitialiserBytes = 16 << 10;

// After one of these, braces may hold something that a signature depends on.
constexpr std::array<std::string_view, 9> kNeedsItsBraces = {
    "auto", "concept", "consteval", "constexpr", "enum", "requires", "struct", "typedef", "union"};

constexpr std::array<std::string_view, 5> kMacroHeaders = {"cerrno", "cfloat", "cinttypes", "climits",
                                                           "version"};

// What has been seen, outside parentheses, of the declaration being read.
struct Declaration {
  int parentheses = 0;
  bool says_void = false;
  bool needs_its_braces = false;
  std::string_view name;

  void add(const Token& token, const Token& previous) {
    if (token == "(" && parentheses++ == 0) name = previous.text;
    if (token == ")") --parentheses;
    if (parentheses != 0) return;
    if (token == ";" || token == "{" || token == "}") *this = {};
    if (token.kind != TokenKind::Word) return;
    says_void |= token == "void";
    needs_its_braces |= std::ranges::binary_search(kNeedsItsBraces, token.text);
  }
};

// The syntax tree of one C++ standard header takes a hundred megabytes. Headers that exist for their macros
// are kept, as an #if would silently go the other way without them.
bool includes_standard_library(std::string_view source, const Token& directive) {
  if (!directive.text.ends_with('>')) return false;
  const std::vector<Token> words = directive_tokens(source, directive);
  return words.size() == 4 && words[0] == "include" && words[1] == "<" &&
         !std::ranges::binary_search(kMacroHeaders, words[2].text);
}

struct Block {
  std::vector<Token> remains;  // the directives that still matter, and the closing brace
  Lexer after;
};

// `lexer` is just past an opening brace. Gives nothing if where the block ends depends on an #if.
std::optional<Block> skip_block(std::string_view source, Lexer lexer) {
  std::vector<Token> remains;
  std::vector<int> depths_at_if;
  int depth = 1;
  while (const Token token = lexer.next()) {
    if (token == "{") ++depth;
    if (token == "}" && --depth == 0) {
      if (!depths_at_if.empty()) break;
      remains.push_back(token);
      remains.back().starts_line = true;  // however the block was laid out
      return Block{std::move(remains), lexer};
    }
    if (token.kind != TokenKind::Directive) continue;
    const std::string_view name = Lexer(source.substr(0, token.end()), token.offset + 1).next().text;
    if (name.starts_with("if")) depths_at_if.push_back(depth);
    if (name.starts_with("el") || name == "endif") {
      if (depths_at_if.empty() || depths_at_if.back() != depth) break;
      if (name == "endif") depths_at_if.pop_back();
    }
    if (name != "pragma") remains.push_back(token);
  }
  return std::nullopt;
}

}  // namespace

Outline::Outline(std::string_view source) {
  Lexer lexer(source);
  Declaration declaration;
  Token previous;
  bool can_cut = true;
  while (const Token token = lexer.next()) {
    if (token.kind == TokenKind::Directive) {
      if (!includes_standard_library(source, token)) keep(token);
      continue;
    }
    keep(token);

    const bool opens = can_cut && token == "{" && declaration.parentheses == 0;
    const bool is_body =
        opens && (previous == ")" || previous == "noexcept") && !declaration.needs_its_braces;
    if (is_body || (opens && previous == "=")) {
      const std::optional<Block> block = skip_block(source, lexer);
      can_cut = block.has_value();
      if (block && (is_body || block->remains.back().offset - token.offset > kLongInitialiserBytes)) {
        for (const Token& remain : block->remains) keep(remain);
        lexer = block->after;
      }
      if (is_body && declaration.says_void) likely_entry_ = declaration.name;
    }
    declaration.add(token, previous);
    previous = token;
  }
  text_ += '\n';
}

void Outline::keep(const Token& token) {
  if (token.starts_line) {
    if (!text_.empty()) text_ += '\n';
  } else if (token.offset != kept_until_) {
    text_ += ' ';
  }
  if (anchors_.empty() || token.offset != kept_until_) anchors_.push_back({text_.size(), token.offset});
  text_ += token.text;
  kept_until_ = token.end();
}

size_t Outline::source_offset(size_t offset) const {
  const auto after = std::ranges::upper_bound(anchors_, offset, {}, &Anchor::offset);
  if (after == anchors_.begin()) return 0;
  return after[-1].source_offset + (offset - after[-1].offset);
}

}  // namespace tilewright
