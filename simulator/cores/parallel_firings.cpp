#include "simulator/cores/parallel_firings.h"

namespace tilewright::simulation {
namespace {

thread_local const Firing* own_firing = nullptr;

}  // namespace

const Firing* helpers_firing() { return own_firing; }

void ParallelFirings::PostedFiring::run(bool is_on_helper) {
  if (is_on_helper) {
    own_firing = &firing;
  } else {
    *host->latest = firing;
  }
  clear_outputs(firing);
  host->independent_entries[firing.instance](firing.arguments.data());
  if (!is_on_helper) host->latest->running = false;
}

void ParallelFirings::post(const Firing& firing, Actor& core) {
  PostedFiring& job = posted_[&core];
  job.host = &host_;
  job.firing = firing;
  job.core = &core;
  helpers_.post(job);
}

Actor* ParallelFirings::next_finished() {
  // If the call runs out of time now, that firing is why.
  HelperThreads::Job* const job = helpers_.next_done(
      [this](HelperThreads::Job& awaited) { *host_.latest = static_cast<PostedFiring&>(awaited).firing; });
  host_.latest->running = false;
  return job == nullptr ? nullptr : static_cast<PostedFiring*>(job)->core;
}

}  // namespace tilewright::simulation
