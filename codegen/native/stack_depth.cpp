#include "codegen/native/stack_depth.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace tilewright::native {
namespace {

// The ULEB128 number at the end of `record`. An address comes before it, and is too small to end in a byte
// that looks like a part of the number, so the target's width of addresses does not matter.
int64_t final_number(std::string_view record) {
  constexpr int kBits = 7;
  constexpr uint8_t kContinues = 1 << kBits;
  int64_t number = 0;
  do {
    number = number << kBits | static_cast<uint8_t>(record.back()) % kContinues;
    record.remove_suffix(1);
  } while (!record.empty() && static_cast<uint8_t>(record.back()) >= kContinues);
  return number;
}

class CallGraph {
 public:
  explicit CallGraph(const Elf32& program) : program_(program) {
    for (const Elf32_Sym& symbol : program.symbols()) {
      if (ELF32_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      CallNode& function = functions_.try_emplace(symbol.st_value, program.name(symbol)).first->second;
      if (program.name(symbol) == "main") main_ = &function;
    }
    for (const Elf32_Shdr& table : program.sections()) {
      if (table.sh_type != SHT_RELA) continue;
      const Elf32_Shdr& section = program.section(table.sh_info);
      if (program.name(section) == ".stack_sizes") {
        read_frames(program.contents(section), program.relocations(table));
      } else if ((section.sh_flags & SHF_ALLOC) != 0) {
        for (const Elf32_Rela& relocation : program.relocations(table)) add_use(section, relocation);
      }
    }
  }

  StackDepth measure() && {
    if (main_ == nullptr) return {.unbounded = {"main"}};
    depth(*main_);
    StackDepth found{.unbounded = {unbounded_.begin(), unbounded_.end()}};
    // The start-up code's frames count where they are known. Its first part is assembly, and has none.
    for (auto& [address, function] : functions_) found.bytes = std::max(found.bytes, depth(function));
    return found;
  }

 private:
  struct CallNode {
    explicit CallNode(std::string_view name) : name(name) {}

    std::string name;
    std::optional<int64_t> frame;
    std::vector<CallNode*> callees;
    std::optional<int64_t> depth;
    bool is_entered = false;
  };

  // Null unless the relocation names a function's first instruction.
  CallNode* target(const Elf32_Rela& relocation) {
    const Elf32_Sym& symbol = program_.symbols().at(ELF32_R_SYM(relocation.r_info));
    const auto found = functions_.find(symbol.st_value + relocation.r_addend);
    return symbol.st_shndx == SHN_UNDEF || found == functions_.end() ? nullptr : &found->second;
  }

  void read_frames(std::string_view records, std::vector<Elf32_Rela> starts) {
    std::ranges::sort(starts, std::greater(), &Elf32_Rela::r_offset);
    for (const Elf32_Rela& start : starts) {
      if (CallNode* function = target(start)) function->frame = final_number(records.substr(start.r_offset));
      records = records.substr(0, start.r_offset);
    }
  }

  void add_use(const Elf32_Shdr& section, const Elf32_Rela& relocation) {
    CallNode* used = target(relocation);
    if (used == nullptr || main_ == nullptr) return;
    if (section.sh_type == SHT_INIT_ARRAY) {
      main_->callees.push_back(used);
    } else if ((section.sh_flags & SHF_EXECINSTR) == 0) {
      unbounded_.insert(used->name);
    } else if (const auto after = functions_.upper_bound(relocation.r_offset); after != functions_.begin()) {
      std::prev(after)->second.callees.push_back(used);
    }
  }

  int64_t depth(CallNode& function) {
    if (function.depth) return *function.depth;
    if (function.is_entered || !function.frame) unbounded_.insert(function.name);
    if (function.is_entered) return 0;
    function.is_entered = true;
    int64_t deepest = 0;
    for (CallNode* callee : function.callees) {
      // A function without a frame cannot call itself: its own address is then the target of a loop.
      if (callee != &function || function.frame != 0) deepest = std::max(deepest, depth(*callee));
    }
    return *(function.depth = function.frame.value_or(0) + deepest);
  }

  const Elf32& program_;
  std::map<uint32_t, CallNode> functions_;  // by address
  CallNode* main_ = nullptr;
  std::set<std::string> unbounded_;
};

}  // namespace

StackDepth stack_depth(const Elf32& program) { return CallGraph(program).measure(); }

}  // namespace tilewright::native
