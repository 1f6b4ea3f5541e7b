#include "runtime/worker/own_memory.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/worker/faults.h"

extern "C" {
// Checked code finds a stack address's shadow at this plus the address in granules.
[[gnu::visibility("default")]] uintptr_t tilewright_shadow_memory_dynamic_address = 0;
}

namespace tilewright::worker {
namespace {

constexpr uint8_t kGap = 0xf9;

std::vector<StaticVariable> listed;
uintptr_t stack_begin = 0;
std::array<uint8_t, (kStackBytes >> kShadowScale) + 1> stack_granules;

}  // namespace

Statics::Statics(const LoadedKernel& kernel)
    : begin_(kernel.begin()),
      granules_(((kernel.end() - begin_) >> kShadowScale) + 1,
                kernel.traits().has_unlisted_statics ? 0 : kGap),
      variables_(std::exchange(listed, {})) {
  for (const StaticVariable& variable : variables_) {
    uint8_t* const first = &granules_[(variable.begin - begin_) >> kShadowScale];
    std::fill_n(first, variable.padded_bytes >> kShadowScale, kGap);
    uint8_t* const last = std::fill_n(first, variable.bytes >> kShadowScale, 0);
    if (const uintptr_t rest = variable.bytes % kShadowGranule; rest != 0) *last = rest;
    if (variable.bytes > largest_.end - largest_.begin)
      largest_ = {variable.begin, variable.begin + variable.bytes};
  }
}

const StaticVariable* Statics::nearest(uintptr_t address) const {
  const auto found = std::ranges::min_element(variables_, {}, [&](const StaticVariable& variable) {
    if (address < variable.begin) return variable.begin - address;
    return address - std::min(address, variable.begin + variable.bytes);
  });
  return found == variables_.end() ? nullptr : &*found;
}

void start_stack_shadow() {
  const auto top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  stack_begin = (top - kStackBytes) / kShadowGranule * kShadowGranule;
  tilewright_shadow_memory_dynamic_address =
      reinterpret_cast<uintptr_t>(stack_granules.data()) - (stack_begin >> kShadowScale);
}

Shadow stack_shadow(const void* top) {
  return {stack_begin, reinterpret_cast<uintptr_t>(top) - stack_begin, stack_granules.data()};
}

#pragma GCC visibility push(default)
extern "C" {

void tilewright_register_globals(const StaticVariable* variables, uintptr_t count) {
  listed.insert(listed.end(), variables, variables + count);
}

// Frames that an exception or a jump leaves cannot clear their own marks.
void tilewright_handle_no_return() { stack_granules.fill(0); }
}
#pragma GCC visibility pop

}  // namespace tilewright::worker
