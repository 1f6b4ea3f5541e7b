// In: C++ text with Unix line ends. Out: its tokens, without comments, and with each preprocessor directive
// as one token. It expands no macro and never fails; whatever the text means is for Clang to say.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace tilewright {

enum class TokenKind { End, Word, Literal, Symbol, Directive };

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;  // a Symbol is one character; a number is a Word
  size_t offset = 0;
  bool starts_line = false;

  size_t end() const { return offset + text.size(); }
  explicit operator bool() const { return kind != TokenKind::End; }
  bool operator==(std::string_view spelling) const { return text == spelling; }
};

// A copy goes on from the same place.
class Lexer {
 public:
  explicit Lexer(std::string_view text, size_t offset = 0)
      : text_(text), at_(offset), at_line_start_(offset == 0) {}

  Token next();

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  void skip_blanks();
  void skip_past(std::string_view closer);
  void skip_quoted();
  TokenKind skip_word();
  TokenKind skip_token();
  void skip_directive();

  std::string_view text_;
  size_t at_;
  bool at_line_start_;
};

// The tokens of one of `text`'s directives, after the '#'.
std::vector<Token> directive_tokens(std::string_view text, const Token& directive);

bool is_identifier(std::string_view text);

// Without the line ends.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace tilewright
