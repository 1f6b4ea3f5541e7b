#include "support/system/helper_threads.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <vector>

namespace tilewright {
namespace {

struct CountedJob final : HelperThreads::Job {
  void run(bool is_on_helper) override {
    ++runs;
    was_helped |= is_on_helper;
    if (arrivals == nullptr) return;
    for (++*arrivals; *arrivals < wanted;) std::this_thread::yield();
  }

  int runs = 0;
  bool was_helped = false;
  std::atomic<int>* arrivals = nullptr;  // it ends only once `wanted` jobs have begun
  int wanted = 0;
};

int drain(HelperThreads& helpers) {
  int count = 0;
  while (helpers.next_done([](HelperThreads::Job&) {}) != nullptr) ++count;
  return count;
}

TEST(HelperThreads, HandBackEveryJobOnce) {
  for (const int most : {0, 1, 7}) {
    HelperThreads helpers(most, nullptr);
    std::vector<CountedJob> jobs(9);
    for (int round = 0; round < 200; ++round) {
      for (CountedJob& job : jobs) helpers.post(job);
      ASSERT_EQ(drain(helpers), 9);
    }
    for (const CountedJob& job : jobs) EXPECT_EQ(job.runs, 200);
    EXPECT_TRUE(most > 0 || std::ranges::none_of(jobs, &CountedJob::was_helped));
  }
}

TEST(HelperThreads, RunAsManyAtOnceAsTheyMay) {
  std::atomic<int> prepared = 0;
  std::atomic<int> arrivals = 0;
  std::vector<CountedJob> jobs(5);
  HelperThreads helpers(4, [&] { ++prepared; });
  for (CountedJob& job : jobs) {
    job.arrivals = &arrivals;
    job.wanted = 5;
    helpers.post(job);
  }
  EXPECT_EQ(drain(helpers), 5);
  EXPECT_EQ(prepared, 4);
}

}  // namespace
}  // namespace tilewright
