#include "support/system/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "support/system/helper_threads.h"
#include "support/system/interruption.h"

namespace tilewright {
namespace {

struct Stopped {};

thread_local std::stop_token stop_token;

}  // namespace

void parallel_for(size_t count, const std::function<void(size_t)>& job) {
  const size_t threads = std::min<size_t>(count, thread_limit());
  if (threads <= 1) {
    for (size_t i = 0; i < count; ++i) job(i);
    return;
  }

  std::vector<std::packaged_task<void()>> tasks;
  std::vector<std::future<void>> results;
  results.reserve(count);
  for (size_t i = 0; i < count; ++i)
    results.push_back(tasks.emplace_back([&job, i] { job(i); }).get_future());
  std::atomic<size_t> next = 0;
  const auto work = [&](std::stop_token token) {
    stop_token = std::move(token);
    const InterruptionScope scope([] {
      if (stop_token.stop_requested()) throw Stopped();
    });
    for (size_t i = next++; i < count && !stop_token.stop_requested(); i = next++) tasks[i]();
  };

  // Leaving this scope, by an exception too, stops and joins the threads.
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (size_t i = 0; i < threads; ++i) workers.emplace_back(work);
  for (std::future<void>& result : results) {
    while (result.wait_for(std::chrono::milliseconds(25)) != std::future_status::ready) check_interruption();
    result.get();
  }
}

}  // namespace tilewright
