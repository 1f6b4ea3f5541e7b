// In: a call's instructions. Out: what the firmware does with them: it writes registers, points descriptors
// at host buffers, and waits for tokens.
#pragma once

#include <span>

#include "array/operations.h"
#include "simulator/engine/agent.h"

namespace tilewright::simulation {

class DmaChannel;
class Engine;

class Sequencer final : public Agent {
 public:
  explicit Sequencer(Engine& engine) : engine_(engine) {}

  void start(std::span<const Instruction> instructions);
  void resume() override;
  Wait current_wait() const override;

  bool finished() const { return next_ == instructions_.size(); }
  size_t position() const { return next_; }
  int64_t finish_time() const { return finish_time_; }

 private:
  // Returns false if it has to wait.
  bool execute(const Instruction& instruction);
  bool wait(const Sync& sync);
  bool poll(const MaskPoll& poll);
  uint32_t read(uint32_t address);
  void patch(const AddressPatch& patch);
  void write(uint32_t address, uint32_t value, uint32_t mask = ~uint32_t{0});

  Engine& engine_;
  std::span<const Instruction> instructions_;
  size_t next_ = 0;
  bool issued_ = false;  // with a DelayModel: whether the next instruction's time has passed
  int64_t finish_time_ = 0;
  int64_t tokens_taken_ = 0;
  const DmaChannel* awaited_ = nullptr;
};

}  // namespace tilewright::simulation
