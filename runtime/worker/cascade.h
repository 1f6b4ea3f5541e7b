// What kernels put on the cascade and get from it. The engine makes the cores of a cascade wait for each
// other; the words themselves pass through here, since a kernel runs to its end before the next begins.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "bundle/manifest.h"
#include "simulator/cores/kernel_host.h"

namespace tilewright::worker {

// Has each firing of a cascaded kernel take the words of its sender's.
void join_cascades(const Manifest& manifest, KernelHost& host);

// Around the firing of a lone kernel. Without `received` it has no cascade input. Returns what it has put.
void begin_cascaded_firing(std::optional<std::span<const std::byte>> received, bool sends);
std::vector<std::byte> end_cascaded_firing();

// From now on the cascade gives zeros, and takes whatever is put.
void leave_cascade_open();

}  // namespace tilewright::worker
