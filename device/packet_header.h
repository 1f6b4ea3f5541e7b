// The word that a packet begins with.
#pragma once

#include <bit>
#include <cstdint>

#include "device/tile.h"

namespace tilewright {

struct PacketHeader {
  int id = 0;
  int descriptor = 0;  // for a receiver that runs out of order
  int type = 0;
  Tile source;
};

// The place of `descriptor` is assumed: the manuals name the field, and leave just these bits free for it.
inline uint32_t encode(const PacketHeader& header) {
  const uint32_t word = header.id | header.descriptor << 6 | header.type << 12 | header.source.row << 16 |
                        header.source.column << 21;
  return word | (std::popcount(word) % 2 == 0 ? 1U << 31 : 0);
}

inline PacketHeader decode_packet_header(uint32_t word) {
  const auto field = [&](int shift, int bits) {
    return static_cast<int>(word >> shift & ((1U << bits) - 1));
  };
  return {field(0, 5), field(6, 6), field(12, 3), {field(21, 7), field(16, 5)}};
}

}  // namespace tilewright
