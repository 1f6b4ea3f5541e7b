#include "simulator/timing/random_delays.h"

#include <map>

#include "support/arithmetic.h"
#include "support/random.h"

namespace tilewright::simulation {
namespace {

// Races show when one party is far faster than another for a long time, so delays span orders of magnitude,
// and each party keeps a speed of its own for many turns.
class RandomDelays final : public DelayModel {
 public:
  explicit RandomDelays(uint64_t seed) : random_(seed) {}

  int64_t wake_up() override { return random_.below(1 << random_.below(kScales)); }
  int64_t compute(int64_t /*now*/, const Computation& computation) override { return delay_of(&computation); }
  int64_t task(int64_t /*now*/, const Channel& channel) override { return delay_of(&channel); }
  int64_t transfer(int64_t /*now*/, const Circuit& circuit, int64_t /*bytes*/,
                   const HostEnds& /*host*/) override {
    return delay_of(&circuit);
  }
  int64_t instruction(int64_t /*now*/, const Instruction& /*instruction*/) override { return delay_of(this); }

  int64_t burst(int64_t bytes) override {
    if (random_.below(2) == 0) return bytes;
    return (1 + static_cast<int64_t>(random_.next() % (bytes / kWordBytes))) * kWordBytes;
  }

 private:
  static constexpr int kScales = 10;
  static constexpr int kTurnsAtOneSpeed = 64;

  int64_t delay_of(const void* party) {
    int& scale = scales_[party];
    if (scale == 0 || random_.below(kTurnsAtOneSpeed) == 0) scale = 1 + random_.below(2 * kScales);
    return random_.below(1 << scale);
  }

  Random random_;
  std::map<const void*, int> scales_;  // only looked up, so addresses do not affect the order
};

}  // namespace

std::unique_ptr<DelayModel> random_delays(uint64_t seed) { return std::make_unique<RandomDelays>(seed); }

}  // namespace tilewright::simulation
