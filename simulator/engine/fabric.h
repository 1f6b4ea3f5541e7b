// The switches as the chip has them: each holds a few words, and a packet finds its way by its header. So a
// channel may send to several places, and several may send to one.
//
// It takes the place of the Streams, and needs data and a DelayModel.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "simulator/engine/stream.h"

namespace tilewright::simulation {

class Fabric {
 public:
  Fabric(ArrayState& state, std::function<StreamEnd&(Endpoint)> end_at)
      : state_(state), end_at_(std::move(end_at)) {}

  void add_source(StreamEnd& source);
  void offered(StreamEnd& end);

  // Why the offer of `end` is not taken: the other end that it waits for, or else a reason.
  struct Obstacle {
    const StreamEnd* other = nullptr;
    std::string reason;
  };
  Obstacle obstacle_to(const StreamEnd& end) const;

 private:
  struct Sender;
  struct BufferedWord {
    std::array<std::byte, 4> bytes;
    bool is_last;
  };
  // What the switches hold on the way to one sink.
  struct Inbox {
    StreamEnd* end = nullptr;
    std::deque<BufferedWord> words;
    std::vector<Sender*> senders;
  };
  struct JoinedWay {
    StreamWay way;
    std::vector<Inbox*> inboxes;  // by branch
  };
  struct Sender final : Actor {
    Sender(Fabric& fabric, StreamEnd& end) : fabric(fabric), end(end) {}
    void resume() override;

    Fabric& fabric;
    StreamEnd& end;
    std::map<std::optional<int>, JoinedWay> ways;  // by packet id
    const JoinedWay* current = nullptr;            // within a packet
    bool is_at_header = false;
    bool is_waiting = false;  // for the scheduler
    size_t arbiters_held = 0;
    int64_t in_flight = 0;
  };

  const JoinedWay& way_of(Sender& sender, std::optional<int> packet_id);
  void begin_packet(Sender& sender);
  void pump(Sender& sender);
  void arrive(Sender& sender);
  size_t absorb(StreamEnd& sink, std::span<const std::byte> bytes, bool is_last);

  ArrayState& state_;
  std::function<StreamEnd&(Endpoint)> end_at_;
  std::unordered_map<const StreamEnd*, Sender> senders_;
  std::unordered_map<const StreamEnd*, Inbox> inboxes_;
  std::vector<std::byte> staging_;
};

}  // namespace tilewright::simulation
