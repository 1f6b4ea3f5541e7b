#include "support/patterns/loop_folder.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace tilewright {
namespace {

// How many earlier terms of the same shape are tried as the end of a loop body. It bounds the cost of a
// record.
constexpr int kMaxCandidates = 24;

int64_t advanced(int64_t value, int64_t stride, int64_t count) {
  return static_cast<int64_t>(static_cast<uint64_t>(value) + static_cast<uint64_t>(stride) * count);
}

uint64_t shape_of(const Term& term) {
  uint64_t hash = term.symbol;
  const auto mix = [&](uint64_t value) { hash = (hash ^ (hash >> 29) ^ value) * 0x9E3779B97F4A7C15 + 1; };
  mix(term.count);
  for (const Term& inner : term.body) mix(shape_of(inner));
  for (const int64_t stride : term.strides) mix(stride);
  return hash;
}

// Whether two terms differ only in their values, with `accept` agreeing to each pair of values in turn.
template <typename Accept>
bool match(const Term& first, const Term& second, Accept& accept) {
  if (first.symbol != second.symbol || first.count != second.count || first.strides != second.strides) {
    return false;
  }
  return std::ranges::equal(first.values, second.values, std::ref(accept)) &&
         std::ranges::equal(first.body, second.body,
                            [&](const Term& a, const Term& b) { return match(a, b, accept); });
}

// Whether `later` is `first` after `count` iterations. Takes the strides that it uses from `stride`.
bool follows(const Term& first, const Term& later, const int64_t*& stride, int64_t count) {
  auto accept = [&](int64_t from, int64_t to) { return to == advanced(from, *stride++, count); };
  return match(first, later, accept);
}

class Unroller {
 public:
  explicit Unroller(const std::function<void(int, std::span<const int64_t>)>& visit) : visit_(visit) {}

  void run(std::span<const Term> terms) {
    for (const Term& term : terms) term.is_loop() ? run_loop(term) : run_record(term);
  }

 private:
  struct Level {
    const int64_t* strides;  // of the next record
    int64_t index;
  };

  void run_loop(const Term& loop) {
    const std::vector<Level> outer = levels_;
    for (int64_t index = 0; index < loop.count; ++index) {
      levels_ = outer;
      levels_.push_back({loop.strides.data(), index});
      run(loop.body);
    }
    levels_.pop_back();
  }

  void run_record(const Term& record) {
    values_ = record.values;
    for (Level& level : levels_) {
      for (int64_t& value : values_) value = advanced(value, *level.strides++, level.index);
    }
    visit_(record.symbol, values_);
  }

  const std::function<void(int, std::span<const int64_t>)>& visit_;
  std::vector<Level> levels_;
  std::vector<int64_t> values_;
};

}  // namespace

void LoopFolder::add(int symbol, std::span<const int64_t> values) {
  push({.symbol = symbol, .values = {values.begin(), values.end()}});
  while (extend_loop() || start_loop()) {
  }
}

std::vector<Term> LoopFolder::finish() && {
  std::vector<Term> terms;
  terms.reserve(stack_.size());
  for (Entry& entry : stack_) terms.push_back(std::move(entry.term));
  return terms;
}

void LoopFolder::push(Term term) {
  const int position = static_cast<int>(stack_.size());
  const uint64_t shape = shape_of(term);
  const auto [last, is_new] = last_of_shape_.try_emplace(shape, position);
  const int previous = is_new ? -1 : std::exchange(last->second, position);
  const size_t due = position + 1 + term.body.size();
  if (due_.size() <= due) due_.resize(due + 1);
  if (term.is_loop()) due_[due].push_back(position);
  stack_.push_back({std::move(term), shape, previous});
}

Term LoopFolder::pop() {
  Entry entry = std::move(stack_.back());
  if (entry.term.is_loop()) due_[stack_.size() + entry.term.body.size()].pop_back();
  if (entry.previous < 0) {
    last_of_shape_.erase(entry.shape);
  } else {
    last_of_shape_[entry.shape] = entry.previous;
  }
  stack_.pop_back();
  return std::move(entry.term);
}

bool LoopFolder::extend_loop() {
  for (const int position : due_[stack_.size()]) {
    const Term& loop = stack_[position].term;
    const int64_t* stride = loop.strides.data();
    const auto is_next = [&](const Term& first, const Entry& later) {
      return follows(first, later.term, stride, loop.count);
    };
    if (!std::equal(loop.body.begin(), loop.body.end(), stack_.begin() + position + 1, is_next)) continue;
    while (std::ssize(stack_) > position + 1) pop();
    Term longer = pop();
    ++longer.count;
    push(std::move(longer));
    return true;
  }
  return false;
}

bool LoopFolder::start_loop() {
  const int size = static_cast<int>(stack_.size());
  std::vector<int64_t> strides;
  auto note_stride = [&](int64_t from, int64_t to) {
    strides.push_back(advanced(to, from, -1));
    return true;
  };
  int candidate = stack_.back().previous;
  for (int tried = 0; candidate >= 0 && tried < kMaxCandidates;
       ++tried, candidate = stack_[candidate].previous) {
    const int length = size - 1 - candidate;
    const int start = size - 3 * length;
    if (start < 0) break;
    strides.clear();
    const auto progresses = [&](int i) {
      const Entry& first = stack_[i];
      const Entry& second = stack_[i + length];
      const Entry& third = stack_[i + 2 * length];
      const size_t known = strides.size();
      if (first.shape != second.shape || first.shape != third.shape) return false;
      if (!match(first.term, second.term, note_stride)) return false;
      const int64_t* stride = strides.data() + known;
      return follows(first.term, third.term, stride, 2);
    };
    if (!std::ranges::all_of(std::views::iota(start, start + length), progresses)) continue;

    Term loop{.count = 3, .body = std::vector<Term>(length), .strides = std::move(strides)};
    while (std::ssize(stack_) > start + length) pop();
    for (int i = length; i-- > 0;) loop.body[i] = pop();
    push(std::move(loop));
    return true;
  }
  return false;
}

void unroll(std::span<const Term> terms, const std::function<void(int, std::span<const int64_t>)>& visit) {
  Unroller(visit).run(terms);
}

std::optional<int64_t> checked_size(std::span<const Term> terms, size_t values, int64_t limit) {
  const auto records_in = [](const auto& self, const Term& term) -> size_t {
    size_t records = term.is_loop() ? 0 : 1;
    for (const Term& inner : term.body) records += self(self, inner);
    return records;
  };
  int64_t size = 0;
  for (const Term& term : terms) {
    std::optional<int64_t> each = 1;
    if (term.is_loop()) {
      each = checked_size(term.body, values, limit);
      if (!each || *each == 0 || term.count < 1 || term.count > limit ||
          term.strides.size() != records_in(records_in, term) * values)
        return std::nullopt;
      *each *= term.count;
    } else if (term.values.size() != values || !term.body.empty()) {
      return std::nullopt;
    }
    size += *each;
    if (size > limit) return std::nullopt;
  }
  return size;
}

int64_t folded_size(std::span<const Term> terms) {
  int64_t size = 0;
  for (const Term& term : terms) size += 1 + folded_size(term.body);
  return size;
}

}  // namespace tilewright
