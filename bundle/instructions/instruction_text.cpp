#include "bundle/describe.h"

namespace tilewright {
namespace {

std::string place_text(const Device& device, uint32_t address) {
  const Register target = classify(device, address);
  switch (target.kind) {
    case RegisterKind::DataMemory:
      return format("memory {:#x} of {}", target.index, target.tile.str());
    case RegisterKind::Descriptor:
      return format("word {} of descriptor {} of {}", target.part, target.index, target.tile.str());
    case RegisterKind::ChannelControl:
      return "the control of " + target.channel().str();
    case RegisterKind::ChannelStatus:
      return "the status of " + target.channel().str();
    case RegisterKind::Lock:
      return TileLock{target.tile, target.index}.str();
    default:
      return format("register {:#x} of {}", locate(address).offset, target.tile.str());
  }
}

struct Speller {
  const Device& device;

  std::string operator()(const Write& op) const {
    const Register target = classify(device, op.address);
    if (target.kind != RegisterKind::ChannelQueue)
      return format("write {:#x} to {}", op.value, place_text(device, op.address));
    const Task task = decode_task(device.kind(target.tile), op.value);
    return format("start {} at descriptor {}{}{}", target.channel().str(), task.descriptor,
                  task.repeats > 1 ? format(", {} times", task.repeats) : "",
                  task.issues_token ? ", with a token" : "");
  }
  std::string operator()(const MaskWrite& op) const {
    return format("write {:#x} under mask {:#x} to {}", op.value, op.mask, place_text(device, op.address));
  }
  std::string operator()(const MaskPoll& op) const {
    return format("poll {} for {:#x} under mask {:#x}", place_text(device, op.address), op.value, op.mask);
  }
  std::string operator()(const BlockWrite& op) const {
    const Register target = classify(device, op.address);
    const TileKind tile = device.kind(target.tile);
    if (target.kind != RegisterKind::Descriptor || target.part != 0 ||
        std::ssize(op.words) != descriptor_words(tile)) {
      return format("write {} from {} on", counted(std::ssize(op.words), "word"),
                    place_text(device, op.address));
    }
    const Descriptor descriptor = decode_descriptor(tile, op.words);
    return format("set descriptor {} of {} to {}{}", target.index, target.tile.str(),
                  transfer_text(descriptor),
                  descriptor.has_next ? format(", then descriptor {}", descriptor.next) : "");
  }
  std::string operator()(const Sync& op) const {
    const bool several = op.columns != 1 || op.rows != 1;
    return format("wait for {}{}", op.channel.str(),
                  several ? format(", over {} x {} tiles", op.columns, op.rows) : "");
  }
  std::string operator()(const AddressPatch& op) const {
    return format("point {} at byte {} of host buffer {}", place_text(device, op.address),
                  grouped(op.byte_offset()), op.buffer);
  }
  std::string operator()(const OpaqueOperation& op) const {
    if (!op.name.empty()) return std::string(op.name);
    return format("operation {:#x} of {}", op.opcode, counted(std::ssize(op.words), "word"));
  }
};

}  // namespace

std::string instruction_text(const Device& device, const Instruction& instruction) {
  return std::visit(Speller{device}, instruction);
}

std::string transfer_text(const Descriptor& descriptor) {
  std::string text = counted(descriptor.bytes, "byte");
  if (descriptor.dimensions[0] != Dimension{}) {
    for (const Dimension& dimension : descriptor.dimensions) {
      text += format(", {} of {}", dimension.wrap == 0 ? "steps" : counted(dimension.wrap, "step"),
                     dimension.step_bytes);
      if (dimension.pad_before != 0 || dimension.pad_after != 0)
        text += format(" (padded by {} before, {} after)", dimension.pad_before, dimension.pad_after);
      if (dimension.wrap == 0) break;
    }
  }
  if (descriptor.iterations > 1) {
    text += format(", {} iterations {} apart", descriptor.iterations, descriptor.iteration_step_bytes);
  }
  if (descriptor.packet) text += format(", as packet {}", descriptor.packet_id);
  return text;
}

}  // namespace tilewright
