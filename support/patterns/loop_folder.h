// In: records, one at a time, each a symbol and some integers. Out: the same sequence as nested loops in
// which every integer is linear in the loop indices, so that its size follows a program's structure.
//
//   a(0) b(7) a(4) b(7) a(8) b(7)   ->   loop 3 { a(0 + 4i) b(7) }
//
// The method is Ketterlin and Clauss's nested loop recognition. Arithmetic is modulo 2^64.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace tilewright {

struct Term {
  int symbol = -1;  // of a record; -1 for a loop
  // Of a record, where every enclosing index is 0.
  std::vector<int64_t> values;

  int64_t count = 0;
  std::vector<Term> body;
  // What one iteration adds to each value of each record inside the loop, in order.
  std::vector<int64_t> strides;

  bool is_loop() const { return symbol < 0; }
  bool operator==(const Term&) const = default;
};

class LoopFolder {
 public:
  // Records of one symbol have the same number of values.
  void add(int symbol, std::span<const int64_t> values);
  std::vector<Term> finish() &&;

 private:
  struct Entry {
    Term term;
    uint64_t shape = 0;  // hash of all but the values
    int previous = -1;   // the nearest earlier entry of that shape
  };

  void push(Term term);
  Term pop();
  bool extend_loop();
  bool start_loop();

  std::vector<Entry> stack_;
  std::unordered_map<uint64_t, int> last_of_shape_;
  // For each size of the stack, the loops whose next iteration would be complete at that size.
  std::vector<std::vector<int>> due_;
};

// Calls `visit` with each record of the original sequence.
void unroll(std::span<const Term> terms, const std::function<void(int, std::span<const int64_t>)>& visit);

// The records of the original sequence. Nothing unless there are at most `limit`, each of `values` values,
// and each loop has its strides: for terms that come from a file.
std::optional<int64_t> checked_size(std::span<const Term> terms, size_t values, int64_t limit);

// The records and loops as folded, each counted once.
int64_t folded_size(std::span<const Term> terms);

}  // namespace tilewright
