#include "runtime/counting/firing_counts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/build/messages.h"
#include "kernels/counting/counted_code.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

constexpr size_t kHottestLines = 5;

// As it goes on from "mostly"; and what to try, unless that is more cores.
std::pair<const char*, const char*> words_for(Constraint constraint) {
  switch (constraint) {
    case Constraint::Multiplier:
      return {"with multiplies", ""};
    case Constraint::Loads:
      return {"with loads", "keep more in registers, so that each load serves several products"};
    case Constraint::Stores:
      return {"with stores", ""};
    case Constraint::Moves:
      return {"with shuffles and lane-wise operations", ""};
    case Constraint::Scalars:
      return {"with scalar code", "vectorise it with the AIE API"};
    case Constraint::Latency:
      return {
          "waiting for its own results",
          "take branches out of its inner loop, and give that more iterations or several independent sums"};
    case Constraint::Aliasing:
      return {"with loads that wait for stores", "declare its pointer parameters `__restrict`"};
    case Constraint::UnknownTrips:
      return {"in a loop that cannot be pipelined",
              "make its count a constant, or promise a least one with AIE_LOOP_MIN_ITERATION_COUNT"};
    case Constraint::FloatProducts:
      return {"with float32 products, which a core only emulates",
              "use bfloat16 where that is precise enough"};
    case Constraint::ScalarFloats:
      return {"with scalar floats, which a core only emulates",
              "use vectors of bfloat16 or float, or integers"};
    case Constraint::Division:
      return {"with division, which a core only emulates", "multiply by a reciprocal, or shift"};
    case Constraint::Library:
      break;
  }
  return {"in the C library, which goes byte by byte", "copy with aie::load_v and aie::store_v"};
}

}  // namespace

CountedCall read_counts(MessageReader& reply, std::span<const BlockCost> blocks, const SourceTree& source) {
  CountedCall call{.firings = reply.get_items<int64_t>()};
  for (int64_t& ticks : call.firings) ticks = divide_up(ticks, kTicksPerCycle);
  const std::vector<uint64_t> counts = reply.get_items<uint64_t>();
  ensure(counts.size() == blocks.size(), "each block has a count");

  std::array<double, kConstraints> by_constraint{};
  std::map<std::pair<std::string_view, int>, double> by_line;
  double total = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (counts[i] == 0) continue;
    const double cycles = static_cast<double>(counts[i]) * blocks[i].cycles;
    total += cycles;
    call.macs += static_cast<int64_t>(counts[i] * blocks[i].macs);
    call.paired_share += static_cast<double>(counts[i]) * blocks[i].paired_loads;
    by_constraint.at(static_cast<size_t>(blocks[i].constraint)) += cycles;
    for (const LineShare& line : blocks[i].lines) by_line[{line.file, line.line}] += cycles * line.share;
  }
  if (total == 0) return call;
  call.paired_share /= total;
  std::tie(call.constraint, call.remedy) =
      words_for(static_cast<Constraint>(std::ranges::max_element(by_constraint) - by_constraint.begin()));
  for (const auto& [place, cycles] : by_line)
    call.lines.push_back({{std::string(place.first), place.second}, cycles});
  std::ranges::stable_sort(call.lines, std::greater(), &LineCycles::cycles);
  call.lines.resize(std::min(call.lines.size(), kHottestLines));
  for (auto& [where, cycles] : call.lines) {
    if (source.files.contains(where.file)) where = location_in(source, where.file, where.line);
  }
  return call;
}

}  // namespace tilewright
