#include "tensor/stages/stage_steps.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "support/arithmetic.h"
#include "support/format.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::tensor {
namespace {

class StageTracer {
 public:
  StageTracer(const Stage& stage, const TiledStage& tiled, Tracer& tracer, Overlay& overlay)
      : stage_(stage),
        tiled_(tiled),
        overlay_(overlay),
        shape_(overlay.shape()),
        program_(in_blocks(tiled.code.program, tracer)),
        line_(tracer.operator_line(stage.operation.line, stage.operation.name, program_)),
        ragged_(ragged_axes(stage, tiled.tiling)),
        waves_(stage, tiled.tiling, shape_, tiled.spread) {
    const auto new_line = [&] {
      return tracer.operator_line(stage.operation.line, stage.operation.name, program_);
    };
    for (int depth = 0; const LevelCode& code : tiled.code.levels) {
      // Costs are counted for each line, so each section has one.
      LevelSteps level{{stage, tiled.tiling, [=](const StageAxis& axis) { return axis.level == depth; }},
                       depth > 0 ? new_line() : line_,
                       depth > 0 ? new_line() : line_};
      for (const OperandSlot& slot : code.slots)
        level.blocks.push_back(slot.layout.blocks(shape_.block_bytes));
      level.held.resize(code.slots.size(), Keys(shape_.cores()));
      levels_.push_back(std::move(level));
      ++depth;
    }
  }

  void run() {
    check_size();
    send_program();
    if (shape_.keeps_rows) rehearse();
    const OperandSlot& result = tiled_.code.result;
    const std::vector<AccessPattern> patterns = result.layout.blocks(shape_.block_bytes);
    for (int64_t number = 0; number < waves_.count(); ++number) {
      wave_ = waves_[number];
      step(0);
      for (int at = result.at; const AccessPattern& pattern : patterns) {
        std::vector<HostBlock> blocks;
        for (const std::optional<Shape>& origin : wave_)
          blocks.push_back(origin ? block_of(stage_.destination, result.layout, *origin, pattern)
                                  : HostBlock());
        overlay_.collect(blocks, at, line_);
        at += static_cast<int>(shape_.block_bytes);
      }
    }
    overlay_.require(tiled_.code.opcodes);
  }

 private:
  using Keys = std::vector<std::optional<TileKey>>;  // for each core

  struct LevelSteps {
    TileRange tiles;
    Line begin;
    Line step;
    std::vector<std::vector<AccessPattern>> blocks;  // for each operand
    std::vector<Keys> held;
  };

  Value in_blocks(std::string bytes, Tracer& tracer) const {
    const int64_t size = round_up(std::ssize(bytes), shape_.block_bytes);
    bytes.resize(size);
    return tracer.constant({{size}}, std::move(bytes));
  }

  // At once, where the tracer would take long to find the same. Each step of a core is at least two of the
  // graph.
  void check_size() const {
    double steps =
        2.0 * static_cast<double>(waves_.count()) * (waves_.count() > 1 ? shape_.cores() / 2.0 : 1);
    for (const LevelSteps& level : levels_ | std::views::drop(1))
      steps *= static_cast<double>(level.tiles.count());
    if (steps > kMaxSteps) {
      throw GraphError(
          {.id = "trace-limit",
           .message = format("'{}' would take more than {} steps", stage_.operation.name, grouped(kMaxSteps)),
           .hint = "make several calls, on parts of the arrays"});
    }
  }

  // Tells the overlay what will go along its rows.
  void rehearse() {
    is_rehearsal_ = true;
    for (int64_t number = 0; number < waves_.count(); ++number) {
      wave_ = waves_[number];
      step(0);
    }
    is_rehearsal_ = false;
    for (LevelSteps& level : levels_) std::ranges::fill(level.held, Keys(shape_.cores()));
    overlay_.begin_rows(line_);
  }

  void send_program() {
    std::vector<int> all(shape_.cores());
    std::iota(all.begin(), all.end(), 0);
    for (int at = 0; at < program_.type().bytes(); at += static_cast<int>(shape_.block_bytes)) {
      for (int column = 0; column < shape_.columns; ++column)
        overlay_.deliver(false, column, {&program_, run_of(shape_.block_bytes, at)}, all, at, line_);
    }
  }

  static HostBlock block_of(const StageAccess& access, const TileLayout& layout, const Shape& origin,
                            const AccessPattern& pattern) {
    const auto [offset, position] = key_of(access, origin);
    Formula shift = access.storage.shift;
    if (access.gather) shift = shift + access.gather->offsets[position] * layout.cell;
    const int64_t first =
        access.storage.first_byte + offset * layout.cell + layout.lowest + std::exchange(shift.constant, 0);
    return {&access.storage.buffer, shifted(pattern, first), shift};
  }

  void compute(const ProgramSection& section, Line line) {
    for (int core = 0; core < shape_.cores() && !is_rehearsal_; ++core) {
      if (!wave_[core]) continue;
      int32_t edges = 0;
      for (size_t edge = 0; edge < ragged_.size(); ++edge) {
        if ((*wave_[core])[ragged_[edge]] % tiled_.tiling[ragged_[edge]] != 0) edges |= 1 << edge;
      }
      overlay_.compute(core, section.entry, edges, line);
    }
  }

  void step(size_t depth) {
    if (const size_t next = depth + 1; next < levels_.size()) {
      compute(tiled_.code.levels[next].begin, levels_[next].begin);
      for (int64_t tile = 0; tile < levels_[next].tiles.count(); ++tile) {
        for (std::optional<Shape>& origin : wave_) {
          if (origin) levels_[next].tiles.place(tile, *origin);
        }
        step(next);
      }
    }
    deliver(depth);
    compute(tiled_.code.levels[depth].step, levels_[depth].step);
  }

  // The rows and the columns take turns, so that a core keeps both of its streams moving.
  void deliver(size_t depth) {
    struct Parcel {
      int stream;
      HostBlock block;
      std::vector<int> takers;
      int at;
    };
    LevelSteps& level = levels_[depth];
    std::vector<std::vector<Parcel>> rounds[2];
    for (size_t i = 0; i < level.blocks.size(); ++i) {
      const StageAccess& operand = stage_.levels[depth].operands[i];
      const OperandSlot& slot = tiled_.code.levels[depth].slots[i];
      Keys keys(wave_.size());
      for (size_t core = 0; core < keys.size(); ++core) {
        if (!wave_[core]) continue;
        keys[core] = key_of(operand, *wave_[core]);
        if (slot.is_kept && std::exchange(level.held[i][core], keys[core]) == keys[core]) keys[core].reset();
      }
      const Delivery delivery(shape_, keys, waves_.count());
      for (int side = is_rehearsal_ ? 1 : 0; side < 2; ++side) {
        for (int64_t turn = 0; turn < delivery.turns[side]; ++turn) {
          for (int at = slot.at; const AccessPattern& pattern : level.blocks[i]) {
            std::vector<Parcel>& round = rounds[side].emplace_back();
            for (int stream = 0; const auto& groups : delivery.groups[side]) {
              if (turn < std::ssize(groups))
                round.push_back({stream, block_of(operand, slot.layout, *wave_[groups[turn][0]], pattern),
                                 groups[turn], at});
              ++stream;
            }
            at += static_cast<int>(shape_.block_bytes);
          }
        }
      }
    }
    for (size_t round = 0; round < 2 * std::max(rounds[0].size(), rounds[1].size()); ++round) {
      if (round / 2 >= rounds[round % 2].size()) continue;
      for (const Parcel& parcel : rounds[round % 2][round / 2]) {
        if (is_rehearsal_) {
          overlay_.expect(parcel.stream, parcel.block);
        } else {
          overlay_.deliver(round % 2 == 1, parcel.stream, parcel.block, parcel.takers, parcel.at, level.step);
        }
      }
    }
  }

  const Stage& stage_;
  const TiledStage& tiled_;
  Overlay& overlay_;
  const OverlayShape& shape_;
  Value program_;
  Line line_;
  std::vector<int> ragged_;
  Waves waves_;
  std::vector<LevelSteps> levels_;
  Wave wave_;
  bool is_rehearsal_ = false;
};

}  // namespace

void trace_stage(const Stage& stage, const TiledStage& tiled, Tracer& tracer, Overlay& overlay) {
  StageTracer(stage, tiled, tracer, overlay).run();
}

}  // namespace tilewright::tensor
