#include "array/operations.h"

#include <limits>

#include "support/error.h"
#include "support/limit.h"

namespace tilewright {

AddressPatch AddressPatch::to(uint32_t address, int buffer, int64_t byte_offset) {
  ensure(buffer >= 0 && byte_offset >= 0, "a patch points into a buffer");
  const uint32_t bias = buffer >= kTranslatedBuffers ? kUntranslatedBuffer : 0;
  require_at_most(byte_offset, std::numeric_limits<uint32_t>::max() - bias,
                  "bytes before a transfer in a host buffer");
  return {address, static_cast<uint32_t>(buffer), static_cast<uint32_t>(byte_offset) + bias};
}

int64_t AddressPatch::byte_offset() const {
  return int64_t{offset} - (buffer >= kTranslatedBuffers ? kUntranslatedBuffer : 0);
}

}  // namespace tilewright
