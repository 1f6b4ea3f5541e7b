#include "kernels/source/loop_promises.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "kernels/source/lexer.h"
#include "support/format.h"

namespace tilewright {
namespace {

using Tokens = std::span<const Token>;

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  Lexer lexer(text);
  while (const Token token = lexer.next()) tokens.push_back(token);
  return tokens;
}

// How many tokens the word at the front takes, with its arguments if it has any.
size_t call_length(Tokens tokens) {
  if (tokens.size() < 2 || tokens[1] != "(") return 1;
  int depth = 0;
  for (size_t i = 1; i < tokens.size(); ++i) {
    depth += static_cast<int>(tokens[i] == "(") - static_cast<int>(tokens[i] == ")");
    if (depth == 0) return i + 1;
  }
  return 1;
}

// The first two arguments of a call, each on one line. One that is left out is empty.
std::vector<std::string> arguments_of(Tokens call) {
  std::vector<std::string> arguments(1);
  int depth = 0;
  for (size_t i = 2; i + 1 < call.size(); ++i) {
    depth += static_cast<int>(call[i] == "(") - static_cast<int>(call[i] == ")");
    if (depth == 0 && call[i] == ",") {
      arguments.emplace_back();
      continue;
    }
    if (!arguments.back().empty() && call[i].offset != call[i - 1].end()) arguments.back() += ' ';
    arguments.back() += call[i].text;
  }
  arguments.resize(2);
  return arguments;
}

// Expressions, or empty.
struct Promise {
  std::string least;
  std::string most;

  // Takes note of a call, if it is a hint.
  void add(Tokens call) {
    const std::vector<std::string> counts = arguments_of(call);
    if (call[0] == "AIE_LOOP_RANGE" || call[0] == "chess_loop_range") {
      *this = {counts[0], counts[1]};
    } else if (call[0] == "AIE_LOOP_MIN_ITERATION_COUNT" || call[0] == "min_iteration_count") {
      least = counts[0];
    } else if (call[0] == "AIE_LOOP_MAX_ITERATION_COUNT" || call[0] == "max_iteration_count") {
      most = counts[0];
    }
  }

  bool empty() const { return least.empty() && most.empty(); }
};

Promise promise_of_pragma(Tokens words) {
  Promise promise;
  if (words.size() < 2 || words[0] != "clang" || words[1] != "loop") return promise;
  for (; !words.empty(); words = words.subspan(call_length(words)))
    promise.add(words.first(call_length(words)));
  return promise;
}

Promise promise_of_call(Tokens call) {
  if (call[0] == "_Pragma" && call.size() == 4 && call[2].kind == TokenKind::Literal) {
    return promise_of_pragma(tokens_of(call[2].text.substr(1, call[2].text.size() - 2)));
  }
  Promise promise;
  promise.add(call);
  return promise;
}

class Instrumenter {
 public:
  Instrumenter(std::string_view text, int& loops) : text_(text), loops_(loops) {}

  std::string rewrite() && {
    scan(tokens_of(text_), false);
    std::ranges::stable_sort(edits_, {}, &Edit::begin);
    std::string result;
    size_t copied = 0;
    for (const Edit& edit : edits_) {
      result.append(text_.substr(copied, edit.begin - copied)).append(edit.text);
      copied = edit.end;
    }
    return result.append(text_.substr(copied));
  }

  // Of the loops that promise a least number of trips.
  std::vector<size_t> promising_offsets() && {
    scan(tokens_of(text_), false);
    return std::move(promising_);
  }

 private:
  struct Edit {
    size_t begin;
    size_t end;
    std::string text;
  };
  struct Hint {
    size_t begin;
    size_t end;
    Promise promise;
  };

  // A hint applies to the next loop, even with other hints or directives in between.
  void scan(Tokens tokens, bool in_macro) {
    std::vector<Hint> hints;
    while (!tokens.empty()) {
      const Token& token = tokens.front();
      size_t length = 1;
      Promise promise;
      if (token.kind == TokenKind::Directive) {
        const std::vector<Token> words = directive_tokens(text_, token);
        if (words.size() > 2 && words[0] == "define") scan(Tokens(words).subspan(2), true);
        if (words.size() > 2 && words[0] == "pragma") promise = promise_of_pragma(Tokens(words).subspan(1));
      } else if (token == "for" || token == "while" || token == "do") {
        length = token == "do" ? 1 : call_length(tokens);
        if (token == "do" || length > 1)
          loop(std::move(hints), tokens.first(length), tokens.subspan(length), in_macro);
        hints.clear();
      } else if (token.kind != TokenKind::Word) {
        hints.clear();
      } else if (!hints.empty() || !promise_of_hint(tokens).empty()) {
        length = call_length(tokens);
        promise = promise_of_hint(tokens);
      }
      if (!promise.empty()) hints.push_back({token.offset, tokens[length - 1].end(), std::move(promise)});
      tokens = tokens.subspan(length);
    }
  }

  // Of the hints that come before their loop.
  static Promise promise_of_hint(Tokens tokens) {
    if (tokens[0] != "_Pragma" && !tokens[0].text.starts_with("AIE_LOOP_")) return {};
    return promise_of_call(tokens.first(call_length(tokens)));
  }

  void loop(std::vector<Hint> hints, Tokens head, Tokens body, bool in_macro) {
    // Chess has its hints between the head and the body.
    while (!body.empty() && body[0].text.starts_with("chess_")) {
      Promise promise = promise_of_call(body.first(call_length(body)));
      if (!promise.empty()) hints.push_back({head[0].offset, head[0].offset, std::move(promise)});
      body = body.subspan(call_length(body));
    }
    const bool ends_do_loop = head[0] == "while" && !body.empty() && body[0] == ";";
    if (hints.empty() || ends_do_loop) return;

    if (std::ranges::any_of(hints, [](const Hint& hint) { return !hint.promise.least.empty(); }))
      promising_.push_back(head[0].offset);
    const int id = ++loops_;
    for (const Hint& hint : hints) {
      std::string text =
          format("TILEWRIGHT_PROMISE({}, ({}), ({})) ", id, hint.promise.least, hint.promise.most);
      for (const char c : text_.substr(hint.begin, hint.end - hint.begin)) {
        if (c == '\n') text += in_macro ? "\\\n" : "\n";
      }
      edits_.push_back({hint.begin, hint.end, std::move(text)});
    }
    edits_.push_back({head[0].offset, head[0].offset, format("TILEWRIGHT_LOOP({}) ", id)});
    edits_.push_back({head.back().end(), head.back().end(), " TILEWRIGHT_TRIP "});
  }

  std::string_view text_;
  int& loops_;
  std::vector<Edit> edits_;
  std::vector<size_t> promising_;
};

}  // namespace

std::set<std::pair<std::string, int>> promising_loops(const SourceTree& tree) {
  std::set<std::pair<std::string, int>> lines;
  int loops = 0;
  for (const auto& [name, text] : tree.files) {
    int line = 1;
    size_t counted_to = 0;
    std::vector<size_t> offsets = Instrumenter(text, loops).promising_offsets();
    std::ranges::sort(offsets);
    for (const size_t offset : offsets) {
      line += static_cast<int>(std::count(&text[std::exchange(counted_to, offset)], &text[offset], '\n'));
      lines.emplace(name, line);
    }
  }
  return lines;
}

SourceTree with_loop_checks(SourceTree tree) {
  int loops = 0;
  for (auto& [name, text] : tree.files) text = Instrumenter(text, loops).rewrite();
  return tree;
}

}  // namespace tilewright
