#include "runtime/call_mutex.h"

#include "support/error.h"
#include "support/format.h"
#include "support/system/interruption.h"

namespace tilewright {

void CallMutex::require_own_process() const {
  if (!was_inherited()) return;
  throw GraphError(
      {.id = "runner-forked",
       .message = format("this runner belongs to process {}, from which this one was forked", process_),
       .hint = "load the application again in the child"},
      Builtin::Runtime);
}

void CallMutex::lock() {
  require_own_process();
  if (is_held_by_this_thread()) {
    throw GraphError({.id = "runner-reentered", .message = "a runner was called from within its own call"},
                     Builtin::Runtime);
  }
  while (!mutex_.try_lock_for(std::chrono::milliseconds(50))) check_interruption();
  holder_ = std::this_thread::get_id();
}

void CallMutex::unlock() {
  holder_ = std::thread::id();
  mutex_.unlock();
}

}  // namespace tilewright
