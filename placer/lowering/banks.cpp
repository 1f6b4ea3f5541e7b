#include <algorithm>
#include <array>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "placer/lowering/passes.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

using Touch = Consumers::Consumer;

// Bytes of the array that no view of a core's leaves.
struct Extent {
  int64_t begin = 0;
  int64_t end = 0;
  HostBufferId bank;
  int64_t offset = 0;  // in the bank
};

class Banker {
 public:
  Banker(Lowering& lowering, HostBufferId array, const std::vector<Touch>& touches)
      : lowering_(lowering), list_(lowering.list), array_(array) {
    for (const Touch touch : touches) (user_of(touch) ? by_nodes_ : copies_).push_back(touch);
  }

  void run() {
    if (!is_crowded() || !std::ranges::all_of(by_nodes_, [&](Touch touch) { return is_fixed(touch); }))
      return;
    find_extents();
    if (!std::ranges::all_of(copies_, [&](Touch touch) { return can_cut(touch); }) || !deal_extents()) return;
    for (const Touch touch : by_nodes_) {
      const Extent& extent = *extent_at(view_of(touch).begin());
      list_.set_use(touch.step, touch.index,
                    list_.view(extent.bank, shifted(view_of(touch), extent.offset - extent.begin)));
    }
    for (const Touch touch : copies_) cut(touch);
  }

 private:
  AccessPattern view_of(Touch touch) const { return list_.pattern_of(list_.use(touch.step, touch.index)); }
  Use other_side(Touch copy) const { return list_.use(copy.step, 1 - copy.index); }

  // The node that reads the view, or whose result is written to it. None for a copy between arrays.
  GraphNodeId user_of(Touch touch) const {
    if (!list_.is_write(touch.step)) return list_.node(touch.step);
    const Use value = list_.use(touch.step, 0);
    return list_[value].origin == Origin::Result ? list_.node(value.producer()) : GraphNodeId();
  }

  bool is_fixed(Touch touch) const {
    return !list_[list_.use(touch.step, touch.index)].shift && moves_whole_words(view_of(touch));
  }

  bool is_crowded() const {
    std::array<std::set<GraphNodeId>, 2> users;
    for (const Touch touch : by_nodes_) users[list_.is_write(touch.step)].insert(user_of(touch));
    return std::max(std::ssize(users[0]), std::ssize(users[1])) > lowering_.memory_tile().channels;
  }

  void find_extents() {
    std::map<int64_t, int64_t> ends;
    const auto add = [&](const AccessPattern& view) {
      ends[view.begin()] = std::max(ends[view.begin()], view.end());
    };
    for (const Touch touch : by_nodes_) add(view_of(touch));
    for (const auto [begin, end] : ends) {
      if (extents_.empty() || extents_.back().end <= begin) extents_.push_back({begin});
      extents_.back().end = std::max(extents_.back().end, end);
    }
  }

  // The first that ends after `byte`.
  std::vector<Extent>::const_iterator extent_at(int64_t byte) const {
    return std::ranges::upper_bound(extents_, byte, {}, &Extent::end);
  }

  // A copy is cut where the extents meet. What it would write between them, nothing reads.
  bool can_cut(Touch copy) const {
    const AccessPattern view = view_of(copy);
    const Operand& other = list_[other_side(copy)];
    if (!is_fixed(copy) || !view.dimensions.empty() || other.origin != Origin::Host ||
        list_.graph().buffers[other.buffer()].role == BufferRole::Scratch)
      return false;
    int64_t covered = 0;
    for (auto extent = extent_at(view.offset); extent != extents_.end() && extent->begin < view.end();
         ++extent) {
      const AccessPattern common = overlap(view, *extent);
      if (!other.pattern.part(common.offset - view.offset, common.run)) return false;
      covered += common.run;
    }
    return copy.index == 1 || covered == view.run;
  }

  static AccessPattern overlap(const AccessPattern& run, const Extent& extent) {
    const int64_t begin = std::max(run.offset, extent.begin);
    return run_of(std::min(run.end(), extent.end) - begin, begin);
  }

  void cut(Touch copy) {
    const AccessPattern view = view_of(copy);
    const Use other = other_side(copy);
    for (auto extent = extent_at(view.offset); extent != extents_.end() && extent->begin < view.end();
         ++extent) {
      const AccessPattern common = overlap(view, *extent);
      const Use ours = list_.view(extent->bank, shifted(common, extent->offset - extent->begin));
      const Use theirs = list_.with_pattern(
          other, list_.pattern_of(other).part(common.offset - view.offset, common.run).value());
      list_.put_before(copy.step,
                       list_.add_write(copy.index == 0 ? ours : theirs, copy.index == 0 ? theirs : ours,
                                       list_.head(copy.step).line, list_[copy.step].guard));
    }
    list_.take_out(copy.step);
  }

  // All the extents of one node go to one bank, and each bank serves about a column of cores.
  bool deal_extents() {
    const size_t nodes = list_.graph().nodes.size();
    boost::adjacency_list<boost::setS, boost::vecS, boost::undirectedS> uses(nodes + extents_.size());
    for (const Touch touch : by_nodes_)
      boost::add_edge(user_of(touch).index, nodes + (extent_at(view_of(touch).begin()) - extents_.begin()),
                      uses);
    std::vector<int> component(nodes + extents_.size());
    boost::connected_components(uses, component.data());
    const std::set<int> groups(component.begin() + static_cast<int64_t>(nodes), component.end());
    const int64_t rows = std::ssize(lowering_.device.tiles(TileKind::Compute, 1));
    const int64_t count =
        std::min<int64_t>(std::max<int64_t>(divide_up(std::ssize(groups), rows), 2), lowering_.columns);
    if (std::min<int64_t>(count, std::ssize(groups)) < 2) return false;

    std::vector<HostBufferId> banks;
    while (std::ssize(banks) < count) {
      banks.push_back(list_.add_buffer(
          format("{}, bank {}", list_.graph().buffers[array_].shown_name(), banks.size()), 0));
      lowering_.facts[banks.back()] = lowering_.facts[array_];
    }
    for (size_t index = 0; index < extents_.size(); ++index) {
      Extent& extent = extents_[index];
      extent.bank = banks[std::distance(groups.begin(), groups.find(component[nodes + index])) * count /
                          std::ssize(groups)];
      HostBuffer& bank = list_.graph().buffers[extent.bank];
      extent.offset = std::exchange(bank.type.shape[0], bank.type.shape[0] + extent.end - extent.begin);
      bank.bytes_written = bank.type.shape[0];
    }
    return true;
  }

  Lowering& lowering_;
  StepList& list_;
  HostBufferId array_;
  std::vector<Touch> by_nodes_;
  std::vector<Touch> copies_;
  std::vector<Extent> extents_;  // ascending, and apart
};

}  // namespace

void bank_arrays(Lowering& lowering) {
  const StepList& list = lowering.list;
  std::map<HostBufferId, std::vector<Touch>> touches;
  const auto note = [&](ListedId step) {
    for (int index = 0; index < list[step].use_count; ++index) {
      const Operand& view = list[list.use(step, index)];
      if (view.origin == Origin::Host && list.graph().buffers[view.buffer()].role == BufferRole::Scratch)
        touches[view.buffer()].push_back({step, index});
    }
  };
  std::ranges::for_each(list.order(), note);
  for (const auto& [array, of_array] : touches) {
    if (lowering.facts[array].ring_bytes == 0) Banker(lowering, array, of_array).run();
  }
}

}  // namespace tilewright::lowering
