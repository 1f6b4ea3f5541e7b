// In: short jobs, from one thread. Out: each done, by that thread or by a helper, and handed back.
//
// The owner never waits for a job that nobody has begun, so a machine that is busy costs it little.
#pragma once

#include <sched.h>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

namespace tilewright {

// TILEWRIGHT_THREADS, or else the processors that this process may use. Throws Error if that is no positive
// number.
int thread_limit();

class HelperThreads {
 public:
  struct Job {
    // Must not throw.
    virtual void run(bool is_on_helper) = 0;

   protected:
    ~Job() = default;
  };

  // Up to `most` are started, as jobs pile up. Each calls `prepare` first.
  HelperThreads(int most, std::function<void()> prepare);
  ~HelperThreads();

  void post(Job& job);
  // One that is done, or null once all have been handed back. `before_waiting` gets one that a helper is
  // running.
  Job* next_done(const std::function<void(Job&)>& before_waiting);

 private:
  // Held for a few instructions, so a waiter does not sleep.
  class SpinLock {
   public:
    void lock() {
      while (is_held_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    }
    void unlock() { is_held_.clear(std::memory_order_release); }

   private:
    std::atomic_flag is_held_;
  };

  void help();

  size_t most_;
  std::function<void()> prepare_;
  cpu_set_t processors_{};  // the owner may be pinned to one of them when it starts a helper
  std::vector<std::thread> threads_;
  SpinLock lock_;
  std::condition_variable_any wakes_;
  std::deque<Job*> posted_;
  std::vector<Job*> running_;
  std::deque<Job*> done_;
  // The sizes of those, to be watched without the lock.
  std::atomic<size_t> posted_count_ = 0;
  std::atomic<size_t> done_count_ = 0;
  int sleepers_ = 0;
  bool is_ending_ = false;
};

}  // namespace tilewright
