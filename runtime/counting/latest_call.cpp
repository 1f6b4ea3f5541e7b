#include "runtime/counting/latest_call.h"

#include <algorithm>

namespace tilewright {

void LatestCall::begin(const Bundle& bundle, std::span<const HostMemory* const> arrays,
                       std::span<const VariableValue> variables) {
  has_ended_ = false;
  variables_.assign(variables.begin(), variables.end());
  const std::vector<ManifestBuffer>& buffers = bundle.manifest.buffers;
  if (arrays_.empty()) {
    arrays_.resize(buffers.size());
    for (size_t i = 0; i < buffers.size(); ++i) arrays_[i].is_saved = true;
    for (const Bundle* each : bundle.configurations()) {
      for (const NpuBuffer& handed : each->npu_buffers()) {
        if (handed.memory >= 0) arrays_[handed.memory].is_saved = buffers[handed.memory].bytes_written > 0;
      }
    }
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    const std::span<const std::byte> bytes = arrays[i]->bytes;
    if (arrays_[i].is_saved)
      arrays_[i].saved.assign(bytes.begin(),
                              bytes.begin() + std::min(buffers[i].bytes_read, std::ssize(bytes)));
  }
}

void LatestCall::note(size_t array, std::shared_ptr<SharedBuffer> buffer, int64_t offset) {
  if (array >= arrays_.size() || arrays_[array].is_saved) return;
  arrays_[array].buffer = std::move(buffer);
  arrays_[array].offset = offset;
}

void LatestCall::restore(size_t array, std::span<std::byte> bytes) const {
  const KeptArray& kept = arrays_[array];
  const std::span<const std::byte> held =
      kept.is_saved ? std::span(kept.saved)
                    : std::span<const std::byte>(kept.buffer->bytes()).subspan(kept.offset);
  std::copy_n(held.begin(), std::min(held.size(), bytes.size()), bytes.begin());
}

}  // namespace tilewright
