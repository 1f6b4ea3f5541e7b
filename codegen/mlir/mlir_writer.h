// In: an MlirDesign and a spelling. Out: the text of its tiles, FIFOs and cores, which the releases of
// MLIR-AIE spell alike but for a few words. Each spelling adds the host's sequence itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/mlir/mlir_design.h"
#include "support/format.h"

namespace tilewright {

// Any text as a string literal, as a symbol with its '@', and as one comment.
std::string mlir_string(std::string_view text);
std::string mlir_symbol(std::string_view name);
std::string mlir_comment(std::string_view text);

class MlirWriter {
 public:
  static std::string memref(int64_t words) { return format("memref<{}xi32>", words); }
  static std::string rtp_buffer(Tile tile) { return format("rtp_{}_{}", tile.column, tile.row); }

  template <typename Items, typename Spell>
  static std::string listed(const Items& items, Spell spell, std::string_view separator = ", ") {
    std::vector<std::string> parts;
    parts.reserve(items.size());
    for (const auto& item : items) parts.push_back(spell(item));
    return join(parts, separator);
  }

 protected:
  struct Spelling {
    std::string_view dialect;
    std::string_view fifo;
    std::string_view subview;
    bool has_link_offsets;
    bool has_rtps;  // which Riallto's runner fills; or else scalars are constants
  };

  MlirWriter(const Graph& graph, MlirDesign design, const Spelling& spelling);

  void line(int depth, std::string_view text) { text_.append(2 * depth, ' ').append(text).push_back('\n'); }
  std::string fifo_symbol(int fifo) const { return mlir_symbol(design_.fifos[fifo].name); }
  void write_array();

  const Graph& graph_;
  const MlirDesign design_;
  std::string text_;

 private:
  void write_buffer(Tile tile, const std::string& name, int64_t words);
  void write_tiles();
  void write_fifos();
  void write_core(const MlirCore& core);
  void write_terms(const MlirCore& core, const std::vector<Term>& terms, int depth, int& names);
  void write_firing(const MlirCore& core, const MlirFiring& firing, int depth, const std::string& suffix);
  void write_scalar(const MlirCore& core, const MlirArgument& argument, int depth, const std::string& name);
  std::string offsets_of(const std::vector<int>& legs) const;

  Spelling spelling_;
  std::string fifo_;
};

}  // namespace tilewright
