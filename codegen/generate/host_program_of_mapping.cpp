#include "codegen/generate/host_program_of_mapping.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "bundle/host/transfers.h"
#include "device/registers.h"
#include "placer/ir/numbering.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

class HostProgramWriter {
 public:
  HostProgramWriter(const Mapping& mapping, HostProgram& host)
      : mapping_(mapping),
        graph_(mapping.plan.graph()),
        storage_(mapping.schedule->storage),
        device_(*mapping.device),
        host_(host) {}

  void run() {
    host_.run_time = graph_.run_time;
    for (int index = 0; const HostBufferId buffer : graph_.call_order) arrays_[buffer] = index++;
    for (Unknown& unknown : host_.run_time.unknowns) {
      if (unknown.kind == Unknown::Kind::Element) unknown.number = arrays_.at(HostBufferId(unknown.number));
    }
    list_npu_buffers();
    for (const HostStream& stream : mapping_.host_streams) add_channel(stream);
    set_sizes();
    host_.cleared = storage_.cleared;
    for (const RunnerCopy& copy : storage_.copies_in) host_.copies_in.push_back(host_copy(copy));
    for (const RunnerCopy& copy : storage_.copies_out) host_.copies_out.push_back(host_copy(copy));
    for (std::vector<HostCopy>* copies : {&host_.copies_in, &host_.copies_out}) fold(*copies);
    for (const CoreId core : mapping_.cores.ids()) {
      for (const auto& [reservation, offset, formula, element] : mapping_.cores[core].bound) {
        const auto [tile, address] = mapping_.layout_of(core).reservations[reservation];
        host_.bound_words.push_back(
            {address_of({tile, static_cast<uint32_t>(address + offset)}), formula, element});
      }
    }
  }

 private:
  // The memory that a DMA finds a buffer in. Without one, that of the filler.
  int memory_of(HostBufferId buffer) const {
    const Home::Kind kind = buffer ? storage_.homes[buffer].kind : Home::Kind::Private;
    if (kind == Home::Kind::Own) return arrays_.at(buffer);
    return kind == Home::Kind::Carried    ? kCarriedMemory
           : kind == Home::Kind::Exchange ? kExchangeMemory
                                          : kPrivateMemory;
  }

  // The caller's arrays come first, in their order.
  void list_npu_buffers() {
    std::set<unsigned> memories;
    for (const HostStream& stream : mapping_.host_streams) {
      for (const HostMove& move : stream.store ? std::span<const HostMove>() : stream.moves)
        memories.insert(memory_of(move.view.buffer));
    }
    for (const unsigned memory : memories) host_.npu_buffers.push_back({static_cast<int>(memory)});
  }

  // The place of a move in its stream's memory: a buffer, as MoveShape has it, and an offset in that.
  std::pair<int, int64_t> locate(const HostStream& stream, const HostView& view,
                                 std::span<const Location> places, Tile tile) {
    if (stream.store) {
      const int64_t tile_bytes = device_.limits(TileKind::Memory).memory_bytes;
      const Location place = places[view.offset / tile_bytes];
      return {place.tile.column - tile.column + 1, place.address + view.offset % tile_bytes};
    }
    const auto buffer = std::ranges::find(host_.npu_buffers, memory_of(view.buffer), &NpuBuffer::memory);
    int64_t& extent = stream.writes() ? buffer->bytes_written : buffer->bytes_read;
    extent = std::max(extent, view.offset + mapping_.plan.patterns[view.pattern].end() +
                                  graph_.run_time.bounds_of(view.shift).most);
    return {static_cast<int>(buffer - host_.npu_buffers.begin()), view.offset};
  }

  void add_channel(const HostStream& stream) {
    const ChannelUse& use = *mapping_.layout_of(stream).channel;
    // At one time, reads come first, and a FIFO's input before its output. Flows are in that order. The two
    // ends of a copy take turns, since nothing lies between them.
    const bool is_late = stream.writes() && !mapping_.plan.flows[stream.flow].is_copy();
    ChannelProgram channel{use.channel, use.descriptors,
                           stream.flow.index + (is_late ? static_cast<int>(mapping_.plan.flows.size()) : 0)};
    const std::vector<Location> places =
        stream.store ? mapping_.places_of(stream.store) : std::vector<Location>();
    channel.moves.reserve(stream.moves.size());
    for (const auto& [view, time] : stream.moves) {
      const auto [buffer, offset] = locate(stream, view, places, use.channel.tile);
      const int shape = shapes_({buffer, view.pattern});
      if (shape == std::ssize(host_.shapes))
        host_.shapes.push_back({buffer, mapping_.plan.patterns[view.pattern]});
      channel.moves.push_back({shape, view.shift, mapping_.schedule->guard_at(time), time, offset});
    }
    for (const auto& [before, other, after] : stream.waits)
      channel.waits.push_back({before, other.index, after});
    host_.channels.push_back(std::move(channel));
  }

  void set_sizes() {
    host_.exchange_bytes = storage_.exchange_bytes;
    host_.private_bytes = storage_.private_bytes;
    for (const NpuBuffer& buffer : host_.npu_buffers) {
      if (buffer.memory == kPrivateMemory)
        host_.private_bytes = std::max({host_.private_bytes, buffer.bytes_read, buffer.bytes_written});
    }
    for (const HostBuffer& buffer : graph_.buffers) {
      if (buffer.role == BufferRole::Carried)
        host_.carried_bytes =
            std::max(host_.carried_bytes, buffer.carried_at + round_up(buffer.type.bytes(), kWordBytes));
    }
  }

  HostCopy host_copy(const RunnerCopy& planned) const {
    // The runner takes a caller's array where it lies, whatever its home.
    const auto end_of = [&](HostBufferId buffer, int64_t& offset) {
      if (!buffer) return kExchangeMemory;
      if (graph_.buffers[buffer].is_callers()) return arrays_.at(buffer);
      offset += storage_.homes[buffer].offset;
      return memory_of(buffer);
    };
    StridedCopy copy = planned.copy;
    const int from = end_of(planned.from, copy.from);
    const int to = end_of(planned.to, copy.to);
    return {from, to, std::move(copy), planned.shift, planned.guard};
  }

  // Joins each run of like copies at equal distances into one with a further axis, again and again.
  static void fold(std::vector<HostCopy>& copies) {
    const auto are_alike = [](const HostCopy& a, const HostCopy& b) {
      return std::tie(a.from, a.to, a.shift, a.guard, a.copy.run, a.copy.axes) ==
             std::tie(b.from, b.to, b.shift, b.guard, b.copy.run, b.copy.axes);
    };
    const auto distance = [](auto second) {
      return std::pair(second->copy.from - second[-1].copy.from, second->copy.to - second[-1].copy.to);
    };
    for (size_t before = 0; copies.size() != before;) {
      before = copies.size();
      std::vector<HostCopy> folded;
      for (auto first = copies.begin(); first != copies.end();) {
        auto last = first + 1;
        while (last != copies.end() && are_alike(*first, *last) && distance(last) == distance(first + 1))
          ++last;
        folded.push_back(*first);
        if (std::vector<CopyAxis>& axes = folded.back().copy.axes; last - first > 1)
          axes.insert(axes.begin(), {last - first, distance(first + 1).first, distance(first + 1).second});
        first = last;
      }
      copies = std::move(folded);
    }
  }

  const Mapping& mapping_;
  const Graph& graph_;
  const Storage& storage_;
  const Device& device_;
  HostProgram& host_;
  std::map<HostBufferId, int> arrays_;  // their places in the manifest
  Numbering<std::pair<int, PatternId>> shapes_;
};

// The bound words have no values yet.
std::vector<Instruction> parameter_writes(const Bundle& bundle, const Mapping& mapping) {
  std::vector<Instruction> writes;
  const auto write = [&](uint32_t address, ElementType element, uint64_t bits) {
    for (int byte = 0; byte < size_of(element); byte += kWordBytes)
      writes.emplace_back(Write{address + byte, static_cast<uint32_t>(bits >> 8 * byte)});
  };
  for (const ManifestInstance& instance : bundle.manifest.instances) {
    for (const ManifestParameter& parameter : instance.parameters) {
      if (const auto& place = parameter.runtime)
        write(address_of({place->tile, place->address}), *parameter.element, place->bits);
    }
  }
  for (const BoundWord& word : bundle.host.bound_words) write(word.address, word.element, 0);
  for (const CoreId core : mapping.cores.ids()) {
    const NodeLayout& node = mapping.layout_of(core);
    if (mapping.cores[core].needs_start_lock)
      writes.emplace_back(
          Write{lock_address(*mapping.device, {node.tile, node.locks[0]}), encode_lock_value(1)});
  }
  return writes;
}

// That of the busiest channel.
SourceLocation line_of_most_moves(const Mapping& mapping) {
  const HostStream& stream = *std::ranges::max_element(
      mapping.host_streams, {}, [](const HostStream& each) { return each.moves.size(); });
  return mapping.plan.graph().lines[mapping.schedule->form(stream.moves.back().view.step).line];
}

}  // namespace

void add_host_program(Bundle& bundle, const Mapping& mapping) {
  HostProgram& host = bundle.host;
  HostProgramWriter(mapping, host).run();
  bundle.constants = mapping.schedule->storage.constants;
  CallValues traced(host.run_time);
  traced.forgive();
  try {
    bundle.instructions = instructions_for(parameter_writes(bundle, mapping), host, *mapping.device, traced);
  } catch (const MappingError& error) {
    Diagnostic located = error.diagnostic();
    located.where = line_of_most_moves(mapping);
    throw MappingError(std::move(located), error.certainty());
  }
  const auto varies = [](const ChannelProgram& channel) {
    return std::ranges::any_of(channel.moves,
                               [](const ChannelMove& move) { return move.shift || move.guard; });
  };
  if (std::ranges::any_of(host.channels, varies)) return;
  host.channels.clear();
  host.shapes.clear();
}

}  // namespace tilewright
