// How a Runner or a KernelProcess runs, and what it tells its owner on the way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

enum class OutputStream { Standard, Error };
using Printer = std::function<void(OutputStream, std::string_view text)>;

struct RunnerOptions {
  std::string backend = "auto";  // or "simulator", "emulator" or "xrt"
  // Check every firing, and against the chip's stricter rules; and warn of forgotten syncs.
  bool checks = false;
  std::optional<double> timeout = 60;  // seconds, for each call
  // Run the array in a random legal order.
  std::optional<uint64_t> schedule_seed;
  // Takes what kernels print, on the calling thread. Without it, that goes to this process's own streams.
  Printer print;
  // Which of a merged xclbin's kernels to load.
  std::string kernel;
};

// One firing, as the simulator made it. The views last until the receiver returns.
struct FiringRecord {
  int configuration = 0;
  int instance = 0;    // in Manifest::instances
  int line = 0;        // in Manifest::lines
  int64_t number = 0;  // of this instance's firings in this call, from 0
  // For each parameter: an input before the firing, an output after it, or a scalar's bytes.
  std::vector<std::span<const std::byte>> arguments;
  // For each parameter that is updated in place: its bytes before the firing.
  std::vector<std::span<const std::byte>> updated;
};

// Gets each instance's firings in order, and a producer's before its consumer's. It may throw to end the
// call.
using FiringReceiver = std::function<void(const FiringRecord&)>;

}  // namespace tilewright
