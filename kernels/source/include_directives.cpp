#include "kernels/source/include_directives.h"

#include <algorithm>

#include "kernels/source/lexer.h"

namespace tilewright {

bool is_file_name(std::string_view operand) {
  return operand.size() > 2 && ((operand.front() == '"' && operand.back() == '"') ||
                                (operand.front() == '<' && operand.back() == '>'));
}

std::vector<Include> find_includes(std::string_view text) {
  std::vector<Include> includes;
  Lexer lexer(text);
  while (const Token token = lexer.next()) {
    if (token.kind != TokenKind::Directive || token.text.find("include") == std::string_view::npos) continue;
    const std::vector<Token> words = directive_tokens(text, token);
    const auto add = [&](const Token& first, const Token& last) {
      const std::string_view operand = text.substr(first.offset, last.end() - first.offset);
      includes.push_back({token.offset, first.offset, last.end(), !is_file_name(operand),
                          std::string(is_file_name(operand) ? operand : "")});
    };
    if (words.size() >= 2 && words[0] == "include") {
      const auto bracket = std::find(words.begin(), words.end(), ">");
      const bool is_bracketed = words[1] == "<" && bracket != words.end();
      add(words[1], is_bracketed ? *bracket : words[1].kind == TokenKind::Literal ? words[1] : words.back());
      continue;
    }
    for (size_t i = 0; i + 3 < words.size(); ++i) {
      if (words[i] != "__has_include" || words[i + 1] != "(") continue;
      size_t close = i + 2;
      for (int depth = 1; close < words.size(); ++close) {
        depth += static_cast<int>(words[close] == "(") - static_cast<int>(words[close] == ")");
        if (depth == 0) break;
      }
      if (close > i + 2) add(words[i + 2], words[close - 1]);
      i = close;
    }
  }
  return includes;
}

}  // namespace tilewright
