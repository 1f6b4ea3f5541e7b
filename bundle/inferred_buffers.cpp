#include "bundle/inferred_buffers.h"

#include <algorithm>
#include <map>

#include "array/configuration.h"
#include "support/format.h"

namespace tilewright {

std::vector<ManifestBuffer> infer_buffers(const Bundle& bundle) {
  const Device& device = bundle.device();
  Configuration state(device, bundle.manifest.columns, bundle.configuration);
  std::map<std::pair<Tile, int>, AddressPatch> patches;  // by descriptor
  std::vector<ManifestBuffer> buffers;

  const auto start_task = [&](const Register& queue, uint32_t word) {
    const TileConfiguration& tile = state.at(queue.tile);
    for (const int id : follow_chain(tile, decode_task(tile.kind, word).descriptor).descriptors) {
      const auto found = patches.find({queue.tile, id});
      if (found == patches.end()) continue;
      const AddressPatch& patch = found->second;
      if (patch.buffer >= buffers.size()) buffers.resize(patch.buffer + 1);
      ManifestBuffer& buffer = buffers[patch.buffer];
      int64_t& reach = queue.direction == Direction::ToStream ? buffer.bytes_read : buffer.bytes_written;
      reach = std::max(reach, patch.byte_offset() + extent_bytes(tile.descriptor(id)));
    }
  };
  for (const Instruction& instruction : bundle.instructions) {
    const auto* patch = std::get_if<AddressPatch>(&instruction);
    if (patch != nullptr && patch->buffer < bundle.origin.declared_buffers) {
      const Register target = classify(device, patch->address);
      if (target.kind == RegisterKind::Descriptor) patches[{target.tile, target.index}] = *patch;
    }
    for_each_write(instruction, [&](const MaskWrite& write) {
      const Register target = state.write(write.address, write.value, write.mask);
      if (target.kind == RegisterKind::ChannelQueue && device.kind(target.tile) == TileKind::Interface)
        start_task(target, write.value);
    });
  }
  for (int index = 0; ManifestBuffer & buffer : buffers) {
    buffer.name = buffer.label = format("bo{}", index++);
    buffer.type.shape = {std::max(buffer.bytes_read, buffer.bytes_written)};
  }
  return buffers;
}

}  // namespace tilewright
