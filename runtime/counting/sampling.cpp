#include "runtime/counting/sampling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "runtime/counting/firing_counts.h"
#include "runtime/simulated/kernel_worker.h"
#include "support/log.h"
#include "support/system/parallel.h"

namespace tilewright {
namespace {

// The host is faster than a core, and the NPU's driver stops a whole call after this long.
constexpr double kSampleSeconds = 2;
// Branches on data move a count by less than this. Loops on data do not.
constexpr double kMostSpread = 1.5;

class Sampler {
 public:
  Sampler(const SourceTree& source, int architecture)
      : bundle_{.manifest = {.instances = {{.name = "sample"}}}, .sources = {source}},
        worker_(bundle_, architecture, "", nullptr,
                {.timeout = kSampleSeconds, .print = [](OutputStream, std::string_view) {}}, 0,
                KernelCode::Counting) {}

  CountedFiring count(const FiringSample& sample) {
    // The first firing may set up tables that last.
    if (worker_.ensure_loaded()) fire(sample, SampleData::Ones);
    const CountedFiring plain = fire(sample, SampleData::Ones);
    if (!sample.program.empty()) return plain;
    const CountedFiring varied = fire(sample, SampleData::Varied);
    const auto& [least, most] = std::ranges::minmax(plain, varied, {}, &CountedFiring::cycles);
    CountedFiring counted =
        static_cast<double>(most.cycles) > kMostSpread * static_cast<double>(least.cycles) ? least : varied;
    counted.is_lower_bound =
        static_cast<double>(most.cycles) > kMostSpread * static_cast<double>(least.cycles);
    return counted;
  }

 private:
  CountedFiring fire(const FiringSample& sample, SampleData data) {
    MessageWriter request(MessageKind::Sample);
    request.put(0);
    request.put(data);
    request.put_items<SampleArgument>(sample.arguments);
    request.put_text(sample.program);
    MessageReader reply = worker_.exchange(request);
    const CountedCall call = read_counts(reply, worker_.blocks_of(0), bundle_.sources[0]);
    const int64_t cycles = call.firings.at(0);
    return {.cycles = cycles,
            .macs = call.macs,
            .paired_loads = std::llround(call.paired_share * static_cast<double>(cycles))};
  }

  Bundle bundle_;
  KernelWorker worker_;
};

}  // namespace

std::vector<std::optional<CountedFiring>> count_samples(std::span<const SourceTree> sources, int architecture,
                                                        std::span<const FiringSample> samples) {
  std::map<int, std::vector<size_t>> by_source;
  for (size_t i = 0; i < samples.size(); ++i) by_source[samples[i].source].push_back(i);
  const std::vector<std::pair<int, std::vector<size_t>>> jobs(by_source.begin(), by_source.end());
  std::vector<std::optional<CountedFiring>> counts(samples.size());
  parallel_for(jobs.size(), [&](size_t job) {
    const auto& [source, indices] = jobs[job];
    const auto give_up = [&](const Error& error) {
      log(LogLevel::Info, "a kernel's cycles cannot be counted: " + error.diagnostic().message);
      for (const size_t index : indices) counts[index].reset();
    };
    try {
      Sampler sampler(sources[source], architecture);
      for (const size_t index : indices) counts[index] = sampler.count(samples[index]);
    } catch (const KernelFault& fault) {
      give_up(fault);
    } catch (const KernelError& error) {
      give_up(error);
    }
  });
  return counts;
}

}  // namespace tilewright
