// In: a bundle with machine code for npu1, whoever built it. Out: the array that it configures, with cores
// that execute that code, at the chip's own rates. Nothing in a program can reach this process's other
// memory.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bundle/bundle.h"
#include "simulator/timing/timed_call.h"
#include "support/error.h"

namespace tilewright {

struct EmulatorOptions {
  // A core may touch only the buffers whose locks it holds.
  bool checks = false;
  std::optional<double> timeout;  // seconds, for each call
  int threads = 1;                // no result depends on them
};

// Why the bundle's machine code cannot be read, or the bundle not run, if that is so.
std::optional<Diagnostic> architecture_obstacle(const Bundle& bundle);
std::optional<Diagnostic> emulation_obstacle(const Bundle& bundle);

class Emulator {
 public:
  // `bundle` must outlive it. Throws BundleError.
  Emulator(const Bundle& bundle, EmulatorOptions options);
  ~Emulator();

  // Returns warnings. The cores have started before the first call, as they do when the chip is configured,
  // and all state carries over to the next. After an error, make a new emulator.
  std::vector<Diagnostic> call(std::span<const Instruction> instructions,
                               std::span<const std::span<std::byte>> buffers);
  const TimedCall& latest_call() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tilewright
