// In: a function of a kernel, optimised for the host with opaque operations. Out: what a core's compiler
// would issue for each of its instructions, and which of its accesses may meet.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/counting/flow_graph.h"
#include "kernels/counting/issue.h"

namespace tilewright {

struct Selected {
  Issue issue;
  struct MemoryAccess {
    llvm_ir::Address address;
    int64_t bytes = 0;
    bool writes = false;
    bool is_stepped = false;  // its address moves on evenly with its loop
    int delay = 1;            // of a store: until a load may follow it
  };
  std::optional<MemoryAccess> access;
};

class Selection {
 public:
  Selection(const llvm_ir::Module& module, const llvm_ir::FlowGraph& graph, const CoreModel& core);

  const Selected& operator[](int instruction) const { return selected_[instruction]; }
  // Whether it is known on entering the loop how often it runs, so that a hardware loop can count.
  bool is_counted_loop(int block) const { return is_stepped_[graph_.blocks[block].end - 1]; }
  // Whether that is a constant.
  bool has_constant_trips(int block) const;
  // Whether the compiler must assume that two accesses touch the same bytes, in one iteration or in two.
  bool may_meet(int one, int other, bool in_one_iteration) const;

 private:
  void find_data();
  void find_steps(int block);
  Issue scalar_issue(int index) const;
  Issue float_issue(const llvm_ir::IrInstruction& instruction) const;
  Issue vector_issue(const llvm_ir::IrInstruction& instruction) const;
  Issue call_issue(int index) const;
  Selected memory_access(int index) const;
  void fuse_conversions();
  bool is_scoped_apart(int one, int other) const;
  int64_t bytes_of(std::string_view type) const { return module_.read_type(type).bytes; }

  const llvm_ir::Module& module_;
  const llvm_ir::FlowGraph& graph_;
  CoreModel core_;
  std::vector<Selected> selected_;
  std::vector<bool> is_data_;     // comes from memory, and is not used for an address
  std::vector<bool> is_stepped_;  // addressing and counting that a loop does for nothing
};

}  // namespace tilewright
