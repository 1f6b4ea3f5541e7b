#include "tensor/stages/tile_search.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "device/timing.h"
#include "support/arithmetic.h"
#include "support/digest.h"
#include "support/format.h"
#include "tensor/stages/packing.h"

namespace tilewright::tensor {
namespace {

// How many tilings of each size are grown further.
constexpr size_t kBeamWidth = 3;
constexpr size_t kMostRemembered = 4096;
// For the locks and the call of a firing.
constexpr double kFiringCycles = 50;
// The dimensions of a pattern that one descriptor can follow.
constexpr size_t kDescriptorDimensions = 3;

// The cycles that one step of a level asks of each part.
struct Load {
  double passes = 0;
  double copies = 0;                // of a core too
  std::array<double, 3> streams{};  // of the columns, of the rows, and to the host
  double reads = 0;                 // of host memory
  double writes = 0;

  // The streams go on during the passes only for as long as their queues last.
  double cycles(double slack) const {
    const double in = std::max({streams[0], streams[1], reads}), out = std::max(streams[2], writes);
    const double waits =
        std::max(std::max(streams[0], streams[1]) - slack, 0.0) + std::max(streams[2] - slack, 0.0);
    // A little of each, so that less work is better even where it is hidden.
    return std::max({in, out, passes + std::max(copies, waits)}) + (in + out + passes + copies) / 16;
  }
};

class TileCosts {
 public:
  TileCosts(const Stage& stage, const Device& device, const OverlayShape& overlay)
      : stage_(stage), overlay_(overlay), timing_(Timing::of(device)) {}

  double cycles(const Tiling& tiling, const StageCode& code, Spread spread) const {
    const Waves waves(stage_, tiling, overlay_, spread);
    const Wave first = waves[0];
    double cycles = 0;
    double steps = static_cast<double>(waves.count());
    for (int depth = 0; depth < std::ssize(code.levels); ++depth) {
      const LevelCode& level = code.levels[depth];
      if (depth > 0) {
        cycles += steps * static_cast<double>(level.begin.cycles);
        steps *= static_cast<double>(
            TileRange(stage_, tiling, [=](const StageAxis& axis) { return axis.level == depth; }).count());
      }
      Load load{.passes = kFiringCycles + static_cast<double>(level.step.cycles)};
      for (size_t i = 0; i < level.slots.size(); ++i) {
        const StageAccess& operand = stage_.levels[depth].operands[i];
        if (level.slots[i].is_kept && is_one_tile(operand, tiling)) continue;
        std::vector<std::optional<TileKey>> keys;
        for (const std::optional<Shape>& origin : first)
          keys.push_back(origin ? std::optional(key_of(operand, *origin)) : std::nullopt);
        const Delivery delivery(overlay_, keys, waves.count());
        double fetched = 1;
        if (overlay_.keeps_rows && delivery.turns[0] == 0 && delivery.turns[1] == 1 &&
            spread != Spread::Flat) {
          const double panel =
              steps / static_cast<double>(waves.count()) *
              static_cast<double>(round_up(level.slots[i].layout.bytes(), overlay_.block_bytes));
          const double kept = std::min((RowStore::kBytes - RowStore::kPassingBytes) / panel, 1.0);
          fetched = 1 - kept + kept / static_cast<double>(waves.width());
        }
        add(load, level.slots[i].layout, {delivery.turns[0], delivery.turns[1], 0},
            fetched * static_cast<double>(delivery.tiles));
      }
      if (depth == 0) add(load, code.result.layout, {0, 0, divide_up(overlay_.rows, 2)}, overlay_.cores());
      cycles += steps * load.cycles(2 * block_cycles());
    }
    return cycles;
  }

 private:
  bool is_one_tile(const StageAccess& access, const Tiling& tiling) const {
    for (int axis = 0; axis < std::ssize(tiling); ++axis) {
      if (access.varies_along(axis) && tiling[axis] < stage_.axes[axis].size) return false;
    }
    return true;
  }

  double block_cycles() const {
    return static_cast<double>(overlay_.block_bytes) / timing_.stream_bytes_per_cycle;
  }

  // `tiles` are those that host memory moves.
  void add(Load& load, const TileLayout& layout, const std::array<int64_t, 3>& turns, double tiles) const {
    const std::vector<AccessPattern> blocks = layout.blocks(overlay_.block_bytes);
    const AccessPattern& block = blocks[0];
    int64_t tasks = 1;
    for (size_t i = 0; i + kDescriptorDimensions < block.dimensions.size(); ++i)
      tasks *= block.dimensions[i].size;
    if (block.bytes() < overlay_.block_bytes) ++tasks;
    const int64_t fetched = block.bytes() / block.run * round_up(block.run, timing_.burst_bytes) +
                            overlay_.block_bytes - block.bytes();
    const double host_cycles =
        static_cast<double>(fetched) * timing_.clock_mhz * 1e6 / timing_.host_bytes_per_second;
    const auto count = static_cast<double>(blocks.size());
    load.copies += static_cast<double>(divide_up(layout.bytes(), timing_.store_bytes_per_cycle));
    for (size_t stream = 0; stream < turns.size(); ++stream) {
      const double sent = count * static_cast<double>(turns[stream]);
      load.copies += sent * kFiringCycles;
      load.streams[stream] +=
          sent * (block_cycles() + static_cast<double>((tasks - 1) * timing_.read_task_cycles));
    }
    (turns[2] > 0 ? load.writes : load.reads) +=
        count * tiles * (host_cycles + static_cast<double>((tasks - 1) * timing_.block_write_cycles));
  }

  const Stage& stage_;
  const OverlayShape& overlay_;
  Timing timing_;
};

struct TileChoice {
  Tiling tiling;
  Spread spread = Spread::Flat;
  double cycles = std::numeric_limits<double>::infinity();
};

std::optional<TileChoice> evaluate(const Stage& stage, const Tiling& tiling, const Device& device,
                                   const OverlayShape& overlay) {
  const bool has_product = std::ranges::any_of(
      stage.axes, [](const StageAxis& axis) { return axis.moves_left || axis.moves_right; });
  try {
    const Stage packed = with_packing(stage, tiling);
    const StageCode code = write_code(packed, tiling, overlay.workspace_bytes);
    TileChoice best{tiling};
    for (const Spread spread : {Spread::Flat, Spread::Grid, Spread::Crossed}) {
      if (spread != Spread::Flat && !has_product) break;
      if (const double cycles = TileCosts(packed, device, overlay).cycles(tiling, code, spread);
          cycles < best.cycles)
        best = {tiling, spread, cycles};
    }
    return best;
  } catch (const WorkspaceFull&) {
    return std::nullopt;
  }
}

TileChoice search(const Stage& stage, const Tiling& least, const Device& device,
                  const OverlayShape& overlay) {
  TileChoice best;
  for (std::set candidates = {least}; !candidates.empty();) {
    std::multimap<double, Tiling> fitting;
    for (const Tiling& tiling : std::exchange(candidates, {})) {
      const std::optional<TileChoice> choice = evaluate(stage, tiling, device, overlay);
      if (choice) fitting.emplace(choice->cycles, tiling);
      if (choice && choice->cycles < best.cycles) best = *choice;
    }
    for (const Tiling& tiling : fitting | std::views::values | std::views::take(kBeamWidth)) {
      for (size_t axis = 0; axis < tiling.size(); ++axis) {
        Tiling larger = tiling;
        larger[axis] *= 2;
        if (larger[axis] <= std::min(stage.axes[axis].size, stage.axes[axis].most))
          candidates.insert(std::move(larger));
      }
    }
  }
  return best;
}

// All that the search depends on. The program of the smallest tiles stands for the operations.
std::string outline_of(const Stage& stage, std::string program, const Device& device,
                       const OverlayShape& overlay) {
  Shape numbers = {device.architecture, overlay.rows, overlay.columns, overlay.block_bytes,
                   overlay.keeps_rows ? 1 : 0};
  for (const StageAxis& axis : stage.axes)
    numbers.insert(numbers.end(), {axis.size, axis.level, axis.least, axis.most});
  const auto add = [&](const StageAccess& access) {
    numbers.insert(numbers.end(),
                   {access.storage.cell(), access.gathered_axis, static_cast<int64_t>(access.packing)});
    for (const Shape& list : {access.strides, access.packed_tiles,
                              Shape(access.packed_labels.begin(), access.packed_labels.end())})
      numbers.insert(numbers.end(), list.begin(), list.end());
  };
  for (const Level& level : stage.levels) {
    std::ranges::for_each(level.operands, add);
    numbers.insert(numbers.end(), level.depth.begin(), level.depth.end());
  }
  add(stage.destination);
  return digest(
             program.append(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(int64_t)))
      .hex();
}

}  // namespace

TiledStage choose_tiles(const Stage& stage, const Device& device, const OverlayShape& overlay) {
  // The layers of a model repeat, and so do the traces of a function that is called again.
  thread_local std::unordered_map<std::string, TileChoice> remembered;
  if (remembered.size() > kMostRemembered) remembered.clear();
  const auto code_for = [&](const Tiling& tiling) {
    return write_code(with_packing(stage, tiling), tiling, overlay.workspace_bytes);
  };
  Tiling least;
  for (const StageAxis& axis : stage.axes) least.push_back(axis.least);
  try {
    const std::string outline = outline_of(stage, code_for(least).program, device, overlay);
    if (!remembered.contains(outline)) remembered.emplace(outline, search(stage, least, device, overlay));
    const auto& [tiling, spread, cycles] = remembered.at(outline);
    return {tiling, spread, code_for(tiling), cycles};
  } catch (const WorkspaceFull&) {
    throw GraphError(
        {.id = "operator-size",
         .message = format("even the smallest tiles of '{}' do not fit a core", stage.operation.name),
         .hint = "assign a part of the expression to tw.scratch, and go on from that"});
  }
}

}  // namespace tilewright::tensor
