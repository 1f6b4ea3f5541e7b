// Edge detection with no Python: traces grey -> 3x3 filter -> threshold -> RGBA over the rows of a frame,
// compiles that to an xclbin, runs it on xtensor arrays, and checks every pixel.
#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "codegen/compile.h"
#include "graph/tracer.h"
#include "kernels/kernel.h"
#include "runtime/arrays.h"
#include "support/installation.h"

namespace {
using namespace tilewright;
using Image = xt::xtensor<uint8_t, 3>;

constexpr int64_t kHeight = 720;
constexpr int64_t kWidth = 1280;
constexpr int64_t kLevel = 24;
constexpr std::array<int64_t, 9> kLaplacian = {0, 1, 0, 1, -4, 1, 0, 1, 0};

Graph trace_edges() {
  const ArrayType frame = ArrayType::of(ElementType::UInt8, {kHeight, kWidth, 4});
  const ArrayType gray_row = ArrayType::of(ElementType::UInt8, {kWidth});
  const ArrayType rgba_row = ArrayType::of(ElementType::UInt8, {kWidth, 4});

  Tracer trace("edges");
  const auto stock = [&](const std::string& file) {
    return trace.add_kernel(
        {.type = Kernel(read_kernel_file(resource_directory() / "library" / file)).type()});
  };
  const NodeId gray = stock("rgba2gray.cpp");
  const NodeId filter = stock("filter2d_720p.cpp");
  const NodeId threshold = stock("threshold_grayscale.cpp");
  const NodeId rgba = stock("gray2rgba.cpp");
  const Value in = trace.argument(frame, "in");
  const Value out = trace.argument(frame, "out");

  constexpr int64_t kOne = 4096;  // as a coefficient of the filter
  constexpr int64_t kWhite = 255;
  constexpr int64_t kBinary = 0;
  for (int64_t row = 0; row < kHeight; ++row) {
    std::vector<Argument> filtering = {trace.call(gray, {in[row], gray_row, 4 * kWidth})[0], gray_row};
    for (const int64_t weight : kLaplacian) filtering.emplace_back(weight * kOne);
    const Value slope = trace.call(filter, filtering)[0];
    const Value edges = trace.call(threshold, {slope, gray_row, kWidth, kLevel, kWhite, kBinary})[0];
    trace.write(out[row], trace.call(rgba, {edges, rgba_row, kWidth})[0]);
  }
  return std::move(trace).finish();
}

// Coloured rings.
Image picture() {
  Image image({kHeight, kWidth, 4}, 255);
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const int ring = ((x - 500) * (x - 500) + (y - 300) * (y - 300)) / 9000;
      for (int channel = 0; channel < 3; ++channel) image(y, x, channel) = ring * (40 + 31 * channel) % 256;
    }
  }
  return image;
}

// The filter has seen no row below its latest, so row y of its result is centred on row y - 1.
bool is_edge(const Image& image, int64_t y, int64_t x) {
  const std::array<int64_t, 3> rows = {y < 2 ? y : y - 2, std::max<int64_t>(y - 1, 0), y};
  int64_t slope = 0;
  for (int tap = 0; tap < 9; ++tap) {
    const uint8_t* pixel = &image(rows[tap / 3], std::clamp<int64_t>(x + tap % 3 - 1, 0, kWidth - 1), 0);
    slope += kLaplacian[tap] * ((9798 * pixel[0] + 19235 * pixel[1] + 3736 * pixel[2] + 16384) >> 15);
  }
  return slope > kLevel;
}

}  // namespace

int main() try {
  const Design design = compile(std::make_shared<Graph>(trace_edges()));
  Runner runner(design.xclbin);
  const Image image = picture();
  Image result(image.shape(), 0);
  call(runner, image, result);

  int edges = 0;
  int wrong = 0;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const uint8_t shade = is_edge(image, y, x) ? 255 : 0;
      edges += shade != 0;
      wrong += !std::ranges::equal(std::span(&result(y, x, 0), 4),
                                   std::array<uint8_t, 4>{shade, shade, shade, 255});
    }
  }
  std::cout << edges << " pixels are on an edge, and " << wrong << " are wrong.\n";
  return edges > 0 && wrong == 0 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
