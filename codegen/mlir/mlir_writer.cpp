#include "codegen/mlir/mlir_writer.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace tilewright {
namespace {

using Kind = MlirArgument::Kind;

std::string tile_value(Tile tile) { return format("%tile{}{}", tile.column, tile.row); }

std::string local_buffer(Tile tile, const MlirArgument& argument) {
  return format("local_{}_{}_{}", tile.column, tile.row, argument.slot);
}

std::string signature_of(const MlirFunction& function) {
  return MlirWriter::listed(function.words,
                            [](int64_t words) { return words > 0 ? MlirWriter::memref(words) : "i32"; });
}

}  // namespace

std::string mlir_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    literal +=
        is_plain ? std::string(1, static_cast<char>(byte)) : format("\\{:02X}", static_cast<int>(byte));
  }
  return literal + '"';
}

std::string mlir_symbol(std::string_view name) {
  const auto is_bare = [](unsigned char byte) {
    return byte == '_' || (byte <= 'z' && std::isalnum(byte) != 0);
  };
  const bool is_identifier =
      !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_bare);
  return "@" + (is_identifier ? std::string(name) : mlir_string(name));
}

std::string mlir_comment(std::string_view text) {
  std::string comment = format("// {}", text);
  std::ranges::replace_if(comment, [](unsigned char byte) { return byte < ' '; }, ' ');
  return comment;
}

MlirWriter::MlirWriter(const Graph& graph, MlirDesign design, const Spelling& spelling)
    : graph_(graph),
      design_(std::move(design)),
      spelling_(spelling),
      fifo_(format("{}.{}", spelling.dialect, spelling.fifo)) {}

void MlirWriter::write_array() {
  write_tiles();
  write_fifos();
  for (const MlirFunction& function : design_.functions) {
    line(2, format("func.func private {}({}) -> ()", mlir_symbol(function.name), signature_of(function)));
  }
  for (const MlirCore& core : design_.cores) write_core(core);
}

// Where each leg of a split or a join starts, in words. A side with one FIFO has none.
std::string MlirWriter::offsets_of(const std::vector<int>& legs) const {
  int64_t next = 0;
  const auto start = [&](int fifo) {
    return std::to_string(std::exchange(next, next + design_.fifos[fifo].words));
  };
  return "[" + (legs.size() > 1 ? listed(legs, start) : "") + "]";
}

void MlirWriter::write_buffer(Tile tile, const std::string& name, int64_t words) {
  line(2, format("%{1} = {0}.buffer({2}) {{ sym_name = \"{1}\" }} : {3}", spelling_.dialect, name,
                 tile_value(tile), memref(words)));
}

void MlirWriter::write_tiles() {
  for (const Tile tile : design_.tiles)
    line(2, format("{} = {}.tile{}", tile_value(tile), spelling_.dialect, tile.str()));
  for (const MlirCore& core : design_.cores) {
    if (spelling_.has_rtps && core.has_scalars())
      write_buffer(core.tile, rtp_buffer(core.tile), std::ssize(core.arguments));
    for (const MlirArgument& argument : core.arguments) {
      if (argument.kind == Kind::Local)
        write_buffer(core.tile, local_buffer(core.tile, argument), argument.words);
    }
  }
  text_ += '\n';
}

void MlirWriter::write_fifos() {
  for (const MlirFifo& fifo : design_.fifos) {
    const std::vector<std::string> depths(fifo.sinks.size() + 1, std::to_string(fifo.depth));
    // Given one number, MLIR-AIE sizes the pool at a core by itself.
    const bool is_one_depth = fifo.sinks.size() == 1 && (spelling_.has_rtps || fifo.depth <= 2);
    line(2, format("{0} {1}({2}, {{{3}}}, {4}) : !{0}<{5}>", fifo_, mlir_symbol(fifo.name),
                   tile_value(fifo.source), listed(fifo.sinks, tile_value),
                   is_one_depth ? depths[0] + " : i32" : "[" + join(depths, ", ") + "]", memref(fifo.words)));
  }
  const auto symbol = [this](int fifo) { return fifo_symbol(fifo); };
  for (const MlirLink& link : design_.links) {
    line(2,
         format("{}.link [{}] -> [{}] ({})", fifo_, listed(link.inputs, symbol), listed(link.outputs, symbol),
                spelling_.has_link_offsets ? offsets_of(link.inputs) + " " + offsets_of(link.outputs) : ""));
  }
  text_ += '\n';
}

void MlirWriter::write_core(const MlirCore& core) {
  text_ += '\n';
  line(2, format("{}.core({}) {{", spelling_.dialect, tile_value(core.tile)));
  line(3, "%c0 = arith.constant 0 : index");
  line(3, "%c1 = arith.constant 1 : index");
  line(3, "%intmax = arith.constant 0xFFFFFFFF : index");
  line(3, "scf.for %firing = %c0 to %intmax step %c1 {");
  // A core never ends, so a loop that is its whole program needs no count.
  const std::vector<Term>& terms = core.program.terms;
  int names = 0;
  write_terms(core, terms.size() == 1 && terms[0].is_loop() ? terms[0].body : terms, 4, names);
  line(3, "}");
  line(3, format("{}.end", spelling_.dialect));
  line(2, format("}} {{ link_with={}{} }}", mlir_string(design_.functions[core.function].name + ".o"),
                 core.stack_bytes > 0 ? format(", stack_size = {} : i32", core.stack_bytes) : ""));
}

// `names` counts what has been written, so that each value has a name of its own.
void MlirWriter::write_terms(const MlirCore& core, const std::vector<Term>& terms, int depth, int& names) {
  for (const Term& term : terms) {
    const int number = names++;
    const std::string suffix = number == 0 ? "" : format("_{}", number);
    if (!term.is_loop()) {
      write_firing(core, core.program.firings[term.symbol], depth, suffix);
      continue;
    }
    line(depth, format("%count{} = arith.constant {} : index", suffix, term.count));
    line(depth, format("scf.for %i{0} = %c0 to %count{0} step %c1 {{", suffix));
    write_terms(core, term.body, depth + 1, names);
    line(depth, "}");
  }
}

void MlirWriter::write_firing(const MlirCore& core, const MlirFiring& firing, int depth,
                              const std::string& suffix) {
  const auto port = [&](const MlirArgument& argument, int64_t objects) {
    return format("{}({}, {})", fifo_symbol(argument.fifo),
                  argument.kind == Kind::Input ? "Consume" : "Produce", objects);
  };
  const auto value = [&](const MlirArgument& argument) {
    if (argument.kind == Kind::Local) return "%" + local_buffer(core.tile, argument);
    return format("%{}{}{}", argument.kind == Kind::Scalar ? "rtp" : "elem", argument.slot, suffix);
  };
  std::vector<const MlirArgument*> acquirers;  // the first argument of each FIFO
  for (int index = 0; index < std::ssize(core.arguments); ++index) {
    const MlirArgument& argument = core.arguments[index];
    const auto window = firing.windows.find(argument.fifo);
    if (window == firing.windows.end()) continue;
    const MlirArgument& first = *std::ranges::find(core.arguments, argument.fifo, &MlirArgument::fifo);
    const std::string type = memref(argument.words);
    const std::string subview = format("!{}.{}<{}>", spelling_.dialect, spelling_.subview, type);
    if (&first == &argument) {
      acquirers.push_back(&argument);
      line(depth, format("%subview{}{} = {}.acquire {} : {}", first.slot, suffix, fifo_,
                         port(first, window->second.acquired), subview));
    }
    if (!firing.places.contains(index)) continue;
    line(depth, format("{} = {}.subview.access %subview{}{}[{}] : {} -> {}", value(argument), fifo_,
                       first.slot, suffix, firing.places.at(index), subview, type));
  }
  if (!firing.places.empty() || firing.windows.empty()) {
    for (const MlirArgument& argument : core.arguments) {
      if (argument.kind == Kind::Scalar) write_scalar(core, argument, depth, value(argument));
    }
    const MlirFunction& function = design_.functions[core.function];
    line(depth, format("func.call {}({}) : ({}) -> ()", mlir_symbol(function.name),
                       listed(core.arguments, value), signature_of(function)));
  }
  for (const MlirArgument* argument : acquirers) {
    const int64_t objects = firing.windows.at(argument->fifo).released;
    if (objects > 0) line(depth, fifo_ + ".release " + port(*argument, objects));
  }
}

void MlirWriter::write_scalar(const MlirCore& core, const MlirArgument& argument, int depth,
                              const std::string& name) {
  if (!spelling_.has_rtps)
    return line(depth, format("{} = arith.constant {} : i32", name, static_cast<int32_t>(argument.bits)));
  line(depth, format("%slot{0} = arith.constant {0} : index", argument.slot));
  line(depth, format("{} = memref.load %{}[%slot{}] : {}", name, rtp_buffer(core.tile), argument.slot,
                     memref(std::ssize(core.arguments))));
}

}  // namespace tilewright
