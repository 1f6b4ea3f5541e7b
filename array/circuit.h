// In: a configuration, and a place that sends. Out: the places that receive what it sends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "array/configuration.h"

namespace tilewright {

// Where data enters or leaves a stream. A ToStream endpoint sends, and a ToMemory one receives.
struct Endpoint {
  enum class Kind { Dma, CorePort, Cascade };

  Tile tile;
  Direction direction = Direction::ToMemory;
  int number = 0;
  Kind kind = Kind::Dma;

  static Endpoint of(Channel channel) { return {channel.tile, channel.direction, channel.number}; }
  Channel channel() const { return {tile, direction, number}; }
  std::string str() const;  // "MM2S 1 of (0, 2)", "the cascade input of (1, 2)"
  auto operator<=>(const Endpoint&) const = default;
};

// Packets that take the same one pass a switch one after another, each whole.
struct Arbiter {
  Tile tile;
  int number = 0;

  auto operator<=>(const Arbiter&) const = default;
};

struct Circuit {
  Endpoint source;
  std::vector<Endpoint> sinks;
  int switches = 0;   // on a shortest way to the farthest sink; the cascade crosses none
  std::string fault;  // why nothing can flow, if nothing can
  // Where the source sends packets: their one id, and the arbiters on their way, in order.
  std::optional<int> packet_id;
  std::vector<Arbiter> arbiters;
};

Circuit trace_circuit(const Configuration& configuration, Endpoint source);

// A circuit, with what the switches do on the way to each sink. Headers may arrive, and ids may differ.
struct StreamWay {
  struct ToSink {
    int64_t buffered_bytes = 0;
    bool keeps_header = true;
  };

  Circuit circuit;
  std::vector<ToSink> branches;  // by sink
};

// Without an id, it has every sink that some packet reaches.
StreamWay trace_way(const Configuration& configuration, Endpoint source, std::optional<int> packet_id);

}  // namespace tilewright
