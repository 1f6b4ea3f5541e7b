// Every task runs a chain of valid descriptors from its channel's pool, with legal fields, over memory and
// locks that the channel reaches.
#include <algorithm>

#include "validator/chip/rules.h"

namespace tilewright::validation::chip {
namespace {

bool pads(const Dimension& dimension) { return dimension.pad_before != 0 || dimension.pad_after != 0; }

// Why the chip cannot run a descriptor on this channel; empty if it can.
std::string_view illegal_field(const Descriptor& descriptor, Direction direction,
                               const DecodedBundle& decoded) {
  if (descriptor.burst_code > decoded.device.largest_burst_code && !decoded.bundle.is_device_assumed())
    return "has a longer burst than the device has";
  if (descriptor.iteration >= descriptor.iterations) return "starts past its last iteration";
  bool wraps = true;
  for (const Dimension& dimension : descriptor.dimensions) {
    if (pads(dimension) && direction == Direction::ToMemory) return "pads, which only an MM2S channel can do";
    if ((pads(dimension) && !wraps) || (dimension.pad_after != 0 && dimension.wrap == 0)) {
      return "pads around a dimension that has no wrap";
    }
    wraps = wraps && dimension.wrap != 0;
  }
  return "";
}

void check_channel(const DecodedBundle& decoded, Channel channel, Findings& findings) {
  const TileConfiguration& tile = decoded.configuration.at(channel.tile);
  const ChannelConfiguration& settings = decoded.configuration.at(channel);
  const int depth = decoded.device.limits(tile.kind).queue_depth;
  if (std::ssize(settings.tasks) > depth) {
    findings.add({.id = "queue-overflow",
                  .message = format("the configuration queues {} on {}, whose queue holds {}",
                                    counted(std::ssize(settings.tasks), "task"), channel.str(), depth)});
  } else {
    for (const Task& task : settings.tasks)
      check_task(decoded, decoded.configuration, channel, task, findings);
  }
}

}  // namespace

void check_reach(const DecodedBundle& decoded, const DescriptorUse& use, std::span<const Window> windows,
                 Findings& findings) {
  const Descriptor& descriptor = use.descriptor;
  if (!descriptor.valid) return;
  const int64_t extent = extent_bytes(descriptor);
  if (!decoded.device.resolve_memory(windows, descriptor.address, extent)) {
    findings.add(
        {.id = "descriptor-bounds",
         .message = format("{} covers addresses {:#x} to {:#x}, which are not in one memory that it reaches",
                           use.str(), descriptor.address, descriptor.address + extent)});
  }
  const auto check_lock = [&](int lock) {
    if (decoded.device.resolve_lock(windows, lock)) return;
    findings.add(
        {.id = "lock-range", .message = format("{} uses lock {}, which it does not reach", use.str(), lock)});
  };
  if (descriptor.acquires) check_lock(descriptor.acquire_lock);
  if (descriptor.release_value != 0) check_lock(descriptor.release_lock);
}

std::optional<Chain> check_task(const DecodedBundle& decoded, const Configuration& state, Channel channel,
                                Task task, Findings& findings) {
  if (state.runs_out_of_order(channel)) {
    findings.leave_unchecked("the descriptors of out-of-order channels: the packets that arrive choose them");
    return Chain();
  }
  const TileConfiguration& tile = state.at(channel.tile);
  const Chain chain = follow_chain(tile, task.descriptor);
  const int64_t before = findings.count();
  int next = task.descriptor;
  bool goes_on = true;
  for (const int id : chain.descriptors) {
    const DescriptorUse use{channel, id, tile.descriptor(id)};
    if (!decoded.device.can_use_descriptor(channel, id)) {
      const TileLimits& limits = decoded.device.limits(tile.kind);
      const int share = limits.descriptors / limits.descriptor_pools;
      const int lowest = channel.number % limits.descriptor_pools * share;
      findings.add({.id = "descriptor-pool",
                    .message = format("{} runs descriptor {}, but can use only {} to {}", channel.str(), id,
                                      lowest, lowest + share - 1)});
      return std::nullopt;
    }
    if (!use.descriptor.valid) {
      findings.add({.id = "descriptor-invalid", .message = use.str() + " is run, but is not marked valid"});
      return std::nullopt;
    }
    const std::string_view fault = illegal_field(use.descriptor, channel.direction, decoded);
    if (!fault.empty())
      findings.add({.id = "descriptor-field", .message = format("{} {}", use.str(), fault)});
    next = use.descriptor.next;
    goes_on = use.descriptor.has_next;
  }
  if (goes_on && !chain.cyclic) {
    findings.add({.id = "descriptor-chain",
                  .message = format("{} goes on to descriptor {}, but the tile has {}", channel.str(), next,
                                    tile.descriptors.size())});
  }
  return findings.count() == before ? std::optional(chain) : std::nullopt;
}

void check_descriptors(const DecodedBundle& decoded, Findings& findings) {
  for (const Channel channel : decoded.configuration.channels()) check_channel(decoded, channel, findings);
  for (const DescriptorUse& use : decoded.descriptors)
    check_reach(decoded, use, decoded.windows(use.channel), findings);
}

}  // namespace tilewright::validation::chip
