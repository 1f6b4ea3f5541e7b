#include "tensor/code/tile_program.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <tuple>

#include "support/arithmetic.h"
#include "tensor/code/pass_cycles.h"
#include "tensor/code/rearranger.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

uint16_t pass_count(int64_t bytes, int64_t each = kVectorBytes) {
  return static_cast<uint16_t>(std::max<int64_t>(bytes / each, kLeastCount));
}

bool commutes(Opcode opcode) {
  using enum Opcode;
  return std::ranges::count(std::array{Add, Multiply, And, Or, Xor, Maximum, Minimum, FloatAdd, ExactFloatAdd,
                                       FloatMultiply, BfloatMultiply},
                            opcode) > 0;
}

}  // namespace

Labels labels_along(int axis, int64_t size) {
  Labels labels;
  for (int bit = 0; int64_t{1} << bit < size; ++bit) labels.push_back(label_of(axis, bit));
  return labels;
}

Labels operator+(Labels first, const Labels& second) {
  const Labels more = second - first;
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

Labels operator-(Labels labels, const Labels& removed) {
  std::erase_if(labels, [&](Label label) { return std::ranges::count(removed, label) > 0; });
  return labels;
}

struct TileProgram::Arena {
  int end = 0;
  std::map<int, int> taken;  // from each start to its end, in vectors
};

TileProgram::TileProgram(int64_t workspace_bytes)
    : arena_(std::make_shared<Arena>(
          Arena{static_cast<int>(workspace_bytes / kVectorBytes), {{0, kProgramBytes / kVectorBytes}}})) {}

Labels TileProgram::in_order(const Labels& labels) const { return (order_ - (order_ - labels)) + labels; }

TileArray TileProgram::allocate(Labels labels, int cell) {
  TileArray array{.labels = std::move(labels), .cell = cell};
  if (array.labels.size() >= kLabelsPerAxis || array.bytes() > kMaxArrayBytes) throw WorkspaceFull();
  const auto size = static_cast<int>(std::max(array.bytes(), kMinArrayBytes) / kVectorBytes);
  // The smallest gap, so that large arrays still find room.
  std::optional<std::pair<int, int>> best;
  for (auto taken = arena_->taken.begin(); taken != arena_->taken.end(); ++taken) {
    const int gap =
        (std::next(taken) == arena_->taken.end() ? arena_->end : std::next(taken)->first) - taken->second;
    if (gap >= size && (!best || gap < best->first)) best = {gap, taken->second};
  }
  if (!best) throw WorkspaceFull();
  arena_->taken[best->second] = best->second + size;
  array.room = {new int(best->second), [arena = arena_](const int* start) {
                  arena->taken.erase(*start);
                  delete start;
                }};
  return array;
}

void TileProgram::emit(const Instruction& instruction) {
  instructions_.push_back(instruction);
  cycles_ += cycles_of(instruction);
  if (instructions_.size() * sizeof(Instruction) + data_.size() > kProgramBytes) throw WorkspaceFull();
}

int TileProgram::add_data(std::string_view bytes) {
  const auto [entry, is_new] = data_offsets_.emplace(bytes, data_.size());
  if (is_new) data_.append(bytes).resize(round_up(std::ssize(data_), kWordBytes));
  return entry->second;
}

TileArray TileProgram::splat(int32_t value, Labels labels, uint8_t mode) {
  TileArray array = allocate(std::move(labels));
  emit({Opcode::Splat, mode, pass_count(array.bytes()), static_cast<uint16_t>(array.at()), 0, {}, {}, value});
  return array;
}

TileArray TileProgram::iota(Labels labels) {
  TileArray array = allocate(std::move(labels));
  emit({Opcode::Iota, 0, pass_count(array.bytes()), static_cast<uint16_t>(array.at())});
  return array;
}

TileArray TileProgram::rearranged(TileArray array, const Labels& labels) {
  if (!array.room) return splat(array.literal, labels);
  return array.labels == labels ? array : Rearranger(*this, std::move(array), labels).run();
}

TileArray TileProgram::result_for(TileArray& operand, int cell) {
  if (operand.room.use_count() > 1 || operand.is_part) return allocate(operand.labels, cell);
  TileArray result{operand.room, operand.labels, cell};
  // A narrower result gives back the rest.
  if (const auto own = arena_->taken.find(result.at()); own != arena_->taken.end())
    own->second = result.at() + static_cast<int>(std::max(result.bytes(), kMinArrayBytes) / kVectorBytes);
  return result;
}

TileArray TileProgram::widened(const TileArray& array, bool is_signed, int shift) {
  TileArray wide = allocate(array.labels);
  emit({Opcode::Widen,
        static_cast<uint8_t>(array.cell),
        pass_count(wide.bytes(), 2 * kVectorBytes),
        static_cast<uint16_t>(wide.at()),
        static_cast<uint16_t>(array.at()),
        {is_signed},
        {},
        shift});
  return wide;
}

TileArray TileProgram::narrowed(TileArray array, int cell, int shift) {
  if (!array.room) array = splat(array.literal);
  TileArray narrow = result_for(array, cell);
  emit({Opcode::Narrow,
        static_cast<uint8_t>(cell),
        pass_count(array.bytes(), 2 * kVectorBytes),
        static_cast<uint16_t>(narrow.at()),
        static_cast<uint16_t>(array.at()),
        {},
        {},
        shift});
  return narrow;
}

std::pair<TileArray, TileArray> TileProgram::halves(TileArray array, Label label) {
  if (std::ranges::count(array.labels, label) == 0) return {array, array};
  const Labels rest = array.labels - Labels{label};
  // Each half must have room for a whole pass.
  Labels spaced = rest;
  for (Label filler = -1; int64_t{array.cell} << spaced.size() < kMinArrayBytes; --filler)
    spaced.push_back(filler);
  const TileArray whole = rearranged(std::move(array), spaced + Labels{label});
  const std::shared_ptr<const int> upper(
      new int(whole.at() + static_cast<int>(whole.bytes() / 2 / kVectorBytes)),
      [keep = whole.room](const int* start) { delete start; });
  return {{whole.room, rest, whole.cell, 0, true}, {upper, rest, whole.cell, 0, true}};
}

TileArray TileProgram::unary(Opcode opcode, TileArray a, uint8_t mode, int32_t value, uint16_t b) {
  if (!a.room) a = splat(a.literal);
  TileArray result = result_for(a, 4);
  emit({opcode,
        mode,
        pass_count(a.bytes()),
        static_cast<uint16_t>(result.at()),
        static_cast<uint16_t>(a.at()),
        {b},
        {},
        value});
  return result;
}

// An operand needs the result's labels within a vector, and beyond that an unbroken run of them.
Repeating TileProgram::repeating(TileArray& operand, const Labels& labels, int cell) {
  if (!operand.room) return {kImmediate};
  const size_t inner =
      std::min<size_t>(labels.size(), std::countr_zero(static_cast<unsigned>(kVectorBytes / cell)));
  size_t first = labels.size(), end = inner;
  for (size_t i = inner; i < labels.size(); ++i) {
    if (std::ranges::count(operand.labels, labels[i]) == 0) continue;
    first = std::min(first, i);
    end = i + 1;
  }
  first = std::min(first, end);
  const Labels wanted =
      Labels(labels.begin(), labels.begin() + inner) + Labels(labels.begin() + first, labels.begin() + end);
  operand = rearranged(std::move(operand), wanted);
  return {static_cast<uint16_t>(operand.at()), static_cast<uint8_t>(first - inner),
          static_cast<uint8_t>((1 << (end - first)) - 1)};
}

TileArray TileProgram::binary(Opcode opcode, TileArray a, TileArray b, uint8_t mode) {
  const auto worth = [](const TileArray& array) {
    return std::tuple(array.room != nullptr, array.labels.size(), array.room.use_count() == 1);
  };
  if (commutes(opcode) && worth(b) > worth(a)) std::swap(a, b);
  const Labels labels = (b.labels - a.labels).empty() ? a.labels : in_order(a.labels + b.labels);
  const Repeating second = repeating(b, labels, a.cell);
  a = rearranged(std::move(a), labels);
  TileArray result = result_for(a, a.cell);
  emit({opcode,
        mode,
        pass_count(a.bytes()),
        static_cast<uint16_t>(result.at()),
        static_cast<uint16_t>(a.at()),
        second,
        {},
        b.literal});
  return result;
}

TileArray TileProgram::select(TileArray condition, TileArray then, TileArray otherwise) {
  if (!condition.room) return condition.literal != 0 ? then : otherwise;
  Labels labels = otherwise.labels + then.labels + condition.labels;
  if (labels != otherwise.labels)
    labels = labels.size() == then.labels.size() ? then.labels : in_order(labels);
  const Repeating b = repeating(then, labels);
  const Repeating c = repeating(condition, labels);
  otherwise = rearranged(std::move(otherwise), labels);
  TileArray result = result_for(otherwise, 4);
  emit({Opcode::Select, 0, pass_count(result.bytes()), static_cast<uint16_t>(result.at()),
        static_cast<uint16_t>(otherwise.at()), b, c, then.literal});
  return result;
}

TileArray TileProgram::look_up(const TileArray& table, TileArray positions) {
  return unary(Opcode::Lookup, std::move(positions), 0, (1 << table.labels.size()) - 1,
               static_cast<uint16_t>(table.at()));
}

TileArray TileProgram::polynomial(TileArray x, const PolynomialTable& table) {
  return unary(Opcode::Polynomial, std::move(x), 0,
               add_data({reinterpret_cast<const char*>(&table), sizeof table}));
}

void TileProgram::trap_if(const TileArray& lanes) {
  const TileArray flags = lanes.room ? lanes : splat(lanes.literal);
  emit({.opcode = Opcode::Trap,
        .count = pass_count(flags.bytes()),
        .a = static_cast<uint16_t>(flags.at()),
        .value = 1 << flags.labels.size()});
}

void TileProgram::count(const TileArray& bins, const TileArray& lanes) {
  emit({Opcode::Count,
        0,
        pass_count(lanes.bytes()),
        static_cast<uint16_t>(bins.at()),
        static_cast<uint16_t>(lanes.at()),
        {},
        {},
        1 << lanes.labels.size()});
}

void TileProgram::add_product(Opcode opcode, const TileArray& sums, const TileArray& a, const TileArray& b,
                              int rows, int columns, int depth) {
  emit({opcode,
        0,
        static_cast<uint16_t>(rows),
        static_cast<uint16_t>(sums.at()),
        static_cast<uint16_t>(a.at()),
        {static_cast<uint16_t>(b.at())},
        {static_cast<uint16_t>(columns)},
        depth});
}

void TileProgram::assign(const TileArray& target, TileArray value) {
  value = rearranged(std::move(value), target.labels);
  emit({Opcode::Or,
        0,
        pass_count(value.bytes()),
        static_cast<uint16_t>(target.at()),
        static_cast<uint16_t>(value.at()),
        {kImmediate}});
}

void TileProgram::update(const TileArray& target, Opcode opcode, TileArray value) {
  const auto at = static_cast<uint16_t>(target.at());
  const Repeating second = repeating(value, target.labels);
  emit({opcode, 0, pass_count(target.bytes()), at, at, second, {}, value.literal});
}

int TileProgram::end_section() {
  emit({});
  ended_cycles_ = std::exchange(cycles_, 0);
  return std::exchange(section_start_, static_cast<int>(instructions_.size()));
}

uint64_t TileProgram::opcodes() const {
  uint64_t bits = 0;
  for (const Instruction& instruction : instructions_)
    bits |= uint64_t{1} << static_cast<int>(instruction.opcode);
  return bits;
}

std::string TileProgram::finish() {
  const size_t code_bytes = instructions_.size() * sizeof(Instruction);
  for (Instruction& instruction : instructions_) {
    using enum Opcode;
    if (std::ranges::count(std::array{Move, Zip, Unzip, Polynomial}, instruction.opcode) > 0)
      instruction.value += static_cast<int32_t>(code_bytes);
  }
  return std::string(reinterpret_cast<const char*>(instructions_.data()), code_bytes) + data_;
}

}  // namespace tilewright::tensor
