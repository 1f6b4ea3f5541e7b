#include <algorithm>
#include <set>

#include "codegen/mlir.h"
#include "codegen/mlir/mlir_writer.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

using Kind = MlirArgument::Kind;
using Numbers = std::vector<int64_t>;

constexpr size_t kDimensions = 4;

// Without its axes of size 1, and with the last in words; flat if that takes too many axes or part of a word.
Numbers shape_in_words(const ArrayType& type) {
  Numbers shape = type.shape;
  std::erase(shape, 1);
  if (shape.empty() || shape.size() > kDimensions || shape.back() * type.item_bytes % kWordBytes != 0) {
    return {divide_up(type.bytes(), kWordBytes)};
  }
  shape.back() = shape.back() * type.item_bytes / kWordBytes;
  return shape;
}

std::string host_memref(const HostBuffer& buffer) {
  return format(
      "memref<{}xi32>",
      MlirWriter::listed(shape_in_words(buffer.type), [](int64_t n) { return std::to_string(n); }, "x"));
}

// In words, outermost first. Strides of 0 mean one linear pass.
struct MemcpyExtents {
  Numbers offsets = Numbers(kDimensions, 0);
  Numbers lengths;
  Numbers strides;
};

MemcpyExtents extents_of(const AccessPattern& pattern, const ArrayType& array) {
  MemcpyExtents descriptor;
  descriptor.offsets.back() = pattern.offset / kWordBytes;
  for (const Axis& dimension : pattern.dimensions) {
    descriptor.lengths.push_back(dimension.size);
    descriptor.strides.push_back(dimension.stride / kWordBytes);
  }
  descriptor.lengths.push_back(pattern.run / kWordBytes);
  if (pattern.dimensions.empty() && pattern.run == array.bytes()) descriptor.lengths = shape_in_words(array);
  descriptor.lengths.insert(descriptor.lengths.begin(), kDimensions - descriptor.lengths.size(), 1);
  descriptor.strides.insert(descriptor.strides.begin(), kDimensions - 1 - descriptor.strides.size(), 0);
  return descriptor;
}

class RialltoWriter : MlirWriter {
 public:
  RialltoWriter(const Graph& graph, MlirDesign design)
      : MlirWriter(graph, std::move(design), {"AIE", "objectFifo", "objectFifoSubview", false, true}) {}

  std::string write() && {
    for (const MlirGap& gap : design_.gaps) {
      line(0, mlir_comment("This dialect cannot express that " + gap.what + "."));
      if (!gap.where.file.empty()) line(0, mlir_comment("  " + gap.where.str()));
    }
    line(0, "module {");
    line(1, "AIE.device(ipu){");
    write_array();
    write_sequence();
    line(1, "}");
    line(0, "}");
    return std::move(text_);
  }

 private:
  void write_sequence() {
    const auto declared = [&](HostBufferId index) {
      return format("%{} : {}", graph_.buffers[index].name, host_memref(graph_.buffers[index]));
    };
    text_ += '\n';
    line(2, format("func.func @sequence({}) {{", listed(graph_.call_order, declared)));
    std::set<int64_t> constants = {0};
    std::vector<std::string> transfers;
    transfers.reserve(design_.transfers.size());
    for (const MlirTransfer& transfer : design_.transfers) transfers.push_back(spelled(transfer, constants));
    for (const int64_t number : constants) line(3, format("%c{0} = arith.constant {0} : i32", number));
    for (const MlirCore& core : design_.cores) {
      for (const MlirArgument& argument : core.arguments) {
        if (argument.kind != Kind::Scalar) continue;
        // The value is a placeholder, which Riallto's runner replaces.
        line(3, format("AIEX.ipu.rtp_write({0}, {1}, {2}, {2}) {{ buffer_sym_name = \"{3}\" }}",
                       core.tile.column, core.tile.row, argument.slot, rtp_buffer(core.tile)));
      }
    }
    for (const std::string& transfer : transfers) line(3, transfer);
    line(3,
         "AIEX.ipu.sync { column = 0 : i32, row = 0 : i32, direction = 0 : i32, channel = 0 : i32, "
         "column_num = 1 : i32, row_num = 1 : i32 }");
    line(3, "return");
    line(2, "}");
  }

  std::string spelled(const MlirTransfer& transfer, std::set<int64_t>& constants) const {
    const auto constant = [&](int64_t number) { return format("%c{}", *constants.insert(number).first); };
    const HostBuffer& buffer = graph_.buffers[transfer.buffer];
    const MlirFifo& fifo = design_.fifos[transfer.fifo];
    const MemcpyExtents descriptor = extents_of(transfer.pattern, buffer.type);
    const auto order = [&](const MlirTransfer& other) {
      return std::tuple(graph_.buffers[other.buffer].name, other.is_write, other.fifo);
    };
    const int64_t id = std::ranges::count_if(
        design_.transfers, [&](const MlirTransfer& other) { return order(other) < order(transfer); });
    return format(
        "AIEX.ipu.dma_memcpy_nd({}, %c0, %{}[{}][{}][{}]) {{ metadata = {}, id = {} : i32 }} : "
        "(i32, i32, {}, [i32, i32, i32, i32], [i32, i32, i32, i32], [i32, i32, i32])",
        constant(transfer.tile.column), buffer.name, listed(descriptor.offsets, constant),
        listed(descriptor.lengths, constant), listed(descriptor.strides, constant), mlir_symbol(fifo.name),
        id, host_memref(buffer));
  }
};

}  // namespace

std::string riallto_mlir(const MappedGraph& mapped) {
  const Graph& graph = *mapped.graph;
  check_complete(graph);
  MlirDesign design = describe_for_mlir(mapped, MlirCores::OneObject);
  if (mapped.mapping().device->name != "npu1")
    design.gaps.push_back({format("the device is {}", mapped.mapping().device->name)});
  return RialltoWriter(graph, std::move(design)).write();
}

}  // namespace tilewright
