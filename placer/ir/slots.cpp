#include "placer/ir/slots.h"

#include <algorithm>
#include <map>

#include "support/arithmetic.h"

namespace tilewright {
namespace {

// Joins adjacent runs, and then cuts those that are too long for a descriptor.
std::vector<Piece> fit(const std::vector<Piece>& runs, const TileLimits& limits) {
  std::vector<Piece> joined;
  for (const Piece& run : runs) {
    if (!joined.empty() && joined.back().lane == run.lane && joined.back().order == nullptr &&
        run.order == nullptr && joined.back().offset + joined.back().bytes == run.offset) {
      joined.back().bytes += run.bytes;
    } else {
      joined.push_back(run);
    }
  }
  const int64_t longest = limits.max_length_words * kWordBytes;
  std::vector<Piece> pieces;
  for (const auto [lane, offset, bytes, order] : joined) {
    if (order != nullptr) {
      pieces.push_back({lane, offset, bytes, order});
      continue;
    }
    // What no tile can hold is refused for its size, and needs no more pieces than that.
    for (int64_t done = 0; done < std::min(bytes, limits.memory_bytes); done += longest) {
      pieces.push_back({lane, offset + done, std::min(longest, bytes - done)});
    }
  }
  return pieces;
}

}  // namespace

std::vector<Lane> find_lanes(const Plan& plan, FifoId fifo) {
  const PlanNode place = fifo;
  std::map<int, FlowId> readers;
  for (const FlowId flow : plan.flows.ids()) {
    if (plan.flows[flow].source.place() != place) continue;
    for (const int leg : plan.flows[flow].source.legs) readers[leg] = flow;
  }
  std::vector<Lane> lanes;
  for (const FlowId flow : plan.flows.ids()) {
    for (const Terminal& sink : plan.flows[flow].sinks) {
      if (sink.place() != place) continue;
      std::map<FlowId, size_t> lane_by_reader;
      for (const int leg : sink.legs) {
        const FlowId reader = readers[leg];
        const auto [lane, is_new] = lane_by_reader.try_emplace(reader, lanes.size());
        if (is_new) lanes.push_back({flow, reader});
        lanes[lane->second].legs.push_back(leg);
        lanes[lane->second].bytes += plan.fifos[fifo].leg_bytes[leg];
      }
    }
  }
  return lanes;
}

std::vector<int64_t> part_offsets(const Flow& flow, const Device& device) {
  std::vector<int64_t> offsets = {0};
  for (const int64_t bytes : flow.parts) {
    offsets.back() = round_up(offsets.back(), device.vector_alignment);
    offsets.push_back(offsets.back() + bytes);
  }
  return offsets;
}

std::vector<Piece> core_pieces(const Flow& flow, const Device& device) {
  const std::vector<int64_t> offsets = part_offsets(flow, device);
  std::vector<Piece> runs;
  runs.reserve(flow.parts.size());
  for (size_t part = 0; part < flow.parts.size(); ++part)
    runs.push_back({0, offsets[part], flow.parts[part]});
  return fit(runs, device.limits(TileKind::Compute));
}

std::vector<Piece> fifo_pieces(const Fifo& fifo, const std::vector<Lane>& lanes, const Terminal& terminal,
                               Direction direction, const Device& device) {
  std::map<int, Piece> places;
  for (int lane = 0; lane < std::ssize(lanes); ++lane) {
    int64_t offset = 0;
    for (const int leg : lanes[lane].legs) {
      places[leg] = {lane, offset, fifo.leg_bytes[leg]};
      offset += fifo.leg_bytes[leg];
    }
  }
  std::vector<Piece> runs;
  runs.reserve(terminal.legs.size());
  const auto& orders = direction == Direction::ToMemory ? fifo.filled_as : fifo.sent_as;
  for (const int leg : terminal.legs) {
    runs.push_back(places.at(leg));
    if (const auto order = orders.find(leg); order != orders.end()) runs.back().order = &order->second;
  }
  return fit(runs, device.limits(TileKind::Memory));
}

}  // namespace tilewright
