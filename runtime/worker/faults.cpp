#include "runtime/worker/faults.h"

#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

#include <pthread.h>
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <vector>

#include "simulator/cores/parallel_firings.h"
#include "simulator/memory/guarded_memory.h"

namespace tilewright::worker {
namespace {

// How far past the stack's end a large frame may first touch.
constexpr uintptr_t kStackOvershoot = 64 << 20;
constexpr int kMaxUnwoundFrames = 64;

struct Watch {
  FaultRecord* record = nullptr;
  const std::deque<LoadedKernel>* kernels = nullptr;
  pthread_t main_thread{};
  std::atomic<pthread_t> reporter{};
  std::atomic<bool> is_main_halted = false;
};
Watch watch;
thread_local uintptr_t stack_top = 0;

constexpr int kHaltSignal = SIGUSR2;
static_assert(kHaltSignal != kTimeLimitSignal);
constexpr size_t kSignalStackBytes = 256 << 10;

[[noreturn]] void halt(int /*signal*/ = 0) {
  if (pthread_self() == watch.main_thread) watch.is_main_halted = true;
  for (;;) pause();
}

// Only the first thread with a fault reports. The main one writes the record at each firing, so it is halted
// first.
void claim_record() {
  pthread_t first{};
  if (!watch.reporter.compare_exchange_strong(first, pthread_self())) {
    if (first != pthread_self()) halt();
  } else if (const Firing* own = simulation::helpers_firing()) {
    pthread_kill(watch.main_thread, kHaltSignal);
    while (!watch.is_main_halted) sched_yield();
    watch.record->firing = *own;
  }
}

void give_signal_stack() {
  thread_local std::vector<char> memory(kSignalStackBytes);
  const stack_t signal_stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&signal_stack, nullptr);
}

void note_code(FaultRecord& record, uintptr_t address) {
  const auto instance = static_cast<size_t>(record.firing.instance);
  if (instance >= watch.kernels->size() || record.frame_count >= std::ssize(record.frames)) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives numbers
  if (const auto offset = (*watch.kernels)[instance].offset_of(reinterpret_cast<const void*>(address))) {
    record.frames[record.frame_count++] = *offset;
  }
}

_Unwind_Reason_Code note_frame(_Unwind_Context* context, void* frames_left) {
  int is_exact = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
  note_code(*watch.record, is_exact != 0 ? address : address - 1);
  return --*static_cast<int*>(frames_left) > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void note_stack() {
  int frames_left = kMaxUnwoundFrames;
  _Unwind_Backtrace(note_frame, &frames_left);
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  claim_record();
  FaultRecord& record = *watch.record;
  // Unwinding a smashed stack can fault in its turn.
  if (record.cause != FaultCause::Unknown) _exit(EXIT_FAILURE);
  record.signal = signal;
  if (signal == kTimeLimitSignal) stop(FaultCause::TimeLimit);
  if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0 && info->si_code != SI_KERNEL) {
    const uintptr_t depth = stack_top - reinterpret_cast<uintptr_t>(info->si_addr);
    if (depth < kStackBytes + kStackOvershoot) stop(FaultCause::StackOverflow);
    note_address(record, info->si_addr);
  }
  stop(FaultCause::Signal);
}

// The kernel's own status goes to the owner, so this lets the exit proceed.
void on_exit() {
  watch.record->cause = FaultCause::Exit;
  note_stack();
}

}  // namespace

FaultRecord& fault_record() { return *watch.record; }

FaultRecord& claimed_record() {
  claim_record();
  return *watch.record;
}

void note_caller(FaultRecord& record, const void* return_address) {
  note_code(record, reinterpret_cast<uintptr_t>(return_address) - 1);
}

void note_address(FaultRecord& record, const void* address) {
  record.has_address = true;
  record.address = reinterpret_cast<uintptr_t>(address);
  if (!record.firing.running) return;
  int64_t nearest = GuardedMemory::kGuardBytes;
  for (size_t i = 0; i < record.firing.arguments.size(); ++i) {
    const auto offset =
        static_cast<int64_t>(record.address - reinterpret_cast<uintptr_t>(record.firing.arguments[i]));
    const int64_t bytes = record.firing.sizes[i];
    const int64_t distance = offset < 0 ? -offset : offset - bytes;
    if (bytes == 0 || distance >= nearest) continue;
    nearest = distance;
    record.port = static_cast<int>(i);
    record.port_offset = offset;
    record.port_bytes = bytes;
  }
}

void watch_helper_thread() {
  stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  give_signal_stack();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, kTimeLimitSignal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void stop(FaultCause cause) {
  claim_record();
  watch.record->cause = cause;
  if (watch.record->frame_count == 0) note_stack();
  fflush_unlocked(stdout);
  _exit(EXIT_FAILURE);
}

void watch_for_faults(FaultRecord& record, const std::deque<LoadedKernel>& kernels) {
  watch.record = &record;
  watch.kernels = &kernels;
  watch.main_thread = pthread_self();
  stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));

  // Endless recursion must end soon, and without a core file, whatever limits the user's shell has.
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, kStackBytes);
  setrlimit(RLIMIT_STACK, &stack);
  // New threads take their size from the limit with which the process started.
  pthread_attr_t threads;
  pthread_attr_init(&threads);
  pthread_attr_setstacksize(&threads, kStackBytes);
  pthread_setattr_default_np(&threads);
  pthread_attr_destroy(&threads);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);

  give_signal_stack();
  std::signal(kHaltSignal, halt);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, kTimeLimitSignal}) {
    sigaction(signal, &action, nullptr);
  }
  std::atexit(on_exit);
  std::set_terminate([] { stop(FaultCause::Exception); });
}

}  // namespace tilewright::worker
