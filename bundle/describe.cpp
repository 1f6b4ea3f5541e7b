#include "bundle/describe.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "array/routes.h"
#include "bundle/records/schema.h"
#include "bundle/regions.h"
#include "bundle/shared_rings.h"

namespace tilewright {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr size_t kMaxNamedBuffers = 32;  // of one host channel

OrderedJson json_of(Tile tile) { return {tile.column, tile.row}; }

std::string_view direction_name(Direction direction) {
  return direction == Direction::ToMemory ? "S2MM" : "MM2S";
}

template <typename Enumeration>
std::string_view enum_name(Enumeration value) {
  return schema::kNames<Enumeration>.at(static_cast<size_t>(value));
}

template <typename Items, typename Convert>
OrderedJson list_of(const Items& items, Convert convert) {
  OrderedJson list = OrderedJson::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

OrderedJson tiles_of(const auto& tiles) { return list_of(tiles, json_of); }

std::string uuid_text(const std::array<uint8_t, 16>& uuid) {
  std::string text;
  for (size_t i = 0; i < uuid.size(); ++i)
    text += format(i == 4 || i == 6 || i == 8 || i == 10 ? "-{:02x}" : "{:02x}", uuid[i]);
  return text;
}

struct Operands {
  OrderedJson operator()(const Write& op) const {
    return {{"op", "write"}, {"address", op.address}, {"value", op.value}};
  }
  OrderedJson operator()(const MaskWrite& op) const {
    return {{"op", "mask_write"}, {"address", op.address}, {"mask", op.mask}, {"value", op.value}};
  }
  OrderedJson operator()(const MaskPoll& op) const {
    return {{"op", "mask_poll"}, {"address", op.address}, {"mask", op.mask}, {"value", op.value}};
  }
  OrderedJson operator()(const BlockWrite& op) const {
    return {{"op", "block_write"}, {"address", op.address}, {"words", op.words}};
  }
  OrderedJson operator()(const Sync& op) const {
    return {{"op", "sync"},
            {"tile", json_of(op.channel.tile)},
            {"direction", direction_name(op.channel.direction)},
            {"channel", op.channel.number}};
  }
  OrderedJson operator()(const AddressPatch& op) const {
    return {{"op", "address_patch"},
            {"address", op.address},
            {"buffer", op.buffer},
            {"offset", op.byte_offset()}};
  }
  OrderedJson operator()(const OpaqueOperation& op) const {
    return {{"op", "other"}, {"opcode", op.opcode}, {"words", op.words}};
  }
};

class BundleDescriber {
 public:
  explicit BundleDescriber(const Bundle& bundle)
      : bundle_(bundle),
        manifest_(bundle.manifest),
        device_(bundle.device()),
        configuration_(device_, manifest_.columns, bundle.configuration),
        regions_(manifest_.regions) {
    if (bundle.has_manifest()) buffers_ = manifest_.buffers;
    for (const LockName& lock : manifest_.locks)
      lock_names_.emplace(TileLock{lock.tile, lock.id}, &lock.meaning);
    find_host_buffers();
  }

  OrderedJson run() const {
    const Provenance& origin = bundle_.origin;
    const std::span<const Instruction> all = bundle_.instructions;
    return {{"application", manifest_.application},
            {"producer", manifest_.producer},
            {"foreign", !bundle_.has_manifest()},
            {"uuid", uuid_text(origin.uuid)},
            {"device", manifest_.device},
            {"device_assumed", bundle_.is_device_assumed()},
            {"columns", manifest_.columns},
            {"rows", device_.rows},
            {"has_machine_code", manifest_.has_machine_code},
            {"configurations", 1 + bundle_.later.size()},
            {"variables", variables()},
            {"buffers", list_of(buffers_, buffer_json)},
            {"operators", operators()},
            {"instances", list_of(manifest_.instances, instance_json)},
            {"tiles", list_of(configuration_.tiles(), [&](const auto& tile) { return tile_json(tile); })},
            {"shared_rings", shared_rings()},
            {"routes",
             list_of(trace_routes(configuration_), [&](const Route& route) { return route_json(route); })},
            {"instruction_count", all.size()},
            {"instructions",
             list_of(all.first(std::min<size_t>(all.size(), kMaxDescribedInstructions)),
                     [&](const Instruction& instruction) { return instruction_json(instruction); })}};
  }

 private:
  static OrderedJson buffer_json(const ManifestBuffer& buffer) {
    return {{"name", buffer.name},
            {"label", buffer.label},
            {"shape", buffer.type.shape},
            {"dtype", buffer.type.dtype},
            {"bytes_read", buffer.bytes_read},
            {"bytes_written", buffer.bytes_written}};
  }

  static OrderedJson instance_json(const ManifestInstance& instance) {
    const auto parameter_json = [](const ManifestParameter& parameter) -> OrderedJson {
      return {{"name", parameter.name}, {"c_type", parameter.c_type}, {"role", enum_name(parameter.role)}};
    };
    return {{"name", instance.name},
            {"entry", instance.entry},
            {"is_generated", instance.is_generated},
            {"cascade_to", instance.cascade_to < 0 ? OrderedJson() : OrderedJson(instance.cascade_to)},
            {"tile", json_of(instance.tile)},
            {"parameters", list_of(instance.parameters, parameter_json)}};
  }

  // Each once, in order.
  OrderedJson operators() const {
    OrderedJson list = OrderedJson::array();
    for (const auto& [line, name] : manifest_.operators) {
      const SourceLocation where = manifest_.line_at(line);
      const OrderedJson entry = {
          {"name", name}, {"file", where.file}, {"line", where.line}, {"text", where.text}};
      if (list.empty() || list.back() != entry) list.push_back(entry);
    }
    return list;
  }

  OrderedJson variables() const {
    OrderedJson list = OrderedJson::array();
    for (const Unknown& unknown : bundle_.host.run_time.unknowns) {
      if (unknown.kind == Unknown::Kind::Variable)
        list.push_back({{"name", unknown.name}, {"value", unknown.number}, {"maximum", unknown.most}});
    }
    return list;
  }

  OrderedJson instruction_json(const Instruction& instruction) const {
    OrderedJson json = std::visit(Operands(), instruction);
    json["text"] = instruction_text(device_, instruction);
    return json;
  }

  void find_host_buffers() {
    std::map<std::pair<Tile, int>, uint32_t> patched;
    for (const Instruction& instruction : bundle_.instructions) {
      if (const auto* patch = std::get_if<AddressPatch>(&instruction)) {
        const Register target = classify(device_, patch->address);
        if (target.kind == RegisterKind::Descriptor) patched[{target.tile, target.index}] = patch->buffer;
      }
      for_each_write(instruction, [&](const MaskWrite& write) {
        const Register target = classify(device_, write.address);
        if (target.kind != RegisterKind::ChannelQueue) return;
        const auto buffer =
            patched.find({target.tile, decode_task(device_.kind(target.tile), write.value).descriptor});
        if (buffer == patched.end()) return;
        std::set<uint32_t>& moved = host_buffers_[target.channel()];
        if (moved.size() < kMaxNamedBuffers) moved.insert(buffer->second);
      });
    }
  }

  OrderedJson region_name(std::optional<TileAddress> place) const {
    const Region* region = place ? regions_.find(*place) : nullptr;
    return region != nullptr ? OrderedJson(region->name) : OrderedJson();
  }

  OrderedJson lock_step(std::span<const Window> windows, int number, int value) const {
    const std::optional<TileLock> lock = device_.resolve_lock(windows, number);
    return {{"tile", lock ? json_of(lock->tile) : OrderedJson()},
            {"lock", lock ? lock->id : number},
            {"value", value}};
  }

  OrderedJson descriptor_json(Channel channel, int id) const {
    const Descriptor descriptor = configuration_.at(channel.tile).descriptor(id);
    const std::vector<Window> windows = configuration_.windows(channel);
    const auto place = device_.resolve_memory(windows, descriptor.address, 0);
    return {{"id", id},
            {"tile", place ? json_of(place->tile) : OrderedJson()},
            {"address", place ? place->offset : descriptor.address},
            {"bytes", descriptor.bytes},
            {"transfer", transfer_text(descriptor)},
            {"region", region_name(place)},
            {"acquire", descriptor.acquires
                            ? lock_step(windows, descriptor.acquire_lock, descriptor.acquire_value)
                            : OrderedJson()},
            {"release", descriptor.release_value != 0
                            ? lock_step(windows, descriptor.release_lock, descriptor.release_value)
                            : OrderedJson()}};
  }

  // One entry for each task that the configuration starts and the queue holds.
  OrderedJson rings_of(const TileConfiguration& tile) const {
    OrderedJson rings = OrderedJson::array();
    for (const Channel channel : configuration_.channels()) {
      if (channel.tile != tile.tile) continue;
      const std::span<const Task> tasks = configuration_.at(channel).tasks;
      for (const Task& task :
           tasks.first(std::min<size_t>(tasks.size(), device_.limits(tile.kind).queue_depth))) {
        const bool out_of_order = configuration_.runs_out_of_order(channel);
        const Chain chain = out_of_order ? Chain() : follow_chain(tile, task.descriptor);
        rings.push_back({{"direction", direction_name(channel.direction)},
                         {"channel", channel.number},
                         {"cyclic", chain.cyclic},
                         {"out_of_order", out_of_order},
                         {"repeats", task.repeats},
                         {"descriptors",
                          list_of(chain.descriptors, [&](int id) { return descriptor_json(channel, id); })}});
      }
    }
    return rings;
  }

  // Those that have a name or a value, or that a descriptor uses.
  OrderedJson locks_of(const TileConfiguration& tile) const {
    std::set<int> used;
    const std::vector<Window> windows = configuration_.windows({tile.tile});
    const auto note = [&](int number) {
      if (const auto lock = device_.resolve_lock(windows, number); lock && lock->tile == tile.tile)
        used.insert(lock->id);
    };
    for (int id = 0; id < std::ssize(tile.descriptors); ++id) {
      const Descriptor descriptor = tile.descriptor(id);
      if (descriptor.acquires) note(descriptor.acquire_lock);
      if (descriptor.release_value != 0) note(descriptor.release_lock);
    }
    OrderedJson locks = OrderedJson::array();
    for (int id = 0; id < std::ssize(tile.locks); ++id) {
      const auto name = lock_names_.find({tile.tile, id});
      const bool named = name != lock_names_.end();
      if (!named && tile.locks[id] == 0 && !used.contains(id)) continue;
      locks.push_back({{"id", id},
                       {"value", tile.locks[id]},
                       {"meaning", named ? OrderedJson(*name->second) : OrderedJson()}});
    }
    return locks;
  }

  OrderedJson tile_json(const TileConfiguration& tile) const {
    const int64_t capacity = device_.limits(tile.kind).memory_bytes;
    OrderedJson instances = OrderedJson::array();
    for (const ManifestInstance& instance : manifest_.instances) {
      if (instance.tile == tile.tile) instances.push_back(instance.name);
    }
    OrderedJson regions = OrderedJson::array();
    int64_t used = 0;
    for (const Region& region : manifest_.regions) {
      if (region.tile != tile.tile) continue;
      regions.push_back({{"name", region.name},
                         {"kind", enum_name(region.kind)},
                         {"address", region.address},
                         {"bytes", region.bytes}});
      used += std::clamp<int64_t>(region.bytes, 0, capacity);
    }
    return {{"tile", json_of(tile.tile)},
            {"kind", name_of(tile.kind)},
            {"core_enabled", tile.core_runs()},
            {"program_bytes", tile.program_bytes()},
            {"memory_bytes", capacity},
            {"memory_used", bundle_.has_manifest() ? OrderedJson(used) : OrderedJson()},
            {"instances", std::move(instances)},
            {"regions", std::move(regions)},
            {"locks", locks_of(tile)},
            {"rings", rings_of(tile)}};
  }

  OrderedJson shared_rings() const {
    OrderedJson rings = OrderedJson::array();
    for (const auto& [place, found] : find_shared_rings(bundle_)) {
      rings.push_back({{"name", region_name(place)},
                       {"tile", json_of(place.tile)},
                       {"depth", found.ring->slots.size()},
                       {"slot_bytes", found.ring->slot_bytes},
                       {"writers", tiles_of(found.writers)},
                       {"readers", tiles_of(found.readers)}});
    }
    return rings;
  }

  std::string npu_buffer_name(size_t index) const {
    const std::vector<NpuBuffer> handed = bundle_.npu_buffers();
    const int64_t memory = index < handed.size() ? handed[index].memory : static_cast<int64_t>(index);
    if (memory >= 0)
      return memory < std::ssize(buffers_) ? buffers_[memory].name : format("buffer {}", index);
    return memory == kPrivateMemory    ? "constants and scratch"
           : memory == kExchangeMemory ? "copies"
                                       : "carried results";
  }

  // The names of the host buffers or the regions that a channel moves.
  std::set<std::string> buffers_of(Channel channel) const {
    std::set<std::string> names;
    if (const auto host = host_buffers_.find(channel); host != host_buffers_.end()) {
      for (const uint32_t index : host->second) {
        names.insert(npu_buffer_name(index));
      }
    }
    const std::vector<Task>& tasks = configuration_.at(channel).tasks;
    if (tasks.empty()) return names;
    const TileConfiguration& tile = configuration_.at(channel.tile);
    const std::vector<Window> windows = configuration_.windows(channel);
    for (const int id : follow_chain(tile, tasks.front().descriptor).descriptors) {
      const OrderedJson name = region_name(device_.resolve_memory(windows, tile.descriptor(id).address, 0));
      if (name.is_string()) names.insert(name.get<std::string>());
    }
    return names;
  }

  OrderedJson end_json(const RouteEnd& end) const {
    return {{"tile", json_of(end.tile)},
            {"port", end.port.str()},
            {"direction", end.channel ? OrderedJson(direction_name(end.channel->direction)) : OrderedJson()},
            {"channel", end.channel ? OrderedJson(end.channel->number) : OrderedJson()},
            {"buffers", end.channel ? buffers_of(*end.channel) : std::set<std::string>()}};
  }

  OrderedJson route_json(const Route& route) const {
    const auto hop_json = [](const Connection& hop) -> OrderedJson {
      return {{"tile", json_of(hop.tile)}, {"input", hop.input.str()}, {"output", hop.output.str()}};
    };
    return {{"source", end_json(route.source)},
            {"sinks", list_of(route.sinks, [&](const RouteEnd& sink) { return end_json(sink); })},
            {"packet_id", route.packet_id ? OrderedJson(*route.packet_id) : OrderedJson()},
            {"complete", route.breaks.empty()},
            {"hops", list_of(route.hops, hop_json)}};
  }

  const Bundle& bundle_;
  const Manifest& manifest_;
  const Device& device_;
  Configuration configuration_;
  RegionIndex regions_;
  std::span<const ManifestBuffer> buffers_;  // those that the file itself declares
  std::map<TileLock, const std::string*> lock_names_;
  std::map<Channel, std::set<uint32_t>> host_buffers_;
};

}  // namespace

std::string describe(const Bundle& bundle) {
  return BundleDescriber(bundle).run().dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace tilewright
