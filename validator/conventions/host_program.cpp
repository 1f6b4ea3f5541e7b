// Whatever the runner copies, and whatever instructions it makes for a call, stay inside their memories.
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "bundle/host/transfers.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"
#include "validator/conventions/rules.h"

namespace tilewright::validation::conventions {
namespace {

constexpr int64_t kMaxMemoryBytes = int64_t{1} << 32;

class HostChecker {
 public:
  explicit HostChecker(const Bundle& bundle)
      : bundle_(bundle), host_(bundle.host), table_(host_.run_time), device_(bundle.device()) {}

  // What is wrong; empty if nothing.
  std::string_view run() const {
    if (!table_.is_well_formed() ||
        !std::ranges::all_of(table_.unknowns, [&](const Unknown& each) { return is_sound(each); }))
      return "its formulas name what does not exist";
    for (const int memory : {kCarriedMemory, kExchangeMemory, kPrivateMemory}) {
      if (host_.bytes_of(memory) < 0 || host_.bytes_of(memory) > kMaxMemoryBytes)
        return "a memory has an impossible size";
    }
    const auto all = [&](const auto& items) {
      return std::ranges::all_of(items, [&](const auto& item) { return is_sound(item); });
    };
    if (!all(bundle_.constants)) return "its constants pass the end of their memory";
    if (!all(host_.npu_buffers)) return "a buffer of the NPU's lies outside its memory";
    if (!all(host_.cleared) || !all(host_.copies_in) || !all(host_.copies_out))
      return "a copy passes the end of a memory";
    if (!all(host_.bound_words)) return "a word is bound to no formula";
    return all(host_.channels) ? "" : "a channel's moves pass the end of a memory, or wait for none";
  }

 private:
  // -1 for no memory.
  int64_t bytes_of(int memory, bool is_written) const {
    if (memory < 0) return memory >= kPrivateMemory ? host_.bytes_of(memory) : -1;
    if (memory >= std::ssize(bundle_.manifest.buffers)) return -1;
    const ManifestBuffer& buffer = bundle_.manifest.buffers[memory];
    return is_written ? buffer.bytes_written : std::max(buffer.bytes_read, buffer.bytes_written);
  }

  bool names(FormulaId formula, GuardId guard) const {
    return (formula == FormulaId() || table_.formulas.contains(formula)) &&
           (guard == GuardId() || table_.guards.contains(guard));
  }

  bool stays_within(const AccessPattern& pattern, int64_t offset, FormulaId shift, int64_t bytes) const {
    const auto [least, most] = table_.bounds_of(shift);
    const auto is_near = [](int64_t value) { return value >= -kMaxUnknown && value <= kMaxUnknown; };
    return std::ranges::all_of(std::array{pattern.offset, offset, least, most}, is_near) &&
           shifted(pattern, offset + least).lies_within(bytes) &&
           shifted(pattern, offset + most).lies_within(bytes);
  }

  bool is_sound(const Unknown& unknown) const {
    return unknown.kind != Unknown::Kind::Element || unknown.number < std::ssize(bundle_.manifest.buffers);
  }
  bool is_sound(const PlacedBytes& constant) const {
    return constant.offset + constant.bytes.size() <= host_.private_bytes;
  }
  bool is_sound(const NpuBuffer& buffer) const {
    return std::min(buffer.bytes_read, buffer.bytes_written) >= 0 &&
           (buffer.memory >= 0 || bytes_of(buffer.memory, false) > 0) &&
           buffer.bytes_read <= bytes_of(buffer.memory, false) &&
           buffer.bytes_written <= bytes_of(buffer.memory, true);
  }
  bool is_sound(const AccessPattern& cleared) const {
    return cleared.dimensions.empty() && cleared.lies_within(host_.exchange_bytes);
  }
  bool is_sound(const HostCopy& copy) const {
    return names(copy.shift, copy.guard) && copy.copy.fits(INT64_MAX, bytes_of(copy.to, true)) &&
           stays_within(copy.copy.source(), 0, copy.shift, bytes_of(copy.from, false));
  }
  bool is_sound(const BoundWord& word) const {
    return table_.formulas.contains(word.formula) && word.element <= ElementType::Float64;
  }

  bool is_sound(const ChannelProgram& program) const {
    const Channel channel = program.channel;
    if (!device_.contains(channel.tile) || device_.kind(channel.tile) == TileKind::Compute ||
        channel.direction > Direction::ToStream || channel.direction < Direction::ToMemory ||
        channel.number < 0 || channel.number >= device_.limits(channel.tile).channels ||
        program.descriptors.empty()) {
      return false;
    }
    const auto is_usable = [&](int descriptor) { return device_.can_use_descriptor(channel, descriptor); };
    const auto is_inside = [&](const ChannelMove& move) { return is_sound(move, channel); };
    const auto has_moves = [&](const ChannelWait& wait) {
      return wait.channel >= 0 && wait.channel < std::ssize(host_.channels) && wait.before >= 0 &&
             wait.after >= 0 && wait.before < std::ssize(program.moves) &&
             wait.after < std::ssize(host_.channels[wait.channel].moves);
    };
    return std::ranges::all_of(program.descriptors, is_usable) &&
           std::ranges::all_of(program.moves, is_inside) && std::ranges::all_of(program.waits, has_moves);
  }

  bool is_sound(const ChannelMove& move, Channel channel) const {
    if (move.shape < 0 || move.shape >= std::ssize(host_.shapes) || !names(move.shift, move.guard))
      return false;
    const auto& [buffer, pattern] = host_.shapes[move.shape];
    const bool is_host = device_.kind(channel.tile) == TileKind::Interface;
    if (buffer < 0 || buffer >= (is_host ? std::ssize(host_.npu_buffers)
                                         : std::ssize(device_.channel_windows({{1, channel.tile.row}}))))
      return false;
    const int64_t bytes = !is_host ? device_.limits(channel.tile).memory_bytes
                          : channel.direction == Direction::ToStream
                              ? host_.npu_buffers[buffer].bytes_read
                              : host_.npu_buffers[buffer].bytes_written;
    const auto in_words = [](const Summand& summand) { return summand.factor % kWordBytes == 0; };
    const Formula shift = move.shift ? table_.formulas[move.shift] : Formula();
    return stays_within(pattern, move.offset, move.shift, bytes) &&
           moves_whole_words(shifted(pattern, move.offset + shift.constant)) &&
           std::ranges::all_of(shift.summands, in_words);
  }

  const Bundle& bundle_;
  const HostProgram& host_;
  const RunTimeTable& table_;
  const Device& device_;
};

}  // namespace

void check_host_program(const Bundle& bundle, Findings& findings) {
  std::string fault;
  try {
    fault = HostChecker(bundle).run();
  } catch (const GraphError& overflow) {
    fault = overflow.diagnostic().message;
  }
  if (!fault.empty())
    findings.add({.id = "host-program", .message = "in what the host does for a call, " + fault});
}

std::vector<std::vector<Instruction>> extreme_calls(const Bundle& bundle) {
  const RunTimeTable& table = bundle.host.run_time;
  std::vector<std::vector<Instruction>> calls;
  for (const bool is_largest : {false, true}) {
    CallValues values(table);
    values.forgive();
    for (int index = 0; const Unknown& unknown : table.unknowns) {
      if (unknown.kind == Unknown::Kind::Variable)
        values.set(index, is_largest ? unknown.most : unknown.least);
      ++index;
    }
    if (table.loops.empty()) break;
    std::vector<Instruction> call =
        instructions_for(bundle.instructions, bundle.host, bundle.device(), values);
    if (call != bundle.instructions) calls.push_back(std::move(call));
  }
  return calls;
}

}  // namespace tilewright::validation::conventions
