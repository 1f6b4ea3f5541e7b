#include "codegen/native/call_table.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>
#include <variant>

namespace tilewright::native {
namespace {

using Words = std::vector<uint16_t>;

class TableWriter {
 public:
  explicit TableWriter(const Manifest& manifest) : manifest_(manifest) { table_.words = {kEndOfList}; }

  std::optional<CallTable> run(const std::vector<CoreOp>& body) && {
    table_.start = place_of(with_phrases(with_phrases(list_of(body))));
    if (!fits_ || table_.words.size() > UINT16_MAX) return std::nullopt;
    return std::move(table_);
  }

 private:
  uint16_t place_of(const Words& step) {
    const auto [found, is_new] = places_.try_emplace(step, table_.words.size());
    if (is_new) table_.words.insert(table_.words.end(), step.begin(), step.end());
    return found->second;
  }

  // The layers of a model repeat, but their lines differ, so no loop holds them. Runs of steps that recur
  // become loops of one iteration. Where a run ends depends only on its steps, so equal stretches are cut
  // alike.
  Words with_phrases(const Words& list) {
    constexpr size_t kLeastSteps = 4;
    constexpr int kEndsOneIn = 7;
    std::vector<Words> runs(1);
    for (const uint16_t place : std::span(list).first(list.size() - 1)) {
      runs.back().push_back(place);
      if (runs.back().size() >= kLeastSteps && place % kEndsOneIn == 0) runs.emplace_back();
    }
    std::map<Words, size_t> uses;
    for (const Words& run : runs) ++uses[run];
    Words shorter;
    for (Words& run : runs) {
      Words phrase = {kLoopStep, 1, 0};
      phrase.insert(phrase.end(), run.begin(), run.end());
      phrase.push_back(kEndOfList);
      if (phrase.size() + uses[run] < run.size() * uses[run]) run = {place_of(phrase)};
      shorter.insert(shorter.end(), run.begin(), run.end());
    }
    shorter.push_back(kEndOfList);
    ++table_.depth;
    return shorter;
  }

  // A routine ends before whatever prepares the next call.
  Words list_of(const std::vector<CoreOp>& body) {
    Words list;
    for (auto next = body.begin(); next != body.end() && fits_;) {
      if (const auto* loop = std::get_if<LoopOp>(&next->op)) {
        list.push_back(place_of(loop_step(*loop)));
        ++next;
        continue;
      }
      const auto first = next;
      for (bool has_called = false; next != body.end() && !std::holds_alternative<LoopOp>(next->op); ++next) {
        if (has_called && !std::holds_alternative<ReleaseOp>(next->op) &&
            !std::holds_alternative<AdvanceOp>(next->op))
          break;
        has_called |= std::holds_alternative<CallOp>(next->op);
      }
      list.push_back(place_of(routine_step({first, next})));
    }
    list.push_back(kEndOfList);
    return list;
  }

  Words loop_step(const LoopOp& loop) {
    counts_.push_back(loop.count);
    table_.depth = std::max(table_.depth, static_cast<int>(counts_.size()));
    fits_ &= loop.count > 0;
    Words step = list_of(loop.body);
    counts_.pop_back();
    step.insert(step.begin(),
                {kLoopStep, static_cast<uint16_t>(loop.count), static_cast<uint16_t>(loop.count >> 16)});
    return step;
  }

  Words routine_step(std::vector<CoreOp> routine) {
    Words step(1);
    for (auto& [op] : routine) {
      if (auto* call = std::get_if<CallOp>(&op)) {
        fits_ &= manifest_.instances.at(call->instance).is_generated;
        *call = {call->instance, std::move(call->arguments)};
        for (CoreArgument& argument : call->arguments) take_out(argument, step);
      } else if (const auto* clear = std::get_if<ClearOp>(&op)) {
        fits_ &= is_fixed(clear->buffer.slot);
      } else {
        fits_ &= !std::holds_alternative<CopyOp>(op) && !std::holds_alternative<GuardOp>(op);
      }
    }
    const auto same = std::ranges::find(table_.routines, routine);
    step[0] = static_cast<uint16_t>(kFirstRoutine + (same - table_.routines.begin()));
    if (same == table_.routines.end()) table_.routines.push_back(std::move(routine));
    return step;
  }

  static bool is_fixed(const Affine& affine) {
    return std::ranges::all_of(affine.strides, [](int64_t stride) { return stride == 0; });
  }

  void take_out(CoreArgument& argument, Words& step) {
    auto* immediate = std::get_if<ImmediateArgument>(&argument);
    if (immediate == nullptr) {
      auto* buffer = std::get_if<BufferArgument>(&argument);
      Affine& place = buffer != nullptr ? buffer->slot : std::get<MemoryArgument>(argument).address;
      fits_ &= is_fixed(place);
      place.strides.clear();
      return;
    }
    auto [base, strides] = std::exchange(immediate->bits, {});
    strides.resize(counts_.size());
    int64_t least = base, most = base;
    for (size_t loop = 0; loop < strides.size(); ++loop)
      (strides[loop] < 0 ? least : most) += strides[loop] * (counts_[loop] - 1);
    fits_ &= least >= 0 && most <= UINT16_MAX;
    strides.erase(strides.begin(), std::ranges::find_if(strides, [](int64_t stride) { return stride != 0; }));
    step.insert(step.end(), {static_cast<uint16_t>(base), static_cast<uint16_t>(strides.size())});
    for (const int64_t stride : strides | std::views::reverse) step.push_back(static_cast<uint16_t>(stride));
  }

  const Manifest& manifest_;
  CallTable table_;
  std::map<Words, uint16_t> places_;
  std::vector<int64_t> counts_;  // of the enclosing loops
  bool fits_ = true;
};

}  // namespace

std::optional<CallTable> call_table(const CoreProgram& program, const Manifest& manifest) {
  return TableWriter(manifest).run(program.body);
}

}  // namespace tilewright::native
