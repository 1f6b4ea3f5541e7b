#include <algorithm>
#include <cctype>

#include "bundle/limits.h"
#include "codegen/mlir.h"
#include "codegen/mlir/mlir_writer.h"
#include "codegen/native/linker_script.h"
#include "codegen/native/peano_flags.h"
#include "device/dma_tasks.h"
#include "kernels/build/workspace.h"
#include "support/arithmetic.h"
#include "support/installation.h"
#include "support/system/files.h"

namespace tilewright {
namespace {

// Object FIFOs never share a channel or borrow a neighbour's, and only join two cores through memory.
void add_channel_gaps(MlirDesign& design, const Device& device) {
  const auto shares_memory = [&](Tile core, Tile other) {
    return std::ranges::count(device.core_windows(core), other, &Window::tile) > 0;
  };
  std::map<std::pair<Tile, Direction>, std::vector<std::string>> channels;
  for (const MlirFifo& fifo : design.fifos) {
    const Tile sink = fifo.sinks[0];
    const bool joins_cores =
        device.kind(fifo.source) == TileKind::Compute && device.kind(sink) == TileKind::Compute;
    if (fifo.sinks.size() == 1 && joins_cores &&
        (shares_memory(fifo.source, sink) || shares_memory(sink, fifo.source)))
      continue;
    channels[{fifo.source, Direction::ToStream}].push_back(fifo.name);
    for (const Tile tile : fifo.sinks) channels[{tile, Direction::ToMemory}].push_back(fifo.name);
  }
  for (const auto& [use, fifos] : channels) {
    const int available = device.limits(use.first).channels;
    if (std::ssize(fifos) <= available) continue;
    design.gaps.push_back({format("{} share the {} channels {} tile {}", quoted_list(fifos), available,
                                  use.second == Direction::ToStream ? "out of" : "into", use.first.str())});
  }
}

void add_gaps(MlirDesign& design, const Graph& graph, const Device& device) {
  std::erase_if(design.gaps, [](const MlirGap& gap) { return gap.wrapper_closes; });
  add_channel_gaps(design, device);
  for (const Node& node : graph.nodes) {
    if (!node.inputs.empty()) continue;
    design.gaps.push_back({format("'{}' has no input to start it", node.name), graph.lines[node.line]});
  }
  for (const MlirTransfer& transfer : design.transfers) {
    if (lower(transfer.pattern, device.limits(TileKind::Interface)).size() == 1) continue;
    design.gaps.push_back({format("the views of '{}' take more than one descriptor",
                                  graph.buffers[transfer.buffer].shown_name())});
  }
}

[[noreturn]] void refuse(const std::vector<MlirGap>& gaps) {
  constexpr size_t kMaxListed = 8;
  Diagnostic refusal{.id = "mlir-gap",
                     .message = "the export to MLIR-AIE cannot express that " + gaps[0].what,
                     .where = gaps[0].where,
                     .hint = "use the xclbin that Tilewright builds, which has no such limit"};
  for (size_t i = 1; i < std::min(gaps.size(), kMaxListed); ++i)
    refusal.notes.push_back("nor that " + gaps[i].what);
  throw GraphError(refusal);
}

class MlirAieWriter : MlirWriter {
 public:
  MlirAieWriter(const Graph& graph, MlirDesign design, const Mapping& mapping)
      : MlirWriter(graph, std::move(design), {"aie", "objectfifo", "objectfifosubview", true, false}),
        device_(*mapping.device),
        columns_(mapping.layout.columns) {}

  std::string write() && {
    line(0, mlir_comment(format("{}, for MLIR-AIE {}", graph_.name, kMlirAieRelease)));
    line(0, "module {");
    line(1, format("aie.device({}{}) {{", device_.name,
                   columns_ < device_.columns ? format("_{}col", columns_) : ""));
    write_array();
    write_sequence();
    line(1, "}");
    line(0, "}");
    return std::move(text_);
  }

 private:
  std::string host_memref(HostBufferId buffer) const {
    return memref(divide_up(graph_.buffers[buffer].type.bytes(), kWordBytes));
  }

  void write_sequence() {
    const auto declared = [&](HostBufferId buffer) {
      return format("%{} : {}", graph_.buffers[buffer].name, host_memref(buffer));
    };
    text_ += '\n';
    line(2, format("aie.runtime_sequence({}) {{", listed(graph_.call_order, declared)));
    std::map<Tile, int> descriptors;
    for (const MlirTransfer& transfer : design_.transfers) {
      line(3, format("aiex.npu.dma_memcpy_nd(%{}{}) {{id = {} : i64, metadata = {}}} : {}",
                     graph_.buffers[transfer.buffer].name, extents_of(transfer.pattern),
                     descriptors[transfer.tile]++, fifo_symbol(transfer.fifo), host_memref(transfer.buffer)));
    }
    for (const MlirTransfer& transfer : design_.transfers) {
      if (transfer.is_write) line(3, format("aiex.npu.dma_wait {{symbol = {}}}", fifo_symbol(transfer.fifo)));
    }
    line(2, "}");
  }

  // Offsets, sizes and strides in words: the iteration, then the descriptor's dimensions from the outermost.
  std::string extents_of(const AccessPattern& pattern) const {
    const DmaTask task = lower(pattern, device_.limits(TileKind::Interface))[0];
    std::vector<int64_t> sizes = {task.repeats, 1, 1, 1};
    std::vector<int64_t> strides = {task.repeats > 1 ? task.descriptor.iteration_step_bytes / kWordBytes : 0,
                                    0, 0, 1};
    int64_t left = task.descriptor.bytes / kWordBytes;
    for (int level = 3; const Dimension& dimension : task.descriptor.dimensions) {
      if (left == 1) break;
      // Only the third dimension, or a linear transfer, may be longer than a wrap.
      const bool is_linear = level == 3 && dimension.step_bytes == kWordBytes;
      if (dimension.wrap == 0 && !is_linear) level = 1;
      sizes[level] = dimension.wrap == 0 ? left : dimension.wrap;
      strides[level] = dimension.step_bytes / kWordBytes;
      left /= sizes[level--];
    }
    const auto number = [](int64_t value) { return std::to_string(value); };
    return format("[0, 0, 0, {}][{}][{}]", task.offset / kWordBytes, listed(sizes, number),
                  listed(strides, number));
  }

  const Device& device_;
  int columns_;
};

// Gives the kernel its cleared outputs, and the C name and the word-sized scalars that the core's MLIR calls
// it with.
std::string wrapper_of(const MlirFunction& function, const Node& node, const SourceTree& tree) {
  std::string clearing;
  for (const NodePort& output : node.outputs) {
    if (!node.kernel.overwrites)
      clearing += format("  __builtin_memset(p{}, 0, {});\n", output.parameter, output.type.bytes());
  }
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (size_t index = 0; index < function.words.size(); ++index) {
    const bool is_buffer = function.words[index] > 0;
    parameters.push_back(format("{} p{}", is_buffer ? "void*" : "int", index));
    arguments.push_back(format("{}p{}", is_buffer ? "" : "&", index));
  }
  return format(
      "#include \"{0}/{1}\"\n\nextern \"C\" void {0}({2}) {{\n{4}  void* const arguments[] = {{{3}}};\n  "
      "tilewright_entry(arguments);\n}}\n",
      function.name, tree.main, join(parameters, ", "), join(arguments, ", "), clearing);
}

// All the names in it are our own.
std::string rule_of(const std::string& name, const SourceTree& tree) {
  const std::string compile = format("\t$(COMPILE) {} -c", join(native::prelude_flags(tree), " "));
  std::string rule = format("\n{0}.o: {0}.cc\n", name);
  std::string links;
  for (const std::string& unit : tree.other_units()) {
    rule += format("{0} -emit-llvm {1}/{2} -o {1}/{2}.bc\n", compile, name, unit);
    links += " " + join(link_unit_flags(format("{}/{}.bc", name, unit)), " ");
  }
  return rule + format("{}{} $< -o $@\n", compile, links);
}

std::string makefile_of(const MlirDesign& design, const Device& device) {
  const std::string objects = MlirWriter::listed(
      design.functions, [](const MlirFunction& function) { return function.name + ".o"; }, " ");
  return format(R"make(# For MLIR-AIE {}, with its environment set up.
OBJECTS = {}
COMPILE = "$(PEANO_INSTALL_DIR)/bin/clang++" {} \
  -I"$(MLIR_AIE_INSTALL_DIR)/include" -idirafter include

design.xclbin: aie.mlir $(OBJECTS)
	aiecc.py --no-xchesscc --no-xbridge --peano "$(PEANO_INSTALL_DIR)" --no-compile-host \
	  --aie-generate-xclbin --xclbin-name=$@ --aie-generate-npu-insts --npu-insts-name=insts.bin $<
)make",
                kMlirAieRelease, objects, join(native::core_flags(device), " "));
}

}  // namespace

std::map<std::string, std::string> mlir_aie_project(const Design& design) {
  const Graph& graph = *design.graph;
  const Device& device = *design.mapping().device;
  MlirDesign described = describe_for_mlir(design, MlirCores::Windows);
  add_gaps(described, graph, device);
  if (!described.gaps.empty()) refuse(described.gaps);

  for (MlirCore& core : described.cores)
    core.stack_bytes = native::core_memory(design.bundle.manifest, core.tile).stack_bytes;

  std::map<std::string, std::string> files;
  std::string rules;
  for (int number = 0; MlirFunction & function : described.functions) {
    // An entry's name may be anything that C++ allows, which is more than make does.
    std::erase_if(function.name, [](unsigned char letter) {
      return letter > 'z' || (letter != '_' && std::isalnum(letter) == 0);
    });
    function.name = format("call{}_{}", number++, function.name);
    const auto instance = std::ranges::find(design.bundle.manifest.instances, graph.nodes[function.node].name,
                                            &ManifestInstance::name);
    const SourceTree& tree = design.bundle.sources.at(instance->source);
    for (const auto& [path, bytes] : tree.files) files[function.name + "/" + path] = bytes;
    files[function.name + ".cc"] = wrapper_of(function, graph.nodes[function.node], tree);
    rules += rule_of(function.name, tree);
  }
  files["Makefile"] = makefile_of(described, device) + rules;
  // Kernels may include it without having a copy.
  files["include/aie_kernel_utils.h"] =
      read_file(resource_directory() / "include/aie_kernel_utils.h", kMaxFileBytes);
  files["aie.mlir"] = MlirAieWriter(graph, std::move(described), design.mapping()).write();
  return files;
}

}  // namespace tilewright
