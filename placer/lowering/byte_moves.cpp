#include "placer/lowering/byte_moves.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "support/arithmetic.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

bool shifts_by_words(const StepList& list, FormulaId shift) {
  return !shift ||
         std::ranges::all_of(list.graph().run_time.formulas[shift].summands,
                             [](const Summand& summand) { return summand.factor % kWordBytes == 0; });
}

// Of one step, before which it puts what it adds.
class ByteMover {
 public:
  ByteMover(Lowering& lowering, ListedId step)
      : list_(lowering.list), step_(step), largest_(lowering.core().memory_bytes / 8) {}

  void run() {
    if (!list_.is_write(step_)) {
      if (list_.runs_on_core(step_)) owner_ = list_.node(step_);
      for (int index = 0; index < list_[step_].use_count; ++index) {
        if (is_odd(list_, list_.use(step_, index)))
          list_.set_use(step_, index, gather(list_.use(step_, index)));
      }
      return;
    }
    const Use value = list_.use(step_, 0);
    const Use destination = list_.use(step_, 1);
    if (!is_odd(list_, value) && !is_odd(list_, destination)) return;
    if (list_[value].origin == Origin::Result && list_.runs_on_core(value.producer()))
      owner_ = list_.node(value.producer());
    write_in_parts(value, destination);
    list_.take_out(step_);
  }

 private:
  Hull checked_hull(Use view) const {
    if (shifts_by_words(list_, list_[view].shift)) return hull_of(list_.pattern_of(view));
    throw GraphError({.id = "whole-words",
                      .message = format("a run-time offset into '{}' is not a multiple of 4 bytes, and its "
                                        "views are not all rows of one size",
                                        list_.graph().buffers[list_[view].buffer()].shown_name()),
                      .where = list_.graph().lines[list_.head(step_).line],
                      .notes = {"a DMA's addresses, lengths and steps are all whole 4-byte words"},
                      .hint = "pad the array's rows to a multiple of 4 bytes"});
  }

  bool is_small(const AccessPattern& view) const { return hull_of(view).outer.bytes() <= largest_; }

  Use add(const StepList::CopyStep& copy) {
    const ListedId added = list_.add_copy(copy, list_.head(step_).line, list_[step_].guard);
    list_.put_before(step_, added);
    return list_.result(added);
  }

  Use gather(Use view) {
    const int64_t bytes = list_[view].type.bytes();
    std::optional<Use> gathered;
    int64_t done = 0;
    for (const AccessPattern& part : halve_until(
             list_.pattern_of(view), [&](const AccessPattern& each, int64_t) { return is_small(each); })) {
      const Hull hull = checked_hull(list_.with_pattern(view, part));
      const Use words = list_.with_pattern(view, hull.outer);
      const StridedCopy copy = StridedCopy::between(hull.within, run_of(part.bytes(), done)).value();
      gathered = gathered ? add({owner_, {*gathered, words}, {{}, copy}, bytes, true})
                          : add({owner_, {words}, {copy}, bytes});
      done += part.bytes();
    }
    return *gathered;
  }

  // A slot may be longer than its operand.
  AccessPattern exact_pattern(Use use) const {
    const AccessPattern pattern = list_.pattern_of(use);
    return pattern.bytes() == list_[use].type.bytes() ? pattern
                                                      : run_of(list_[use].type.bytes(), pattern.offset);
  }

  void write_in_parts(Use value, Use destination) {
    const AccessPattern source = exact_pattern(value);
    const auto is_small_on_both_sides = [&](const AccessPattern& part, int64_t done) {
      const std::optional<AccessPattern> from = source.part(done, part.bytes());
      return from && is_small(*from) && is_small(part);
    };
    int64_t done = 0;
    const std::vector<AccessPattern> parts = halve_until(exact_pattern(destination), is_small_on_both_sides);
    for (const AccessPattern& part : parts) {
      Use from =
          parts.size() == 1 ? value : list_.with_pattern(value, source.part(done, part.bytes()).value());
      if (is_odd(list_, from)) from = gather(from);
      write(from, parts.size() == 1 ? destination : list_.with_pattern(destination, part));
      done += part.bytes();
    }
  }

  void write(Use value, Use destination) {
    const bool is_view = list_[value].origin == Origin::Host;
    if (is_odd(list_, destination) || (!is_view && !list_.is_whole(value))) {
      const Hull hull = checked_hull(destination);
      const Use source = is_view ? value : list_.whole(value);
      const StridedCopy copy =
          StridedCopy::between(is_view ? run_of(hull.within.bytes()) : list_[value].pattern, hull.within)
              .value();
      const int64_t bytes = hull.outer.bytes();
      destination = list_.with_pattern(destination, hull.outer);
      value = bytes == hull.within.bytes() ? add({owner_, {source}, {copy}, bytes})
                                           : add({owner_, {destination, source}, {{}, copy}, bytes, true});
    }
    list_.put_before(step_, list_.add_write(value, destination, list_.head(step_).line, list_[step_].guard));
  }

  StepList& list_;
  ListedId step_;
  int64_t largest_;  // of the words that a core takes at a time
  GraphNodeId owner_;
};

}  // namespace

bool is_odd(const StepList& list, Use use) {
  const Operand& view = list[use];
  return view.origin == Origin::Host && (use.position % kWordBytes != 0 || !moves_whole_words(view.pattern) ||
                                         !shifts_by_words(list, view.shift));
}

void move_bytes_on_cores(Lowering& lowering) {
  for (const ListedId step : lowering.list.order()) ByteMover(lowering, step).run();
}

}  // namespace tilewright::lowering
