// In: a core's program. Out: its bundles, issued one each cycle. Each is decoded when it is first reached.
// The processor knows memory but not the array: it stops whenever it needs a lock or a port.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "simulator/machine/pipeline.h"

namespace tilewright::emulation {

class Processor {
 public:
  explicit Processor(std::span<const uint32_t> program);

  Pipeline& pipeline() { return *pipeline_; }
  const Pipeline& pipeline() const { return *pipeline_; }
  int next_address() const { return static_cast<int>(pc_); }
  // Bundles of the program, without the cycles in which the pipeline empties after `done`.
  int64_t issued() const { return std::min(pipeline_->cycle, done_cycle_); }

  // Issues at most `cycles` bundles, and fewer if an exchange falls due. Throws InstructionFault.
  void run(int64_t cycles);
  // Null if none stands in the way.
  Exchange* due_exchange();
  // What was received is in its `data`.
  void finish_exchange();

  // "0x1a0 (acq r0, r1)"
  std::string describe(int address) const;

 private:
  struct DecodedBundle {
    std::vector<MicroOp> ops;
    uint32_t next = 0;
    bool is_done = false;
  };

  const DecodedBundle& decode(uint32_t address);
  uint32_t after_delay_slots(uint32_t address) const;
  void check_target(uint32_t target) const;

  std::vector<uint8_t> code_;
  std::deque<DecodedBundle> decoded_;
  std::vector<const DecodedBundle*> bundles_;  // by address / 2
  std::unique_ptr<Pipeline> pipeline_ = std::make_unique<Pipeline>();
  uint32_t pc_ = 0;
  int64_t done_cycle_ = INT64_MAX;
};

}  // namespace tilewright::emulation
