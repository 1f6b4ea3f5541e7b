// In: each intermediate form of one build. Out: a text file for each, in the folder that TILEWRIGHT_DUMP
// names.
//
//   Edges.1.003-share_tiles.plan.txt      application, build, position, pass and form
//
// A build takes the first number that no earlier one has, so nothing is overwritten.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "bundle/bundle.h"
#include "graph/graph.h"
#include "placer/pass_observer.h"

namespace tilewright {

class PassDump {
 public:
  // Starts with the graph as it was traced. With an empty `folder` it writes nothing.
  PassDump(const std::filesystem::path& folder, const Graph& traced);
  static PassDump from_environment(const Graph& traced);

  // It refers to this dump.
  PassObserver observer();
  void write(std::string_view pass, const Bundle& bundle);

 private:
  std::string next_path(std::string_view pass, std::string_view suffix);

  std::string prefix_;  // empty if there is no dump
  int written_ = 0;
};

}  // namespace tilewright
