#include "kernels/source/function_lines.h"

#include <algorithm>

#include "kernels/build/messages.h"
#include "kernels/source/lexer.h"

namespace tilewright {
namespace {

constexpr size_t kMaxUsesShown = 5;

// The tokens of a text, and the line of the latest.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), lexer_(text) {}

  Token next() {
    const Token token = lexer_.next();
    if (!token) return token;
    line_ += static_cast<int>(std::ranges::count(text_.substr(counted_, token.offset - counted_), '\n'));
    counted_ = token.offset;
    return token;
  }
  int line() const { return line_; }

  // From after a body's opening brace to after its closing one. Returns the lines with a lone `long`.
  std::set<int> skip_body() {
    std::set<int> lines;
    Token previous;
    for (int depth = 1; depth > 0;) {
      const Token token = next();
      if (!token) break;
      depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
      if (token == "long" && previous != "long") {
        const Token following = Lexer(lexer_).next();
        if (following != "long" && following != "double") lines.insert(line_);
      }
      previous = token;
    }
    return lines;
  }

 private:
  std::string_view text_;
  Lexer lexer_;
  size_t counted_ = 0;
  int line_ = 1;
};

}  // namespace

FunctionLines::FunctionLines(const llvm_ir::Module& module, const ReachedCode& reached,
                             const SourceTree& tree) {
  std::map<std::string, std::set<int>> starts;
  for (const ReachedFunction& function : reached.functions)
    starts[function.where.file].insert(function.where.line);
  for (const auto& [file, text] : tree.files) read(tree, file, starts[file]);
  // A function that a macro writes has no braces here, and all of it is at the macro's line.
  for (const auto& [name, function] : module.functions) {
    const SourceLocation start = place_of(module.debug_info(function.header), module, tree);
    if (start.line > 0)
      spans_[start.file].push_back({start.line, start.line, starts[start.file].contains(start.line)});
  }
}

void FunctionLines::read(const SourceTree& tree, const std::string& file,
                         const std::set<int>& reached_starts) {
  Scanner scanner(tree.files.at(file));
  int first = 0;  // the line on which the present declaration began
  bool has_arrow = false;
  Token previous;
  for (Token token; (token = scanner.next()); previous = token) {
    if (token.kind == TokenKind::Directive) {
      token = previous;
      continue;
    }
    const bool follows_macro = previous == ")" && token.starts_line && token.kind == TokenKind::Word &&
                               token != "const" && token != "noexcept" && token != "requires";
    if (first == 0 || follows_macro) first = scanner.line();
    has_arrow |= previous == "-" && token == ">";
    if (token == "{" && (previous == ")" || previous == "const" || previous == "noexcept" ||
                         previous == "override" || has_arrow)) {
      const std::set<int> longs = scanner.skip_body();
      const auto start = reached_starts.lower_bound(first);
      const bool is_reached = start != reached_starts.end() && *start <= scanner.line();
      spans_[file].push_back({first, scanner.line(), is_reached});
      for (const int line : longs) {
        if (is_reached && uses_of_long_.size() < kMaxUsesShown)
          uses_of_long_.push_back(location_in(tree, file, line));
      }
    }
    if (token == "{" || token == "}" || token == ";") {
      first = 0;
      has_arrow = false;
    }
  }
}

bool FunctionLines::is_unreached(const SourceLocation& line) const {
  const auto spans = spans_.find(line.file);
  if (spans == spans_.end()) return false;
  bool is_in_function = false;
  for (const Span& span : spans->second) {
    if (line.line < span.first || line.line > span.last) continue;
    if (span.is_reached) return false;
    is_in_function = true;
  }
  return is_in_function;
}

}  // namespace tilewright
