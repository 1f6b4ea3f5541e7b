#include "codegen/mlir/mlir_windows.h"

#include <algorithm>

namespace tilewright {
namespace {

// Of each firing: one past the newest object that it or an earlier one takes.
std::vector<int64_t> acquired_by(const FifoUse& use) {
  std::vector<int64_t> acquired(use.arguments.begin()->second.size());
  for (size_t firing = 0; firing < acquired.size(); ++firing) {
    if (firing > 0) acquired[firing] = acquired[firing - 1];
    for (const auto& [argument, objects] : use.arguments)
      acquired[firing] = std::max(acquired[firing], objects[firing] + 1);
  }
  return acquired;
}

}  // namespace

std::vector<int64_t> released_before(const FifoUse& use) {
  std::vector<int64_t> released = acquired_by(use);
  released.insert(released.begin(), 0);
  int64_t oldest_needed = use.objects;
  for (size_t firing = released.size() - 1; firing-- > 0;) {
    for (const auto& [argument, objects] : use.arguments)
      oldest_needed = std::min(oldest_needed, objects[firing]);
    released[firing] = std::min(released[firing], oldest_needed);
  }
  return released;
}

MlirProgram fold_firings(const std::map<int, FifoUse>& fifos, int64_t firings) {
  MlirProgram program;
  LoopFolder folder;
  std::map<MlirFiring, int> symbols;
  const auto add = [&](const MlirFiring& firing) {
    const auto [symbol, is_new] = symbols.try_emplace(firing, symbols.size());
    if (is_new) program.firings.push_back(firing);
    folder.add(symbol->second, {});
  };
  std::map<int, std::pair<std::vector<int64_t>, std::vector<int64_t>>> counts;
  for (const auto& [fifo, use] : fifos) counts[fifo] = {acquired_by(use), released_before(use)};

  for (int64_t index = 0; index < firings; ++index) {
    MlirFiring firing;
    for (const auto& [fifo, use] : fifos) {
      const auto& [acquired, released] = counts[fifo];
      const int64_t oldest = released[index];
      firing.windows[fifo] = {index == 0 ? 0 : acquired[index - 1] - oldest, acquired[index] - oldest,
                              released[index + 1] - oldest};
      for (const auto& [argument, objects] : use.arguments) firing.places[argument] = objects[index] - oldest;
    }
    add(firing);
  }
  MlirFiring rest;
  for (const auto& [fifo, use] : fifos) {
    if (const int64_t left = use.objects - counts[fifo].second.back(); left > 0)
      rest.windows[fifo] = {0, left, left};
  }
  if (!rest.windows.empty()) add(rest);
  program.terms = std::move(folder).finish();
  return program;
}

}  // namespace tilewright
