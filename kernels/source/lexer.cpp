#include "kernels/source/lexer.h"

#include <algorithm>
#include <string>

namespace tilewright {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool is_raw_prefix(std::string_view word) {
  return word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
}

}  // namespace

Token Lexer::next() {
  for (skip_blanks(); peek() == '\n'; skip_blanks()) {
    ++at_;
    at_line_start_ = true;
  }
  Token token{.offset = at_, .starts_line = at_line_start_};
  if (at_ >= text_.size()) return token;
  at_line_start_ = false;
  if (token.starts_line && peek() == '#') {
    token.kind = TokenKind::Directive;
    skip_directive();
  } else {
    token.kind = skip_token();
  }
  token.text = text_.substr(token.offset, at_ - token.offset);
  return token;
}

// Stops at the end of the logical line.
void Lexer::skip_blanks() {
  for (;;) {
    const char c = peek();
    if (c == ' ' || c == '\t' || c == '\f' || c == '\v') {
      ++at_;
    } else if (c == '\\' && peek(1) == '\n') {
      at_ += 2;
    } else if (c == '/' && peek(1) == '*') {
      at_ += 2;
      skip_past("*/");
    } else if (c == '/' && peek(1) == '/') {
      do {
        at_ = std::min(text_.find('\n', at_ + 1), text_.size());
      } while (at_ < text_.size() && text_[at_ - 1] == '\\');
    } else {
      return;
    }
  }
}

void Lexer::skip_past(std::string_view closer) {
  const size_t found = text_.find(closer, at_);
  at_ = found == std::string_view::npos ? text_.size() : found + closer.size();
}

// An open quote, such as an apostrophe after #error, ends with its line.
void Lexer::skip_quoted() {
  const char quote = text_[at_++];
  while (at_ < text_.size() && peek() != quote && peek() != '\n') at_ += peek() == '\\' ? 2 : 1;
  at_ = std::min(peek() == quote ? at_ + 1 : at_, text_.size());
}

TokenKind Lexer::skip_word() {
  const size_t begin = at_;
  const bool is_number = is_digit(peek());
  while (is_word_character(peek()) || (is_number && peek() == '\'' && is_word_character(peek(1)))) ++at_;
  if (peek() != '"' || !is_raw_prefix(text_.substr(begin, at_ - begin))) return TokenKind::Word;

  constexpr size_t kLongestDelimiter = 16;
  const std::string_view rest = text_.substr(at_ + 1, kLongestDelimiter + 1);
  const size_t delimiter = rest.find('(');
  if (delimiter == std::string_view::npos) return TokenKind::Word;
  skip_past(")" + std::string(rest.substr(0, delimiter)) + '"');
  return TokenKind::Literal;
}

TokenKind Lexer::skip_token() {
  if (is_word_character(peek())) return skip_word();
  if (peek() == '"' || peek() == '\'') {
    skip_quoted();
    return TokenKind::Literal;
  }
  ++at_;
  return TokenKind::Symbol;
}

void Lexer::skip_directive() {
  size_t end = at_;
  for (; at_ < text_.size() && peek() != '\n'; skip_blanks()) {
    skip_token();
    end = at_;
  }
  at_ = end;
}

std::vector<Token> directive_tokens(std::string_view text, const Token& directive) {
  std::vector<Token> tokens;
  Lexer lexer(text.substr(0, directive.end()), directive.offset + 1);
  while (const Token token = lexer.next()) tokens.push_back(token);
  return tokens;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_character);
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    lines.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return lines;
}

}  // namespace tilewright
