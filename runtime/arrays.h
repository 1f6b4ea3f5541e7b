// In: a Runner, and an xtensor array for each of its buffers. Out: one call on them.
//
//   auto x = allocate<uint8_t>(runner, {720, 1280});
//   xt::xarray<uint8_t> y = xt::zeros<uint8_t>({720, 1280});
//   call(runner, x, y);
//   call(runner, named("x", x), named("y", y));
#pragma once

#include <array>
#include <functional>
#include <numeric>
#include <vector>
// xtensor 0.26 sorted its headers into folders.
#if __has_include(<xtensor/containers/xarray.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#endif

#include "runtime/runner.h"
#include "support/log.h"

namespace tilewright {

// An array in memory that the runner's calls use without copying. It keeps that memory alive.
template <typename T>
auto allocate(Runner& runner, const std::vector<size_t>& shape) {
  const size_t items = std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
  std::shared_ptr<SharedBuffer> buffer = runner.allocate(static_cast<int64_t>(items * sizeof(T)));
  T* const first = reinterpret_cast<T*>(buffer->bytes().data());
  return xt::adapt_smart_ptr(first, shape, std::move(buffer));
}

// Throws GraphError unless the array is contiguous and row-major. A const array cannot be an output.
template <typename Array>
HostMemory argument_of(Array& array) {
  int64_t expected = 1;
  for (size_t d = array.dimension(); d-- > 0;) {
    const auto extent = static_cast<int64_t>(array.shape()[d]);
    if (extent > 1 && array.strides()[d] != expected) {
      throw GraphError({.id = "buffer-layout",
                        .message = "an array passed to a runner is not contiguous and row-major",
                        .hint = "copy it into an xt::xarray"});
    }
    expected *= extent;
  }
  HostMemory memory = HostMemory::of(std::span(array.data() + array.data_offset(), array.size()));
  memory.shape.assign(array.shape().begin(), array.shape().end());
  return memory;
}

inline HostMemory argument_of(HostMemory& memory) { return memory; }
inline HostMemory argument_of(const HostMemory& memory) { return memory; }

// The array for the callgraph's parameter `name`. Both must outlive the call.
template <typename Array>
HostMemory named(std::string_view name, Array&& array) {
  HostMemory memory = argument_of(array);
  memory.name = name;
  return memory;
}

// Each of `arrays` may also be a HostMemory. Logs the call's warnings.
template <typename... Arrays>
void call(Runner& runner, Arrays&&... arrays) {
  const std::array<HostMemory, sizeof...(Arrays)> arguments{argument_of(arrays)...};
  for (const Diagnostic& warning : runner.call(arguments)) log(LogLevel::Warning, warning.str());
}

}  // namespace tilewright
