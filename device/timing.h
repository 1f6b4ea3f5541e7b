// The rates and overheads behind the timing estimate, each with its origin. Figures for npu2 are scarce, so
// it takes npu1's in cycles unless it has its own.
#pragma once

#include <cstdint>

#include "device/device.h"
#include "support/patterns/strided_copy.h"

namespace tilewright {

struct Timing {
  // The top step that the driver offers for the generation. Power modes lower it.
  int clock_mhz = 0;

  // A stream carries one word a cycle, and takes 4 cycles to cross a switch (AMD's AM020 manual).
  int stream_bytes_per_cycle = 4;
  int switch_cycles = 4;
  // The cascade is 512 bits wide (AM020).
  int cascade_bytes_per_cycle = 64;

  // A core has two 256-bit load ports and one 256-bit store port (AM020).
  int load_bytes_per_cycle = 64;
  int store_bytes_per_cycle = 32;

  // Cycles before an interface tile's task moves data, and more for a channel's first task, as the xdna-emu
  // project measured them on Phoenix.
  int read_task_cycles = 325;
  int write_task_cycles = 179;
  int first_read_task_cycles = 1330;
  int first_write_task_cycles = 341;

  // The firmware's cycles for an instruction, from the same measurements. A patch counts as a mask write,
  // and a wait as a write.
  int write_cycles = 100;
  int block_write_cycles = 203;  // of 8 words
  int mask_write_cycles = 210;

  // What host memory gives or takes in one direction. npu1: the ceiling for reads on eight channels that the
  // ignite-xdna project reports. npu2: the middle of the 47 to 57 GB/s that xdna-engine reports.
  double host_bytes_per_second = 0;
  // An interface tile's DMA reaches host memory in bursts of up to this many bytes (256 on AIE2, in AMD's
  // driver). A shorter run is taken to cost host memory as much as a whole burst. No measurement confirms
  // that.
  int burst_bytes = 256;

  // Launching an empty design and waiting for it. npu1: MLIR-AIE's issue 2381, which names no device.
  // npu2: the latency test in AMD's documentation of xrt-smi.
  double launch_seconds = 0;
  // What a call from Python adds. xdna-npu-toolkit measures 0.275 ms for its least call through pyxrt, on
  // npu1.
  double python_seconds = 230e-6;

  // Loading another configuration. The one published figure is xdna-engine's, for a switch between designs on
  // npu2.
  double reconfiguration_seconds = 2.67e-3;

  // A core moves whole vectors at the rate of its store port, and anything else an element at a time, with a
  // load and a store for each.
  int64_t copy_cycles(const StridedCopy& copy) const {
    const int64_t unit = copy.unit(store_bytes_per_cycle);
    return copy.destination().bytes() / unit * (unit == store_bytes_per_cycle ? 1 : 2);
  }

  static Timing of(const Device& device) {
    const bool is_aie2 = device.architecture == 20;
    return {.clock_mhz = device.clocks.back(),
            .host_bytes_per_second = is_aie2 ? 25.9e9 : 52e9,
            .launch_seconds = is_aie2 ? 45e-6 : 84.2e-6};
  }
};

}  // namespace tilewright
