#include "support/system/interruption.h"

#include <utility>

namespace tilewright {
namespace {
thread_local void (*current_check)() = nullptr;
}

InterruptionScope::InterruptionScope(void (*check)()) : outer_(std::exchange(current_check, check)) {}

InterruptionScope::~InterruptionScope() { current_check = outer_; }

void check_interruption() {
  if (current_check != nullptr) current_check();
}

}  // namespace tilewright
