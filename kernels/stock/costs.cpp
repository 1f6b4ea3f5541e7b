#include "kernels/stock/costs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "device/timing.h"
#include "support/error.h"
#include "support/format.h"

namespace tilewright {
namespace {

// An allowance for the call, the set-up and filling the loop's pipeline.
constexpr int kCallOverheadCycles = 40;

double cycles_per_input_byte(std::string_view source) {
  const auto vector = [](VectorLoop loop) { return loop.cycles_per_byte(); };
  const VectorLoop filter{.operations = 16, .loaded_bytes = 13 * 64, .stored_bytes = 128};
  static const std::map<std::string_view, double> kRates = {
      {"addWeighted.cpp", vector({.operations = 4, .stored_bytes = 32, .step = 32})},
      {"scalar/addWeighted_scalar.cpp", 9},
      {"bitwiseAnd.cpp", vector({.loaded_bytes = 128})},
      {"scalar/bitwiseAnd_scalar.cpp", 3},
      {"bitwiseOr.cpp", vector({.loaded_bytes = 128})},
      {"scalar/bitwiseOr_scalar.cpp", 3},
      {"filter2d_720p.cpp", vector(filter)},
      {"scalar/filter2d_720p_scalar.cpp", 24},
      {"filter2d_1080p.cpp", vector(filter)},
      {"scalar/filter2d_1080p_scalar.cpp", 24},
      {"gray2rgba.cpp", vector({.operations = 8, .stored_bytes = 256})},
      {"scalar/gray2rgba_scalar.cpp", 5},
      {"inrange.cpp", vector({.operations = 3})},
      {"inverse.cpp", vector({})},
      {"median.cpp", vector({.operations = 7})},
      {"scalar/median_scalar.cpp", 8},
      {"plus1.cpp", vector({})},
      {"plusn.cpp", vector({})},
      {"rgba2gray.cpp", vector({.operations = 8, .loaded_bytes = 128, .stored_bytes = 32, .step = 128})},
      {"scalar/rgba2gray_scalar.cpp", 9.0 / 4},
      {"rgba2hue.cpp", vector({.operations = 32, .loaded_bytes = 128, .stored_bytes = 32, .step = 128})},
      {"scalar/rgba2hue_scalar.cpp", 60.0 / 4},
      {"rgba_inverse.cpp", vector({})},
      {"rgba_rtp_thresh.cpp", vector({.operations = 2})},
      {"threshold_grayscale.cpp", vector({.operations = 6})},
      {"threshold_rgba.cpp", vector({.operations = 6})},
  };
  if (const auto found = kRates.find(source); found != kRates.end()) return found->second;
  throw KernelError(
      {.id = "kernel-option",
       .message = format("'{}' is not one of the stock image kernels, so it has no cost", source),
       .hint = "make a Kernel of it, and give that its own cycles"},
      Builtin::Value);
}

}  // namespace

double VectorLoop::cycles_per_byte() const {
  const Timing core;
  return std::max({static_cast<double>(loaded_bytes) / core.load_bytes_per_cycle,
                   static_cast<double>(stored_bytes) / core.store_bytes_per_cycle,
                   static_cast<double>(operations)}) /
         step;
}

int64_t stock_call_cycles(double loop_cycles) {
  return kCallOverheadCycles + static_cast<int64_t>(std::ceil(loop_cycles));
}

int64_t image_kernel_cycles(const std::vector<ImageKernelWork>& work) {
  double cycles = 0;
  for (const auto& [source, bytes] : work)
    cycles += cycles_per_input_byte(source) * static_cast<double>(bytes);
  return stock_call_cycles(cycles);
}

}  // namespace tilewright
