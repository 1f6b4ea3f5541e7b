#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "device/architecture.h"
#include "device/dma_tasks.h"
#include "placer/lowering/passes.h"
#include "placer/lowering/result_views.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

// A core's copy from an operand. A view of a buffer has been gathered by the time that it arrives.
StridedCopy copy_from(const StepList& list, Use use, const AccessPattern& place) {
  const Operand& operand = list[use];
  return StridedCopy::between(operand.origin == Origin::Host ? run_of(operand.type.bytes()) : operand.pattern,
                              place)
      .value();
}

Use as_arrives(StepList& list, Use use) { return list[use].origin == Origin::Host ? use : list.whole(use); }

class PadPlacer {
 public:
  explicit PadPlacer(Lowering& lowering) : lowering_(lowering), list_(lowering.list), consumers_(list_) {}

  void run() {
    for (const ListedId step : consumers_.order()) {
      if (list_.is_write(step) || list_.graph().nodes[list_.node(step)].kind != NodeKind::Pad) continue;
      std::vector<Use> uses(list_[step].use_count);
      for (int index = 0; index < std::ssize(uses); ++index) uses[index] = list_.use(step, index);
      if (!pad_on_core(step, uses)) pad_in_runner(step, uses);
    }
  }

 private:
  bool pad_on_core(ListedId step, const std::vector<Use>& uses) {
    const StepForm& form = list_.head(step);
    const auto made = std::ranges::find(uses, Origin::Result, [&](Use use) { return list_[use].origin; });
    if (made == uses.end() || !list_.runs_on_core(made->producer()) || list_[*made].shift ||
        form.results[0].bytes() > lowering_.core().memory_bytes / 4) {
      return false;
    }
    StepList::CopyStep copy{.owner = list_.node(made->producer()), .bytes = form.results[0].bytes()};
    for (size_t index = 0; index < uses.size(); ++index) {
      copy.uses.push_back(as_arrives(list_, uses[index]));
      copy.copies.push_back(copy_from(list_, uses[index], form.layouts[index]));
    }
    list_.become(step, list_.add_copy(copy, form.line, {}));
    return true;
  }

  void pad_in_runner(ListedId step, const std::vector<Use>& uses) {
    const auto is_known = [&](Use use) {
      return list_[use].origin != Origin::Result && !list_.is_written(use);
    };
    if (!std::ranges::all_of(uses, is_known)) return;
    const StepForm& form = list_.head(step);
    const int64_t bytes = round_up(form.results[0].bytes(), kWordBytes);
    const auto [image, is_new] = images_.try_emplace(form.node);
    if (is_new) image->second = list_.add_buffer(list_.graph().nodes[form.node].name, 0, BufferRole::Filled);
    const int64_t offset = std::exchange(list_.graph().buffers[image->second].type.shape[0],
                                         list_.graph().buffers[image->second].type.shape[0] + bytes);
    for (size_t index = 0; index < uses.size(); ++index) {
      const Operand& operand = list_[uses[index]];
      StridedCopy copy =
          StridedCopy::between(list_.pattern_of(uses[index]), shifted(form.layouts[index], offset)).value();
      const HostBufferId source =
          operand.origin == Origin::Host ? operand.buffer() : buffer_of(ConstantId(uses[index].position));
      lowering_.storage.copies_in.push_back(
          {source, image->second, std::move(copy), operand.shift, list_[step].guard});
    }
    const Use whole = list_.view(image->second, run_of(form.results[0].bytes(), offset));
    for (const auto [consumer, index] : consumers_.of(step))
      list_.set_use(consumer, index, list_.rebased(list_.use(consumer, index), whole));
    list_.take_out(step);
  }

  HostBufferId buffer_of(ConstantId constant) {
    const auto [found, is_new] = fills_.try_emplace(constant);
    const SharedBytes& bytes = list_.graph().constants[constant];
    if (is_new) {
      found->second = list_.add_buffer("padding", bytes.size(), BufferRole::Filled);
      lowering_.facts[found->second].contents = {{0, bytes}};
    }
    return found->second;
  }

  Lowering& lowering_;
  StepList& list_;
  const Consumers consumers_;
  std::map<GraphNodeId, HostBufferId> images_;
  std::map<ConstantId, HostBufferId> fills_;
};

class ViewTaker {
 public:
  explicit ViewTaker(Lowering& lowering) : lowering_(lowering), list_(lowering.list), consumers_(list_) {}

  void run() {
    for (const ListedId step : consumers_.order()) {
      for (int port = 0; port < std::ssize(list_.head(step).results); ++port) take_views_of(step, port);
      for (int index = 0; index < list_[step].use_count; ++index) {
        if (list_[list_.use(step, index)].origin != Origin::Host && needs_taking(list_, step, index))
          copy_on_core(step, index);
      }
    }
  }

 private:
  // Where all that use a result take the same view of it, a memory tile gives them that.
  void take_views_of(ListedId step, int port) {
    const auto is_view = [&](const Consumers::Consumer& use) {
      return needs_taking(list_, use.step, use.index);
    };
    if (std::ranges::none_of(consumers_.of(step), is_view)) return;
    const std::vector<Consumers::Consumer> users = consumers_.of(step, port);
    if (users.empty() || !std::ranges::all_of(users, is_view)) return;
    const AccessPattern view = list_[list_.use(users[0].step, users[0].index)].pattern;
    const auto agrees = [&](const Consumers::Consumer& use) {
      return list_[list_.use(use.step, use.index)].pattern == view;
    };
    if (!std::ranges::all_of(users, agrees) || !describe(view, lowering_.memory_tile())) return;

    const StepForm& form = list_.head(step);
    const NodeKind kind = list_.graph().nodes[form.node].kind;
    Use taken;
    if (kind == NodeKind::PassThrough || kind == NodeKind::Split) {
      StepForm viewing = form;
      viewing.layouts.resize(form.results.size());
      viewing.layouts[port] = view;
      viewing.results[port] = {{view.bytes()}};
      list_.set_head(step, viewing);
      taken = list_.result(step, port);
    } else if (kind == NodeKind::Concat || has_one_view(form.node, port, view)) {
      const ListedId stage = list_.add_pass_through(list_.result(step, port), form.node, port,
                                                    list_.head(users[0].step).line, list_[step].guard, view);
      list_.put_after(step, stage);
      taken = list_.result(stage);
    } else {
      return;
    }
    for (const auto [user, index] : users) list_.set_use(user, index, taken);
  }

  // Each different view would need a FIFO of its own, and a mere run is quickly copied.
  bool has_one_view(GraphNodeId node, int port, const AccessPattern& view) {
    return !view.dimensions.empty() && views_.try_emplace({node, port}, view).first->second == view;
  }

  void copy_on_core(ListedId step, int index) {
    const Use use = list_.use(step, index);
    const int64_t bytes = list_[use].type.bytes();
    GraphNodeId owner;
    if (list_[use].origin == Origin::Result && list_.runs_on_core(use.producer()))
      owner = list_.node(use.producer());
    if (list_.runs_on_core(step)) owner = list_.node(step);
    const ListedId copy =
        list_.add_copy({owner, {list_.whole(use)}, {copy_from(list_, use, run_of(bytes))}, bytes},
                       list_.head(step).line, list_[step].guard);
    list_.put_before(step, copy);
    list_.set_use(step, index, list_.result(copy));
  }

  Lowering& lowering_;
  StepList& list_;
  const Consumers consumers_;
  std::map<std::pair<GraphNodeId, int>, AccessPattern> views_;
};

}  // namespace

bool needs_taking(const StepList& list, ListedId step, int index) {
  const Use use = list.use(step, index);
  if (list.is_whole(use)) return false;
  const AccessPattern& view = list[use].pattern;
  return !list.graph().is_kernel(list.node(step)) || !view.dimensions.empty() ||
         view.offset % kMaxVectorAlignment != 0 || list.graph().output_in_place(list.node(step), index);
}

void invert_writes(StepList& list) {
  for (const ListedId step : list.order()) {
    if (!list.is_write(step)) continue;
    const Use value = list.use(step, 0);
    if (list[value].origin != Origin::Result || list[value].shift || list.is_whole(value)) continue;
    const Use destination = list.use(step, 1);
    const std::optional<AccessPattern> inverse =
        in_source_order(list[value].pattern, list.whole_bytes(value), list.pattern_of(destination));
    // Within the array, a core re-lays single bytes far better as it makes them.
    const bool is_scratch = list.graph().buffers[list[destination].buffer()].role == BufferRole::Scratch;
    if (!inverse || (is_scratch && !moves_whole_words(*inverse))) continue;
    list.set_use(step, 0, list.whole(value));
    list.set_use(step, 1, list.with_pattern(destination, *inverse));
  }
}

void place_pads(Lowering& lowering) {
  if (std::ranges::count(lowering.list.graph().nodes, NodeKind::Pad, &Node::kind) > 0)
    PadPlacer(lowering).run();
}

void take_views(Lowering& lowering) { ViewTaker(lowering).run(); }

}  // namespace tilewright::lowering
