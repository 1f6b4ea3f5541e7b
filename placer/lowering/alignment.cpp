#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "placer/lowering/byte_moves.h"
#include "placer/lowering/passes.h"
#include "support/arithmetic.h"
#include "support/patterns/byte_set.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

using Touch = Consumers::Consumer;

class Aligner {
 public:
  Aligner(Lowering& lowering, HostBufferId buffer, std::vector<Touch> touches)
      : lowering_(lowering),
        list_(lowering.list),
        buffer_(buffer),
        described_(list_.graph().buffers[buffer]),
        touches_(std::move(touches)) {}

  void run() {
    if (!list_.is_written(use_of(touches_[0]))) return gather();
    // The blocks of operators are whole words where they are, and may be longer than their views.
    const auto is_block = [&](Touch touch) {
      return list_.graph().operator_at(list_.head(touch.step).line) != nullptr;
    };
    if (std::ranges::none_of(touches_, is_block) && (pad_rows() || separate())) return;
    // The words around the last bytes would pass the end of the caller's array.
    if (described_.is_callers() && described_.type.bytes() % kWordBytes != 0) copy_whole();
  }

 private:
  Use use_of(Touch touch) const { return list_.use(touch.step, touch.index); }
  bool writes(Touch touch) const { return list_.is_write(touch.step) && touch.index == 1; }

  // The buffer that stands in for this one. A scratch array's has no copies to make.
  void make_image(int64_t bytes) {
    const bool is_scratch = described_.role == BufferRole::Scratch;
    image_ = list_.add_buffer(described_.shown_name(), bytes,
                              is_scratch ? BufferRole::Scratch : BufferRole::Filled);
    if (is_scratch) lowering_.facts[image_] = lowering_.facts[buffer_];
    list_.graph().buffers[image_].bytes_written = described_.bytes_written > 0 ? bytes : 0;
  }

  void add_copies(const AccessPattern& view, const AccessPattern& place, bool in, bool out) {
    if (described_.role == BufferRole::Scratch) return;
    if (in)
      lowering_.storage.copies_in.push_back({buffer_, image_, StridedCopy::between(view, place).value()});
    if (out)
      lowering_.storage.copies_out.push_back({image_, buffer_, StridedCopy::between(place, view).value()});
  }

  // The slot is whole words, and the operand keeps its own size.
  void move_to_slot(Touch touch, int64_t offset, FormulaId shift = {}) {
    list_.set_use(touch.step, touch.index,
                  list_.padded_view(image_, offset, list_[use_of(touch)].type.bytes(), shift));
  }

  int64_t add_slot(int64_t bytes) {
    int64_t& size = list_.graph().buffers[image_].type.shape[0];
    return std::exchange(size, size + round_up(bytes, kWordBytes));
  }

  // Only the odd views of what is only read.
  void gather() {
    make_image(0);
    std::map<std::pair<Use, GuardId>, int64_t> slots;
    for (const Touch touch : touches_) {
      const Use use = use_of(touch);
      if (!is_odd(list_, use)) continue;
      const GuardId guard = list_[use].shift ? list_[touch.step].guard : GuardId();
      const auto [slot, is_new] = slots.try_emplace({use, guard});
      const int64_t bytes = list_[use].type.bytes();
      if (is_new) {
        slot->second = add_slot(bytes);
        lowering_.storage.copies_in.push_back(
            {buffer_, image_,
             StridedCopy::between(list_.pattern_of(use), run_of(bytes, slot->second)).value(),
             list_[use].shift, guard});
      }
      move_to_slot(touch, slot->second);
    }
  }

  // Views at run-time offsets need a layout in which any row can be found.
  bool pad_rows() {
    const int64_t row = list_[use_of(touches_[0])].pattern.run;
    RunTimeTable& table = list_.graph().run_time;
    const auto is_row = [&](Touch touch) {
      const Operand& view = list_[use_of(touch)];
      const auto in_rows = [&](const Summand& summand) { return summand.factor % row == 0; };
      return view.pattern == run_of(row) && use_of(touch).position % row == 0 &&
             (!view.shift || std::ranges::all_of(table.formulas[view.shift].summands, in_rows));
    };
    const auto is_shifted = [&](Touch touch) { return static_cast<bool>(list_[use_of(touch)].shift); };
    if (std::ranges::none_of(touches_, is_shifted) || !std::ranges::all_of(touches_, is_row)) return false;
    const int64_t rows = described_.type.bytes() / row;
    const int64_t pitch = round_up(row, kWordBytes);
    make_image(rows * pitch);
    const auto copy_rows = [&](int64_t bytes, bool in) {
      add_copies(run_of(bytes), {0, {{bytes / row, pitch}}, row}, in, !in);
    };
    copy_rows(std::max(described_.bytes_read, described_.bytes_written), true);
    copy_rows(described_.bytes_written, false);
    std::map<FormulaId, FormulaId> widened = {{}};
    for (const Touch touch : touches_) {
      const auto [shift, is_new] = widened.try_emplace(list_[use_of(touch)].shift);
      if (is_new) {
        Formula formula = table.formulas[shift->first];
        for (Summand& summand : formula.summands) summand.factor = summand.factor / row * pitch;
        shift->second = table.formulas.add(std::move(formula));
      }
      move_to_slot(touch, use_of(touch).position / row * pitch, shift->second);
    }
    return true;
  }

  // Views that are equal or apart can each have a slot.
  bool separate() {
    struct Slot {
      int64_t offset = -1;
      bool needs_old = false;  // a call may leave it unwritten, or read it first
      bool is_written = false;
    };
    std::map<AccessPattern, Slot> slots;
    ByteSet covered;
    for (const Touch touch : touches_) {
      const Use use = use_of(touch);
      const auto [slot, is_new] = slots.try_emplace(list_.pattern_of(use));
      if (list_[use].shift || (is_new && !covered.add(slot->first))) return false;
      // A view that repeats bytes is no copy of them.
      if (is_new && footprint(slot->first).bytes() != slot->first.bytes()) return false;
      if (is_new) slot->second.needs_old = !writes(touch) || list_[touch.step].guard;
      slot->second.is_written |= writes(touch);
    }
    make_image(0);
    for (const Touch touch : touches_) {
      const AccessPattern view = list_.pattern_of(use_of(touch));
      Slot& slot = slots[view];
      if (slot.offset < 0) {
        slot.offset = add_slot(view.bytes());
        add_copies(view, run_of(view.bytes(), slot.offset), slot.needs_old, slot.is_written);
      }
      move_to_slot(touch, slot.offset);
    }
    HostBuffer& image = list_.graph().buffers[image_];
    image.bytes_written = image.type.bytes();
    return true;
  }

  void copy_whole() {
    make_image(round_up(described_.type.bytes(), kWordBytes));
    const AccessPattern used = run_of(std::max(described_.bytes_read, described_.bytes_written));
    add_copies(used, used, true, false);
    add_copies(run_of(described_.bytes_written), run_of(described_.bytes_written), false, true);
    for (const Touch touch : touches_)
      list_.set_use(touch.step, touch.index, list_.in_buffer(use_of(touch), image_));
  }

  Lowering& lowering_;
  StepList& list_;
  HostBufferId buffer_;
  HostBuffer described_;
  std::vector<Touch> touches_;
  HostBufferId image_;
};

// A DMA that copied within one range of memory could overwrite what it has not yet read.
void separate_overlapping_copies(StepList& list) {
  for (const ListedId step : list.order()) {
    if (!list.is_write(step)) continue;
    const Use from = list.use(step, 0);
    const Use to = list.use(step, 1);
    if (list[from].origin != Origin::Host || list[from].source != list[to].source) continue;
    const AccessPattern source = list.pattern_of(from);
    const AccessPattern target = list.pattern_of(to);
    if (!list[from].shift && !list[to].shift &&
        (source.end() <= target.begin() || target.end() <= source.begin()))
      continue;
    const std::string name = "copy of " + list.graph().buffers[list[from].buffer()].shown_name();
    const Use between = list.view(list.add_buffer(name, source.bytes()), run_of(source.bytes()));
    list.put_before(step, list.add_write(from, between, list.head(step).line, list[step].guard));
    list.set_use(step, 0, between);
  }
}

}  // namespace

void align_views(Lowering& lowering) {
  StepList& list = lowering.list;
  separate_overlapping_copies(list);
  const std::vector<ListedId> order = list.order();
  const auto for_each_view = [&](const auto& visit) {
    for (const ListedId step : order) {
      for (int index = 0; index < list[step].use_count; ++index) {
        if (const Use use = list.use(step, index); list[use].origin == Origin::Host)
          visit(use, Touch{step, index});
      }
    }
  };
  std::map<HostBufferId, std::vector<Touch>> odd;
  for_each_view([&](Use use, Touch) {
    if (is_odd(list, use)) odd[list[use].buffer()];
  });
  if (odd.empty()) return;
  for_each_view([&](Use use, Touch touch) {
    if (const auto found = odd.find(list[use].buffer()); found != odd.end()) found->second.push_back(touch);
  });
  for (auto& [buffer, touches] : odd) Aligner(lowering, buffer, std::move(touches)).run();
  move_bytes_on_cores(lowering);
}

}  // namespace tilewright::lowering
