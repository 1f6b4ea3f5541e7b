// What a Runner keeps of its latest call, so that it can make the call again with counting kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/call_arguments.h"
#include "runtime/shared_buffer.h"

namespace tilewright {

struct VariableValue {
  std::string name;
  int64_t value = 0;
};

class LatestCall {
 public:
  // Before a call. Only an array that the call overwrites, or hands to the NPU through copies, is saved: the
  // others stay in the buffers that the NPU read.
  void begin(const Bundle& bundle, std::span<const HostMemory* const> arrays,
             std::span<const VariableValue> variables);
  void note(size_t array, std::shared_ptr<SharedBuffer> buffer, int64_t offset);
  void end() { has_ended_ = true; }

  bool has_ended() const { return has_ended_; }
  const std::vector<VariableValue>& variables() const { return variables_; }
  // Fills `bytes` with what an array held.
  void restore(size_t array, std::span<std::byte> bytes) const;

 private:
  struct KeptArray {
    bool is_saved = false;
    std::vector<std::byte> saved;
    std::shared_ptr<SharedBuffer> buffer;
    int64_t offset = 0;
  };

  std::vector<KeptArray> arrays_;
  std::vector<VariableValue> variables_;
  bool has_ended_ = false;
};

}  // namespace tilewright
