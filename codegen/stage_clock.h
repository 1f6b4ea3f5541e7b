// Times the compiler's stages. A stage that is entered again, as in a search, adds to its earlier time.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

struct StageTime {
  std::string stage;
  double seconds = 0;
};

class StageClock {
 public:
  // Ends the stage before. One that throws goes on until the next is entered.
  void enter(std::string_view stage);
  // Ends the last stage, and logs them all. They are in the order of their first entry.
  std::vector<StageTime> finish() &&;

 private:
  void charge_current();

  std::vector<StageTime> times_;
  std::optional<size_t> current_;
  std::chrono::steady_clock::time_point since_;
};

}  // namespace tilewright
