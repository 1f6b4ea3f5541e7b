// What a core can do in a cycle, how long its results take, and what its compiler's library routines cost.
// Counted cycles rest on these (docs/timing.md gives their origins). None belongs to a particular kernel.
// AIE2P has its own widths and rates; for want of figures, it has AIE2's latencies and routines.
#pragma once

#include "device/architecture.h"

namespace tilewright {

struct CoreModel {
  // Each cycle a core issues two loads, a store, a scalar operation, a move and a multiply.
  int vector_bytes = 64;   // that a move, a shuffle or a lane-wise operation takes
  int access_bytes = 32;   // of one load or store
  int integer_lanes = 32;  // that the multiplier sums in at once, from factors of up to 16 bits
  int float_lanes = 16;
  int int8_macs = 256;  // in a cycle; doubling a factor's bits halves it
  int bfloat_macs = 128;

  // Cycles from issue until the result can be used.
  int load_latency = 7;
  int scalar_multiply_latency = 2;
  int move_latency = 2;
  int widen_latency = 3;
  int narrow_latency = 4;
  int unpack_latency = 7;
  int integer_product_latency = 5;
  int float_product_latency = 6;
  // Or until the multiplier can add to it.
  int integer_sum_latency = 2;
  int float_sum_latency = 4;

  int jump_cycles = 6;  // with the delay slots
  // A store of 8 or 16 bits reads the word and writes it back, and no other access fits in between.
  int narrow_store_cycles = 7;
  int lock_cycles = 5;  // compilers keep lock operations 4 bundles apart, and each stalls for one more

  // A core has no scalar floats and no divider. These are Peano's routines, as the emulator runs them.
  int float_add_cycles = 180;
  int float_multiply_cycles = 118;
  int float_divide_cycles = 316;
  int float_compare_cycles = 52;
  int float_convert_cycles = 40;
  int divide_cycles = 43;
  int wide_multiply_cycles = 32;  // of 64 bits
  int copy_cycles_per_byte = 8;   // of memcpy; memset is taken to be the same
  // No binary that we have holds these, so they are guesses: against the routines of 32 bits; and for a
  // function such as expf, a polynomial of degree 5 after reducing the argument.
  int wide_routine_factor = 2;
  int wide_divide_cycles = 400;
  int library_function_cycles = 2000;

  static CoreModel of(int architecture) {
    if (architecture == kBaseArchitecture) return {};
    return {.access_bytes = 64, .integer_lanes = 64, .float_lanes = 32, .int8_macs = 512};
  }

  // The peak for integer factors of these widths.
  int integer_macs(int bits, int other_bits) const { return int8_macs * 8 * 8 / (bits * other_bits); }
};

}  // namespace tilewright
