// In: a configured array, and its cores. Out: its DMAs, locks, streams and sequencer, behaving as the chip's
// do. The engine knows nothing of bundles or kernels, nor who wrote the configuration.
//
//   Engine engine(Configuration(device, columns, commands), {});
//   engine.add_core(std::make_unique<MyCore>(engine.state(), Tile{0, 2}));
//   engine.call(instructions, buffers);
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "simulator/engine/array_state.h"
#include "simulator/engine/core.h"
#include "simulator/engine/dma_channel.h"
#include "simulator/engine/fabric.h"
#include "simulator/engine/sequencer.h"

namespace tilewright::simulation {

class Engine {
 public:
  // Throws BundleError for a configuration that it cannot follow.
  Engine(Configuration configuration, EngineOptions options);

  // Before anything runs. The core starts if the configuration enables it.
  void add_core(std::unique_ptr<Core> core);

  // Lets cores and channels go as far as they can before any call.
  void settle();
  // Runs the instructions, and then the array until it is quiet. Throws Deadlock or BundleError, after which
  // the engine is of no more use.
  // Whenever it is quiet, `unblock` may let something go on, and say so.
  void call(std::span<const Instruction> instructions, std::span<const HostRange> buffers,
            const std::function<bool()>& unblock = {});

  bool depends_on_data() const;
  // Unless it depends on data: if two are equal, the same call has the same effects from both.
  Snapshot snapshot() const;

  ArrayState& state() { return state_; }
  const ArrayState& state() const { return state_; }
  const Sequencer& sequencer() const { return sequencer_; }
  std::span<const std::unique_ptr<Core>> cores() const { return cores_; }
  const std::deque<DmaChannel>& channels() const { return channels_; }
  const std::deque<Stream>& streams() const { return streams_; }
  const std::optional<Fabric>& fabric() const { return fabric_; }

  DmaChannel& channel(Channel id);
  // Before a descriptor's registers change. Throws BundleError if a task still needs them.
  void retire_descriptor(Tile tile, int descriptor);

 private:
  struct TileDma {
    std::vector<Transfer> transfers;
    std::vector<DmaChannel*> channels;
  };

  CorePort& port(Endpoint endpoint);
  StreamEnd& end_at(Endpoint endpoint);
  void connect(Endpoint source);
  void run_without_host();
  // The sequencer, or a channel that still has host memory to move. Null once the call is done.
  const Agent* unfinished() const;

  ArrayState state_;
  std::vector<TileDma> dmas_;  // by tile
  std::deque<DmaChannel> channels_;
  std::map<Endpoint, CorePort> ports_;
  std::deque<Stream> streams_;
  std::optional<Fabric> fabric_;
  std::vector<std::unique_ptr<Core>> cores_;
  Sequencer sequencer_{*this};
};

}  // namespace tilewright::simulation
