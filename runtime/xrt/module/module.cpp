// runtime/xrt/driver.h in terms of XRT's native API. It ships as source, and is built against the user's XRT.
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <algorithm>
#include <vector>

#include "runtime/xrt/driver.h"

// Every XRT that can drive an NPU has hardware contexts. Debian 12's has only its no-op device to offer us.
#if __has_include(<xrt/xrt_hw_context.h>)
#include <xrt/xrt_hw_context.h>
#define TILEWRIGHT_HARDWARE_CONTEXTS 1
#elif __has_include(<experimental/xrt_hw_context.h>)
#include <experimental/xrt_hw_context.h>
#include <functional>
#define TILEWRIGHT_HARDWARE_CONTEXTS 1
#else
#define TILEWRIGHT_HARDWARE_CONTEXTS 0
#endif

namespace tilewright::driver {
namespace {

// Tells the firmware that the instructions are a transaction stream.
constexpr uint64_t kTransactionOpcode = 3;

class XrtMemory : public DeviceMemory {
 public:
  // XRT has no empty buffers.
  XrtMemory(const xrt::device& device, int64_t bytes, int group)
      : object_(device, static_cast<size_t>(std::max<int64_t>(bytes, 1)), xrt::bo::flags::host_only, group),
        bytes_(object_.map<std::byte*>(), bytes) {
    std::ranges::fill(bytes_, std::byte{0});
  }

  const xrt::bo& object() const { return object_; }
  std::span<std::byte> bytes() const override { return bytes_; }
  void sync_to_device() override { object_.sync(XCL_BO_SYNC_BO_TO_DEVICE); }
  void sync_from_device() override { object_.sync(XCL_BO_SYNC_BO_FROM_DEVICE); }

 private:
  xrt::bo object_;
  std::span<std::byte> bytes_;
};

using KernelFinder = std::function<xrt::kernel(const std::string&)>;

// The result keeps the context alive.
KernelFinder open_xclbin(xrt::device device, std::string_view file) {
  const xrt::xclbin xclbin(std::vector<char>(file.begin(), file.end()));
#if TILEWRIGHT_HARDWARE_CONTEXTS
  device.register_xclbin(xclbin);
  return [context = xrt::hw_context(device, xclbin.get_uuid())](const std::string& name) {
    return xrt::kernel(context, name);
  };
#else
  return [device, uuid = device.load_xclbin(xclbin)](const std::string& name) {
    return xrt::kernel(device, uuid, name);
  };
#endif
}

class XrtContext : public Context {
 public:
  XrtContext(const xrt::device& device, KernelFinder find_kernel, const std::string& kernel, bool has_opcode)
      : device_(device),
        has_opcode_(has_opcode),
        find_kernel_(std::move(find_kernel)),
        kernel_(find_kernel_(kernel)),
        run_(kernel_) {}

  int buffer_group() const override { return kernel_.group_id(buffer_argument(0)); }

  void set_instructions(std::span<const uint32_t> words) override { give(run_, instructions_, words); }

  void start(std::span<const BufferRange> buffers) override {
    arguments_.clear();
    for (int index = 0; const auto& [memory, offset, bytes] : buffers) {
      const xrt::bo& whole = static_cast<const XrtMemory*>(memory)->object();
      arguments_.push_back(offset == 0 || bytes == 0
                               ? whole
                               : xrt::bo(whole, static_cast<size_t>(bytes), static_cast<size_t>(offset)));
      run_.set_arg(buffer_argument(index++), arguments_.back());
    }
    run_.start();
  }

  RunState wait(std::chrono::milliseconds limit) override {
    // XRT says "timeout" both when the wait expires and when the driver gives up on the run.
    const ert_cmd_state state = run_.wait(limit);
    return static_cast<RunState>(state == ERT_CMD_STATE_TIMEOUT ? run_.state() : state);
  }

  void run_aside(std::span<const uint32_t> words) override {
    xrt::run run(kernel_);
    give(run, aside_, words);
    run.start();
    run.wait(std::chrono::milliseconds(0));  // until it ends
  }

  std::unique_ptr<Context> sibling(const std::string& kernel) override {
    return std::make_unique<XrtContext>(device_, find_kernel_, kernel, has_opcode_);
  }

 private:
  struct Instructions {
    xrt::bo object;
    size_t words = 0;
  };

  void give(xrt::run& run, Instructions& instructions, std::span<const uint32_t> words) const {
    const int argument = instruction_argument();
    if (words.size() != instructions.words) {
      instructions = {
          xrt::bo(device_, words.size_bytes(), xrt::bo::flags::cacheable, kernel_.group_id(argument)),
          words.size()};
    }
    std::ranges::copy(words, instructions.object.map<uint32_t*>());
    instructions.object.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    run.set_arg(argument, instructions.object);
    if (has_opcode_) {
      run.set_arg(0, uint64_t{kTransactionOpcode});
      run.set_arg(argument + 1, static_cast<uint32_t>(words.size()));
    } else {
      run.set_arg(argument + 1, static_cast<uint64_t>(words.size()));
    }
  }

  int instruction_argument() const { return has_opcode_ ? 1 : 0; }
  int buffer_argument(int buffer) const { return instruction_argument() + 2 + buffer; }

  xrt::device device_;
  bool has_opcode_;
  // In front of the kernel, so that an unfinished run loses its context before its memory.
  Instructions instructions_;
  Instructions aside_;
  std::vector<xrt::bo> arguments_;
  KernelFinder find_kernel_;
  xrt::kernel kernel_;
  xrt::run run_;
};

class XrtNpu : public Npu {
 public:
  std::string name() const override { return device_.get_info<xrt::info::device::name>(); }

  std::unique_ptr<Context> load(std::string_view xclbin, const std::string& kernel,
                                bool has_opcode) override {
    return std::make_unique<XrtContext>(device_, open_xclbin(device_, xclbin), kernel, has_opcode);
  }

  std::unique_ptr<DeviceMemory> allocate(int64_t bytes, int group) override {
    return std::make_unique<XrtMemory>(device_, bytes, group);
  }

 private:
  xrt::device device_{0U};
};

}  // namespace

const XrtModule* tilewright_xrt_module_3() {
  static constexpr XrtModule kModule{TILEWRIGHT_HARDWARE_CONTEXTS != 0,
                                     []() -> std::unique_ptr<Npu> { return std::make_unique<XrtNpu>(); }};
  return &kModule;
}

}  // namespace tilewright::driver
