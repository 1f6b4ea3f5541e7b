// Integers are stored at their own width, strings and lists after a 32-bit count, alternatives after an 8-bit
// index, and records field by field.
#include <map>

#include "bundle/bytes.h"
#include "bundle/limits.h"
#include "bundle/records/records.h"
#include "bundle/records/schema.h"

namespace tilewright {
namespace {

using schema::kIsA;

template <typename T>
concept List = std::derived_from<T, std::vector<typename T::value_type>>;

template <typename T>
constexpr bool kNests = std::is_same_v<T, LoopOp> || std::is_same_v<T, Term>;

// A channel's moves are stored as loops. A symbol is a shape, and the values are these.
constexpr size_t kMoveValues = 4;

std::vector<Term> folded(const std::vector<ChannelMove>& moves) {
  LoopFolder folder;
  for (const ChannelMove& move : moves)
    folder.add(move.shape,
               std::array<int64_t, kMoveValues>{move.shift.index, move.guard.index, move.time, move.offset});
  return std::move(folder).finish();
}

// RecordWriter and reader count alike, so that whatever is written can be read.
class Budget {
 public:
  Budget(int64_t max_items, std::string_view items) : max_items_(max_items), items_(items) {}

  void spend(int64_t items) { require_at_most(spent_ += items, max_items_, items_); }
  void enter_loop() { require_at_most(++depth_, kMaxLoopDepth, "or more nested loops in a program"); }
  void leave_loop() { --depth_; }

 private:
  int64_t max_items_;
  std::string_view items_;
  int64_t spent_ = 0;
  int64_t depth_ = 0;
};

Budget program_budget() { return {kMaxProgramRecords, "or more records in the core programs"}; }
Budget host_budget() { return {kMaxHostRecords, "or more records in the host program"}; }
Budget source_budget() { return {kMaxSourceFiles, "or more source files"}; }

struct RecordWriter {
  Budget budget;
  std::string bytes;

  template <typename T>
  void store(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      bytes += bytes_of<T>({&value, 1});
    } else if constexpr (std::is_enum_v<T>) {
      store(static_cast<uint8_t>(value));
    } else if constexpr (kIsA<T, Id>) {
      store(value.index);
    } else if constexpr (std::is_same_v<T, std::vector<ChannelMove>>) {
      budget.spend(std::ssize(value));
      store(folded(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      store(static_cast<uint32_t>(value.size()));
      bytes += value;
    } else if constexpr (List<T> || kIsA<T, std::map>) {
      budget.spend(std::ssize(value));
      store(static_cast<uint32_t>(value.size()));
      for (const auto& item : value) store(item);
    } else if constexpr (kIsA<T, std::pair>) {
      store(value.first);
      store(value.second);
    } else if constexpr (kIsA<T, std::variant>) {
      store(static_cast<uint8_t>(value.index()));
      std::visit([this](const auto& alternative) { this->store(alternative); }, value);
    } else {
      if constexpr (kNests<T>) budget.enter_loop();
      schema::for_each_field(value, [this](const char*, const auto& field) { this->store(field); });
      if constexpr (kNests<T>) budget.leave_loop();
    }
  }
};

struct RecordReader {
  Budget budget;
  FilePart section;
  uint64_t at = 0;

  template <typename T>
  T take() {
    T value{};
    load(value);
    return value;
  }

  uint32_t take_count() {
    const auto count = take<uint32_t>();
    budget.spend(count);
    return count;
  }

  void load_moves(std::vector<ChannelMove>& moves) {
    const auto terms = take<std::vector<Term>>();
    const std::optional<int64_t> count = checked_size(terms, kMoveValues, kMaxHostRecords);
    if (!count)
      refuse_file(
          {.id = "bundle-record", .message = "the loops of a channel's moves are malformed or too long"});
    budget.spend(*count);
    unroll(terms, [&](int shape, std::span<const int64_t> values) {
      moves.push_back(
          {shape, FormulaId(values[0]), GuardId(values[1]), static_cast<int32_t>(values[2]), values[3]});
    });
  }

  template <size_t kIndex = 0, typename Variant>
  void load_alternative(size_t index, Variant& value) {
    if constexpr (kIndex == std::variant_size_v<Variant>) {
      refuse_file({.id = "bundle-record",
                   .message = format("a core program has a record of the unknown kind {}", index)});
    } else if (index == kIndex) {
      load(value.template emplace<kIndex>());
    } else {
      load_alternative<kIndex + 1>(index, value);
    }
  }

  template <typename T>
  void load(T& value) {
    if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
      value = static_cast<T>(take<uint8_t>());
    } else if constexpr (kIsA<T, Id>) {
      load(value.index);
    } else if constexpr (std::is_same_v<T, std::vector<ChannelMove>>) {
      load_moves(value);
    } else if constexpr (std::is_integral_v<T>) {
      value = section.get<T>(at);
      at += sizeof value;
    } else if constexpr (std::is_same_v<T, std::string>) {
      const auto size = take<uint32_t>();
      value = section.part(at, size, "a file or its name").bytes();
      at += size;
    } else if constexpr (List<T>) {
      for (uint32_t left = take_count(); left > 0; --left) load(value.emplace_back());
    } else if constexpr (kIsA<T, std::map>) {
      for (uint32_t left = take_count(); left > 0; --left) load(value[take<std::string>()]);
    } else if constexpr (kIsA<T, std::variant>) {
      load_alternative(take<uint8_t>(), value);
    } else {
      if constexpr (kNests<T>) budget.enter_loop();
      schema::for_each_field(value, [this](const char*, auto& field) { this->load(field); });
      if constexpr (kNests<T>) budget.leave_loop();
    }
  }
};

template <typename T>
std::string write_all(const T& value, Budget budget) {
  RecordWriter writer{budget};
  writer.store(value);
  return std::move(writer.bytes);
}

template <typename T>
T read_all(FilePart section, Budget budget) {
  RecordReader reader{budget, section};
  T value = reader.take<T>();
  if (reader.at != section.size()) {
    refuse_file({.id = "bundle-record", .message = "a section of the bundle goes on after its last record"});
  }
  return value;
}

}  // namespace

std::string write_programs(const std::vector<CoreProgram>& programs) {
  return write_all(programs, program_budget());
}

std::vector<CoreProgram> read_programs(std::string_view bytes) {
  return read_all<std::vector<CoreProgram>>({bytes, "the core programs"}, program_budget());
}

std::string write_host_program(const HostProgram& program) { return write_all(program, host_budget()); }

HostProgram read_host_program(std::string_view bytes) {
  return read_all<HostProgram>({bytes, "the host program"}, host_budget());
}

std::string write_sources(const std::vector<SourceTree>& sources) {
  return write_all(sources, source_budget());
}

std::vector<SourceTree> read_sources(std::string_view bytes) {
  return read_all<std::vector<SourceTree>>({bytes, "the sources"}, source_budget());
}

}  // namespace tilewright
