// In: a kernel's files, and the functions that its entry reaches. Out: which lines belong to those functions,
// and which to others. The IR says where a function starts, and its braces say where it ends.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/analysis/reached_code.h"

namespace tilewright {

class FunctionLines {
 public:
  FunctionLines(const llvm_ir::Module& module, const ReachedCode& reached, const SourceTree& tree);

  // Whether the line is in a function, and in none that the entry reaches.
  bool is_unreached(const SourceLocation& line) const;
  // Where the bodies that the entry reaches spell `long`, other than in `long long` or `long double`.
  const std::vector<SourceLocation>& uses_of_long() const { return uses_of_long_; }

 private:
  struct Span {
    int first = 0;
    int last = 0;
    bool is_reached = false;
  };

  void read(const SourceTree& tree, const std::string& file, const std::set<int>& reached_starts);

  std::map<std::string, std::vector<Span>> spans_;
  std::vector<SourceLocation> uses_of_long_;
};

}  // namespace tilewright
