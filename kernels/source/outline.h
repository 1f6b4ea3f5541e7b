// In: C++ text. Out: the same declarations without comments, function bodies, long initialisers or the
// headers of the C++ standard library.
//
//   void f(int* x) { x[0] = 1; }  // one   ->   void f(int* x) { }
//
// Clang reads an outline in a fraction of the time, and an edit to a body leaves the outline, and so the
// cached signature, as it was. If macros mislead the cut, or a declaration needs what was cut, Clang
// reports errors, and the caller goes back to the whole text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/source/lexer.h"

namespace tilewright {

class Outline {
 public:
  explicit Outline(std::string_view source);

  const std::string& text() const { return text_; }
  // Where the token at `offset` of the outline is in the source.
  size_t source_offset(size_t offset) const;
  // The last function that appears to return void, or "".
  const std::string& likely_entry() const { return likely_entry_; }

 private:
  struct Anchor {
    size_t offset;
    size_t source_offset;
  };

  void keep(const Token& token);

  std::string text_;
  std::vector<Anchor> anchors_;
  size_t kept_until_ = 0;
  std::string likely_entry_;
};

}  // namespace tilewright
