#include "support/system/helper_threads.h"

#include <algorithm>
#include <charconv>
#include <chrono>

#include <mutex>
#include <string_view>

#include "support/error.h"
#include "support/format.h"
#include "support/system/environment.h"

namespace tilewright {
namespace {

// Waking a helper takes as long as several jobs, so it looks for work for a while before it sleeps.
constexpr std::chrono::microseconds kWakefulness{200};

}  // namespace

int thread_limit() {
  const std::string text = environment("TILEWRIGHT_THREADS");
  cpu_set_t cores;
  const int usable = sched_getaffinity(0, sizeof cores, &cores) == 0
                         ? CPU_COUNT(&cores)
                         : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  if (text.empty()) return usable;
  int limit = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), limit).ptr != text.data() + text.size() ||
      limit < 1) {
    throw GraphError({.id = "bad-option",
                      .message = format("TILEWRIGHT_THREADS cannot be '{}'", text),
                      .hint = "set it to a number from 1 up, or unset it"});
  }
  return std::min(limit, usable);
}

HelperThreads::HelperThreads(int most, std::function<void()> prepare)
    : most_(most), prepare_(std::move(prepare)) {
  sched_getaffinity(0, sizeof processors_, &processors_);
}

HelperThreads::~HelperThreads() {
  {
    const std::lock_guard guard(lock_);
    is_ending_ = true;
  }
  wakes_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void HelperThreads::post(Job& job) {
  std::unique_lock guard(lock_);
  posted_.push_back(&job);
  posted_count_ = posted_.size();
  // The owner will take one itself.
  const bool wakes = posted_.size() > 1 && sleepers_ > 0;
  const bool starts =
      !wakes && threads_.size() < most_ && posted_.size() + running_.size() > threads_.size() + 1;
  guard.unlock();
  if (wakes) wakes_.notify_one();
  if (!starts) return;
  try {
    threads_.emplace_back([this] { help(); });
  } catch (const std::system_error&) {
    most_ = threads_.size();  // the system allows no more
  }
}

HelperThreads::Job* HelperThreads::next_done(const std::function<void(Job&)>& before_waiting) {
  std::unique_lock guard(lock_);
  if (done_.empty() && !posted_.empty()) {
    // Helpers take from the other end, so that a job tends to meet the same cache again.
    Job* const job = posted_.back();
    posted_.pop_back();
    posted_count_ = posted_.size();
    guard.unlock();
    job->run(false);
    return job;
  }
  if (done_.empty()) {
    if (running_.empty()) return nullptr;
    Job& oldest = *running_.front();
    guard.unlock();
    before_waiting(oldest);
    while (done_count_ == 0) std::this_thread::yield();
    guard.lock();
  }
  Job* const job = done_.front();
  done_.pop_front();
  done_count_ = done_.size();
  return job;
}

void HelperThreads::help() {
  sched_setaffinity(0, sizeof processors_, &processors_);
  if (prepare_) prepare_();
  for (std::unique_lock guard(lock_); !is_ending_;) {
    if (!posted_.empty()) {
      Job* const job = running_.emplace_back(posted_.front());
      posted_.pop_front();
      posted_count_ = posted_.size();
      guard.unlock();
      job->run(true);
      guard.lock();
      std::erase(running_, job);
      done_.push_back(job);
      done_count_ = done_.size();
      continue;
    }
    guard.unlock();
    const auto until = std::chrono::steady_clock::now() + kWakefulness;
    while (posted_count_ == 0 && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    const bool was_idle = posted_count_ == 0;
    guard.lock();
    if (!was_idle || !posted_.empty() || is_ending_) continue;
    ++sleepers_;
    wakes_.wait(guard);
    --sleepers_;
  }
}

}  // namespace tilewright
