// The part of a current XRT that the module uses, over a board that a test controls. It is stricter than XRT:
// the host's and the device's copies of a buffer agree only after a sync, and group ids must be asked for.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the names are XRT's.
enum xclBOSyncDirection { XCL_BO_SYNC_BO_TO_DEVICE, XCL_BO_SYNC_BO_FROM_DEVICE };
enum ert_cmd_state { ERT_CMD_STATE_RUNNING = 3, ERT_CMD_STATE_COMPLETED = 4, ERT_CMD_STATE_TIMEOUT = 8 };

namespace stand_in {

inline constexpr int kHostGroup = 0x30000;
inline constexpr int kInstructionGroup = 0x30001;

struct Argument {
  std::span<std::byte> memory;  // the device's copy
  int group = 0;
  bool is_cacheable = false;
  uint64_t value = 0;
  size_t value_bytes = 0;
};
using Arguments = std::map<int, Argument>;
using Application = std::function<void(const Arguments&)>;

struct Board {
  std::string name = "RyzenAI-npu1";  // empty if there is no device
  int instruction_argument = 1;
  int max_contexts = 6;
  int outcome = ERT_CMD_STATE_COMPLETED;
  std::function<Application(const std::string& xclbin)> load;

  int contexts = 0;
  std::atomic<int> starts = 0;
  std::string registered;
  std::string started;  // the name of the kernel
};

__attribute__((visibility("default"))) Board& board();

}  // namespace stand_in

namespace xrt {
namespace info {
enum class device { name };
}

struct uuid {};

struct xclbin {
  explicit xclbin(const std::vector<char>& data) : bytes(data.begin(), data.end()) {}
  static uuid get_uuid() { return {}; }
  std::string bytes;
};

struct device {
  explicit device(unsigned /*index*/) {
    if (stand_in::board().name.empty()) throw std::runtime_error("No such device with index '0'");
  }
  template <info::device>
  std::string get_info() const {
    return stand_in::board().name;
  }
  static void register_xclbin(const xclbin& file) { stand_in::board().registered = file.bytes; }
};

struct hw_context {
  hw_context(const device& /*device*/, const uuid& /*xclbin*/) {
    stand_in::Board& board = stand_in::board();
    if (board.contexts == board.max_contexts)
      throw std::system_error(EINVAL, std::generic_category(), "DRM_IOCTL_AMDXDNA_CREATE_HWCTX IOCTL failed");
    application.reset(new stand_in::Application(board.load(board.registered)),
                      [](stand_in::Application* ended) {
                        --stand_in::board().contexts;
                        delete ended;
                      });
    ++board.contexts;
  }
  std::shared_ptr<stand_in::Application> application;
};

struct kernel {
  kernel(hw_context context, std::string name) : context(std::move(context)), name(std::move(name)) {}
  static int group_id(int argument) {
    return argument == stand_in::board().instruction_argument ? stand_in::kInstructionGroup
                                                              : stand_in::kHostGroup;
  }
  hw_context context;
  std::string name;
};

struct bo {
  enum class flags { cacheable, host_only };

  bo() = default;
  bo(const device& /*device*/, size_t bytes, flags kind, int group)
      : copies(std::make_shared<std::vector<std::byte>>(2 * bytes, std::byte{0xAA})),
        host(std::span(*copies).first(bytes)),
        argument{std::span(*copies).last(bytes), group, kind == flags::cacheable} {}
  bo(bo parent, size_t bytes, size_t offset) : bo(std::move(parent)) {
    host = host.subspan(offset, bytes);
    argument.memory = argument.memory.subspan(offset, bytes);
  }

  template <typename Pointer>
  Pointer map() {
    return reinterpret_cast<Pointer>(host.data());
  }
  void sync(xclBOSyncDirection direction) const {
    if (direction == XCL_BO_SYNC_BO_TO_DEVICE) std::ranges::copy(host, argument.memory.begin());
    if (direction == XCL_BO_SYNC_BO_FROM_DEVICE) std::ranges::copy(argument.memory, host.begin());
  }

  std::shared_ptr<std::vector<std::byte>> copies;
  std::span<std::byte> host;
  stand_in::Argument argument;
};

struct run {
  explicit run(const kernel& kernel) : context(kernel.context), name(kernel.name) {}

  void set_arg(int index, const bo& buffer) { arguments[index] = buffer.argument; }
  void set_arg(int index, std::integral auto value) {
    arguments[index] = {.value = value, .value_bytes = sizeof value};
  }
  void start() const {
    stand_in::board().started = name;
    ++stand_in::board().starts;
    stand_in::board().starts.notify_all();
    (*context.application)(arguments);
  }
  static ert_cmd_state state() { return static_cast<ert_cmd_state>(stand_in::board().outcome); }
  static ert_cmd_state wait(std::chrono::milliseconds limit) {
    if (state() != ERT_CMD_STATE_RUNNING) return state();
    std::this_thread::sleep_for(limit);
    return ERT_CMD_STATE_TIMEOUT;
  }

  hw_context context;
  std::string name;
  stand_in::Arguments arguments;
};

}  // namespace xrt
// NOLINTEND(readability-identifier-naming)
