// What the XRT module offers the rest of the runtime. Only the module sees XRT's headers and links its
// library, so Tilewright loads where XRT is absent. Failures are XRT's own exceptions.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "runtime/device_memory.h"

namespace tilewright::driver {

// XRT's ert_cmd_state.
enum class RunState { New = 1, Queued, Running, Completed, Error, Abort, Submitted, Timeout, NoResponse };

// An xclbin on the array. Destroying it frees the array.
class Context {
 public:
  virtual ~Context() = default;
  // Of the memory that host buffers must lie in.
  virtual int buffer_group() const = 0;
  virtual void set_instructions(std::span<const uint32_t> words) = 0;
  virtual void start(std::span<const BufferRange> buffers) = 0;
  // The state of the run when it ends, or else after `limit`.
  virtual RunState wait(std::chrono::milliseconds limit) = 0;
  // Runs instructions that name no buffer, and leaves those of the calls as they are. Not during a call.
  virtual void run_aside(std::span<const uint32_t> words) = 0;
  // Another kernel of the same xclbin, on the same columns. The firmware loads its configuration when it
  // starts.
  virtual std::unique_ptr<Context> sibling(const std::string& kernel) = 0;
};

// Memory and contexts may outlive it.
class Npu {
 public:
  virtual ~Npu() = default;
  virtual std::string name() const = 0;  // "RyzenAI-npu1", "NPU Strix"
  // `has_opcode` is false for Riallto's files, whose first argument is the instructions.
  virtual std::unique_ptr<Context> load(std::string_view xclbin, const std::string& kernel,
                                        bool has_opcode) = 0;
  virtual std::unique_ptr<DeviceMemory> allocate(int64_t bytes, int group) = 0;
};

struct XrtModule {
  // Without them, XRT loads an xclbin in a way that the NPU's plugin refuses.
  bool has_hardware_contexts;
  std::unique_ptr<Npu> (*open_first_device)();
};

// The module's one export. The number changes whenever this file does.
extern "C" __attribute__((visibility("default"))) const XrtModule* tilewright_xrt_module_3();
inline constexpr const char* kModuleSymbol = "tilewright_xrt_module_3";

}  // namespace tilewright::driver
