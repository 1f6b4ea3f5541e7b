#include "codegen/native/machine_code.h"

#include <algorithm>
#include <set>

#include "codegen/native/core_main.h"
#include "codegen/native/linker_script.h"
#include "codegen/native/object_copies.h"
#include "codegen/native/peano.h"
#include "codegen/native/stack_depth.h"
#include "device/registers.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/system/parallel.h"

namespace tilewright {
namespace native {
namespace {

const CallOp* first_call(const std::vector<CoreOp>& body) {
  for (const auto& [op] : body) {
    const auto* loop = std::get_if<LoopOp>(&op);
    if (const CallOp* call = loop != nullptr ? first_call(loop->body) : std::get_if<CallOp>(&op)) return call;
  }
  return nullptr;
}

class CoreBuilder {
 public:
  CoreBuilder(const Bundle& bundle, const CoreProgram& program)
      : manifest_(bundle.manifest),
        device_(bundle.device()),
        program_(program),
        memory_(core_memory(manifest_, program.tile)) {
    std::vector<std::string> names;
    for (int index = 0; index < std::ssize(manifest_.instances); ++index) {
      if (manifest_.instances[index].tile != program.tile) continue;
      instances_.push_back(index);
      names.push_back(manifest_.instances[index].name);
    }
    name_ = format("{} on tile {}", quoted_list(names), program.tile.str());
    if (const CallOp* call = first_call(program.body)) where_ = manifest_.lines.at(call->line);
  }

  // `objects` are those of Bundle::sources.
  std::string link(const Peano& peano, std::span<const std::string> objects) const {
    std::map<int, int> copies;
    std::map<int, int> shared_copies;  // by source
    std::vector<std::string> renamed;
    for (const int instance : instances_) {
      const int source = manifest_.instances[instance].source;
      const Elf32 object(objects[source]);
      const auto next = static_cast<int>(renamed.size());
      copies[instance] =
          has_writable_data(object) ? next : shared_copies.try_emplace(source, next).first->second;
      if (copies[instance] == next) renamed.push_back(with_suffix(object, format("_{}", next)));
    }
    return peano.link(core_main(program_, manifest_, copies), linker_script(device_, memory_), renamed,
                      name_);
  }

  void load(const Elf32& linked, std::vector<Command>& commands) const {
    for (const Elf32_Phdr& segment : linked.segments()) {
      if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
      // Nothing on the core clears the statics that start as zero, so the whole segment is written.
      BlockWrite block{(segment.p_flags & PF_X) != 0 ? program_address(program_.tile, segment.p_vaddr)
                                                     : place_data(segment),
                       std::vector<uint32_t>(divide_up(segment.p_memsz, kWordBytes))};
      std::ranges::copy(linked.contents(segment).substr(0, segment.p_memsz),
                        reinterpret_cast<char*>(block.words.data()));
      commands.emplace_back(std::move(block));
    }
  }

  // Adds to `overflows` an error for each of the stack, the statics and the program that does not fit.
  CoreExcess measure(const Elf32& linked, const StackDepth& depth, std::vector<Diagnostic>& overflows) const {
    CoreExcess excess;
    for (const int instance : instances_) excess.sources.push_back(manifest_.instances[instance].source);
    if (depth.bytes > memory_.stack_bytes) {
      excess.stack_bytes = round_up(depth.bytes, device_.vector_alignment);
      overflows.push_back({.id = "stack-size",
                           .message = format("the stack of {} takes {}, and has {}", name_,
                                             counted(depth.bytes, "byte"), grouped(memory_.stack_bytes)),
                           .where = where_,
                           .hint = format("give the kernel stack={}", excess.stack_bytes)});
    }
    if (const int64_t bytes = data_bytes(linked); bytes > memory_.data_bytes) {
      excess.data_bytes = bytes - memory_.reserved_bytes;
      overflows.push_back(
          {.id = "data-size",
           .message =
               format("the statics and constants of {} take {}; the range that is free for them has {}",
                      name_, counted(bytes, "byte"), grouped(memory_.data_bytes)),
           .where = where_,
           .hint = "pass smaller blocks, or pass large tables to the kernel as arrays"});
    }
    if (const int64_t bytes = program_bytes(linked), room = device_.limits(program_.tile).program_bytes;
        bytes > room) {
      // Only sharing can be undone.
      const int64_t sources = std::ssize(std::set(excess.sources.begin(), excess.sources.end()));
      if (sources > 1) excess.code_bytes = divide_up(bytes, sources);
      overflows.push_back(
          {.id = "program-size",
           .message = format("the program of {} takes {}; a core holds {}", name_, counted(bytes, "byte"),
                             grouped(room)),
           .where = where_,
           .hint = instances_.size() > 1
                       ? "unroll less, or use fewer kernels or copies, so that fewer share the tile"
                       : "unroll less, or split the kernel in two"});
    }
    return excess;
  }

  void warn_of(const StackDepth& depth, std::vector<Diagnostic>& warnings) const {
    if (depth.unbounded.empty()) return;
    warnings.push_back(
        {.id = "stack-unchecked",
         .message = format("the stack of {} takes at least {} of its {}, and may take more", name_,
                           counted(depth.bytes, "byte"), grouped(memory_.stack_bytes)),
         .where = where_,
         .notes = {format("recursion, a table of functions or a frame of unknown size involves {}",
                          quoted_list(depth.unbounded))},
         .hint = "leave room with `stack=`: on the NPU, an overflow overwrites a buffer",
         .severity = Severity::Warning});
  }

 private:
  static int64_t program_bytes(const Elf32& linked) {
    int64_t bytes = 0;
    for (const Elf32_Phdr& segment : linked.segments()) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
        bytes = std::max(bytes, int64_t{segment.p_vaddr} + segment.p_memsz);
    }
    return bytes;
  }

  int64_t data_bytes(const Elf32& linked) const {
    int64_t bytes = 0;
    for (const Elf32_Phdr& segment : linked.segments()) {
      if (segment.p_type != PT_LOAD || segment.p_memsz == 0 || (segment.p_flags & PF_X) != 0) continue;
      ensure(segment.p_vaddr >= memory_.data && segment.p_vaddr % kWordBytes == 0,
             "the linker obeys its script");
      bytes = std::max(bytes, int64_t{segment.p_vaddr} + segment.p_memsz - memory_.data);
    }
    return bytes;
  }

  uint32_t place_data(const Elf32_Phdr& segment) const {
    return address_of(
        *device_.resolve_memory(device_.core_windows(program_.tile), segment.p_vaddr, segment.p_memsz));
  }

  const Manifest& manifest_;
  const Device& device_;
  const CoreProgram& program_;
  CoreMemory memory_;
  std::vector<int> instances_;
  std::string name_;
  SourceLocation where_;
};

std::vector<std::string> compile_sources(const Peano& peano, const Bundle& bundle) {
  const std::vector<ManifestInstance>& instances = bundle.manifest.instances;
  std::vector<std::string> objects(bundle.sources.size());
  parallel_for(objects.size(), [&](size_t source) {
    const auto user = std::ranges::find(instances, static_cast<int>(source), &ManifestInstance::source);
    if (user != instances.end()) objects[source] = peano.compile(bundle.sources[source], user->entry);
  });
  return objects;
}

// Whether it stops a core, or holds a DMA channel in reset.
bool halts_a_tile(const Device& device, const Command& command) {
  const auto* write = std::get_if<MaskWrite>(&command);
  if (write == nullptr) return false;
  const RegisterKind kind = classify(device, write->address).kind;
  if (kind == RegisterKind::ChannelControl)
    return decode_channel_control(TileKind::Compute, write->value).reset;
  return kind == RegisterKind::CoreControl && write->mask == encode(CoreControl{.enabled = true}) &&
         write->value == 0;
}

}  // namespace
}  // namespace native

std::vector<Diagnostic> add_machine_code(Bundle& bundle, const CoreToolchain& toolchain) {
  using namespace native;
  const Peano peano(toolchain, bundle.device());
  const std::vector<std::string> objects = compile_sources(peano, bundle);
  std::vector<CoreBuilder> cores;
  cores.reserve(bundle.programs.size());
  for (const CoreProgram& program : bundle.programs) cores.emplace_back(bundle, program);
  std::vector<std::string> programs(cores.size());
  parallel_for(cores.size(), [&](size_t core) { programs[core] = cores[core].link(peano, objects); });

  std::vector<Diagnostic> warnings;
  std::vector<Diagnostic> overflows;
  std::vector<CoreExcess> excesses;
  for (size_t core = 0; core < cores.size(); ++core) {
    const Elf32 linked(programs[core]);
    const StackDepth depth = stack_depth(linked);
    excesses.push_back(cores[core].measure(linked, depth, overflows));
    cores[core].warn_of(depth, warnings);
  }
  if (!overflows.empty()) throw MemoryOverflow(overflows[0], std::move(excesses));

  std::vector<Command> loads;
  for (size_t core = 0; core < cores.size(); ++core) cores[core].load(Elf32(programs[core]), loads);
  // Programs go in once the tiles are halted, and before they are started again.
  const auto place = std::ranges::find_if_not(
      bundle.configuration, [&](const Command& command) { return halts_a_tile(bundle.device(), command); });
  bundle.configuration.insert(place, loads.begin(), loads.end());
  bundle.manifest.has_machine_code = true;
  return warnings;
}

std::vector<std::string> unchecked_sizes(const Bundle& bundle, std::span<const Diagnostic> warnings) {
  if (!bundle.manifest.has_machine_code && !bundle.programs.empty()) return {"stack size", "program size"};
  if (std::ranges::count(warnings, "stack-unchecked", &Diagnostic::id) > 0) return {"stack size"};
  return {};
}

}  // namespace tilewright
