#include "simulator/timing/stream_names.h"

#include <set>
#include <span>
#include <string>
#include <vector>

#include "array/configuration.h"
#include "support/format.h"

namespace tilewright {
namespace {

// "a, b, c and 13 more"
std::string some_of(std::vector<std::string> names) {
  constexpr size_t kShown = 3;
  std::set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  if (names.size() <= kShown) return join(names, ", ");
  return format("{} and {} more", join(std::span(names).first(kShown - 1), ", "),
                names.size() - (kShown - 1));
}

class EndNames {
 public:
  explicit EndNames(const Bundle& bundle)
      : bundle_(bundle),
        buffers_(bundle.npu_buffers()),
        configuration_(bundle.device(), bundle.manifest.columns, bundle.configuration) {}

  void add(const Endpoint& end, const std::set<int>& host_buffers, std::vector<std::string>& names) const {
    const size_t before = names.size();
    if (bundle_.device().kind(end.tile) == TileKind::Interface) {
      for (const int buffer : host_buffers) names.push_back(host_name(buffer));
    } else if (end.kind == Endpoint::Kind::Dma) {
      add_regions(end.channel(), names);
    } else {
      for (const ManifestInstance& instance : bundle_.manifest.instances) {
        if (instance.tile == end.tile) names.push_back(instance.name);
      }
    }
    if (names.size() == before) names.push_back(end.str());
  }

 private:
  std::string host_name(int buffer) const {
    const int memory = buffer < std::ssize(buffers_) ? buffers_[buffer].memory : buffer;
    if (memory < 0) return memory == kPrivateMemory ? "constants and scratch" : "host memory";
    const std::vector<ManifestBuffer>& arrays = bundle_.manifest.buffers;
    if (!bundle_.has_manifest() || memory >= std::ssize(arrays)) return format("buffer {}", memory);
    return arrays[memory].label.empty() ? "result" : arrays[memory].label;
  }

  void add_regions(Channel channel, std::vector<std::string>& names) const {
    const TileConfiguration& tile = configuration_.at(channel.tile);
    const std::vector<Task>& tasks = configuration_.at(channel).tasks;
    const std::vector<Window> windows = configuration_.windows(channel);
    for (const Region& region : bundle_.manifest.regions) {
      // A store's channels get their tasks from the instructions.
      if (tasks.empty() && region.kind == RegionKind::Store && region.tile == channel.tile)
        names.push_back(region.name);
    }
    for (const Task& task : tasks) {
      for (const int id : follow_chain(tile, task.descriptor).descriptors) {
        const auto place = bundle_.device().resolve_memory(windows, tile.descriptor(id).address, 1);
        for (const Region& region : bundle_.manifest.regions) {
          if (place && region.tile == place->tile && place->offset >= region.address &&
              place->offset < region.address + region.bytes)
            names.push_back(region.name);
        }
      }
    }
  }

  const Bundle& bundle_;
  std::vector<NpuBuffer> buffers_;
  Configuration configuration_;
};

}  // namespace

void name_streams(TimedCall& call, const Bundle& bundle) {
  const EndNames ends(bundle);
  for (Track& track : call.tracks) {
    if (track.kind != Track::Kind::Stream) continue;
    std::vector<std::string> sources, sinks;
    ends.add(track.circuit.source, track.buffers_read, sources);
    for (const Endpoint& sink : track.circuit.sinks) ends.add(sink, track.buffers_written, sinks);
    track.stream_name = format("{} → {}", some_of(std::move(sources)), some_of(std::move(sinks)));
  }
}

}  // namespace tilewright
