#include "placer/block_advice.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Lanes of the widest vector, and its bytes.
constexpr int64_t kWidestVector = 64;

// For each traced extent that may be cut, what it has become.
using Cuts = std::map<int64_t, int64_t>;

ArrayType after(const Cuts& cuts, ArrayType type) {
  for (int64_t& extent : type.shape) {
    if (const auto cut = cuts.find(extent); cut != cuts.end()) extent = cut->second;
  }
  return type;
}

bool fits(std::span<const NodePort> ports, const Cuts& cuts, int64_t room) {
  for (const NodePort& port : ports) {
    const int64_t bytes = after(cuts, port.type).bytes();
    if (bytes % kWordBytes != 0) return false;
    room -= round_up(bytes, kWidestVector);
  }
  return room >= 0;
}

// The largest divisor of `traced` below `current` that is a multiple of `grain`; 0 if there is none.
int64_t next_divisor(int64_t traced, int64_t current, int64_t grain) {
  int64_t best = 0;
  for (int64_t low = 1; low * low <= traced; ++low) {
    if (traced % low != 0) continue;
    for (const int64_t divisor : {low, traced / low}) {
      if (divisor < current && divisor % grain == 0) best = std::max(best, divisor);
    }
  }
  return best;
}

// Cuts the longest extent a step at a time, to multiples of the largest power of two that allows a fit.
std::optional<Cuts> cut_to_fit(std::span<const NodePort> ports, const Cuts& uncut, int64_t room) {
  for (int64_t grain = kWidestVector; grain >= 1; grain /= 2) {
    for (Cuts cuts = uncut;;) {
      if (fits(ports, cuts, room)) return cuts;
      int64_t* longest = nullptr;
      int64_t shorter = 0;
      for (auto& [traced, current] : cuts) {
        const int64_t next = next_divisor(traced, current, std::gcd(traced, grain));
        if (next == 0 || (longest != nullptr && current < *longest)) continue;
        longest = &current;
        shorter = next;
      }
      if (longest == nullptr) break;
      *longest = shorter;
    }
  }
  return std::nullopt;
}

// Whether every buffer has this many rows, and no other axis has that extent.
bool is_row_wise(std::span<const NodePort> ports, int64_t rows) {
  return std::ranges::all_of(ports, [&](const NodePort& port) {
    return std::ranges::count(port.type.shape, rows) == 1 && port.type.shape[0] == rows;
  });
}

}  // namespace

std::string advise_blocks(std::span<const NodePort> inputs, std::span<const NodePort> outputs, int64_t room) {
  std::vector<NodePort> ports(inputs.begin(), inputs.end());
  for (const NodePort& output : outputs) {
    ports.push_back(output);
    // A result that is given as a flat size is taken to have the rows of the first input.
    const std::vector<int64_t>& lead = ports.front().type.shape;
    std::vector<int64_t>& shape = ports.back().type.shape;
    if (lead.size() > 1 && shape.size() == 1 && shape[0] > lead[0] && shape[0] % lead[0] == 0)
      shape = {lead[0], shape[0] / lead[0]};
  }
  std::string goal = format("smaller blocks, of at most {} in one call", counted(room, "byte"));

  const NodePort& first = ports.front();
  if (const auto& shape = first.type.shape; !shape.empty() && is_row_wise(ports, shape[0])) {
    if (const std::optional<Cuts> cuts = cut_to_fit(ports, {{shape[0], shape[0]}}, room)) {
      return format("{}: pass {} of '{}' at a time", goal,
                    counted(cuts->at(shape[0]), shape.size() > 1 ? "row" : "element"), first.name);
    }
  }
  Cuts uncut;
  for (const NodePort& port : ports) {
    for (const int64_t extent : port.type.shape) uncut[extent] = extent;
  }
  const std::optional<Cuts> cuts = cut_to_fit(ports, uncut, room);
  if (!cuts) return goal;
  // A result's shape mostly follows from the inputs, and is named only where no input shows its cut.
  const auto is_shown = [&](int64_t extent) {
    return cuts->at(extent) == extent || std::ranges::any_of(inputs, [&](const NodePort& input) {
             return std::ranges::count(input.type.shape, extent) > 0;
           });
  };
  std::vector<std::string> shapes;
  for (size_t index = 0; const NodePort& port : ports) {
    if (index++ < inputs.size() || !std::ranges::all_of(port.type.shape, is_shown))
      shapes.push_back(format("'{}' as {}", port.name, shape_text(after(*cuts, port.type).shape)));
  }
  return format("{}: pass {}", goal, join(shapes, ", "));
}

}  // namespace tilewright
