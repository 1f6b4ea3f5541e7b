// The configuration sets only what the simulator follows, and starts nothing that needs a host buffer.
#include <algorithm>

#include "validator/chip/rules.h"
#include "validator/conventions/rules.h"

namespace tilewright::validation::conventions {
namespace {

// What a descriptor sets that the simulator would not follow; empty if nothing.
std::string_view unmodelled_field(const TileConfiguration& tile, int id, const Descriptor& descriptor) {
  const std::vector<uint32_t> words = encode(tile.kind, descriptor);
  if (!std::equal(words.begin(), words.end(), tile.descriptors[id].begin())) return "sets reserved bits";

  if (descriptor.compressed) return "compresses, which is not simulated";
  return "";
}

void check_registers(const DecodedBundle& decoded, Findings& findings) {
  for (const StrayWrite& stray : decoded.configuration.strays()) {
    const auto [tile, offset] = locate(stray.address);
    if (decoded.configuration.contains(tile)) {
      findings.add(
          {.id = "register-unknown",
           .message = format(
               "command {} of the configuration writes {:#x} in {} tile {}, which is no known register",
               stray.command, offset, name_of(decoded.device.kind(tile)), tile.str())});
    } else if (classify(decoded.device, stray.address).kind == RegisterKind::Instrumentation) {
      findings.add(chip::outside_partition(decoded, stray));  // the one kind that the chip's rule lets pass
    }
  }
  for (const Command& command : decoded.bundle.configuration) {
    if (const auto* poll = std::get_if<MaskPoll>(&command)) {
      findings.add(
          {.id = "register-poll",
           .message = format("the configuration polls {:#010x}, which may never end", poll->address)});
    }
  }
}

}  // namespace

void check_control(const Configuration& state, Channel channel, Findings& findings) {
  const uint32_t word = state.at(channel).control;
  const ChannelControl control = decode_channel_control(state.device().kind(channel.tile), word);
  if (control == ChannelControl{.controller_id = control.controller_id}) return;
  findings.add({.id = "channel-control",
                .message = format("{} is held, or in a mode that is not simulated (control word {:#x})",
                                  channel.str(), word)});
}

void check_fields(const Configuration& state, const DescriptorUse& use, Findings& findings) {
  if (!use.descriptor.valid) return;
  const std::string_view fault = unmodelled_field(state.at(use.channel.tile), use.id, use.descriptor);
  if (!fault.empty()) findings.add({.id = "descriptor-field", .message = format("{} {}", use.str(), fault)});
}

void check_configuration(const DecodedBundle& decoded, Findings& findings) {
  check_registers(decoded, findings);
  const Configuration& configuration = decoded.configuration;
  for (const Channel channel : configuration.channels()) {
    check_control(configuration, channel, findings);
    if (decoded.device.kind(channel.tile) != TileKind::Interface || configuration.at(channel).tasks.empty())
      continue;
    findings.add(
        {.id = "host-unpatched",
         .message = format("the configuration starts {}, before any host buffer is known", channel.str())});
  }
  for (const DescriptorUse& use : decoded.descriptors) check_fields(configuration, use, findings);
}

void check_reach(const DecodedBundle& decoded, Findings& findings) {
  for (const DescriptorUse& use : decoded.descriptors) {
    if (decoded.device.kind(use.channel.tile) == TileKind::Memory)
      chip::check_reach(decoded, use, decoded.configuration.windows(use.channel), findings);
  }
}

}  // namespace tilewright::validation::conventions
