// What changes with -DTILEWRIGHT_CHECKS.
#include "rules.h"

namespace {

const void* reported_address = nullptr;
unsigned reported_alignment = 0;

// The alignment that a load from this address is reported to need, or zero.
unsigned complaint_about(const uint8* address) {
  reported_alignment = 0;
  opaque(aie::load_v<32>(opaque(address)));
  return reported_address == address ? reported_alignment : 0;
}

}  // namespace

extern "C" void tilewright_misaligned_access(const void* address, unsigned alignment) {
  reported_address = address;
  reported_alignment = alignment;
}

void run_tests() {
  auto* tile = static_cast<uint8*>(aligned_alloc(64, 128));
  EXPECT_EQ(complaint_about(tile + 32), 0);
  EXPECT_EQ(complaint_about(tile + 16), 32);
  EXPECT_EQ(complaint_about(tile + 1), 32);
  free(tile);

  alignas(32) static uint8 line[128];
  EXPECT_EQ(complaint_about(line + 16), 32);
  EXPECT_EQ(complaint_about(line + 1), 32);

  EXPECT_LANES((aie::vector<uint8, 16>(1, 2)), i < 2 ? i + 1 : 0xCD);
  EXPECT_LANES(aie::shuffle_down(aie::zeros<uint8, 16>(), 1), i < 15 ? 0 : 0xCD);
}
